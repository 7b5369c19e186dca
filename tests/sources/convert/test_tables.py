"""Each case gives a table as it is saved, and its rows as an answer states them."""

import datetime
import io

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl.styles import Font
from openpyxl.worksheet.filters import AutoFilter, FilterColumn, Filters
from openpyxl.worksheet.table import Table

from freshwiki.sources.convert import Unreadable, to_markdown
from freshwiki.sources.convert.tables import Cell, table_to_markdown
from freshwiki.sources.convert.workbook import read_workbook
from freshwiki.sources.page.units import units, wording


def stated(markdown):
    found = units(markdown, 0, len(markdown))
    return [wording(markdown, unit, {}) for unit in found if unit.kind in ("row", "item")]


def sheet_of(text, merged=(), bold=()):
    sheet = openpyxl.Workbook().active
    for line in text.split("/"):
        sheet.append([cell or None for cell in line.split(",")])
    for area in merged:
        sheet.merge_cells(area)
    for place in bold:
        sheet[place].font = Font(bold=True)
    return sheet


def converted(sheet):
    sheet.parent.save(file := io.BytesIO())
    return read_workbook(file.getvalue())


PAY = ["Grade: Senior; Rate Day: 60; Rate Night: 120; Fee Day: 35; Fee Night: 65"]
CSV = {
    "two header rows": ("Grade,Rate,,Fee,/,Day,Night,Day,Night/Senior,60,120,35,65", PAY),
    "an empty corner": (",Rate,,Fee,/Grade,Day,Night,Day,Night/Senior,60,120,35,65", PAY),
    "repeated group names": ("Grade,Rate,Rate,Fee,Fee/Grade,Day,Night,Day,Night/Senior,60,120,35,65", PAY),
    "a title over two header rows": ("Pay,,,,/Grade,Rate,,Fee,/,Day,Night,Day,Night/Senior,60,120,35,65", PAY),
    "years as groups": (
        ",2026,,2027,/Team,H1,H2,H1,H2/Ops,1,2,3,4",
        ["Team: Ops; 2026 H1: 1; 2026 H2: 2; 2027 H1: 3; 2027 H2: 4"],
    ),
    "groups from the left": (
        "Who,,Pay,/Name,Site,Day,Note/Ann,Oslo,60,New",
        ["Who Name: Ann; Who Site: Oslo; Pay Day: 60; Pay Note: New"],
    ),
    "ranges as names": (
        "Role,Rate,/,0-2 years,3+ years/Dev,10,20",
        ["Role: Dev; Rate 0-2 years: 10; Rate 3+ years: 20"],
    ),
    "prices with words": (
        "Item,Cost/Bay,£45 a month/Card,£10",
        ["Item: Bay; Cost: £45 a month", "Item: Card; Cost: £10"],
    ),
    "words among figures": (
        "Car,Km,Day/Van,1,2/Bus,Free,Ask/Cab,3,4",
        ["Car: Van; Km: 1; Day: 2", "Car: Bus; Km: Free; Day: Ask", "Car: Cab; Km: 3; Day: 4"],
    ),
    "stacked phrases": (
        "Team,Lead/Ops,Ann Lee//Site,Street/Rome,Via Roma",
        ["Team: Ops; Lead: Ann Lee", "Site: Rome; Street: Via Roma"],
    ),
    "a gap under a second header": ("Car,Rate/Van,3//Land,Meal//Peru,9", ["Car: Van; Rate: 3", "Land: Peru; Meal: 9"]),
    "units": ("City,Hotel,Taxi/,EUR,km/Oslo,210,9", ["City: Oslo; Hotel EUR: 210; Taxi km: 9"]),
    "a date above the header": ("As of,2027-01-04/City,Hotel,Taxi/Oslo,210,9", ["City: Oslo; Hotel: 210; Taxi: 9"]),
    "a column with no name": ("Team,Lead,/Ops,Ann,new/Web,Bo,", ["Team: Ops; Lead: Ann; new", "Team: Web; Lead: Bo"]),
    "a first row with no name": ("Team,Lead/,Ann/Web,Bo", ["Lead: Ann", "Team: Web; Lead: Bo"]),
    "no header": ("Ann,30,Oslo/Bo,41,Rome", ["Ann; 30; Oslo", "Bo; 41; Rome"]),
    "a scale as header": ("Step,1,2/A,50,60", ["Step: A; 1: 50; 2: 60"]),
    "labels": ("Supplier,Acme/Notice,90 days/Fee,£400", ["Supplier: Acme", "Notice: 90 days", "Fee: £400"]),
    "labels with colons": ("Owner:,Ann/Site:,Oslo", ["Owner: Ann", "Site: Oslo"]),
    "labels above a table": (
        "Owner:,Ann/Fee:,40//City,Hotel,Taxi/Oslo,210,9",
        ["Owner: Ann", "Fee: 40", "City: Oslo; Hotel: 210; Taxi: 9"],
    ),
    "labels below a table": (
        "City,Hotel,Taxi/Oslo,210,9//Notice,90 days/Owner,Ann",
        ["City: Oslo; Hotel: 210; Taxi: 9", "Notice: 90 days", "Owner: Ann"],
    ),
    "stacked": ("Car,Rate/Van,0.3//Land,Meal/Spain,35", ["Car: Van; Rate: 0.3", "Land: Spain; Meal: 35"]),
    "stacked with titles": (
        "Miles/Car,Rate/Van,0.3/Food/Land,Meal/Spain,35",
        ["Miles: Car: Van; Rate: 0.3", "Food: Land: Spain; Meal: 35"],
    ),
    "stacked with one name in common": (
        "Land,Hotel/Spain,90//Land,Meal/Spain,35",
        ["Land: Spain; Hotel: 90", "Land: Spain; Meal: 35"],
    ),
    "stacked words": (
        "Team,Lead/Ops,Ann//Offices/City,Floor/Oslo,Top",
        ["Team: Ops; Lead: Ann", "Offices: City: Oslo; Floor: Top"],
    ),
    "words under figures": ("Car,Rate/Van,3//Team,Lead/Ops,Ann", ["Car: Van; Rate: 3", "Team: Ops; Lead: Ann"]),
    "gaps in a table": (
        "Land,Meal//Spain,35//Peru,n.a./Chad,20///Mali,9",
        ["Land: Spain; Meal: 35", "Land: Peru; Meal: n.a.", "Land: Chad; Meal: 20", "Land: Mali; Meal: 9"],
    ),
    "a gap in words": (
        "Team,Lead/Ops,Ann//Web,Bo/App,Cy",
        ["Team: Ops; Lead: Ann", "Team: Web; Lead: Bo", "Team: App; Lead: Cy"],
    ),
    "named groups": (
        "Land,Meal/Europe/Spain,35//Asia/Laos,20//Total,55",
        ["Europe: Land: Spain; Meal: 35", "Asia: Land: Laos; Meal: 20", "Land: Total; Meal: 55"],
    ),
    "side by side": ("Car,Rate,,Land,Meal/Van,3,,Spain,35", ["Car: Van; Rate: 3", "Land: Spain; Meal: 35"]),
    "a margin in a table": ("Team,Q1,,Q2,Q3/Ops,1,,2,3", ["Team: Ops; Q1: 1; Q2: 2; Q3: 3"]),
}


@pytest.mark.parametrize(("saved", "rows"), CSV.values(), ids=CSV)
def test_a_sheet_reads_the_same_as_csv_and_in_a_workbook(saved, rows):
    assert stated(to_markdown("a.csv", saved.replace("/", "\n").encode())) == rows
    assert stated(converted(sheet_of(saved))) == rows


@pytest.mark.parametrize(
    ("sheet", "rows"),
    [
        (
            sheet_of("Who,,Where,/Name,Team,City,Floor/Ann,Ops,Oslo,Top", ["A1:B1", "C1:D1"]),
            ["Who Name: Ann; Who Team: Ops; Where City: Oslo; Where Floor: Top"],
        ),
        (sheet_of("Grade,Rate,,Fee,/,Day,Night,Day,Night/Senior,60,120,35,65", ["A1:A2", "B1:C1", "D1:E1"]), PAY),
        (
            sheet_of("City,Limit/Lisbon,140/Porto,", ["B2:B1048"]),
            ["City: Lisbon; Limit: 140", "City: Porto; Limit: 140"],
        ),
        (sheet_of("Plan,EU,US/Pro,5,/Max,6,7", ["B2:C2"]), ["Plan: Pro; EU: 5; US: 5", "Plan: Max; EU: 6; US: 7"]),
        (sheet_of("Rates/Land,Meal/Asia/Laos,20", ["A1:F1", "A3:B3"]), ["Asia: Land: Laos; Meal: 20"]),
        (sheet_of("Owner,Ann,,/Site,Oslo,,", ["B1:D1", "B2:D2"], ["A1", "A2"]), ["Owner: Ann", "Site: Oslo"]),
        (
            sheet_of("Team,Lead/Ops,Ann/City,Floor/Oslo,Top", [], ["A1", "B1", "A3", "B3"]),
            ["Team: Ops; Lead: Ann", "City: Oslo; Floor: Top"],
        ),
        (
            sheet_of("Land,Meal/Laos,20//Peru,Ask/Mali,9", [], ["A1", "B1"]),
            ["Land: Laos; Meal: 20", "Land: Peru; Meal: Ask", "Land: Mali; Meal: 9"],
        ),
    ],
)
def test_merged_and_bold_cells(sheet, rows):
    assert stated(converted(sheet)) == rows


@pytest.mark.parametrize(
    ("value", "format", "shown"),
    [
        (datetime.date(2026, 3, 1), "mmm yyyy", "Mar 2026"),
        (datetime.date(2026, 3, 1), "[$-409]d\\ mmmm\\ yyyy;@", "1 March 2026"),
        (datetime.date(2026, 3, 1), "mm-dd-yy", "2026-03-01"),
        (datetime.date(2026, 3, 1), "dddd", "Sunday"),
        (datetime.timedelta(hours=37, minutes=30), "[h]:mm", "37:30"),
        (datetime.time(17, 30), "h:mm AM/PM", "5:30 PM"),
        (1_250_000, '0.0,,"M"', "1.3M"),
        (1.5, "# ?/?", "1 1/2"),
        (-5, "#,##0;(#,##0)", "(5)"),
        (1200, '_-[$£-809]* #,##0.00_-;\\-[$£-809]* #,##0.00_-;_-[$£-809]* "-"??_-;_-@_-', "£1,200.00"),
        (30, 'General" days"', "30 days"),
        (4006381333931123, "General", "4006381333931123"),
        (1234.5, openpyxl.styles.numbers.BUILTIN_FORMATS[44], "$1,234.50"),
        (5551234567, "d mmm", "5551234567"),
        (-0.5, "[h]:mm", "-0.5"),
        ("Ask", "0.00", "Ask"),
        ("=1+1", "0.00", "(a formula with no saved value)"),
    ],
)
def test_a_cell_reads_as_it_is_shown(value, format, shown):
    sheet = sheet_of("Name,Kind,Value/a,b")
    sheet.cell(2, 3, value).number_format = format
    assert stated(converted(sheet)) == [f"Name: a; Kind: b; Value: {shown}"]


def test_what_is_hidden_is_not_read_but_what_is_folded_is():
    sheet = sheet_of("Plan,Cost,Margin,Price/Old,1,1,10/Pro,2,2,20/Max,3,3,30")
    sheet.column_dimensions.group("B", "C", outline_level=0, hidden=True)
    sheet.row_dimensions[2].hidden = True
    sheet.row_dimensions.group(4, 4, hidden=True)
    for state in ("hidden", "veryHidden"):
        tab = sheet.parent.create_sheet(state)
        tab["A1"], tab.sheet_state = "Draft", state
    assert converted(sheet) == "## Sheet\n\n| Plan | Price |\n| --- | --- |\n| Pro | 20 |\n| Max | 30 |"


@pytest.mark.parametrize("in_table", [False, True])
def test_rows_that_a_filter_leaves_out_are_read(in_table):
    sheet = sheet_of("Plan,Price/Pro,20/Max,30")
    sheet.row_dimensions[2].hidden = True
    search = AutoFilter("A1:B3", [FilterColumn(0, filters=Filters(filter=["Max"]))])
    if in_table:
        sheet.add_table(Table(displayName="Plans", ref="A1:B3", autoFilter=search))
    else:
        sheet.auto_filter = search
    assert stated(converted(sheet)) == ["Plan: Pro; Price: 20", "Plan: Max; Price: 30"]


HTML = {
    "two header rows": (
        "<tr><th rowspan=2>Grade<th colspan=2>Rate<th colspan=2>Fee"
        "<tr><th>Day<th>Night<th>Day<th>Night<tr><td>Senior<td>60<td>120<td>35<td>65",
        PAY,
    ),
    "a merged name over data": (
        "<tr><th>Team<th colspan=2>Leads<tr><td>Ops<td>Ann<td>Bo<tr><td>Web<td>Cy<td>Di",
        ["Team: Ops; Leads: Ann; Leads: Bo", "Team: Web; Leads: Cy; Leads: Di"],
    ),
    "labels": ("<tr><th>Owner<td>Ann<tr><th>Site<td>Oslo", ["Owner: Ann", "Site: Oslo"]),
    "two labels a row": (
        "<tr><td><b>Owner</b><td>Ann<td><b>Site</b><td>Oslo<tr><td><b>Fee</b><td>4",
        ["Owner: Ann", "Site: Oslo", "Fee: 4"],
    ),
    "labels under a title": (
        "<tr><th colspan=2>Lease<tr><td>Owner<td>Ann<tr><td>Fee<td>£4<tr><td>Term<td>2 years",
        ["Lease: Owner: Ann", "Lease: Fee: £4", "Lease: Term: 2 years"],
    ),
    "a foot that is written first": (
        "<tfoot><tr><td>All<td>9</td></tr></tfoot><thead><tr><td>Team<td>Days</td></tr></thead>"
        "<tbody><tr><td>Ops<td rowspan=5>4<tr><td>Web</tbody>",
        ["Team: Ops; Days: 4", "Team: Web; Days: 4", "Team: All; Days: 9"],
    ),
    "an empty corner": ("<tr><td><th>Days<tr><th>Ops<td>Many<tr><th>Web<td>Few", ["Ops; Days: Many", "Web; Days: Few"]),
}


@pytest.mark.parametrize("name", ["a.html", "a.md"])
@pytest.mark.parametrize(("table", "rows"), HTML.values(), ids=HTML)
def test_html_tables_in_a_page_and_in_markdown(name, table, rows):
    assert stated(to_markdown(name, f"<table>{table}</table>".encode())) == rows


def test_a_table_in_markdown_keeps_its_place_and_its_markdown():
    table = "<table>\n<tr><th>Key</th><th>Use</th></tr>\n<tr><td>a</td><td>\n\nRun `b`\n\n</td></tr>\n</table>"
    page = "1. Step\n" + "".join(f"   {line}\n" for line in table.split("\n")) + "2. Next\n"
    markdown = to_markdown("a.md", page.encode())
    assert "\n   | a | Run `b` |\n" in markdown and markdown.split("\n").index("2. Next") == 9


@pytest.mark.parametrize("frame", ["```html\n{}\n```\n", "<!--\n{}\n-->\n", "Text\n\n    {}\n", "Use `{}`.\n"])
def test_a_table_in_code_or_a_comment_is_left_alone(frame):
    page = frame.format("<table><tr><th>A<th>B<tr><td>1<td>2</table>")
    assert to_markdown("a.md", page.encode()) == page


WORDS = st.sampled_from(["", "", "Ann", "Fee:", "12", "£3", "2026"])


@given(st.lists(st.lists(WORDS, max_size=6), max_size=9))
def test_no_layout_loses_a_cell_of_a_sheet(rows):
    rows = [[word and f"{word} {y}x{x}" if y % 2 else word for x, word in enumerate(row)] for y, row in enumerate(rows)]
    markdown = to_markdown("a.csv", "\n".join(["sep=,", *map(",".join, rows)]).encode())
    assert all(cell in markdown for row in rows for cell in row)


@given(
    st.lists(
        st.lists(st.builds(Cell, WORDS, st.integers(1, 3), st.integers(1, 3), st.booleans()), max_size=4), max_size=6
    ),
    st.none() | st.integers(0, 3),
)
def test_no_layout_loses_a_cell_of_a_table(rows, header_rows):
    markdown = table_to_markdown(rows, header_rows)
    assert all(cell.text in markdown for row in rows for cell in row)


@pytest.mark.capped
def test_a_merged_cell_is_not_repeated_past_the_limit_on_text():
    with pytest.raises(Unreadable, match="over the limit of 5 MB"):
        table_to_markdown([[Cell("x" * 100_000, rows=100), Cell("a")], *[[Cell("b")]] * 99])


@pytest.mark.capped
@pytest.mark.parametrize(
    ("name", "table"),
    [
        ("a.csv", "Name,Fee," + ",".join(f"c{n}" for n in range(500)) + "\n" + "a,1\n" * 500 + "\n"),
        ("a.html", "<table><tr>" + "<th>a" * 500 + "<tr><td>a<td>1" * 500 + "</table>"),
        ("a.md", "<table><tr>" + "<th>a" * 500 + "<tr><td>a<td>1" * 500 + "</table>\n\n"),
    ],
    ids=["csv", "html", "markdown"],
)
def test_the_limit_on_text_holds_for_many_tables_together(name, table):
    with pytest.raises(Unreadable, match="over the limit of 5 MB"):
        to_markdown(name, table.encode() * 8)
