"""The text of one shape or table of a slide, as Markdown."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

from .running_text import PAGE_NUMBER
from .symbols import as_unicode, box_in_bullet
from .tables import Cell, escape_inline, escape_start, table_to_markdown

_A = "{http://schemas.openxmlformats.org/drawingml/2006/main}"
_BULLETS = (f"{_A}buNone", f"{_A}buChar", f"{_A}buBlip", f"{_A}buAutoNum")


def text_blocks(body: Any, list_styles: Sequence[Any]) -> list[str]:
    """Converts a text body. Numbered and indented paragraphs become lists.

    `list_styles` are the elements that its paragraphs inherit bullets from, nearest first.
    """
    blocks: list[list[str]] = []
    numbers: dict[int, tuple[Any, int]] = {}  # For each level, this holds the kind of numbering and the count so far.
    markers: dict[int, str] = {}
    for paragraph in body.iterchildren(f"{_A}p"):
        if not (text := _inline(paragraph)):
            continue
        properties = paragraph.find(f"{_A}pPr")
        level = 0 if properties is None else properties.lvl
        bullet = _bullet([properties, *(style.find(f"{_A}lvl{level + 1}pPr") for style in list_styles)])
        if bullet is not None and (font := bullet.getparent().find(f"{_A}buFont")) is not None:
            text = f"{box_in_bullet(bullet.get('char', ''), font.get('typeface', ''))} {text}".lstrip()
        kind, count = numbers.get(level, (None, 0))
        numbers = {outer: number for outer, number in numbers.items() if outer < level}
        marker = "- " if level else ""
        if bullet is not None and bullet.tag == f"{_A}buAutoNum":
            start = int(bullet.get("startAt", 1))
            count = count + 1 if kind == (bullet.get("type"), start) else start
            numbers[level], marker = ((bullet.get("type"), start), count), f"{count}. "
        if not (marker and markers):
            blocks.append([])
        markers = {outer: written for outer, written in markers.items() if outer < level}
        blocks[-1].append(" " * sum(map(len, markers.values())) + marker + escape_start(text))
        if marker:
            markers[level] = marker
    return ["\n".join(lines) for lines in blocks]


def text_line(body: Any) -> str:
    """Converts a text body to one line of inline Markdown."""
    return " ".join(filter(None, map(_inline, body.iter(f"{_A}p"))))


def plain_text(body: Any) -> str:
    """Returns a text body without what is struck out, and with a mark in the place of the slide's number."""
    lines = ("".join(text for text, is_struck in _runs(each) if not is_struck) for each in body.iter(f"{_A}p"))
    return "\n".join(lines)


def table_block(table: Any) -> str:
    def cell(shown: Any) -> Cell:
        runs = [run for paragraph in shown.text_frame.paragraphs for run in paragraph.runs if run.text.strip()]
        is_bold = bool(runs) and all(run.font.bold for run in runs)
        return Cell(text_line(shown.text_frame._txBody), shown.span_height, shown.span_width, is_bold)

    return table_to_markdown([cell(shown) for shown in row.cells if not shown.is_spanned] for row in table.rows)


def _bullet(levels: Sequence[Any]) -> Any:
    return next((bullet for level in levels if level is not None for bullet in level.iterchildren(*_BULLETS)), None)


def _inline(paragraph: Any) -> str:
    parts = []
    for is_struck, runs in groupby(_runs(paragraph), key=lambda run: run[1]):
        text = escape_inline("".join(text for text, _ in runs).replace(PAGE_NUMBER, ""))
        parts.append(text.replace(text.strip(), f"~~{text.strip()}~~") if is_struck and text.strip() else text)
    return " ".join("".join(parts).split())


def _runs(paragraph: Any) -> Iterator[tuple[str, bool]]:
    """Yields each run's text, and whether it is struck out."""
    for run in paragraph.iterchildren(f"{_A}r", f"{_A}fld", f"{_A}br"):
        text = "\n" if run.tag == f"{_A}br" else run.findtext(f"{_A}t", "")
        for font in run.iterfind(f"{_A}rPr/{_A}latin"):
            text = as_unicode(text, font.get("typeface", ""))
        for font in run.iterfind(f"{_A}rPr/{_A}sym"):  # This font is used only for the characters beyond the alphabets.
            text = "".join(as_unicode(sign, font.get("typeface", "")) if sign >= "\uf000" else sign for sign in text)
        is_struck = any(each.get("strike", "noStrike") != "noStrike" for each in run.iterchildren(f"{_A}rPr"))
        yield PAGE_NUMBER if run.get("type") == "slidenum" else text, is_struck
