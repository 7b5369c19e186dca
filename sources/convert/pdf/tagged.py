"""Reads the tables whose cells are tagged. They may have no rules, and less than a space between two cells.

A browser leaves the empty cells out of the tags, so a cell's column is found from where it stands.
"""

from collections import defaultdict
from dataclasses import dataclass
from itertools import pairwise

from .shapes import MAX_CELL_LINES, CellTag, Row, Span, Table, TableCell, Word, joined, rows_of


@dataclass
class _Column:
    left: float
    right: float
    rows: set[int]
    """The rows that have text in it."""
    is_joined: bool = False
    """Whether it is made of two strips of text, which are its name and its values."""


def with_tagged_tables(rows: list[Row], page: int) -> list[Row]:
    """Returns the rows, in which each line of a tagged table has become one word that holds the table."""
    words = [word for row in rows for span in row for word in span.words]
    tagged: dict[int, dict[CellTag, list[Word]]] = defaultdict(lambda: defaultdict(list))
    for word in words:
        if word.cell:
            tagged[word.cell.table][word.cell].append(word)
    tables = {number: table for number, cells in tagged.items() if (table := _table(cells, page))}
    if not tables:
        return rows
    others = [word for word in words if not (word.cell and word.cell.table in tables)]
    return rows_of([*others, *(word for table in tables.values() for word in table.as_words())])


def _table(words: dict[CellTag, list[Word]], page: int) -> Table | None:
    """Returns None if the tags only lay out the page."""
    lines = {tag: [joined(row) for row in rows_of(words[tag])] for tag in sorted(words)}
    cells = {tag: joined(own) for tag, own in lines.items()}
    columns = _columns(cells)
    if len(columns) < 2 or max(map(len, lines.values())) > MAX_CELL_LINES:
        return None
    if not next(iter(cells)).is_declared and not _is_grid(cells, columns):
        return None
    by_row: dict[int, list[CellTag]] = defaultdict(list)
    for tag in cells:
        by_row[tag.row].append(tag)
    rows: list[list[TableCell]] = []
    covered_until: dict[int, int] = {}
    for number in range(min(by_row), max(by_row) + 1):
        free = [index for index in range(len(columns)) if covered_until.get(index, 0) <= number]
        placed: list[tuple[int, TableCell]] = []
        for tag in sorted(by_row[number], key=lambda tag: cells[tag].left):
            if not free:
                return None
            start = max(free, key=lambda index: _overlap(cells[tag], columns[index : index + tag.columns]))
            own = range(start, min(start + tag.columns, len(columns)))
            covered_until |= dict.fromkeys(own, number + tag.rows)
            free = [index for index in free if index not in own]
            placed.append((start, TableCell(lines[tag], tag.rows, len(own))))
        placed += [(index, TableCell([])) for index in free]
        rows.append([cell for _, cell in sorted(placed, key=lambda item: item[0])])
    return Table(rows, page)


def _columns(cells: dict[CellTag, Span]) -> list[_Column]:
    strips: list[_Column] = []
    for tag, cell in sorted(cells.items(), key=lambda item: item[1].left):
        if tag.columns == 1:
            if not strips or cell.left >= strips[-1].right:
                strips.append(_Column(cell.left, cell.right, set()))
            strips[-1].right = max(strips[-1].right, cell.right)
            strips[-1].rows.add(tag.row)
    # A centred name may stand clear of the values under it. Two columns would have a row in common.
    columns = strips[:1]
    for strip in strips[1:]:
        if columns[-1].is_joined or columns[-1].rows & strip.rows:
            columns.append(strip)
        else:
            columns[-1] = _Column(columns[-1].left, strip.right, columns[-1].rows | strip.rows, is_joined=True)
    return columns


def _overlap(cell: Span, columns: list[_Column]) -> float:
    return min(cell.right, columns[-1].right) - max(cell.left, columns[0].left)


def _is_grid(cells: dict[CellTag, Span], columns: list[_Column]) -> bool:
    """Whether each row lies below the one before it, and no two of its cells share a column."""
    is_stacked = all(cells[a].baseline < cells[b].baseline for a, b in pairwise(cells) if a.row != b.row)
    return is_stacked and sum(len(column.rows) for column in columns) == len(cells)
