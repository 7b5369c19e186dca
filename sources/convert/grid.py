"""Puts a table's cells in their places. A merged cell is in each place that it covers, so every row stands alone."""

from collections.abc import Iterable, Iterator
from itertools import count
from typing import NamedTuple

from .formats import Unreadable

MAX_CELLS = 2_000_000
TOO_MANY_CELLS = f"It has over {MAX_CELLS:,} cells. Split it, or exclude it."


class Cell(NamedTuple):
    """A cell's inline Markdown, and how many rows and columns it covers."""

    text: str
    rows: int = 1
    columns: int = 1
    is_marked: bool = False
    """Whether the file sets the cell apart as a label: it is a header cell, or all of it is bold."""


Row = dict[int, Cell]
"""The cells that have text, by column, from left to right. The places of a merged cell hold the same object."""


class Grid:
    """Places rows in which a merged cell is given once, as in HTML. It may be used for several tables in turn."""

    def __init__(self) -> None:
        self._cells = 0

    def place(self, rows: Iterable[Iterable[Cell]]) -> Iterator[Row]:
        """Raises Unreadable."""
        # For each column, this holds the first row that a merged cell no longer covers, and the cell.
        spanning: dict[int, tuple[int, Cell]] = {}
        for number, row in enumerate(rows):
            spanning = {column: span for column, span in spanning.items() if span[0] > number}
            self.count(len(spanning))
            free = (column for column in count() if column not in spanning)
            for cell in row:
                self.count(cell.columns)
                for _ in range(cell.columns):
                    spanning[next(free)] = (number + max(cell.rows, 1), cell)
            yield {column: cell for column, (_, cell) in sorted(spanning.items()) if cell.text}

    def count(self, cells: int) -> None:
        """Counts cells towards the limit. Raises Unreadable."""
        self._cells += cells
        if self._cells > MAX_CELLS:
            raise Unreadable(TOO_MANY_CELLS)


def cells_of(row: Row) -> list[Cell]:
    """Returns each cell of the row once."""
    return [cell for column, cell in row.items() if not continues(cell, row.get(column - 1))]


def continues(cell: Cell, neighbour: Cell | None) -> bool:
    """Whether two places hold one merged cell."""
    return cell is neighbour and (cell.rows > 1 or cell.columns > 1)


def is_lone(row: Row) -> bool:
    """Whether the row is one cell, as a title or a note is."""
    if len(row) < 2:
        return bool(row)
    first = next(iter(row.values()))
    return first.columns > 1 and all(cell is first for cell in row.values())


def is_marked(row: Row) -> bool:
    return bool(row) and all(cell.is_marked for cell in row.values())


def compacted(rows: list[Row]) -> list[Row]:
    """Numbers the columns from 0, without the columns that are empty, and what holds only the rest of merged cells."""
    used = {
        column for row in rows for column, cell in row.items() if cell.columns == 1 or row.get(column - 1) is not cell
    }
    if len(used) == max(used, default=-1) + 1 and all(
        cell.rows == cell.columns == 1 for row in rows for cell in row.values()
    ):
        return rows
    numbers = {column: number for number, column in enumerate(sorted(used))}
    return [
        {numbers[column]: cell for column, cell in row.items() if column in numbers}
        for above, row in zip([{}, *rows], rows, strict=False)
        if not row or not all(continues(cell, above.get(column)) for column, cell in row.items())
    ]
