"""The limits on questions, searches, evaluation and the config."""

import json
import threading
from itertools import product

import pytest

from freshwiki import Wiki
from freshwiki.compiler.answer import context
from tests.caps import MB
from tests.limits.kit import ENTRY, add_source, huge, refused
from tests.project import HOLIDAY, Project
from tests.sources.worlds.web import SitemapWorld

pytestmark = pytest.mark.capped


def test_questions_corrections_and_history(tmp_path):
    with Project(tmp_path) as project:
        longest, too_long = HOLIDAY.ljust(2000, "?"), "why " * 5 * MB
        answer = project.ask(longest)
        assert answer.question == longest
        refused("question has 20,000,000 characters.*2,000", project.ask, too_long)
        refused("Shorten it to 2,000", project.wiki.search, too_long)
        refused("correction has .*2,000", project.wiki.rate, answer.id, "down", too_long)
        assert project.wiki.rate(answer.id, "down", "wrong " * 333).status == "nothing"
        assert "25 days" in project.ask(history=[too_long] * MB).text
        assert project.ask(history=[None, *["Hello"] * 12])  # the 13th from the end is not even looked at
        refused("Each item of history", project.ask, history=[None, *["Hello"] * 11])
        refused("2,001 characters", project.ask, f"{longest}?")


def test_a_file_to_seed(tmp_path):
    with Project(tmp_path / "team") as project:
        file = tmp_path / "faq.txt"
        file.write_text(f"{HOLIDAY}\n" * 2000)
        assert project.wiki.seed(file, confirm=lambda _: False).estimate.questions == 2000
        file.write_text(f"{HOLIDAY}\n" * 2001)
        refused("over 2,000 questions", project.wiki.seed, file)
        refused("over 5 MB", project.wiki.seed, huge(file))


def test_a_file_of_questions(tmp_path):
    with Project(tmp_path / "team") as project:
        evaluate, file = project.wiki.evaluate, tmp_path / "questions.jsonl"
        line = json.dumps({"question": HOLIDAY, "path": "leave.md"})
        file.write_text(line.ljust(20 * MB))
        assert evaluate(file, "sources").questions == 1
        refused("over 20 MB", evaluate, huge(file))
        file.write_text(f"{line}\n" * 9999 + "{")
        refused("line 10000: ", evaluate, file)  # so all before it were read
        file.write_text("{}\n" * 6 * MB)
        refused("over 10,000 questions", evaluate, file)
        file.write_text('{"note": ' + "[" * MB)
        refused("line 1: ", evaluate, file)


@pytest.mark.capped(300)
def test_the_config(tmp_path):
    with Project(tmp_path) as project:
        project.configure(f'[categories.{"a" * 64}]\nsources = ["hr"]\n')
        assert "a" * 64 in project.wiki.categories()
        project.configure(f'[categories.{"a" * 65}]\nsources = ["hr"]\n')
        refused("up to 64 letters", Wiki.open, project.config)
        project.write("freshwiki.toml", "a = " + "[" * 100_000)
        refused("nested too deeply", Wiki.open, project.config)
        project.write("freshwiki.toml", "#" * 2 * MB)
        refused("over 1 MB", Wiki.open, project.config)


def test_words_of_a_keyword_search(project):
    def found(words_before):
        words = ["zq" + "".join(letters) for letters in product("bcfjk", repeat=3)][:words_before]
        return project.wiki.search(" ".join([*words, "receipts"]), "sources", "bm25")

    assert found(63) and not found(64)


def test_hits_and_days(project):
    for number in range(1001):
        project.write(f"hr/{number}.md", f"Zeppelin {number}.\n")
    assert len(project.wiki.search("zeppelin", "sources", "bm25", limit=1000, rerank=False)) == 1000
    assert len(project.wiki.stats(3660).series) == 3660
    for past in (1, 10**12):
        refused("1 to 1,000", project.wiki.search, "zeppelin", limit=1000 + past)
        refused("1 to 3,660", project.wiki.stats, 3660 + past)


def test_a_walk_down_the_indexes(project):
    at_limit, past_limit = (f"people/{'holiday/' * folders}days.md" for folders in (7, 8))
    project.commit({at_limit: ENTRY, past_limit: ENTRY})

    def found(retriever):
        return {hit.path for hit in project.wiki.search(HOLIDAY, retriever=retriever, category="people")}

    assert (found("walk"), found("bm25")) == ({at_limit}, {at_limit, past_limit})


def test_waiting_for_a_listing(project, start, monkeypatch):
    world, go_on = start(SitemapWorld), threading.Event()
    add_source(world)
    listing = world.site.files["/sitemap.xml"]
    world.site.files["/sitemap.xml"] = lambda _: go_on.wait() and listing

    def is_cut_short(wait):
        go_on.clear()
        with monkeypatch.context() as patch:
            patch.setattr(context, wait, 0.01)
            notices = []
            try:
                hits = project.wiki.search("receipts", "sources", "bm25", warn=notices.append)
            finally:
                go_on.set()
        project.wiki.sync(embed=False)
        project.restart()
        return hits and "service is still being read" in notices[0]

    assert is_cut_short("FIRST_WAIT") and is_cut_short("WAIT")


def test_the_local_engines_answer(project):
    def answer(rows):
        table = "".join(f"| Bay {number} | Reserved for guest {number} |\n" for number in range(rows))
        project.write("hr/parking.md", f"# Parking\n\nVisitors park in these bays:\n\n| Bay | Use |\n|-|-|\n{table}")
        return project.ask("In which bays do visitors park?")

    assert answer(20).text.count("Bay: ") == 20
    long = answer(5000)
    assert "…" in long.text and len(long.citations) <= 2 and len(long.text.split()) <= 250
