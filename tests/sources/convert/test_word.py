import random
import re

import pytest

from freshwiki.sources.convert.word import read_word
from tests.sources.convert.word_files import (
    cell,
    check_box,
    control,
    docx,
    field,
    heading,
    item,
    numbered,
    paragraph,
    row,
    rules,
    run,
    section,
    table,
    text_box,
)

NUMBERING = (
    rules(1, ("decimal", "%1."), ("lowerLetter", "(%2)"), ("upperRoman", "%3."))
    + rules(2, ("bullet", "\uf0a7"))
    + rules(3, ("decimal", "%1"), ("decimal", "%1.%2"))
    + rules(4, ("bullet", "\uf0fe"))
    + rules(5, ("decimal", "Step %1:"), ("decimal", "%2."))
    + numbered(6, 1)
    + numbered(7, 1, start=1)
    + numbered(8, 1, start=7)
)
STYLES = (
    '<w:style w:type="paragraph" w:styleId="Guidance"><w:rPr><w:vanish/></w:rPr></w:style>'
    '<w:style w:type="paragraph" w:styleId="Hint"><w:basedOn w:val="Guidance"/></w:style>'
    '<w:style w:type="character" w:styleId="Secret"><w:rPr><w:vanish/></w:rPr></w:style>'
    '<w:style w:type="character" w:styleId="Old"><w:rPr><w:dstrike/></w:rPr></w:style>'
    '<w:style w:type="paragraph" w:styleId="Loop"><w:basedOn w:val="Loop"/></w:style>'
    '<w:style w:type="paragraph" w:styleId="Step"><w:pPr><w:numPr><w:numId w:val="1"/></w:numPr></w:pPr></w:style>'
)
HIDDEN, SECRET = "<w:vanish/>", '<w:rStyle w:val="Secret"/>'
WATERMARK = '<w:r><w:pict><v:shape><v:textpath string="DRAFT"/></v:shape></w:pict></w:r>'


def read(*body, **parts):
    return read_word(docx(*body, numbering=NUMBERING, styles=STYLES, **parts)).strip()


def symbol(font, code):
    return f'<w:r><w:sym w:font="{font}" w:char="{code}"/></w:r>'


def old_box(state):
    return field("FORMCHECKBOX", form=f"<w:checkBox>{state}</w:checkBox>")


@pytest.mark.parametrize(
    ("content", "shown"),
    [
        (check_box(True) + check_box(False), "☒☐"),
        (old_box('<w:default w:val="1"/>') + old_box('<w:default w:val="1"/><w:checked w:val="0"/>'), "☒☐"),
        (old_box('<w:default w:val="0"/><w:checked/>'), "☒"),
        (symbol("Wingdings", "F0FE") + symbol("Wingdings", "F0A8") + symbol("Wingdings 2", "0054"), "☑☐☒"),
        (run("þo\uf0fc", '<w:rFonts w:ascii="Wingdings"/>') + run("þo"), "☑☐✓þo"),
        (
            field(
                "FORMDROPDOWN",
                form='<w:ddList><w:result w:val="1"/><w:listEntry w:val="Low"/><w:listEntry w:val="High"/></w:ddList>',
            ),
            "High",
        ),
        (control("<w:showingPlcHdr/>", run("Choose an item.")) + control("", run("Monthly")), "Monthly"),
        (f'<w:fldSimple w:instr="DOCPROPERTY Owner">{run("Finance")}</w:fldSimple>', "Finance"),
        (field("TOC", "Leave 3") + field("REF a", "clause 2"), "clause 2"),
        (run("a", HIDDEN) + run("b", SECRET) + run("c", f'{SECRET}<w:vanish w:val="0"/>'), "c"),
        (run("a", "<w:webHidden/>") + run("b", f"<w:rPrChange><w:rPr>{HIDDEN}</w:rPr></w:rPrChange>"), "ab"),
        (f"<w:del>{run('a')}</w:del><w:ins>{run('b')}</w:ins><w:moveFrom>{run('c')}</w:moveFrom>", "b"),
        (run("30", '<w:rStyle w:val="Old"/>'), "~~30~~"),
        (run("a") + text_box(paragraph("b") + paragraph(run("c", HIDDEN))) + run("d"), "ad\n\nb"),
        (text_box(paragraph("a"), hidden=1) + text_box(paragraph("b")) + text_box(paragraph("c")), "b\n\nc"),
    ],
    ids=lambda value: "" if value.startswith("<") else value,
)
def test_a_paragraph_reads_as_it_is_shown(content, shown):
    assert read(paragraph(content, style="Loop")) == shown


def test_a_style_hides_its_paragraphs_unless_a_run_turns_that_off():
    assert read(paragraph("a", run("b", SECRET), style="Hint"), paragraph("c", style="Guidance")) == "b"


@pytest.mark.parametrize(
    ("body", "shown"),
    [
        ([item("a"), paragraph("Hot."), item("b")], "1. a\n\n   Hot.\n2. b"),
        ([item("a"), item("x", 2), item("y", 2), item("b", 6)], "1. a\n   - x\n   - y\n2. b"),
        ([item("a"), paragraph("Then:"), item("b")], "1. a\n\nThen:\n\n2. b"),
        ([item("a"), heading("Next"), item("b")], "1. a\n\n# Next\n\n2. b"),
        ([item("a"), paragraph("Or."), item("b", 7), item("c", 7)], "1. a\n\nOr.\n\n1. b\n2. c"),
        ([item("a"), item("b", 8)], "1. a\n\n---\n\n7. b"),
        (
            [item("a"), item("x", 1, 1), item("i", 1, 2), item("b"), item("y", 1, 1)],
            "1. a\n   - (a) x\n     - I. i\n2. b\n   - (a) y",
        ),
        ([item("a", 5), item("x", 5, 1), paragraph("Hot."), item("y", 5, 1)], "1. a\n   1. x\n\n      Hot.\n   2. y"),
        ([item("Pay", 3, style="Heading1"), item("a", 3, 1), item("b", 3, 1)], "# 1 Pay\n\n- 1.1 a\n- 1.2 b"),
        (
            [paragraph("a", style="Step"), item("Hot.", 0, style="Step"), paragraph("b", style="Step")],
            "1. a\n\n   Hot.\n2. b",
        ),
        ([item("a"), item("x", style="Hint"), item("b")], "1. a\n2. b"),
        (
            [item("a"), item(f"<w:del>{run('x')}</w:del>", properties="<w:rPr><w:del/></w:rPr>"), item("b")],
            "1. a\n2. b",
        ),
        ([item("a", 4), item("b", 2)], "- ☑ a\n- b"),
    ],
    ids=lambda value: "" if isinstance(value, list) else value,
)
def test_lists_have_the_numbers_that_word_shows(body, shown):
    assert read(*body) == shown


@pytest.mark.parametrize("seed", range(20))
def test_any_mix_of_lists_and_notes_keeps_each_word_once_and_in_order(seed):
    chance = random.Random(seed)
    kinds = [paragraph, heading, lambda text: item(text, chance.randint(1, 8), chance.randint(0, 2)), item]
    words = [f"word{number}" for number in range(40)]
    body = [chance.choices(kinds, (3, 1, 6, 3))[0](word) for word in words]
    assert re.findall(r"word\d+", read(*body)) == words


def test_a_table_keeps_its_columns_through_merges_and_tracked_changes():
    shown = read(
        table(
            row("Region", "Grade", "Days"),
            row(cell("North", '<w:vMerge w:val="restart"/>'), "A", "25"),
            '<w:bookmarkStart w:name="here"/>',
            row(cell("", "<w:vMerge/>"), control("", cell("B")), "28"),
            row("South", "A", "99", properties="<w:del/>"),
            row("C", "30", properties='<w:gridBefore w:val="1"/>'),
            row(cell(item("")), cell("None", '<w:hMerge w:val="restart"/>'), cell("", "<w:hMerge/>")),
        )
    )
    assert shown.splitlines()[2:5] == ["| North | A | 25 |", "| North | B | 28 |", "|  | C | 30 |"]
    assert re.fullmatch(r"\| 1\\?\. \| None \| None \|", shown.splitlines()[5])


def test_headers_and_footers_open_the_document_without_their_page_numbers():
    shown = read(
        heading("Travel"),
        paragraph("Go by train."),
        section(header1="default", header2="first", header3="even", footer1="default"),
        header1=paragraph("Travel\tNumber:\tPOL-17", WATERMARK, style="Heading1"),
        header2=paragraph("Not turned on"),
        header3=paragraph("Not turned on"),
        footer1=paragraph(
            "Internal ", field("PAGE", "2"), "\tSeite ", field("PAGE", "2"), " von ", field("NUMPAGES", "9")
        ),
    )
    assert shown.split("\n\n") == ["Number: POL-17", "DRAFT", "Internal", "# Travel", "Go by train."]


def test_a_table_in_a_header_loses_only_its_page_number():
    control_box = table(
        row("Number", "POL-17"), row("Owner", "Finance"), row("Page", cell(paragraph(field("PAGE", "2"))))
    )
    shown = read(paragraph("Go by train."), section(header1="default"), header1=control_box)
    assert re.findall(r"\w[\w-]*", shown) == ["Number", "POL-17", "Owner", "Finance", "Go", "by", "train"]


def test_the_header_of_an_appendix_stays_with_it():
    shown = read(
        heading("Travel"),
        paragraph("Go by train, and book early.", properties=section(footer1="default")),
        heading("Old rates"),
        section(header1="default"),
        header1=paragraph("Superseded"),
        footer1=paragraph("Acme"),
    )
    assert shown.split("\n\n") == ["Acme", "# Travel", "Go by train, and book early.", "# Old rates", "Superseded"]


def test_a_remembered_answer_follows_a_tick_and_a_banner(project):
    def save(is_ticked, banner):
        boxes = paragraph("The zeppelin hangar stores: ", check_box(True), " Helium ", check_box(is_ticked), " Fuel")
        body = heading("Site"), heading("Zeppelin hangar", 2), boxes, section(header1="default")
        (project.root / "hr/site.docx").write_bytes(docx(*body, header1=paragraph(banner)))
        project.settle()

    question = "What does the zeppelin hangar store?"
    save(False, "Acme")
    project.learn(question)
    save(True, "Acme")
    assert "☒ Fuel" in project.ask(question).text
    save(True, "Acme\tSUPERSEDED")
    answer = project.ask(question)
    assert re.search("superseded|out of date|outdated", " ".join((answer.text, *answer.notices)), re.IGNORECASE)


def test_an_outline_level_makes_a_heading_of_anything_but_prose():
    styles = (
        '<w:style w:type="paragraph" w:styleId="Part"><w:pPr><w:outlineLvl w:val="1"/></w:pPr></w:style>'
        '<w:style w:type="paragraph" w:styleId="House"><w:basedOn w:val="Part"/></w:style>'
    )
    body = (
        paragraph("Leave", properties='<w:outlineLvl w:val="0"/>'),
        paragraph("Paternity", style="House"),
        paragraph("You get 4 weeks.", style="Part"),
        paragraph("Contents", style="Part", properties='<w:outlineLvl w:val="9"/>'),
    )
    assert read_word(docx(*body, styles=styles)) == "# Leave\n\n## Paternity\n\nYou get 4 weeks.\n\nContents\n"


def test_larger_type_makes_headings_only_in_a_document_without_any():
    title, part, sign = (
        paragraph(run(text, f'<w:b/><w:sz w:val="{size}"/>'))
        for text, size in (("Remote work", 40), ("Desks", 28), ("Call 555", 28))
    )
    text = "We pay up to 350 euros for a desk and a chair."
    body = (title, part, paragraph(text), sign)
    assert read(*body) == f"# Remote work\n\n## Desks\n\n{text}\n\n**Call 555**"
    assert read(heading("Policy"), *body).count("#") == 1
