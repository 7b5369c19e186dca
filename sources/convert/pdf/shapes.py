"""What stands on a page. Lengths are in points, from the top left corner of the page as it is read."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

GAP = 0.7
"""A gap of this many times the size of the type is wider than a space, even in monospaced type."""
MAX_CELL_LINES = 25
"""A frame or a tag around more lines than this holds a column of text."""
BULLET = re.compile(r"[•◦▪▫●○■‣∙⁃➢►\uf0b7\uf0a7\uf0d8\uf076]\s*|[-–*·]\s+")
NUMBERING = re.compile(
    r"(?:(?P<step>\d{1,3})[.)]|\d{1,3}(?:\.\d{1,3})+\.?|\(?(?:[a-z]|[ivx]{1,4}|\d{1,2})\)|[a-z]\.)\s+"
)
PAGE_NUMBER = re.compile(r"(?i)\W*(?:(?:page|p\.) )?(?:\d{1,4}|[ivx]{1,6})(?: ?(?:of|/) ?\d{1,4})?\W*")
_SENTENCE_END = re.compile(r"[.!?:。！？：][\"'”’)\]⁰¹²³⁴-⁹]*$")


class Style(NamedTuple):
    """The type in which a word is set."""

    size: float
    is_bold: bool
    is_monospaced: bool


class CellTag(NamedTuple):
    """A cell that the file's tags name. Tables and rows are counted on each page."""

    table: int
    row: int
    position: int
    rows: int
    columns: int
    is_declared: bool
    """Whether the tags call it a table, and are not only nested like one."""


class Word(NamedTuple):
    """Letters with no space between them."""

    text: str
    left: float
    right: float
    baseline: float
    style: Style
    table: "Table | None" = None
    """A word with a table keeps the place of one line of that table, while the page's columns are found."""
    cell: CellTag | None = None


class Span:
    """Words that are read one after another on one baseline."""

    __slots__ = ("baseline", "left", "right", "style", "text", "words")

    def __init__(self, words: Sequence[Word]) -> None:
        self.words = words
        self.text = " ".join(word.text for word in words)
        self.left = min(word.left for word in words)
        self.right = max(word.right for word in words)
        # A bullet, a footnote mark or a word of code may be set in other type, so it decides nothing.
        sizes: Counter[float] = Counter()
        for word in words:
            sizes[word.style.size] += len(word.text)
        size = max(sizes, key=sizes.__getitem__)
        styles = [word.style for word in words if any(map(str.isalpha, word.text))] or [words[0].style]
        self.style = Style(size, all(s.is_bold for s in styles), all(s.is_monospaced for s in styles))
        self.baseline = next(word.baseline for word in words if word.style.size == size)

    @property
    def size(self) -> float:
        return self.style.size

    @property
    def top(self) -> float:
        return self.baseline - self.size


Row = list[Span]
"""The spans on one baseline, from left to right."""


class Rule(NamedTuple):
    """A horizontal or vertical stroke: where it lies on one axis, and where it starts and ends on the other."""

    at: float
    start: float
    end: float


@dataclass
class PdfPage:
    """All that is read from one page."""

    number: int
    height: float
    rows: list[Row]
    asides: list[str] = field(default_factory=list)
    """Text that stands outside the rows: a watermark that runs in another direction, or a browser's title."""
    horizontal: list[Rule] = field(default_factory=list)
    vertical: list[Rule] = field(default_factory=list)
    is_picture: bool = False
    notes: list[str] = field(default_factory=list)
    """What the margins of this page say, if most pages do not say it."""


class Line(NamedTuple):
    """A line of text in its column."""

    span: Span
    page: int
    room: float
    """The space that is left at its end."""
    width: float
    """The width of its column."""


class TableCell(NamedTuple):
    """The lines in a cell, and how many rows and columns it covers."""

    lines: Sequence[Span]
    rows: int = 1
    columns: int = 1


class Table(NamedTuple):
    """A table, or as much of one as stands on one page."""

    rows: list[list[TableCell]]
    page: int

    @property
    def spans(self) -> list[Span]:
        return [line for row in self.rows for cell in row for line in cell.lines]

    def as_words(self) -> list[Word]:
        styles = {span.baseline: span.style for span in self.spans}
        left, right = min(span.left for span in self.spans), max(span.right for span in self.spans)
        return [Word("|", left, right, baseline, style, self) for baseline, style in styles.items()]


def usual_size(spans: Iterable[Span]) -> float:
    letters: Counter[float] = Counter()
    for span in spans:
        letters[span.size] += len(span.text)
    return max(letters, key=letters.__getitem__, default=0)


def ends_sentence(text: str) -> bool:
    return _SENTENCE_END.search(text[-8:]) is not None


def joined(spans: Sequence[Span]) -> Span:
    return spans[0] if len(spans) == 1 else Span([word for span in spans for word in span.words])


def rows_of(words: Iterable[Word]) -> list[Row]:
    """Groups words by baseline, from the top. Neighbours keep their order, which may be from right to left."""
    runs: list[list[Word]] = []
    for word in words:
        if runs and _is_beside(runs[-1][-1], word):
            runs[-1].append(word)
        else:
            runs.append([word])
    rows: list[Row] = []
    for span in sorted(map(Span, runs), key=lambda span: span.baseline):
        if rows and span.baseline - rows[-1][0].baseline < min(span.size, rows[-1][0].size) / 3:
            rows[-1].append(span)
        else:
            rows.append([span])
    return [_with_neighbours_joined(sorted(row, key=lambda span: span.left)) for row in rows]


def _is_beside(before: Word, word: Word) -> bool:
    small, large = sorted((before.style.size, word.style.size))
    gap = max(word.left - before.right, before.left - word.right)
    return abs(word.baseline - before.baseline) < large / 2 and gap < GAP * small


def _with_neighbours_joined(row: Row) -> Row:
    """A bullet belongs to the text after it, even past a wide gap. A dash within a row may be an empty cell."""
    groups = [[row[0]]]
    for span in row[1:]:
        before = groups[-1][-1]
        gap = span.left - before.right
        is_bullet = BULLET.fullmatch(before.text + " " * (before is row[0])) and gap < 3 * span.size
        if is_bullet or _is_beside(before.words[-1], span.words[0]):
            groups[-1].append(span)
        else:
            groups.append([span])
    return [joined(group) for group in groups]
