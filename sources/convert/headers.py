"""Decides which rows of a table are its titles and its header, or that it is a list of labels and values.

Few files say so. A reader goes by merged and bold cells, and by words that stand over figures, and so does this.
"""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from .grid import Cell, Row, cells_of, continues, is_lone, is_marked

SAMPLED_ROWS = 50
_MAX_TITLES = 10
_MAX_HEADER_ROWS = 4
_MAX_LABELS = 40
_VALUE = re.compile(r"\W*(?:[A-Z]{3} )?\d|\S+@\S|\W*https?:|(?:TRUE|FALSE)$|\w+ \d\d?, \d{4}")
_YEAR = re.compile(r"\W*(?:19|20)\d\d\W*")


def is_value(cell: Cell) -> bool:
    """Whether the cell is a figure, a date or an address. A year is not, because columns are often named for one."""
    return bool(_VALUE.match(cell.text)) and not _YEAR.fullmatch(cell.text)


def has_values(row: Row) -> bool:
    return any(map(is_value, row.values()))


def holds_values(rows: Sequence[Row], column: int) -> bool:
    """Whether most of a column's cells in these rows are values."""
    cells = [row[column] for row in rows if column in row]
    return 2 * sum(map(is_value, cells)) > len(cells)


def shape(cell: Cell) -> str:
    """Returns what cells of one kind have in common: "£9" for any price in pounds, and "" for any words."""
    if not _VALUE.match(cell.text):
        return ""
    figures = re.sub(r"(?:\\?-)?\d[\d.,]*", "9", cell.text)
    if "9" not in figures or "@" in figures or "://" in figures:
        return "address"
    # A sign before a figure is its unit, whatever words follow.
    return figures if figures.startswith("9") else figures.partition(" ")[0]


def count_titles(rows: Sequence[Row]) -> int:
    """Returns how many rows stand above the table itself. The rows' columns are numbered from 0."""
    widest = max(map(len, rows[:SAMPLED_ROWS]), default=0)
    for number, (row, below) in enumerate(pairwise(rows[: _MAX_TITLES + 2])):
        if not _is_title(row, below, rows[number + 2 : SAMPLED_ROWS], widest):
            return number
    return len(rows) - 1 if 1 < len(rows) <= _MAX_TITLES and widest > 1 else 0


def _is_title(row: Row, below: Row, body: Sequence[Row], widest: int) -> bool:
    if is_lone(row) and 0 in row:
        return widest > 1 and not continues(row[0], below.get(0))
    has_empty_corner = 0 not in row and (has_values(below) or below.keys() - row.keys() == {0})
    if has_empty_corner or _is_upper_header(row, below, body):
        return False
    is_above_header = len(row) < len(below) and not has_values(below) and has_values(row)
    return 2 * len(row) <= widest or is_above_header


def count_header_rows(rows: Sequence[Row], declared: int | None) -> int:
    """Returns how many of the rows name the columns."""
    if declared == 0 or (declared is None and _starts_with_data(rows)):
        return 0
    count = min(declared or 1, len(rows))
    while count < min(_MAX_HEADER_ROWS, len(rows) - 1):
        if not _is_upper_header(rows[count - 1], rows[count], rows[count + 1 : SAMPLED_ROWS]):
            break
        count += 1
    return count


def _starts_with_data(rows: Sequence[Row]) -> bool:
    """Whether the first row has values of the same kinds as the second."""
    if len(rows) < 2 or is_marked(rows[0]) or not has_values(rows[0]):
        return False
    steps = [cell.text for column, cell in rows[0].items() if column]
    is_scale = len(steps) > 1 and all(map(str.isdecimal, steps)) and steps == sorted(set(steps), key=float)
    shapes = [{column: shape(cell) for column, cell in row.items()} for row in rows[:2]]
    return shapes[0] == shapes[1] and not is_scale


def _is_upper_header(row: Row, below: Row, body: Sequence[Row]) -> bool:
    """Whether `row` names groups of columns, and `below` names the columns in them or gives their units."""
    if not body or not below or (is_lone(below) and 0 in below):
        return False
    if any(continues(cell, row.get(column)) for column, cell in below.items()):
        return True
    grouped = [column for column in below if column and _shares_a_name(row, column)]
    if is_marked(row) and is_marked(below) and not is_marked(body[0]):
        return bool(grouped) or 0 not in below
    has_empty_corner = (0 not in row or 0 not in below) and all(0 in other for other in body)
    if has_values(below):  # Columns may be named for hours or for ranges, which are then unlike their cells.
        is_unlike_body = all(column in body[0] and shape(below[column]) != shape(body[0][column]) for column in grouped)
        return bool(grouped) and has_empty_corner and is_unlike_body
    is_over_values = any(holds_values(body, column) for column in below)
    is_merged = any(column in row for column in grouped)
    if 0 not in below:
        gives_units = all(holds_values(body, column) for column in below)
        return is_merged or gives_units or (bool(grouped) and has_empty_corner)
    if not grouped or len(row) == 1:
        return False
    if 0 not in row or (is_merged and is_marked(row) == is_marked(below) and len(cells_of(row)) < len(row)):
        return True
    # A short row that starts at the left is a title, unless its names are merged or spread out.
    is_spread = is_merged or (min(grouped) < max(row) and not has_values(row))
    names = [cell.text for cell in cells_of(below)]
    return is_spread and (is_over_values or len(set(names)) < len(names) - 1)


def _shares_a_name(row: Row, column: int) -> bool:
    """Whether a column is under the name to its left. CSV saves a merged cell as empty cells, or as repeated ones."""
    if column not in row:
        return column > min(row, default=column)
    return column - 1 in row and row[column - 1].text == row[column].text


def column_names(header: Sequence[Row], width: int) -> list[str]:
    """Returns the name of each column, joined from every row of the header."""
    names: list[list[str]] = [[] for _ in range(width)]
    for row, below in zip(header, [*header[1:], {}], strict=False):
        group = ""
        for column, parts in enumerate(names):
            if cell := row.get(column):
                parts.append(cell.text if not parts or cell.text.strip("\\-–—") else "")
                # A merged name covers only its own columns.
                group = cell.text if cell.columns == cell.rows == 1 and column in below else ""
            elif column in below:
                parts.append(group)
    return [" ".join(dict.fromkeys(filter(None, parts))) for parts in names]


def is_labels_and_values(rows: Sequence[Row], width: int, *, expects_header: bool) -> bool:
    """Whether each row gives labels and their values, with no header above them.

    A header that is read as a label loses little, while a label that is read as a header spoils every row.
    `expects_header` decides a table of plain words, which could be either.
    """
    has_empty_corner = 0 not in rows[0]
    rows = [row for row in rows[:SAMPLED_ROWS] if not is_lone(row)]
    if width % 2 or not rows or has_empty_corner or 0 not in rows[0]:
        return False
    labels = [cell for row in rows for column, cell in row.items() if column % 2 == 0]
    if is_marked(rows[0]) and not all(map(is_marked, rows[1:])):
        return False
    if all(cell.text.rstrip("*_").endswith((":", "：")) for cell in labels):
        return len(rows) > 1 or not expects_header
    if all(cell.is_marked for cell in labels) and not any(map(is_marked, rows)):
        return True
    if width > 2 or len(rows) < 2 or 0 not in rows[1] or holds_values(rows, 0):
        return False
    if is_value(rows[0][1]):
        return True
    shapes = Counter(shape(row[1]) for row in rows[1:] if 1 in row)
    values = shapes.total() - shapes[""]
    if not values or shapes.total() > _MAX_LABELS:
        return not (values or expects_header)
    if 2 * values < shapes.total():
        return not expects_header or 4 * values >= shapes.total()
    return 2 * max(shapes.values()) <= shapes.total()  # A column has one kind of value, while each label has its own.
