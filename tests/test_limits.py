"""Input at each limit of docs/limits.md works, and input far past it is refused, under caps on memory and CPU time."""

import gzip
import io
import json
import multiprocessing
import sys
import zipfile
from concurrent.futures import ProcessPoolExecutor
from functools import wraps

import pytest
from hypothesis import given
from hypothesis import strategies as st

from freshwiki import Wiki
from freshwiki.errors import FreshwikiError
from freshwiki.sources.convert import to_markdown
from freshwiki.sources.http import Client
from freshwiki.sources.page import Page, Quote
from freshwiki.sources.protocol import Document
from freshwiki.wiki_branch.entry import parse_entry
from tests.doors.servers import Server
from tests.fakes.loopback import Reply, serve
from tests.project import HOLIDAY, Project, by_hand, checks

resource = pytest.importorskip("resource")
pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux counts all private memory as data")

MB = 1_000_000
CPU_SECONDS = 60
ENTRY = by_hand("Holiday", "Full-time staff get 25 days of paid holiday a year.", "leave.md")


def cap(megabytes, pid=0):
    resource.prlimit(pid, resource.RLIMIT_DATA, (megabytes * MB,) * 2)
    resource.prlimit(pid, resource.RLIMIT_CPU, (CPU_SECONDS,) * 2)


def run_capped(name, megabytes, arguments):
    cap(megabytes)
    try:
        globals()[name].__wrapped__(**arguments)
    except pytest.fail.Exception as failure:  # it cannot be pickled
        raise AssertionError(str(failure)) from None


def capped(megabytes):
    """Runs the test in a new process."""

    def decorate(test):
        @wraps(test)
        def in_a_child(**arguments):
            with pytest.MonkeyPatch.context() as patch:
                patch.setenv("OPENBLAS_NUM_THREADS", "1")  # its buffers, one for each core, count as data
                with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as child:
                    child.submit(run_capped, test.__name__, megabytes, arguments).result()

        return in_a_child

    return decorate


def refused(cause, call, *arguments, **options):
    with pytest.raises(FreshwikiError, match=cause) as refusal:
        call(*arguments, **options)
    assert "\n" not in str(refusal.value) and len(str(refusal.value)) < 300


def huge(path):
    """10 GB that take no room on disk."""
    with path.open("ab") as file:
        file.truncate(10_000 * MB)
    return path


@capped(200)
def test_the_cap_is_in_force():
    with pytest.raises(MemoryError):
        bytearray(200 * MB)


@capped(1000)
def test_questions_corrections_and_history(tmp_path):
    with Project(tmp_path) as project:
        longest, far = HOLIDAY.ljust(2000, "?"), "why " * 5 * MB
        answer = project.ask(longest)
        assert answer.question == longest
        refused("question has 20,000,000 characters.*2,000", project.ask, far)
        refused("Shorten it to 2,000", project.wiki.search, far)
        refused("correction has .*2,000", project.wiki.rate, answer.id, "down", far)
        assert project.wiki.rate(answer.id, "down", "wrong " * 333).status == "nothing"
        assert "25 days" in project.ask(history=[far] * MB).text


@capped(1000)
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


@capped(1000)
def test_huge_files_and_entries_cost_only_themselves(tmp_path):
    with Project(tmp_path) as project:
        for name in ("a.md", "a.txt", "a.py", "a.csv", "a.html", "a.pdf", "a.docx"):
            huge(tmp_path / "hr" / name)
        project.commit({"people/holiday.md": ENTRY, "people/huge.md": ENTRY + "word " * 4 * MB})
        report = repr(project.wiki.sync(embed=False))
        assert (report.count("over the limit of 5 MB"), report.count("over the limit of 50 MB")) == (5, 2)
        assert "25 days" in project.ask().text
        refused("over 512 KiB", project.wiki.show, "people/huge.md")


@capped(400)
def test_converted_files():
    for name in ("a.md", "a.txt", "a.py", "a.html"):
        assert to_markdown(name, b"word " * 999_990).count("word") == 999_990
        refused("over the limit of 5 MB", to_markdown, name, b"word " * 10 * MB)
    assert to_markdown("a.html", b"<div>" * 100 + b"Deep") == "Deep\n"
    refused("nested too deeply", to_markdown, "a.html", b"<div>" * 10_000 + b"Deep")
    refused(
        "text is over the limit of 5 MB", to_markdown, "a.html", b"<blockquote>" * 20 + b"<pre>" + b"word\n" * 200_000
    )
    refused("over 2,000,000 cells", to_markdown, "a.html", b"<table>" + b"<tr><td colspan=999>a" * 10_000)
    wide = b"a," * 999 + b"a\n"
    assert to_markdown("a.csv", wide + b"a\n" * 1500).count("\n") == 1502
    refused("over 2,000,000 cells", to_markdown, "a.csv", wide + b"a\n" * 50_000)
    archive = io.BytesIO()
    with (
        zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as zipped,
        zipped.open("word/document.xml", "w") as member,
    ):
        member.writelines([bytes(MB)] * 500)
    refused("unpacks to over 250 MB", to_markdown, "a.docx", archive.getvalue())


@capped(300)
def test_entries_their_front_matter_and_their_nesting():
    def parse(keys="", body=""):
        return parse_entry("people/a.md", (ENTRY.replace("sources:", f"{keys}\nsources:", 1) + f"\n{body}").encode())

    assert parse(body="word " * 104_000).title == "Holiday"
    refused("over 512 KiB", parse, body="word " * 4 * MB)
    assert parse("deep: " + "[" * 19 + "]" * 19).title == "Holiday"
    refused("nested more than 20 deep", parse, "deep: " + "[" * 21 + "]" * 21)
    refused("nest(ed|ing)", parse, "deep: " + "[" * 200_000 + "]" * 200_000)
    assert parse(f"many: [{'a,' * 49_000}]").title == "Holiday"
    aliases = "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(15))
    refused("more than 50,000 values", parse, f"a0: &a0 x\n{aliases}")
    assert parse(body=">" * 48 + " Deep").title == "Holiday"
    for marker in (">", "- "):
        refused("nested more than 50 deep", parse, body=marker * 100_000 + " Deep")


@capped(400)
def test_http_replies():
    def packed(mebibytes):
        with gzip.GzipFile(fileobj=(body := io.BytesIO()), mode="w", compresslevel=1) as file:
            file.writelines([bytes(2**20)] * mebibytes)
        return Reply(body.getvalue(), headers={"Content-Encoding": "gzip"})

    replies = {"/full": packed(50), "/packed": packed(500), "/plain": Reply(bytes(100 * MB))}
    with serve(lambda request: replies[request.path]) as url:
        client = Client(url)
        assert len(client.get("/full", deadline=600).body) == 50 * 2**20
        refused("more than 52,428,800 bytes", client.get, "/packed", deadline=600)
        refused("more than 52,428,800 bytes", client.get, "/plain", deadline=600)


def test_request_bodies(project):
    with Server(project, OPENBLAS_NUM_THREADS="1") as server:
        cap(1500, server.process.pid)

        def post(body):
            return server.caller().post("/api/ask", content=body, headers={"Content-Type": "application/json"})

        question = {"question": HOLIDAY, "history": [{"role": "user", "text": "Hello"}] * 12}
        assert "25 days" in post(json.dumps(question).ljust(256 * 1024)).json()["text"]
        assert post(json.dumps(question | {"history": question["history"] * 500})).status_code == 422
        declared = post(bytes(50 * MB))
        assert (declared.status_code, "256 KiB" in declared.json()["detail"]) == (413, True)
        assert post(iter([bytes(MB)] * 50)).status_code == 413


@capped(300)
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


FACT = "The zeppelin hangar closes at 17:00 on Fridays."
SHAPES = {
    "one line": ("", "Room {} has a desk. ", f"{FACT} "),
    "table": ("| a | b | c | d | e |\n|-|-|-|-|-|\n", "|{}|1|2|3|4|\n", f"| {FACT} |\n"),
    "list": ("", "- Room {} has a desk\n", f"- {FACT}\n"),
    "no spaces": ("", "第{}会議室には机があります。", f"{FACT}\n\n"),
    "deprecated": ("# Rooms\n\n## Desks\n\n", "Desk {} is deprecated. ", f"{FACT} "),
}


@pytest.mark.parametrize("shape", SHAPES)
@capped(200)
def test_every_unit_of_a_long_section_can_be_quoted(shape):
    """Scanning the section once for each quote would run far past the cap on CPU time."""
    opening, filler, fact = SHAPES[shape]
    text = opening + "".join(map(filler.format, range(50_000))) + fact
    page = Page("hr", Document("a.md", "A", text, "", None, ""))
    quotes = [Quote(page, unit.start, unit.end) for unit in page.units(len(page.sections) - 1)]
    assert len(quotes) == 50_001
    assert all(len(quote.units) == 1 and not quote.is_outdated for quote in quotes)
    assert FACT in quotes[-1].wording()
    edited = Page("hr", Document("a.md", "A", text.replace("25000", "none"), "", None, ""))
    is_same = edited.locate(FACT)[0].fingerprint == page.locate(FACT)[0].fingerprint
    assert is_same == (shape != "deprecated")  # a warning of age counts wherever it stands


def test_a_long_table_is_read_as_a_short_one_is():
    rows = "| é | `a\\|b` | **c** |\n|  | 日本 \n| a | b | c | spare |\n| | |\n"

    def read(times):
        text = f"Für Gäste:\n\n| A | B | C |\n|:--|---|--:|\n{rows * times}\nAfter it."
        page = Page("hr", Document("a.md", "A", text, "", None, ""))
        return [(text[unit.start : unit.end], unit.lead, unit.parts) for unit in page.units(0)]

    first, *middle, last = read(1)
    assert read(100) == [first, *middle * 100, last]


@given(st.text(" \n#<`~ab", min_size=1), st.sampled_from(["a.txt", "a.py"]))
def test_quotes_from_text_and_code_are_the_files_own_and_are_found_again(text, name):
    page = Page("hr", Document(name, name, to_markdown(name, text.encode()), "", None, ""))
    for quote in (Quote(page, unit.start, unit.end) for unit in page.units(0)):
        assert quote.text in text
        assert quote.text in [found.text for found in page.locate(quote.text)]


@capped(1000)
def test_facts_in_code_and_plain_text_are_quoted_remembered_and_revalidated(tmp_path):
    cases = [
        ("runbooks/upload.py", "What is the maximum number of upload retries?", "MAX_UPLOAD_RETRIES = 17"),
        ("hr/hangar.txt", "When does the zeppelin hangar close on Fridays?", FACT.replace(" at", "\n<hours> at")),
    ]
    with Project(tmp_path) as project:
        for path, question, fact in cases:
            filler = "".join(f"desk_{number} = {number}\n" for number in range(100, 170)) + "\n"
            project.write(path, text := f"{filler * 20}{fact}\n\n{filler}")
            project.restart()
            project.wiki.sync(embed=False)
            answer = project.ask(question)
            assert fact.split("\n")[-1] in answer.text and fact in answer.citations[0].quote
            assert all(citation.quote in text for citation in answer.citations)
            assert project.wiki.rate(answer.id, "up").status == "committed"
            assert checks(project.ask(question)) <= {"token", "digest"}
            project.write(path, text.replace(fact, changed := fact.replace("17", "18")))
            answer = project.ask(question)
            assert changed in answer.citations[0].quote and "18" in answer.text and checks(answer) == {"judged"}
