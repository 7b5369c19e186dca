"""Turns a PDF into Markdown.

A PDF has only lines of type, so headings and paragraphs are inferred from their spacing and size.
"""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from statistics import median
from typing import NamedTuple

import pypdfium2
from pypdfium2 import raw

from .formats import PASSWORD, Unreadable
from .page_marks import mark
from .tables import as_line

_HEADING_SCALE = 1.12  # A heading's type is larger than the body's by more than this factor.
_MAX_HEADING = 150
_SAMPLED_LETTERS = 7
_BULLET = re.compile(r"[•◦▪●■‣\uf0b7\uf0a7]\s*")


class _PdfLine(NamedTuple):
    text: str
    size: int
    opens_block: bool
    page: int


def read_pdf(data: bytes) -> str:
    try:
        document = pypdfium2.PdfDocument(data)
    except pypdfium2.PdfiumError as error:
        if error.err_code == raw.FPDF_ERR_PASSWORD:
            raise Unreadable(PASSWORD) from error
        raise
    pages = [_lines(page, number) for number, page in enumerate(document, 1)]
    lines = list(_without_margins(pages))
    characters: Counter[int] = Counter()
    for line in lines:
        characters[line.size] += len(line.text) if line.size else 0
    if not characters.total():
        return ""
    body = characters.most_common(1)[0][0]
    larger = sorted((size for size in characters if size > body * _HEADING_SCALE), reverse=True)
    levels = {size: min(level, 6) for level, size in enumerate(larger, 1)}
    return "\n\n".join(_markdown(block, levels.get(min(line.size for line in block))) for block in _blocks(lines))


def _lines(page: pypdfium2.PdfPage, number: int) -> list[_PdfLine]:
    text_page = page.get_textpage()
    lines: list[_PdfLine] = []
    last_bottom = None
    for found in re.finditer(r"\S[^\r\n]*", text_page.get_text_range()):
        # A bullet, a footnote mark or a word of code is set in another size, so several letters are measured.
        letters = [found.start() + index for index, letter in enumerate(found[0]) if not letter.isspace()]
        boxes = [_box(text_page, offset) for offset in letters[:: len(letters) // _SAMPLED_LETTERS + 1]]
        bottom, top = median(box[0] for box in boxes), median(box[1] for box in boxes)
        size = max(1, round(top - bottom))
        spaced = last_bottom is None or not -size < last_bottom - top < 0.7 * size
        without_soft_hyphens = found[0].replace("\ufffe", "").replace("\x02", "")
        lines.append(_PdfLine(without_soft_hyphens, size, opens_block=spaced, page=number))
        last_bottom = bottom
    if not lines and next(page.get_objects([raw.FPDF_PAGEOBJ_IMAGE]), None) is not None:
        lines.append(
            _PdfLine(f"(Page {number} is a picture, and was not read.)", size=0, opens_block=True, page=number)
        )
    page.close()
    return lines


def _box(text_page: pypdfium2.PdfTextPage, offset: int) -> tuple[float, float]:
    index = max(0, raw.FPDFText_GetCharIndexFromTextIndex(text_page, offset))
    _, bottom, _, top = text_page.get_charbox(index, loose=True)
    return bottom, top


def _without_margins(pages: list[list[_PdfLine]]) -> Iterator[_PdfLine]:
    """Drops page numbers and running heads, which would stand in the middle of a sentence that runs over a page."""

    def without_page_number(line: _PdfLine, page_number: int) -> tuple[str, int]:
        # Counted from its page's own number, a printed page number is the same on every page.
        return re.sub(r"\d{1,5}", lambda digits: str(int(digits[0]) - page_number), line.text, count=1), line.size

    def forms(line: _PdfLine, page_number: int) -> set[tuple[str, int]]:
        return {(line.text, line.size), without_page_number(line, page_number)} if line.size else set()

    edges = Counter(
        form for number, page in enumerate(pages) for line in {*page[:1], *page[-1:]} for form in forms(line, number)
    )
    running = {form for form, count in edges.items() if count >= max(3, len(pages) / 2)}
    for number, page in enumerate(pages):
        for index, line in enumerate(page):
            # The first page keeps its head, which may be the only place that names the document or its status.
            if 0 < index < len(page) - 1 or number == index == 0 or running.isdisjoint(forms(line, number)):
                yield line


def _blocks(lines: list[_PdfLine]) -> Iterator[list[_PdfLine]]:
    block: list[_PdfLine] = []
    for line in lines:
        if block and _starts_block(block[-1], line):
            yield block
            block = []
        block.append(line)
    yield block


def _starts_block(before: _PdfLine, line: _PdfLine) -> bool:
    if _BULLET.match(line.text):
        return True
    if line.text[:1].islower() and not before.text.rstrip().endswith((".", ":", "?", "!")):
        return False  # A sentence runs on, even over a page break or past a word in another font.
    return line.opens_block or max(before.size, line.size) > _HEADING_SCALE * min(before.size, line.size)


def _markdown(block: list[_PdfLine], level: int | None) -> str:
    bullet = _BULLET.match(block[0].text)
    is_heading = level and sum(len(line.text) for line in block) <= _MAX_HEADING
    opening = "- " if bullet else f"{'#' * (level or 0)} " if is_heading else ""
    text = mark("page", block[0].page) + opening + as_line(block[0].text[bullet.end() if bullet else 0 :])
    for before, line in pairwise(block):
        text += " " + (mark("page", line.page) if line.page != before.page else "") + as_line(line.text)
    return text
