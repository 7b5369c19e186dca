"""Whatever an entry or a source says, it becomes only the HTML that we mean."""

import pytest
from bs4 import BeautifulSoup
from hypothesis import given
from hypothesis import strategies as st

from freshwiki.compiler.results import Answer, Citation, Conflict, Usage
from freshwiki.web.charts import bar_chart
from freshwiki.web.markup import notes, prose
from freshwiki.web.views import render

PIECES = [
    *(
        "<script>",
        "<img src=x onerror=y>",
        '"',
        "'",
        "&lt;",
        "`",
        "```",
        "\n",
        "\n\n",
        "- ",
        "# ",
        "> ",
        "**",
        "|",
        "\\",
    ),
    *(
        "[1]",
        "[9]",
        "[^s]",
        "[a](",
        "![a](",
        ")",
        "[a]: ",
        "<",
        ">",
        "|:-:|",
        " ",
        "word",
        "javascript:x",
        "JaVa\tScript:x",
    ),
    *(
        "data:text/html,x",
        "//other.example",
        "https://example.com/",
        "../../auth/logout",
        "%2e%2e/",
        "\\\\other.example",
    ),
]
texts = st.lists(st.sampled_from(PIECES), max_size=25).map("".join)


def html(text):
    return BeautifulSoup(str(text), "html.parser")


@given(texts)
def test_prose_has_only_code_and_marks(text):
    for tag in html(prose(text, "c", 1)).find_all():
        assert tag.name in ("p", "br", "pre", "code", "a")
        assert tag.get("href", "#c-1") == "#c-1"


@given(texts)
def test_notes_link_only_to_the_web_or_the_wiki(text):
    for tag in html(notes(text, "people/a.md")).find_all():
        assert tag.name not in ("script", "img")
        assert tag.attrs.keys() <= {"href", "rel", "class", "start"}
        assert tag.get("href", "/wiki/").startswith(("/wiki/", "https://"))


def test_prose_keeps_the_words_as_they_are():
    shown = html(prose("Use *stars*, <b> & `a[1]` [1]\nThen: [2]\n```sh\nrm <x> [1]\n```", "c", 1))
    assert shown.p.text == "Use *stars*, <b> & a[1] 1\nThen: [2]"
    assert [link["href"] for link in shown("a")] == ["#c-1"]
    assert shown.pre.text == "rm <x> [1]\n"


def test_notes_leave_out_the_claims_and_resolve_links():
    body = "- A claim.[^s]\n\nSee [this](../pay/día%201.md#top) and [that](/ops/b.md).\n\n[^s]: Leave\n"
    shown = html(notes(body, "people/leave/a.md"))
    assert shown.text.strip() == "See this and that."
    assert [link["href"] for link in shown("a")] == ["/wiki/people/pay/d%C3%ADa%201.md", "/wiki/ops/b.md"]


@pytest.mark.parametrize(
    ("url", "is_linked"),
    [
        ('https://example.com/a"onclick="x', True),
        ("javascript:alert(1)//https://example.com", False),
        (" javascript:alert(1)", False),
        ("file:///docs/leave.md", False),
        ("//other.example", False),
    ],
)
def test_a_citation_links_only_to_the_web(url, is_linked):
    bad = "<img src=x>"
    cited = (Citation(bad, bad, bad, url, bad, None, "live"),)
    answer = Answer("1", bad, bad, "answered", "sources", bad, cited, (Conflict(bad, cited),), (bad,), Usage())
    shown = html(render("answer.html", answer=answer, max_chars=9))
    assert not shown("img")
    assert {link["href"] for link in shown("a")} == ({url} if is_linked else set())


@given(st.lists(st.tuples(*[st.floats(-1e6, 1e9).map(lambda value: round(value, 6))] * 2), min_size=1, max_size=20))
def test_bars_stay_inside_their_chart_and_use_half_its_height(days):
    chart = bar_chart("", [""] * len(days), dict(zip("ab", zip(*days, strict=True), strict=True)), str)
    tops = [top for bar in chart.bars for top, height in bar.parts]
    assert all(0 <= top <= 100 for top in tops)
    assert min(tops) <= 50 if chart.ticks else max(map(max, days)) <= 0
