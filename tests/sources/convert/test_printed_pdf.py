"""Pages that a real Chromium has printed."""

import pytest

from freshwiki.sources.convert.page_marks import gather, without_starts
from freshwiki.sources.convert.pdf import read_pdf
from tests.interfaces.web.conftest import chromium  # noqa: F401


@pytest.fixture(scope="module")
def printed(chromium):  # noqa: F811
    page = chromium.new_page()

    def read(html, **options):
        page.set_content(f"<!doctype html>{html}")
        return without_starts(gather(read_pdf(page.pdf(tagged=True, **options)), "page")).strip()

    return read


def table(*rows, style=""):
    """Cells are parted by bars. Those of the first row are header cells, unless they have a tag of their own."""
    html = f'<table style="{style}">'
    for number, row in enumerate(rows):
        tag = "<td>" if number else "<th>"
        html += "<tr>" + "".join(cell if cell.startswith("<") else tag + cell for cell in row.split("|"))
    return f"{html}</table>"


def cells(markdown):
    rows = [line[1:-1].split("|") for line in markdown.split("\n") if line.startswith("|") and "---" not in line]
    return ["|".join(map(str.strip, row)) for row in rows]


@pytest.mark.parametrize("style", ["", "width: 100%", "text-align: right", "font-size: 28px"])
@pytest.mark.parametrize(
    "rows",
    [
        ("Country|Hotel per night|Meals", "United Kingdom|150 GBP|35 GBP", "Spain|95 EUR|30 EUR"),
        ("Service|Port|Owner", "api|8080|", "billing worker||payments", "web|443|frontend"),
        ("|Read|Write", "Guest|yes|", "Robot||yes"),
        ("Plan|Terms|Price", f"Basic|{'For small teams. ' * 9}Yes|10 EUR", "Pro|Any|on request"),
    ],
)
def test_a_table_without_borders_keeps_its_cells(printed, rows, style):
    text = printed(f"<p>These apply.</p>{table(*rows, style=style)}<p>Ask us.</p>")
    assert cells(text) == list(rows) and text.startswith("These apply.\n\n|") and text.endswith("|\n\nAsk us.")


@pytest.mark.parametrize("style", ["", "width: 100%"])
@pytest.mark.parametrize(("upper", "lower"), [("<th rowspan=2>Region", ""), ("", "<th>Region|")])
def test_a_header_of_two_rows_names_each_column(printed, upper, lower, style):
    header = f"{upper}|<th colspan=2>Hotel|<th colspan=2>Meals", f"{lower}<th>Low|<th>Peak|<th>Lunch|<th>Dinner"
    body = "North America|180|240|20|45", "Asia|100||10|25"
    names = "Region|Hotel Low|Hotel Peak|Meals Lunch|Meals Dinner"
    assert cells(printed(table(*header, *body, style=style))) == [names, *body]


def test_a_table_without_header_cells_keeps_its_labels(printed):
    text = printed(table("<td>Owner|<td>Dana Smith", "Review date|1 March 2027", "Status|Approved"))
    assert text == "- Owner: Dana Smith\n- Review date: 1 March 2027\n- Status: Approved"


def test_a_table_runs_over_pages_under_one_header(printed):
    rows = ["Room|Seats", *(f"Room {number}|{number + 4}" for number in range(130))]
    html = table(*rows).replace("<tr>", "<thead><tr>", 1).replace("<tr><td>", "<tbody><tr><td>", 1)
    assert cells(printed(html)) == rows


def test_nested_blocks_and_a_table_that_lays_out_the_page_are_text(printed):
    block = '<div id="{0}"><div id="{0}1">It opens at nine.</div><div id="{0}2">It shuts at five.</div></div>'
    assert "|" not in printed(f'<div id="all">{block.format("a")}{block.format("b")}</div>')
    assert "|" not in printed(table("Menu|Page", "Home|<td><h1>Hours</h1><p>It opens at nine and shuts at five.</p>"))


@pytest.mark.parametrize("count", [2, 70])
@pytest.mark.parametrize("title", ["", "Rooms"])
def test_the_time_and_address_of_a_print_are_no_part_of_its_text(printed, title, count):
    html = f"<title>{title}</title><h1>Rooms</h1>" + table("Room|Seats", *(f"Room {n}|4" for n in range(count)))
    margin = dict.fromkeys(("top", "bottom", "left", "right"), "1cm")
    assert printed(html, display_header_footer=True, margin=margin) == printed(html, margin=margin)
