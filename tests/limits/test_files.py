"""The limits on files and pages."""

import io
import sys
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from freshwiki.compiler.engines.procedures import procedure_of
from freshwiki.sources.convert import title_of, to_markdown
from freshwiki.sources.page.page import Page, Quote
from freshwiki.sources.protocol import Document
from tests.caps import MB
from tests.limits.kit import ENTRY, huge, refused
from tests.project import Project, checks
from tests.sources.worlds.base import open_table

pytestmark = pytest.mark.capped


def test_huge_files_and_entries_cost_only_themselves(tmp_path):
    with Project(tmp_path) as project:
        for name in ("a.md", "a.txt", "a.py", "a.csv", "a.html", "a.pdf", "a.docx"):
            huge(tmp_path / "hr" / name)
        project.commit({"people/holiday.md": ENTRY, "people/huge.md": ENTRY + "word " * 4 * MB})
        report = repr(project.wiki.sync(embed=False))
        assert (report.count("over the limit of 5 MB"), report.count("over the limit of 50 MB")) == (5, 2)
        assert "25 days" in project.ask().text
        refused("over 512 KiB", project.wiki.show, "people/huge.md")


@pytest.mark.capped(400)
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


FACT = "The zeppelin hangar closes at 17:00 on Fridays."
SHAPES = {
    "one line": ("", "Room {} has a desk. ", f"{FACT} "),
    "table": ("| a | b | c | d | e |\n|-|-|-|-|-|\n", "|{}|1|2|3|4|\n", f"| {FACT} |\n"),
    "list": ("", "- Room {} has a desk\n", f"- {FACT}\n"),
    "no spaces": ("", "第{}会議室には机があります。", f"{FACT}\n\n"),
    "deprecated": ("# Rooms\n\n## Desks\n\n", "Desk {} is deprecated. ", f"{FACT} "),
}


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.capped(200)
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
    assert is_same == (shape != "deprecated")  # A warning that something is outdated counts wherever it stands.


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


def page(text):
    return Page("hr", Document("a.md", "A", text, "", None, ""))


def test_a_csv_cell():
    assert "x" * 131_072 in to_markdown("a.csv", b"a,b\n1," + b"x" * 131_072)
    refused("131072|131,072", to_markdown, "a.csv", b"a,b\n1," + b"x" * 131_073)


@pytest.mark.skipif(sys.platform != "linux", reason="the limit holds only on Linux")
def test_the_memory_for_reading_a_pdf(tmp_path, monkeypatch):
    """The library is replaced by one that asks for as many MB as the file says."""
    reader = "def PdfDocument(data, *_, **__):\n    bytes(int(data) * 10**6)\n    raise Unreadable('It fitted.')\n"
    errors = "from freshwiki.sources.convert import Unreadable\nclass PdfiumError(Exception): pass\n"
    (tmp_path / "pypdfium2").mkdir()
    (tmp_path / "pypdfium2/raw.py").touch()
    (tmp_path / "pypdfium2/__init__.py").write_text(f"{errors}{reader}def __getattr__(name): return object\n")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=":")
    refused("It fitted", to_markdown, "a.pdf", b"800")
    refused("over 1000 MB of memory", to_markdown, "a.pdf", b"1000")


def test_a_path(tmp_path):
    at_limit, past_limit = (("d" * 99 + "/") * 40 + "a.md".rjust(length - 4000, "a") for length in (4096, 4097))
    with Project(tmp_path / "repo") as repo:
        repo.commit({at_limit: FACT, past_limit: FACT}, "main")
    source = open_table(tmp_path, "git", repo="repo")
    assert [id for listing in source.changes(None) for id in listing.tokens] == [at_limit]
    assert source.fetch(at_limit).text == FACT
    assert source.fetch(past_limit).reason == source.fetch("a/" * MB + "a.md").reason == "gone"


@pytest.mark.parametrize("length", [200, 500, 4 * MB])
def test_a_title_and_a_heading(length):
    text = f"# {'x' * length}\n\n{FACT}\n"
    assert title_of(text, "") == "x" * 200
    assert page(text).locate(FACT)[0].headings == ("x" * min(length, 500),)


@pytest.mark.parametrize("length", [20_000, 20_001, 2 * MB])
def test_a_pages_front_matter(length):
    (quote,) = page(f"---\n{f'note: {FACT} '.ljust(length, 'x')}\n---\n\nText.\n").locate(FACT)
    assert quote.is_front_matter == (length == 20_000)


@pytest.mark.parametrize("gap", ["\n", "\n\n"], ids=["tight", "loose"])
def test_nested_lists(gap):
    def units(levels, last=()):
        lines = [f"{'  ' * level}- Level {level}." for level in range(levels)]
        text = gap.join(lines) + "\n\n" + "".join(f"{'  ' * levels}{line}\n" for line in last)
        return [text[unit.start : unit.end] for unit in page(text).units(0)]

    assert [unit.count("Level") for unit in units(14)] == [1] * 14
    for levels in (15, 1000):
        assert "".join(units(levels)).count("Level") == levels
    assert "17:00" in "".join(units(14, last=["| Day | Closes |", "|-|-|", "| Friday | 17:00 |"]))


@pytest.mark.parametrize("shape", ["{}", "```\n{}\n```"])
def test_a_long_sentence_or_piece_of_code(shape):
    def lengths(length):
        text = shape.format(("word " * length)[: length - len(shape) + 1] + ".")
        return [unit.end - unit.start for unit in page(text).units(0)]

    assert len(lengths(700)) == 1 and len(lengths(720)) == 2
    assert max(pieces := lengths(2 * MB)) <= 700 and sum(pieces) > 1.99 * MB


@pytest.mark.parametrize("places", [20, 21, 50_000])
def test_the_places_of_an_excerpt(places):
    assert len(page(f"{FACT}\n\n" * places).locate(FACT)) == 20


@pytest.mark.parametrize("length", [700, 701, 2 * MB])
def test_a_footnote(length):
    (quote,) = page(f"{FACT}[^1]\n\n[^1]: {'a' * length}\n").locate(FACT)
    assert ("a" * 700 in quote.wording()) == (length == 700)


@pytest.mark.parametrize("steps", [140, 150, 50_000])
def test_a_procedure_quoted_whole(steps):
    first = page("1. Open the next valve now.\n" * steps).locate("Open the next valve now.")[0]
    assert bool(procedure_of(first)) == (steps == 140)


@pytest.mark.capped(300)
def test_code_and_data_past_the_limits_of_cutting_are_read_whole():
    def headings(name, text):
        markdown = to_markdown(name, text.encode())
        assert len(markdown) >= len(text)
        return markdown.count("# `")

    functions = "".join(f"def f{number}(): pass\n" for number in range(10_000))
    assert headings("a.py", functions) == 10_000
    assert headings("a.py", f"{functions}def last(): pass\n") == 0
    assert headings("a.py", "def f(): pass\n" + "# A comment.\n" * 80_000) == 0
    assert headings("a.js", f"function f() {{}}\n// {'x' * 10_000}\n") == 0
    assert headings("a.json", "[\n" * 500_000) < 50
    assert headings("a.py", "".join(f"{' ' * depth}class C{depth}:\n" for depth in range(200))) < 50
    refused("over the limit of 50 MB", to_markdown, "a.ipynb", bytes(51 * MB))
