"""Search and the indexes leave out a claim that the mirror knows to have changed or gone."""

import pytest

from freshwiki.compiler.engines.local.engine import LocalEngine
from freshwiki.compiler.engines.protocol import Verdict
from freshwiki.sources.folder.source import FolderSource
from tests.project import HOLIDAY, LEAVE, by_hand

FACT = "Full-time staff get 25 days of paid holiday a year."
WITHOUT_FACT = LEAVE.replace(FACT, "Ask your team.")


def edit(project, files):
    """Writes the files, deletes those whose text is None, and lets the mirror see the result."""
    for path, text in files.items():
        if text is None:
            (project.root / "hr" / path).unlink()
        else:
            project.write(f"hr/{path}", text)
    project.wiki.search("holiday", within="sources", retriever="bm25")  # A sync would update the entries too.


def places_that_show(project, words, path):
    """Which of a snippet, a search for the exact words and the entry's index line give these words."""
    wiki = project.wiki
    shown = {
        "snippet": any(words in hit.snippet for hit in wiki.search("paid holiday", retriever="bm25")),
        "grep": bool(wiki.search(words, retriever="grep")),
        "index": any(words in line.description for line in wiki.browse(path.rpartition("/")[0])),
    }
    return {place for place, is_shown in shown.items() if is_shown}


@pytest.fixture(params=["learned", "by hand"])
def path(request, project):
    if request.param == "learned":
        return project.learn().entries[0]
    project.commit({"people/mine.md": by_hand("Holiday", FACT, "leave.md", keys=f"questions: ['{HOLIDAY}']\n")})
    project.ask()
    return "people/mine.md"


def test_a_claim_is_left_out_for_as_long_as_its_page_lacks_it(project, path, monkeypatch):
    before = places_that_show(project, "25 days", path)
    assert before >= {"snippet", "grep"}
    for text in (LEAVE.replace("25", "28"), WITHOUT_FACT, WITHOUT_FACT + f"\n## In Spain\n\n{FACT}\n", None):
        edit(project, {"leave.md": text})
        with monkeypatch.context() as patch:
            for method in ("fetch", "revisions", "changes"):
                patch.setattr(FolderSource, method, lambda *_: pytest.fail("Search went to the source."))
            assert places_that_show(project, "25 days", path) == set()
            (hit,) = project.wiki.search("paid holiday", retriever="bm25")
        assert hit.path == path and "has changed" in hit.snippet
        edit(project, {"leave.md": LEAVE})
        assert places_that_show(project, "25 days", path) == before


def test_a_claim_is_still_shown_after_a_harmless_edit_or_a_move(project, path):
    before = places_that_show(project, "25 days", path)
    for text in (
        LEAVE.replace("10am", "9am"),
        LEAVE.replace("25 days", "**25 days**"),
        LEAVE.replace("## H", "## A h"),
    ):
        edit(project, {"leave.md": text})
        assert places_that_show(project, "25 days", path) == before
    edit(project, {"leave.md": None, "time-off.md": text})
    assert places_that_show(project, "25 days", path) == before
    project.ask()
    edit(project, {"time-off.md": LEAVE.replace("10am", "8am")})
    assert places_that_show(project, "25 days", path) == before
    edit(project, {"time-off.md": WITHOUT_FACT})
    assert places_that_show(project, "25 days", path) == set()


def test_a_twin_page_does_not_keep_a_claim_in_search(project, path):
    edit(project, {"us.md": LEAVE})
    edit(project, {"leave.md": None})
    assert places_that_show(project, "25 days", path) == set()


def test_the_other_claims_of_the_entry_are_still_shown(project):
    page = LEAVE.replace("a year.", "a year.\n\nUnused days expire on 31 March.")
    edit(project, {"leave.md": page})
    (path,) = project.learn().entries
    assert project.learn("When do unused days expire?").entries == (path,)
    edit(project, {"leave.md": page.replace("25", "28")})
    assert places_that_show(project, "25 days", path) == set()
    assert places_that_show(project, "31 March", path) == {"snippet", "grep", "index"}


def test_a_change_that_only_a_check_can_see_counts_once_it_has_been_checked(project):
    table = "# Leave\n\n| Grade | Holiday | Sick |\n|-|-|-|\n| Full-time staff | 25 | 10 |\n"
    edit(project, {"leave.md": table})
    (path,) = project.learn().entries
    edit(project, {"leave.md": table.replace("Holiday | Sick", "Sick | Holiday")})
    project.wiki.show(path)
    assert places_that_show(project, "Holiday: 25", path) == set()


def test_a_claim_that_the_engine_found_gone_is_left_out_though_its_words_stand(project, monkeypatch):
    (path,) = project.learn().entries
    monkeypatch.setattr(LocalEngine, "judge", lambda _, cases, meter: [Verdict("gone")] * len(cases))
    edit(project, {"leave.md": LEAVE.replace(FACT, f"{FACT} That was only a proposal.")})
    assert project.wiki.show(path).claims[0].state == "gone"
    assert places_that_show(project, "25 days", path) == set()


def test_nothing_is_left_out_before_the_source_has_been_read(project):
    project.commit({"people/mine.md": by_hand("Holiday", FACT, "leave.md")})
    assert places_that_show(project, "25 days", "people/mine.md") == {"snippet", "grep", "index"}
