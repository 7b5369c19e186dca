import copy
import random

import pptx
import pytest
from lxml import etree

from freshwiki.sources.convert import Unreadable
from freshwiki.sources.convert.page_marks import gather, without_starts
from freshwiki.sources.convert.reading_order import Box, in_reading_order
from freshwiki.sources.convert.slides import read_slides
from tests.sources.convert.test_office import saved

A = "{http://schemas.openxmlformats.org/drawingml/2006/main}"


@pytest.fixture
def deck():
    return pptx.Presentation()


def add_slide(deck, title, layout=5):
    slide = deck.slides.add_slide(deck.slide_layouts[layout])
    slide.shapes.title.text = title
    return slide


def add_text(shapes, text, left=0, top=0):
    shape = shapes.add_textbox(left, top, 100, 100)
    shape.text_frame.text = text
    return shape


def read(deck):
    return without_starts(gather(read_slides(saved(deck)), "slide")).strip().split("\n\n")


def test_what_the_audience_is_not_shown_is_left_out(deck):
    add_slide(deck, "Old prices").element.set("show", "0")
    with pytest.raises(Unreadable, match="All of its slides are hidden"):
        read(deck)
    shapes = add_slide(deck, "Prices").shapes
    group, hidden_group = shapes.add_group_shape(), shapes.add_group_shape()
    add_text(group.shapes, "Shown")
    add_text(hidden_group.shapes, "In a hidden group")
    add_text(shapes, "Parked", left=deck.slide_width + 5)
    for shape in (hidden_group, add_text(shapes, "Hidden"), add_text(group.shapes, "Hidden in a group")):
        shape.element.find("*/{*}cNvPr").set("hidden", "1")
    assert read(deck) == ["# Prices", "Shown"]


def test_a_comparison_is_read_column_by_column(deck):
    slide = add_slide(deck, "Leave", layout=4)
    for index, text in enumerate(["Staff", "25 days", "Contractors", "None"], 1):
        slide.placeholders[index].text = text
    assert read(deck) == ["# Leave", "Staff", "25 days", "Contractors", "None"]


@pytest.mark.parametrize(
    "places",
    [
        [(0, 2, 10, 10), (20, 0, 10, 10), (40, 1, 10, 10)],
        [(0, 0, 10, 10), (50, 0, 30, 10), (0, 11, 10, 10), (50, 11, 30, 10)],
        [(0, 0, 90, 5), (0, 10, 40, 5), (0, 16, 40, 30), (50, 10, 40, 5), (50, 16, 40, 30), (0, 50, 90, 5)],
        [(0, 0, 9, 9), (0, 10, 9, 9), (10, 0, 9, 9), (10, 10, 9, 9), (20, 0, 9, 9), (20, 10, 9, 9)],
    ],
    ids=["an uneven row", "labels and values", "columns between wide lines", "three cards"],
)
def test_reading_order(places):
    boxes = [Box(*place, []) for place in places]
    assert in_reading_order(boxes[::-1]) == boxes


def test_every_shape_is_read_once_however_they_lie():
    chance = random.Random(0)
    for _ in range(200):
        boxes = [Box(*chance.choices(range(0, 60, 10), k=2), *chance.choices((0, 5, 25), k=2), []) for _ in range(9)]
        assert sorted(in_reading_order(boxes)) == sorted(boxes)


def test_numbers_levels_boxes_and_struck_text(deck):
    frame = add_slide(deck, "Toner", layout=1).placeholders[1].text_frame
    frame.text = "Open\nHot\nClose\n\uf0fe Done\nOld"
    first, note, second, box, old = frame.paragraphs
    note.level = 1
    for step in (first, second):
        etree.SubElement(step._p.get_or_add_pPr(), f"{A}buAutoNum", type="arabicPeriod", startAt="3")
    etree.SubElement(box.runs[0].font._element, f"{A}sym", typeface="Wingdings")
    old.runs[0].font._element.set("strike", "sngStrike")
    assert read(deck) == ["# Toner", "3. Open\n   - Hot\n4. Close", "☑ Done", "~~Old~~"]


def test_a_merged_cell_holds_for_each_of_its_rows(deck):
    table = add_slide(deck, "Leave").shapes.add_table(3, 3, 0, 0, 90, 90).table
    table.cell(1, 0).merge(table.cell(2, 0))
    for cell, text in zip(
        table.iter_cells(), ["Region", "Grade", "Days", "North", "A", "25", "Covered", "B", "28"], strict=True
    ):
        cell.text = text
    assert read(deck)[1].splitlines()[2:] == ["| North | A | 25 |", "| North | B | 28 |"]


def test_what_every_slide_repeats_opens_the_deck(deck):
    for title in ("One", "Two", "Three"):
        slide = add_slide(deck, title)
        _, footer, number = (copy.deepcopy(shape.element) for shape in list(slide.slide_layout.placeholders)[1:])
        slide.shapes._spTree.extend([footer, number])
        slide.shapes[1].text = "Source: payroll" if title == "Two" else "Internal"
    deck.slide_master.shapes._spTree.append(add_text(slide.shapes, "DRAFT").element)
    assert read(deck) == ["Internal", "DRAFT", "# One", "## Two", "Source: payroll", "## Three"]


def test_a_citation_names_the_slide_as_powerpoint_counts_them(deck, project):
    add_slide(deck, "Site")
    add_slide(deck, "Old hours").element.set("show", "0")
    add_text(add_slide(deck, "Hours").shapes, "The zeppelin hangar closes at five.")
    (project.root / "hr/site.pptx").write_bytes(saved(deck))
    project.settle()
    assert project.ask("When does the zeppelin hangar close?").citations[0].position == "slide 3"
