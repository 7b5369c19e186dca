"""Finds the tables on a sheet, where people put several, one under another or side by side."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, pairwise, takewhile
from math import inf

from .grid import Row, is_lone, is_marked
from .headers import SAMPLED_ROWS, has_values, holds_values, is_value, shape
from .tables import as_prose, check_length, escape_inline, rows_to_markdown

_MAX_SIDE_BY_SIDE = 20
_NO_VALUE = re.compile(r"\W*(?:n[/.]?a|tb[acd]|none|null|nan)?\W*|\W*#[A-Z/0]+[!?]", re.IGNORECASE)


def cell_markdown(text: str) -> str:
    if text.isalnum():  # Most cells are one figure or word, with nothing to escape.
        return text
    return escape_inline(" ".join(text.split()))


def sheet_to_markdown(rows: Iterable[Row]) -> str:
    """Takes every row from the top, with the empty ones. Raises Unreadable."""
    tables = [table for band in _stacked(_with_short_gaps(rows)) for table in _side_by_side(band)]
    whole = sum(map(_has_several_records, tables))
    blocks: list[str] = []
    length = 0
    for table in tables:
        if whole and not _has_several_records(table):  # A line such as "Updated, 4 May" is no table.
            blocks.append("\n\n".join(as_prose(row) for row in table if row))
        else:
            blocks.append(rows_to_markdown(table, expects_header=True, is_one_of_many=whole > 1))
        check_length(length := length + len(blocks[-1]))
    return "\n\n".join(filter(None, blocks))


def _has_several_records(rows: list[Row]) -> bool:
    return len(list(islice(filter(_is_record, rows), 2))) == 2


def _with_short_gaps(rows: Iterable[Row]) -> list[Row]:
    """Returns the rows with at most two empty ones together."""
    kept: list[Row] = []
    for row in rows:
        if row or any(kept[-2:]):
            kept.append(row)
    return kept


def _is_record(row: Row) -> bool:
    return bool(row) and not is_lone(row)


def _stacked(rows: list[Row]) -> Iterator[list[Row]]:
    """Cuts the sheet above each table, with its titles."""
    start, records = 0, list[int]()
    columns: set[int] = set()
    for number, row in enumerate(rows):
        if not _is_record(row):
            continue
        if records and _starts_a_table(rows, number, records, columns):
            # A note right under a table stays with it.
            between = range(records[-1] + 1, number)
            cut = next((place for place in between if not rows[place]), between.start)
            yield rows[start:cut]
            start, records, columns = cut, [], set()
        records.append(number)
        columns.update(row)
    yield rows[start:]


def _starts_a_table(rows: list[Row], number: int, records: list[int], columns: set[int]) -> bool:
    """Whether a row starts a new table. `records` are the rows of the table above it, which fill `columns`.

    People also leave gaps inside a table, so a gap alone is not enough.
    """
    row, header, between = rows[number], rows[records[0]], rows[records[-1] + 1 : number]
    previous = rows[records[-1]]
    stands_out = is_marked(row) and not is_marked(previous)
    if not (between or stands_out):
        return False
    if has_values(row) and _shapes(row) == _shapes(previous):
        return False
    below = _records_below(rows, number)
    above = [rows[place] for place in records[-SAMPLED_ROWS:][1:]]
    if has_values(row):
        return bool(between and below) and _is_unlike([row, *below], above, columns)
    if not row.keys() <= columns and (below or len(columns) == 2) and (above or min(row) in columns):
        return True
    if not below or not (above or has_values(header)):
        return False
    if stands_out or _texts(row) == _texts(header):
        return True
    is_data_again = any(other.get(column) == cell for other in above + below for column, cell in row.items())
    if is_data_again or (is_marked(header) and not is_marked(row)):
        return False
    names = [column for column, cell in row.items() if not _NO_VALUE.fullmatch(cell.text)]
    if any(holds_values(below, column) or holds_values(above, column) for column in names):
        return True
    has_named_groups = any(map(is_lone, rows[records[0] + 1 : records[0] + 3]))
    is_set_apart = len(between) > 1 and not has_named_groups
    return len(names) == len(row) and (is_set_apart or _heads_words(row, header, above, below))


def _records_below(rows: list[Row], number: int) -> list[Row]:
    """Returns the rows under this one, up to a gap. There may be a gap between a header and its values."""
    below = rows[number + 1 : number + SAMPLED_ROWS]
    has_gap = len(below) > 1 and not below[0] and has_values(below[1]) and not has_values(rows[number])
    return list(takewhile(_is_record, below[has_gap:]))


def _heads_words(row: Row, header: Row, above: list[Row], below: list[Row]) -> bool:
    """Whether a row is a header in a sheet of words: its table is narrower, or it is as brief as the first header."""
    if all(other.keys() == row.keys() for other in below) and all(len(other) > len(row) for other in above):
        return True

    def has_phrase(other: Row, column: int) -> bool:
        return column in other and " " in other[column].text

    return any(
        not (has_phrase(row, column) or has_phrase(header, column))
        and all(has_phrase(other, column) for other in above + below)
        for column in row
    )


def _shapes(row: Row) -> list[tuple[int, str]]:
    return [(column, shape(cell)) for column, cell in row.items()]


def _is_unlike(block: Sequence[Row], above: Sequence[Row], columns: set[int]) -> bool:
    """Whether rows that start with values cannot be more of the rows above them."""
    if not above:
        return False
    if all(not row.keys() <= columns for row in block):
        return True
    kinds_above = {kind for row in above for kind in _shapes(row)}
    kinds = [{(column, shape(cell)) for column, cell in row.items() if is_value(cell)} for row in block[:2]]
    # In a table, the second row has the kinds of the first. Under a header, or in a list of labels, it has others.
    return kinds[0].isdisjoint(kinds_above) and kinds[0].isdisjoint(kinds[1])


def _texts(row: Row) -> list[str]:
    return [cell.text for cell in row.values()]


def _side_by_side(rows: list[Row]) -> Iterator[list[Row]]:
    """Cuts the rows at each empty column that has a table of its own to its right."""
    used = sorted({column for row in rows if _is_record(row) for column in row})
    starts = [right for left, right in pairwise(used) if right - left > 1]
    cuts = []
    if 0 < len(starts) < _MAX_SIDE_BY_SIDE:
        sides = _cut([row for row in rows[:SAMPLED_ROWS] if _is_record(row)], starts)
        cuts = [start for start, pair in zip(starts, pairwise(sides), strict=True) if _are_two_tables(*pair, start)]
    if not cuts:
        yield rows
        return
    for side in _cut(rows, cuts):
        yield from _stacked(_with_short_gaps(side))


def _cut(rows: list[Row], starts: list[int]) -> Iterator[list[Row]]:
    """Yields the part of the rows before the first of these columns, and the part from each to the next."""
    for start, end in pairwise([0, *starts, inf]):
        yield [{column: cell for column, cell in row.items() if start <= column < end} for row in rows]


def _are_two_tables(left: list[Row], right: list[Row], first_on_right: int) -> bool:
    """An empty column may also be only a margin inside one table, whose rows are named at the far left."""
    if min(sum(map(_is_record, side)) for side in (left, right)) < 2 or holds_values(right[1:], first_on_right):
        return False
    has_rows_of_its_own = any(map(has_values, left)) and any(map(has_values, right))
    is_longer = any(not one and _is_record(other) for one, other in zip(left, right, strict=True))
    has_own_title = is_lone(left[0]) and is_lone(right[0])
    return has_rows_of_its_own or is_longer or has_own_title or _texts(left[0]) == _texts(right[0])
