"""Gets the words and strokes of each page from PDFium."""

import ctypes
import math
import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import takewhile

import pypdfium2
from pypdfium2 import raw

from ..formats import PASSWORD, Unreadable
from .drawings import Box, drawings_of
from .shapes import CellTag, PdfPage, Style, Word, rows_of
from .tags import cell_tags

_WORD = re.compile(r"[^\s\x00-\x1f\ufffe]+[\x02\ufffe]?")
_BOLD = re.compile(rb"(?i)bold|black|heavy|demi|-medi$|bx")
_MONOSPACED = re.compile(rb"(?i)mono(?!type)|courier|consol|menlo|nimbusmon|(?:cm|sf)\w{0,2}tt")
# PDFium gives a hyphen at the end of a line as a control character.
_LETTERS = str.maketrans({"\x02": "-", "\ufffe": "-", "ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl"})
_SUPERSCRIPTS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")
_DEGREES = 5
"""Directions are rounded to this angle, because the recognised text of a scan is seldom quite level."""


def pages_of(data: bytes) -> list[PdfPage]:
    try:
        document = pypdfium2.PdfDocument(data)
    except pypdfium2.PdfiumError as error:
        if error.err_code == raw.FPDF_ERR_PASSWORD:
            raise Unreadable(PASSWORD) from error
        raise
    return [_read(page, number) for number, page in enumerate(document, 1)]


def _read(page: pypdfium2.PdfPage, number: int) -> PdfPage:
    by_direction: dict[int, list[Word]] = defaultdict(list)
    for direction, word in _words(page):
        words = by_direction[direction]
        if words and _touch(words[-1], word):
            words[-1] = words[-1]._replace(text=words[-1].text + word.text, right=word.right)
        else:
            words.append(word)
    direction = max(by_direction, key=lambda angle: len(by_direction[angle]), default=0)
    words = by_direction.pop(direction, [])
    upright = _upright(page, direction)
    _, top, _, bottom = upright.on_rect(*page.get_bbox())
    read = PdfPage(number, bottom - top, [])
    if words:
        drawings = drawings_of(page, upright)
        read.horizontal, read.vertical = drawings.horizontal, drawings.vertical
        read.rows = rows_of([*words, *_bullets(drawings.dots, words)])
        read.asides = [" ".join(word.text for word in others) for others in by_direction.values()]
    else:
        read.is_picture = next(page.get_objects([raw.FPDF_PAGEOBJ_IMAGE]), None) is not None
    page.close()
    return read


def _touch(before: Word, word: Word) -> bool:
    """PDFium takes a page with one narrow column for vertical writing, and may then part the letters of a word."""
    is_alike = (before.style, before.cell) == (word.style, word.cell) and abs(before.baseline - word.baseline) < 0.1
    return is_alike and -0.2 < (word.left - before.right) / word.style.size < 0.05


def _upright(page: pypdfium2.PdfPage, direction: int) -> pypdfium2.PdfMatrix:
    """Returns the matrix that makes text in this direction level, with the origin at the top left."""
    turned = pypdfium2.PdfMatrix().rotate(direction).scale(1, -1)
    left, top, _, _ = turned.on_rect(*page.get_bbox())
    return turned.translate(-left, -top)


def _words(page: pypdfium2.PdfPage) -> Iterator[tuple[int, Word]]:
    """Yields each word with its direction. Only its first and last letters are measured, which saves most calls."""
    text_page = page.get_textpage()
    handle = text_page.raw
    letters = "".join(chr(min(raw.FPDFText_GetUnicode(handle, i), 0x10FFFF)) for i in range(text_page.count_chars()))
    letters = _with_raised_figures(letters, text_page)
    matrix, box, x, y = raw.FS_MATRIX(), raw.FS_RECTF(), ctypes.c_double(), ctypes.c_double()
    font = ctypes.create_string_buffer(256)
    turns: dict[int, pypdfium2.PdfMatrix] = {}
    styles: dict[tuple[float, bytes], Style] = {}
    tags = cell_tags(page)

    def cell_at(index: int) -> CellTag | None:
        if not tags:
            return None
        return tags.get(raw.FPDFPageObj_GetMarkedContentID(raw.FPDFText_GetTextObject(handle, index)))

    def measure(start: int, end: int) -> tuple[int, Word]:
        raw.FPDFText_GetMatrix(handle, start, matrix)
        size = round(2 * abs(raw.FPDFText_GetFontSize(handle, start)) * math.hypot(matrix.c, matrix.d)) / 2 or 1
        direction = round(math.degrees(math.atan2(matrix.b, matrix.a)) / _DEGREES) * _DEGREES % 360
        if direction not in turns:
            turns[direction] = _upright(page, direction)
        font.value = b""
        raw.FPDFText_GetFontInfo(handle, start, font, len(font), None)
        if (key := (size, font.value)) not in styles:
            name = font.value.rpartition(b"+")[2]
            styles[key] = Style(size, bool(_BOLD.search(name)), bool(_MONOSPACED.search(name)))
        turn = turns[direction].on_point

        def origin(index: int) -> tuple[float, float]:
            raw.FPDFText_GetCharOrigin(handle, index, x, y)
            return turn(x.value, y.value)  # type: ignore[no-any-return]

        left, baseline = origin(start)
        if abs(origin(end - 1)[1] - baseline) > size:  # PDFium puts no space after a hyphen at the end of a line.
            on_the_line = takewhile(lambda index: abs(origin(index)[1] - baseline) <= size, range(start, end))
            end = start + len(list(on_the_line))
        if (cell := cell_at(start)) != cell_at(end - 1):  # Two cells may be too close for PDFium to put a space.
            end = next(index for index in range(start, end) if cell_at(index) != cell)
        raw.FPDFText_GetLooseCharBox(handle, end - 1, box)
        edges = (left, turn(box.left, box.top)[0], turn(box.right, box.bottom)[0])
        return direction, Word(letters[start:end], min(edges), max(edges), baseline, styles[key], cell=cell)

    for found in _WORD.finditer(letters):
        start = found.start()
        while start < found.end():
            direction, word = measure(start, found.end())
            start += len(word.text)
            # PDFium gives a rare letter as two halves.
            text = word.text.encode("utf-16", "surrogatepass").decode("utf-16", "replace").translate(_LETTERS)
            yield direction, word._replace(text=text)


def _with_raised_figures(letters: str, text_page: pypdfium2.PdfTextPage) -> str:
    """Writes a footnote's mark or a power as a superscript, so that "25" with note 1 does not read as 251."""

    def rewritten(found: re.Match[str]) -> str:
        text = found[0]
        _, bottom, _, top = text_page.get_charbox(found.start(), loose=True)
        for index, letter in enumerate(text):
            if index and letter.isdigit():
                _, own_bottom, _, own_top = text_page.get_charbox(found.start() + index, loose=True)
                is_raised = bottom + (top - bottom) / 4 < own_bottom < top
                if is_raised and own_top - own_bottom < 0.9 * (top - bottom):
                    text = text[:index] + letter.translate(_SUPERSCRIPTS) + text[index + 1 :]
        return text

    return re.sub(r"\S ?[0-9]{1,20}", rewritten, letters)


def _bullets(dots: list[Box], words: list[Word]) -> Iterator[Word]:
    """A browser draws its bullets as shapes. A dot is one if a line's text starts just to its right."""
    by_baseline: dict[int, list[Word]] = defaultdict(list)
    for word in words if dots else ():
        by_baseline[round(word.baseline)].append(word)
    for dot in dots:
        below = range(round(dot.bottom), round(dot.bottom + 1.5 * (dot.bottom - dot.top)) + 1)
        beside = (word for baseline in below for word in by_baseline.get(baseline, ()))
        near = [word for word in beside if word.right > dot.left - word.style.size]
        first = min(near, key=lambda word: word.left, default=None)
        if first and 0 < first.left - dot.right < 1.5 * first.style.size:
            yield first._replace(text="•", left=dot.left, right=dot.right)
