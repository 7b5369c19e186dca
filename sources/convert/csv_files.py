"""CSV and TSV files as Markdown."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from .formats import Unreadable
from .grid import Cell, Grid, Row
from .headers import SAMPLED_ROWS
from .sheets import cell_markdown, sheet_to_markdown


def csv_to_markdown(text: str) -> str:
    try:
        if declared := re.match(r'"?sep=(.)"?\n', text):  # Excel may name the delimiter on the first line.
            rows = _rows(text[declared.end() :], declared[1])
        else:
            rows = _rows(text, delimiter_of(text))
        table = sheet_to_markdown(_placed(rows))
    except csv.Error as error:
        raise Unreadable(f"It is not valid CSV: {error}. Look for a quotation mark that is never closed.") from error
    return f"{table}\n" if table else ""


def delimiter_of(text: str) -> str:
    """The character that most likely separates the cells. Raises csv.Error."""
    return max("\t;,|", key=lambda delimiter: _regularity(text, delimiter))


def _rows(text: str, delimiter: str) -> Iterator[list[str]]:
    return csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)


def _regularity(text: str, delimiter: str) -> tuple[int, int]:
    """How many rows the delimiter cuts into the same number of cells. csv.Sniffer is misled by title rows."""
    widths = Counter(len(row) for row in islice(_rows(text[:100_000], delimiter), SAMPLED_ROWS) if len(row) > 1)
    return max(((rows, width) for width, rows in widths.items()), default=(0, 0))


def _placed(rows: Iterator[list[str]]) -> Iterator[Row]:
    grid = Grid()
    for row in rows:
        placed = {column: Cell(text) for column, cell in enumerate(row) if cell and (text := cell_markdown(cell))}
        grid.count(len(placed))
        yield placed
