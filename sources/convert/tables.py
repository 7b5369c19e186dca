"""Writes rows as a Markdown table, and a file's own words so that none of them reads as markup."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import count, islice, zip_longest
from typing import NamedTuple

from freshwiki.markdown_escape import DOCUMENT_TEXT

from .formats import Unreadable

MAX_CELLS = 2_000_000
TOO_MANY_CELLS = f"It has over {MAX_CELLS:,} cells. Split it, or exclude it."
_SAMPLED_ROWS = 50
_MAX_TITLES = 10
_MAX_REPEATED = 100  # A merged cell with more characters is written once.


class Cell(NamedTuple):
    """A cell's inline Markdown, and how many rows and columns it covers."""

    text: str
    rows: int = 1
    columns: int = 1
    is_marked: bool = False
    """Whether the file sets the cell apart as a label: it is a header cell, or all of it is bold."""


def escape_inline(text: str) -> str:
    return DOCUMENT_TEXT.escape_inline(text)


def escape_start(line: str) -> str:
    return DOCUMENT_TEXT.escape_start(line)


def as_line(text: str) -> str:
    """Returns the text as one whole line of Markdown."""
    return escape_start(escape_inline(" ".join(text.split())))


def markdown_table(rows: Sequence[Sequence[str]]) -> str:
    """Cells are inline Markdown, and the first row is the header."""
    width = max(map(len, rows), default=0)
    if not width:
        return ""
    header = [*rows[0], *[""] * (width - len(rows[0]))]
    lines = (" | ".join(cell.replace("|", "\\|") for cell in row) for row in (header, ["---"] * width, *rows[1:]))
    return "\n".join(f"| {line} |" for line in lines)


def table_to_markdown(rows: Iterable[Sequence[Cell]], header_rows: int | None = None) -> str:
    """Writes one table of a document. Raises Unreadable.

    As in HTML, a merged cell is given once, in its first row, and the places that it covers are left out.
    `header_rows` is for a file that says how many rows its header has. Otherwise the cells decide.
    """
    return spanned_table(rows, 1 if header_rows is None else header_rows)


def spanned_table(rows: Iterable[Sequence[Cell]], header_rows: int) -> str:
    """Writes a table whose cells may be merged, and whose header may have several rows or none."""
    grid = Grid()
    filled = [grid.add(row) for row in rows]
    columns = zip_longest(*filled[:header_rows], fillvalue="")
    header = [" ".join(dict.fromkeys(filter(None, column))) for column in columns]
    body = [row for row in filled[header_rows:] if any(row)]
    return markdown_table([header, *body]) if body or any(header) else ""


class Grid:
    """Repeats a merged cell in each place that it covers, so that every row can be read by itself."""

    def __init__(self, cells: int = 0) -> None:
        self.cells = cells
        """How many cells have been counted towards the limit."""
        self._row = 0
        # For each column, this holds the first row that a merged cell no longer covers, and the cell's text.
        self._spanning: dict[int, tuple[int, str]] = {}

    def add(self, row: Iterable[Cell]) -> list[str]:
        """Takes the next row, and returns its text for each column. Raises Unreadable."""
        self._spanning = {column: span for column, span in self._spanning.items() if span[0] > self._row}
        texts = {column: text for column, (_, text) in self._spanning.items()}
        free: Iterator[int] = (column for column in count() if column not in texts)
        for cell in row:
            repeated = cell.text if len(cell.text) <= _MAX_REPEATED else ""
            self._count(cell.columns)
            for place in range(cell.columns):
                texts[column := next(free)] = repeated if place else cell.text
                self._spanning[column] = (self._row + cell.rows, repeated)
        self._count(width := max(texts, default=-1) + 1)
        self._row += 1
        return [texts.get(column, "") for column in range(width)]

    def _count(self, more: int) -> None:
        self.cells += more
        if self.cells > MAX_CELLS:
            raise Unreadable(TOO_MANY_CELLS)


def sheet_to_markdown(cells: Iterable[Sequence[str]]) -> str:
    """Converts a sheet as people lay one out. Titles above the header become prose. Empty rows and columns go."""
    rows = list(_filled_cells(cells))
    widest = max(map(len, rows[:_SAMPLED_ROWS]), default=0)
    # The header is the first row that is more than half as wide as the widest.
    header = next((number for number, row in enumerate(rows[:_MAX_TITLES]) if 2 * len(row) > widest), 0)
    columns = sorted({column for row in rows[header:] for column in row})
    if len(columns) * len(rows) > MAX_CELLS:
        raise Unreadable(TOO_MANY_CELLS)
    table = markdown_table([[row.get(column, "") for column in columns] for row in rows[header:]])
    titles = [escape_start(" ".join(row.values())) for row in rows[:header]]
    return "\n\n".join([*titles, table])


def csv_to_markdown(text: str) -> str:
    try:
        if declared := re.match(r'"?sep=(.)"?\n', text):  # Excel may name the delimiter on the first line.
            rows = _rows(text[declared.end() :], declared[1])
        else:
            rows = _rows(text, max("\t;,|", key=lambda delimiter: _regularity(text, delimiter)))
        table = sheet_to_markdown(rows)
    except csv.Error as error:
        raise Unreadable(f"It is not valid CSV: {error}. Look for a quotation mark that is never closed.") from error
    return f"{table}\n" if table else ""


def _rows(text: str, delimiter: str) -> Iterator[list[str]]:
    return csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)


def _regularity(text: str, delimiter: str) -> tuple[int, int]:
    """How many rows the delimiter cuts into the same number of cells. csv.Sniffer is misled by title rows."""
    widths = Counter(len(row) for row in islice(_rows(text[:100_000], delimiter), _SAMPLED_ROWS) if len(row) > 1)
    return max(((rows, width) for width, rows in widths.items()), default=(0, 0))


def _filled_cells(rows: Iterable[Sequence[str]]) -> Iterator[dict[int, str]]:
    """Yields each row that has any text, as its escaped cells by column."""
    cells = 0
    for row in rows:
        filled = {column: escape_inline(" ".join(words)) for column, cell in enumerate(row) if (words := cell.split())}
        cells += len(filled)
        if cells > MAX_CELLS:
            raise Unreadable(TOO_MANY_CELLS)
        if filled:
            yield filled
