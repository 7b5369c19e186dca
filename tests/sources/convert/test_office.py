import datetime
import io
import zipfile
import zlib

import openpyxl
import pptx
import pytest

from freshwiki.sources.convert import Unreadable, office, to_markdown
from freshwiki.sources.convert.page_marks import without_starts


def saved(document):
    document.save(file := io.BytesIO())
    return file.getvalue()


def archive(files):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as zipped:
        for name, content in files.items():
            zipped.writestr(name, content)
    return file.getvalue()


def pdf(*pages, trailer=b""):
    """Each page is its drawing commands."""
    font = b"/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>/MediaBox[0 0 600 800]"
    kids = b" ".join(b"%d 0 R" % (3 + 2 * number) for number in range(len(pages)))
    objects = [b"<</Type/Catalog/Pages 2 0 R>>", b"<</Type/Pages/Kids[%s]/Count %d>>" % (kids, len(pages))]
    for stream in map(zlib.compress, pages):
        objects.append(b"<</Type/Page/Parent 2 0 R%s/Contents %d 0 R>>" % (font, len(objects) + 2))
        objects.append(b"<</Length %d/Filter/FlateDecode>>stream\n%s\nendstream" % (len(stream), stream))
    body = b"".join(b"%d 0 obj\n%s\nendobj\n" % item for item in enumerate(objects, 1))
    return b"%%PDF-1.4\n%strailer<</Root 1 0 R%s>>\n%%%%EOF" % (body, trailer)


def typeset(*lines):
    return "".join(f"BT /F {size} Tf 50 {height} Td ({text}) Tj ET\n" for size, height, text in lines).encode()


PICTURE = b"q 99 0 0 99 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G ID x EI Q"
LOCK = b"/ID[(a)(a)]/Encrypt<</Filter/Standard/V 1/R 2/P -4/O(%s)/U(%s)>>" % (b"o" * 32, b"u" * 32)


def test_a_pdf_gets_its_headings_and_paragraphs_back():
    first = typeset(
        (24, 750, "Leave"),
        (16, 710, "Holiday"),
        (11, 690, "Staff get 25 days of paid"),
        (11, 677, "holiday a year. Book it early."),
        (11, 650, "Unused days lapse at the"),
    )
    assert without_starts(to_markdown("a.pdf", pdf(first, typeset((11, 750, "end of March.")), PICTURE))).split(
        "\n\n"
    ) == [
        "# Leave",
        "## Holiday",
        "Staff get 25 days of paid holiday a year. Book it early.",
        "Unused days lapse at the end of March.",
        "(Page 3 is a picture, and was not read.)\n",
    ]


def test_page_numbers_and_running_heads_do_not_split_a_sentence():
    words = ["Staff get", "twenty days", "a year."]
    pages = [typeset((9, 780, "Handbook"), (11, 700, text), (9, 20, f"Page {n}")) for n, text in enumerate(words, 1)]
    assert without_starts(to_markdown("a.pdf", pdf(*pages))) == "Handbook\n\nStaff get twenty days a year.\n"


def test_word():
    def paragraph(text, style="Normal"):
        return f'<w:p><w:pPr><w:pStyle w:val="{style}"/></w:pPr><w:r><w:t>{text}</w:t></w:r></w:p>'

    rows = "".join(f"<w:tr><w:tc>{paragraph(a)}</w:tc><w:tc>{paragraph(b)}</w:tc></w:tr>" for a, b in ("ab", "12"))
    space = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
    body = f"{paragraph('Congés', 'Heading1')}{paragraph('年に25日。')}<w:tbl>{rows}</w:tbl>"
    data = archive({"word/document.xml": f'<w:document xmlns:w="{space}"><w:body>{body}</w:body></w:document>'})
    assert to_markdown("a.docx", data) == "# Congés\n\n年に25日。\n\n| a | b |\n| --- | --- |\n| 1 | 2 |\n"


def test_slides_with_groups_tables_and_notes():
    deck = pptx.Presentation()
    slide = deck.slides.add_slide(deck.slide_layouts[1])
    slide.shapes.title.text, slide.placeholders[1].text = "Leave", "Staff get 25 days."
    slide.notes_slide.notes_text_frame.text = "Mention March."
    shapes = deck.slides.add_slide(deck.slide_layouts[6]).shapes
    table = shapes.add_table(2, 1, 0, 50, 10, 10).table
    table.cell(0, 0).text, table.cell(1, 0).text = "Days", "25"
    shapes.add_group_shape().shapes.add_textbox(0, 0, 10, 10).text_frame.text = "# of days"
    assert to_markdown("a.pptx", saved(deck)) == (
        "# Leave\n\nStaff get 25 days.\n\nMention March.\n\n## Slide 2\n\n\\# of days\n\n| Days |\n| --- |\n| 25 |\n"
        "\n<!-- slide starts: 1@0 2@45 -->\n"
    )


def test_every_tab_of_a_workbook_shows_what_excel_shows():
    book = openpyxl.Workbook()
    book.active.title = "Rates"
    cases = [
        (0.255, "0.0%", "25.5%"),
        (1200, '"$"#,##0.00_);[Red]\\("$"#,##0.00\\)', "$1,200.00"),
        (-40, "0\\ [$€-407]", "-40 €"),
        (2134, "00000", "02134"),
        (0.125, "0%", "13%"),
        (2.675, "0.00", "2.68"),
        (0.1 + 0.2, "General", "0.3"),
        (datetime.date(2027, 3, 1), "d/m/yy", "1/3/27"),
    ]
    for column, (value, format, _) in enumerate(cases, 1):
        book.active.cell(1, column, value).number_format = format
    book.active.cell(2, 1, "Old").font = openpyxl.styles.Font(strike=True)
    book.create_sheet("Empty")
    far = book.create_sheet("Far")
    far["A1"], far["XFD9"] = "Near", "Far"
    markdown = to_markdown("a.xlsx", saved(book))
    assert markdown.startswith(f"## Rates\n\n| {' | '.join(shown for *_, shown in cases)} |\n")
    assert "\n| (struck out: Old) |" in markdown
    assert markdown.endswith("## Far\n\n| Near |  |\n| --- | --- |\n|  | Far |\n") and "Empty" not in markdown


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("a.pdf", pdf(PICTURE), "scan"),
        ("a.pdf", pdf(b"", trailer=LOCK), "password"),
        ("a.pdf", b"<html>", "damaged"),
        ("a.docx", b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le"), "password"),
        ("a.xlsx", b"PK", "damaged"),
        ("a.pptx", archive({"a": "b"}), "damaged"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_read_says_why(name, data, cause):
    with pytest.raises(Unreadable, match=cause):
        to_markdown(name, data)


@pytest.mark.capped
def test_an_archive_that_unpacks_too_far_is_not_opened():
    with zipfile.ZipFile(file := io.BytesIO(), "w") as zipped:
        zipped.writestr("word/document.xml", "")
        zipped.filelist[0].file_size = office.MAX_UNPACKED_BYTES + 1
    with pytest.raises(Unreadable, match="unpacks to over 250 MB"):
        to_markdown("a.docx", file.getvalue())


@pytest.mark.capped
def test_reading_has_a_deadline(monkeypatch):
    monkeypatch.setattr(office, "DEADLINE", 0.001)
    with pytest.raises(Unreadable, match="took over"):
        to_markdown("a.pdf", pdf(b""))


def test_a_sync_reads_what_was_skipped_once_its_extra_is_installed(project, monkeypatch):
    book = openpyxl.Workbook()
    book.active.append(["The zeppelin hangar closes at five."])
    (project.root / "hr/hours.xlsx").write_bytes(saved(book))
    project.settle()
    with monkeypatch.context() as without:
        without.setattr(office, "find_spec", lambda _: None)
        assert "needs the office extra" in " ".join(project.wiki.sync(embed=False).notices)
    assert project.wiki.sync(embed=False).notices == ()
    assert [hit.path for hit in project.wiki.search("zeppelin", "sources", "bm25")] == ["hours.xlsx"]
