import random
import textwrap

import pytest

from freshwiki.sources.convert.page_marks import gather, starts_in, without_starts
from freshwiki.sources.convert.pdf import read_pdf
from freshwiki.sources.page import age

from .test_office import pdf


def text(x, y, words, size=10):
    """`y` is counted from the top of the page, which is 800 points high."""
    escaped = words.replace("(", r"\(").replace(")", r"\)")
    return f"BT /F {size} Tf {x} {800 - y} Td ({escaped}) Tj ET\n"


def lines(x, y, *texts):
    return "".join(text(x, y + 12 * index, words) for index, words in enumerate(texts))


def rows(y, xs, *cells, step=12):
    """Draws row by row, whether the places hold a table or columns of text."""
    placed = ((x, y + step * index, cell) for index, row in enumerate(cells) for x, cell in zip(xs, row, strict=True))
    return "".join(text(*cell) for cell in placed if cell[2])


def rule(x1, y1, x2, y2):
    return f"{x1} {800 - y1} m {x2} {800 - y2} l S\n"


def grid(y, xs, *cells):
    ys = [y - 13 + 18 * index for index in range(len(cells) + 1)]
    rules = [rule(xs[0], at, xs[-1], at) for at in ys] + [rule(at, ys[0], at, ys[-1]) for at in xs]
    return "".join(rules) + rows(y, [x + 2 for x in xs[:-1]], *cells, step=18)


def converted(*pages):
    return gather(read_pdf(pdf(*(page.encode() for page in pages))), "page")


def blocks(*pages):
    return without_starts(converted(*pages)).strip().split("\n\n")


LAPTOPS = ("Laptops are replaced after a", "period of 36 months, or sooner", "if they cannot be repaired.")
PHONES = ("Phones are replaced after a", "period of 24 months, and the", "old one goes back to IT.")
RATES = (("City", "Limit", "Notes"), ("London", "180", "Zone 1"), ("Paris", "150", "Any"))
RATES_TABLE = "| City | Limit | Notes |\n| --- | --- | --- |\n| London | 180 | Zone 1 |\n| Paris | 150 | Any |"


def test_columns_are_read_one_after_the_other_under_their_heading():
    columns = [rows(y, (50, 220), *zip(LAPTOPS, PHONES, strict=True)) for y in (220, 310)]
    page = text(50, 200, "Staff", 16) + columns[0] + text(50, 290, "Interns", 16) + columns[1]
    section = [" ".join(LAPTOPS), " ".join(PHONES)]
    assert blocks(page) == ["# Staff", *section, "# Interns", *section]


def test_a_ruled_table_stays_in_its_column():
    page = lines(50, 200, *LAPTOPS) + grid(200, (300, 360, 420, 480), *RATES) + lines(300, 270, *PHONES)
    assert blocks(page) == [" ".join(LAPTOPS), RATES_TABLE, " ".join(PHONES)]


@pytest.mark.parametrize("table", [grid(230, (50, 110, 170, 230), *RATES), rows(230, (50, 110, 170), *RATES)])
def test_a_table_between_short_lines(table):
    assert blocks(text(50, 200, "See:") + table + text(50, 300, "Ask.")) == ["See:", RATES_TABLE, "Ask."]


@pytest.mark.parametrize("moment", ["1/4/27, 9:31 PM", "04.01.27, 21:31", "2027-01-04 21:31", "4. 1. 2027 21.31"])
@pytest.mark.parametrize("address", ["https://example.com/kit?a=1", "file:///My files/kit.html", "wiki:8000/kit"])
def test_what_a_browser_prints_at_the_edges_is_dropped_in_any_order(moment, address):
    for top, bottom in (((moment, "Kit"), (address, "1/1")), (("Kit", address), ("1 of 1", moment))):
        edges = "".join(
            text(x, y, s, 8) for y, row in ((22, top), (783, bottom)) for x, s in zip((24, 400), row, strict=True)
        )
        assert blocks(edges + lines(50, 40, *LAPTOPS)) == ["Kit", " ".join(LAPTOPS)]


def test_a_documents_own_date_at_the_edge_is_kept():
    page = text(24, 22, "04.01.27, 21:31", 8) + lines(50, 200, *LAPTOPS) + text(400, 783, "1/1", 8)
    assert "04.01.27, 21:31" in blocks(page)


def test_a_wrapped_cell_stays_in_its_row():
    page = rows(200, (50, 120), ("Device", "Rule")) + rows(
        220, (50, 120), *zip(("Laptop", "", ""), LAPTOPS, strict=True)
    )
    page += rows(264, (50, 120), *zip(("Phone", "", ""), PHONES, strict=True))
    *_, laptop, phone = blocks(page)[0].split("\n")
    assert " ".join(LAPTOPS) in laptop
    assert " ".join(PHONES) in phone


def test_a_merged_cell_is_given_in_each_of_its_rows():
    page = "".join(rule(x, 187, x, 241) for x in (50, 110, 170)) + rule(110, 223, 170, 223)
    page += "".join(rule(50, y, 170, y) for y in (187, 205, 241))
    page += rows(200, (52, 112), ("Grade", "Days"), ("Senior", "25"), ("", "30"), step=18)
    assert blocks(page)[0].split("\n")[2:] == ["| Senior | 25 |", "| Senior | 30 |"]


@pytest.mark.parametrize("second", [RATES[2:], RATES[::2]], ids=["no header", "repeated header"])
def test_a_table_runs_over_a_page(second):
    markdown = converted(grid(700, (50, 110, 170, 230), *RATES[:2]), grid(60, (50, 110, 170, 230), *second))
    assert without_starts(markdown) == RATES_TABLE + "\n"
    assert starts_in(markdown)[1].offset == markdown.index("| Paris")


def test_a_list_runs_over_a_page():
    first = rows(700, (50, 75), ("1.", "Fill in the form."), ("2.", "Send the signed form by post to the"))
    second = text(75, 60, "Finance Director.") + rows(72, (50, 75), ("3.", "Wait."))
    assert blocks(first, second) == [
        "1. Fill in the form.",
        "2. Send the signed form by post to the Finance Director.",
        "3. Wait.",
    ]


def test_a_footnote_splits_no_sentence_and_changes_no_figure():
    first = text(50, 700, "Staff get 25") + text(101.5, 696, "1", 6) + text(108, 700, "days, as agreed with the")
    assert blocks(first + text(50, 740, "Or more.", 8), text(50, 60, "Works Council.")) == [
        "Staff get 25¹ days, as agreed with the Works Council.",
        "Or more.",
    ]


@pytest.mark.parametrize(
    ("split", "expected"),
    [
        (("Fares are reim-", "bursed."), "Fares are reimbursed."),
        (("Part-time is part-", "time."), "Part-time is part-time."),
        (("It is for non-", "EU staff."), "It is for non-EU staff."),
        (("There is a 30-", "day limit."), "There is a 30-day limit."),
        (("See https://example.com/", "hr/leave today."), "See https://example.com/hr/leave today."),
    ],
)
def test_a_word_that_is_split(split, expected):
    assert blocks(lines(50, 300, *split)) == [expected]
    assert blocks(text(50, 700, split[0]), text(50, 100, split[1])) == [expected]


@pytest.mark.parametrize(
    "banner",
    [
        text(50, 30, "SUPERSEDED", 8),
        text(50, 780, "Superseded: Leave", 8),
        "BT /F 60 Tf .7 .7 -.7 .7 100 200 Tm (SUPERSEDED) Tj ET\n",
    ],
    ids=["header", "footer", "watermark"],
)
def test_a_banner_on_every_page_is_kept_once(banner):
    first = text(50, 100, "Leave", 16) + text(50, 700, "Staff get twenty days of paid")
    markdown = converted(first + banner, text(50, 100, "holiday a year.") + banner)
    assert without_starts(markdown).split("\n\n")[1:] == ["# Leave", "Staff get twenty days of paid holiday a year.\n"]
    assert age.page_is_outdated("leave.pdf", markdown, markdown.index("#"))


def test_words_that_end_several_pages_are_no_footer():
    endings = ["Ask your manager.", "Keep the receipt.", "Ask your manager.", "Book it early."]
    pages = [
        text(50, 300, f"Form {name} is long.") + text(50, 720, end) for name, end in zip("ABCD", endings, strict=True)
    ]
    assert blocks(*pages)[1::2] == endings


def test_numbered_headings_at_the_top_of_pages_are_no_header():
    pages = [
        text(50, 60, f"Step {n}", 18) + text(50, 300, words)
        for n, words in enumerate(("Mix it all.", "Bake it.", "Eat it."), 1)
    ]
    assert blocks(*pages) == ["# Step 1", "Mix it all.", "# Step 2", "Bake it.", "# Step 3", "Eat it."]


@pytest.mark.parametrize("seed", range(20))
def test_prose_reads_the_same_in_any_columns_and_pages(seed):
    chance = random.Random(seed)
    sentences = [" ".join(LAPTOPS), " ".join(PHONES), "Orders above 5,000 euros go to the Finance Director in Paris."]
    prose = " ".join(f"{chance.choice(sentences)[:-1]} as rule {chance.randrange(999)} says." for _ in range(30))
    columns, height = chance.randint(1, 3), chance.randint(6, 12)
    wrapped = textwrap.wrap(prose, 90 // columns)
    pieces = [wrapped[start : start + height] for start in range(0, len(wrapped), height)]
    pages = [
        "".join(lines(50 + 510 // columns * index, 200, *piece) for index, piece in enumerate(pieces[start:][:columns]))
        + text(50, 770, "Internal use only", 8)
        + text(50, 780, f"Page {start // columns + 1}", 8)
        for start in range(0, len(pieces), columns)
    ]
    assert " ".join(blocks(*pages)) == f"Internal use only {prose}"


def test_the_wide_spaces_of_justified_lines_make_no_table():
    spread = rows(212, (50, 151.2), ("considerable", "delay"), ("or", "delay"))
    assert blocks(text(50, 200, "Laptops are replaced after a") + spread) == [
        "Laptops are replaced after a considerable delay or delay"
    ]


def test_a_header_on_the_left_of_its_column_names_the_figures_on_the_right():
    header = rows(200, (50, 130, 230), ("Team", "Q1", "Q2"))
    figures = rows(212, (50, 190, 290), ("Sales", "120", "150"), ("Support", "400", "450"))
    table = "| Team | Q1 | Q2 |\n| --- | --- | --- |\n| Sales | 120 | 150 |\n| Support | 400 | 450 |"
    assert blocks(header + figures) == [table]
