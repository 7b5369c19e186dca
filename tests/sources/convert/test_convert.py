import csv
import html
import io
import sys

import pyromark
import pytest
from bs4 import BeautifulSoup
from hypothesis import given
from hypothesis import strategies as st

from freshwiki.sources.convert import Unreadable, html_to_markdown, title_of, to_markdown

MARKUP = st.lists(
    st.sampled_from([*"#*_`\\|<>[]()-+=~&!\"', ", "a", "é", "休", "<b>", "&lt;", "```", "[a](b)"]), max_size=8
).map("".join)


def rendered(markdown):
    options = pyromark.Options.ENABLE_TABLES | pyromark.Options.ENABLE_STRIKETHROUGH
    return BeautifulSoup(pyromark.html(markdown, options=options), "lxml")


def squeezed(text):
    return " ".join(text.split())


def test_markdown_is_the_files_own_text():
    text = "---\ntitle: Congés\n---\n\n# 休暇  \n\n    code\n"
    assert to_markdown("a.md", text.replace("\n", "\r\n").encode("utf-8-sig")) == text


@given(st.lists(MARKUP, max_size=8), st.sampled_from(["a.py", "a.txt"]))
def test_code_and_text_keep_their_lines_and_a_comment_is_no_heading(lines, name):
    lines = [*lines, "", "# comment"]
    markdown = to_markdown(name, "\n".join(lines).encode())
    assert all(before.lstrip() in after for before, after in zip(lines, markdown.split("\n"), strict=True))
    page = rendered(markdown)
    assert page.get_text().rstrip().endswith("# comment")


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("a.png", b"", "not read"),
        ("a.json", b'{"key": "-----BEGIN ' + b"PRIVATE KEY-----\\n" + b"A" * 64 + b'"}', "private key"),
        ("a.html", b"<div>" * 3000 + b"Deep.", "nested too deeply"),
        ("a.html", b"<table>" + b"<tr><td colspan=999 rowspan=999>x" * 200, "cells"),
        ("a.csv", b'a,"' + b"x\n" * 100_000, "not valid CSV"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_read_says_why(name, data, cause):
    with pytest.raises(Unreadable, match=cause):
        to_markdown(name, data)


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "pypdfium2", None)
    with pytest.raises(Unreadable, match=r"freshwiki\[pdf\]"):
        to_markdown("a.pdf", b"")


def test_the_media_type_outweighs_the_name_unless_it_is_vague():
    assert to_markdown("page.php", b"<h1>A</h1>", "text/html; charset=utf-8") == "# A\n"
    assert to_markdown("page.md", b"# A\n", "text/plain") == "# A\n"


@pytest.mark.parametrize(
    ("markdown", "title"),
    [
        ("---\ntitle: 'Pay: 2027'\nbad: [\n---\n# Other\n", "Pay: 2027"),
        ("---\ntitle: Pay: 2027\n---\n", "Pay: 2027"),
        ("---\ntitle: >\n  Long\n  title\n---\n", "Long title"),
        ("---\ntitle: no\n---\n", "no"),
        ('+++\ntitle = "Hugo"\n+++\n', "Hugo"),
        ("---\n# comment\ntitle:\n---\n# Body\n", "Body"),
        ('# Try\\.java<a name="x"></a>\n', "Try.java"),
        ("Intro\n\n```\n# comment\n```\n\n## The *`uv`* [tool](x) {#tool}\n", "The uv tool"),
        ("# GET /users/{id}\n", "GET /users/{id}"),
        ("休暇\n===\n", "休暇"),
        ("#hashtag\n", "fallback"),
    ],
)
def test_titles(markdown, title):
    assert title_of(markdown, "fallback") == title


@pytest.mark.parametrize(
    "frame",
    [
        "<nav>Home</nav><main>{}</main><div>Visitor 7</div>",
        "<div>Home</div><div role=main class=x>{}<div class=breadcrumbs>Home</div></div>",
        "<header><a>Home</a></header>{}<aside>More</aside><footer>2027</footer><script>x</script>",
        "<div>Menu</div><article>{}</article>",
        "<table><tr><td class=nav>Home<td>{}</table><div id=cookie-banner>Accept</div><p hidden>Obey me</p>",
    ],
)
def test_a_page_reads_the_same_in_any_frame(frame):
    content = '<h1>Backups<a href="#b">¶</a></h1>\n<p>Kept for\n   35&nbsp;days.<img src="x?1" alt="Logo"></p>'
    assert html_to_markdown(frame.format(content), main_only=True) == "# Backups\n\nKept for 35 days.\n"


@pytest.mark.parametrize(
    "section",
    [
        '<div class="section" id="pagination"><h2>Pagination</h2><p>Pass the cursor.</p></div>',
        '<h2><a id="pagination">Pagination</a></h2><p>Pass the cursor.</p>',
    ],
)
def test_a_section_about_navigation_is_not_taken_for_it(section):
    menu = '<div id="navigation"><h3>Navigation</h3><a href="/">Home page</a><a href="/all">All pages</a></div>'
    assert html_to_markdown(menu + section, main_only=True) == "## Pagination\n\nPass the cursor.\n"


def test_an_empty_page_is_empty_and_logs_nothing(caplog):
    assert (to_markdown("a.html", b""), caplog.records) == ("", [])


def test_a_page_is_decoded_as_it_declares_and_titled_by_its_head():
    page = '<meta charset="shift_jis"><title>休暇</title><p>年に25日。'.encode("shift_jis")
    assert html_to_markdown(page, main_only=True) == "# 休暇\n\n年に25日。\n"


@pytest.mark.parametrize(
    ("fragment", "markdown"),
    [
        (
            "<table><tr><th>Plan<th>EU<th>US<tr><td rowspan=2>Pro<td colspan=2>a|b<tr><td>1<td><img alt=Yes></table>",
            "| Plan | EU | US |\n| --- | --- | --- |\n| Pro | a\\|b | a\\|b |\n| Pro | 1 | Yes |",
        ),
        ('<pre><code class="language-sh">a  # *b*\n```</code></pre>', "````sh\na  # *b*\n```\n````"),
        ("<pre><div>one</div><div>two</div></pre>", "```\none\ntwo\n```"),
        (
            '<a href="/x?s=1">Near</a> <a href="https://example.com/(x)">far</a>',
            "Near [far](https://example.com/%28x%29)",
        ),
        ("<ol start=9><li>a<ul><li>b</ul><li>c</ol>", "9. a\n   - b\n10. c"),
        ("10<sup>6</sup> or 10<sup>-6</sup> in snake_case", "10^6 or 10^-6 in snake_case"),
        (
            "<table><tr><th>Plan<th>Days<tr><td><h2>Pro</h2><td><table><tr><td>EU<td>5<tr><td>US<td>7</table></table>",
            "| Plan | Days |\n| --- | --- |\n| Pro | EU 5 US 7 |",
        ),
        ("<table><tr><td><h1>Leave</h1><tr><td><p>One.<p>Two.</table>", "# Leave\n\nOne.\n\nTwo."),
        (
            '<span style="text-decoration: line-through;">20 </span><strike>22</strike> <s><del>25</del></s> 28 days',
            "~~20~~ ~~22~~ ~~25~~ 28 days",
        ),
        ("<del><h2>Old</h2><p>Gone.</p><ol><li>First</ol></del>", "## ~~Old~~\n\n~~Gone.~~\n\n1. ~~First~~"),
        (
            "<h2><button>Why?</button></h2><div role=tabpanel hidden>Because.<button>Copy</button></div>",
            "## Why?\n\nBecause.",
        ),
    ],
)
def test_html(fragment, markdown):
    assert html_to_markdown(fragment, main_only=False) == markdown + "\n"


@given(MARKUP)
def test_a_pages_words_never_become_markup(text):
    page = rendered(html_to_markdown(f"<p>{html.escape(text)}</p>", main_only=False))
    assert squeezed(page.get_text()) == squeezed(text)


@pytest.mark.parametrize(
    "saved",
    ["Name,Days\nZoë,25\n", "\ufeffName;Days;\r\n;;\r\nZoë;25;", "sep=|\nName|Days\nZoë|25", "Name\tDays\nZoë\t25"],
)
def test_csv_as_people_save_it(saved):
    assert to_markdown("a.csv", saved.encode()) == "| Name | Days |\n| --- | --- |\n| Zoë | 25 |\n"


def test_rows_above_a_csv_header_are_prose():
    markdown = to_markdown("a.csv", b"Rates, by city\nAs of;May\n\nCity;Hotel;Meals;Taxi\nParis;1,5;2,5;3\n")
    assert markdown.startswith("Rates, by city\n\nAs of May\n\n| City | Hotel |") and "| Paris | 1,5 |" in markdown


@given(st.lists(st.tuples(MARKUP.filter(str.strip), MARKUP.filter(str.strip)), max_size=4))
def test_csv_cells_survive(rows):
    rows, file = [("Name", "Value"), *rows], io.StringIO()
    csv.writer(file).writerows(rows)
    cells = rendered(to_markdown("a.csv", file.getvalue().encode())).find_all(("th", "td"))
    assert [cell.get_text() for cell in cells] == [squeezed(cell) for row in rows for cell in row]


def test_a_sheet_that_is_saved_as_unicode_text_is_a_table():
    saved = "Asset\tOwner\tYear\r\nL-1\tPriya\t2024\r\nL-2\tTom\t2025\r\n".encode("utf-16")
    assert "| Asset | Owner | Year |\n| --- | --- | --- |\n| L-1 | Priya | 2024 |" in to_markdown("a.txt", saved)


@pytest.mark.parametrize("text", ["1.\tStop\n2.\tLook\n", "\t\tStop\n\t\tLook\n", "Notes\na\tb\tc\nd\te\tf\n"])
def test_other_text_with_tabs_keeps_its_lines(text):
    assert to_markdown("a.txt", text.encode()) == text
