"""Puts a page's lines in reading order, whatever the order in which they were drawn.

A gutter is a strip of white that runs down through several rows. It parts either two columns of text, which are read
one after the other, or the columns of a table.
"""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from .columns import are_columns, bounds_of, is_list_or_code, runs_over, sides_of
from .justified import with_justified_lines_joined
from .shapes import GAP, Line, Row, Span, Table, ends_sentence
from .unruled import table_in

_MAX_DEPTH = 30
_MAX_TRIED = 6


class _Gutter(NamedTuple):
    pairs: int
    """How many lines to its right have a line to their left."""
    x: float
    start: int
    end: int


def in_reading_order(rows: list[Row], page: int) -> list[Line | Table]:
    content = _read(rows, page, bounds_of(rows), 0) if rows else ()
    return list({id(item): item for item in content}.values())  # A ruled table comes once for each of its lines.


def _read(rows: list[Row], page: int, bounds: tuple[float, float], depth: int) -> Iterator[Line | Table]:
    """`bounds` are the left and right edges of the column that the rows stand in."""
    rows = with_justified_lines_joined(rows)
    gutters = _gutters(rows) if depth < _MAX_DEPTH else []
    if not gutters:
        yield from _lines(rows, page, bounds)
        return
    # Columns of text come first, because either of them may hold a table.
    parts = [(*_extent(rows, gutter), gutter.x) for gutter in gutters]
    columns = next(((start, end, x) for start, end, x in parts if are_columns(rows[start:end], x)), None)
    start, end, x = columns or parts[0]
    left, right = sides_of(rows[start:end], x)
    inside: list[Line | Table]
    if columns:
        inside = [item for side in (left, right) for item in _read(side, page, bounds_of(side), depth + 1)]
    elif is_list_or_code(left, right):
        inside = list(_lines(rows[start:end], page, bounds))
    else:
        start, end = _table_extent(rows, start, end, x)
        table = None if is_list_or_code(*sides_of(rows[start:end], x)) else table_in(rows[start:end], page)
        inside = [table] if table else list(_lines(rows[start:end], page, bounds))
    yield from _read(rows[:start], page, bounds, depth + 1)
    yield from inside
    yield from _read(rows[end:], page, bounds, depth + 1)


def _lines(rows: Sequence[Row], page: int, bounds: tuple[float, float]) -> Iterator[Line | Table]:
    left, right = bounds
    for row in rows:
        words = [word for span in row for word in span.words]
        yield from (word.table for word in words if word.table)
        if text := [word for word in words if not word.table]:
            span = Span(text)
            yield Line(span, page, right - span.right, right - left)


def _gutters(rows: list[Row]) -> list[_Gutter]:
    """Returns the longest gutter, and after it those that are nearly as long."""
    starts = {int(span.left): span.size for row in rows for span in row}
    found = (gutter for x, size in starts.items() for gutter in _gutters_before(rows, x, GAP * size - 1))
    ranked = sorted(
        (g for g in found if g.pairs > 1 or _is_overflow(rows, g)), key=lambda g: (g.start - g.end, -g.pairs, g.x)
    )[:_MAX_TRIED]
    return [gutter for gutter in ranked if gutter.end - gutter.start > 0.8 * (ranked[0].end - ranked[0].start)]


def _is_overflow(rows: list[Row], gutter: _Gutter) -> bool:
    """The last column of a text may have only one line."""
    return gutter.pairs == 1 and runs_over(*sides_of(rows[gutter.start : gutter.end], gutter.x))


def _gutters_before(rows: list[Row], x: float, width: float) -> Iterator[_Gutter]:
    def is_crossed(index: int) -> bool:
        return any(span.left < x and span.right > x - width for span in rows[index])

    for crossed, run in groupby(range(len(rows)), is_crossed):
        if not crossed and len(indexes := list(run)) > 1:
            start, end = indexes[0], indexes[-1] + 1
            yield _Gutter(len(_paired(rows, start, end, x)), x, start, end)


def _paired(rows: list[Row], start: int, end: int, x: float) -> list[int]:
    """Returns the rows that have text to the right of `x`, and text to its left at about the same height."""
    return [
        index
        for index in range(start, end)
        if rows[index][-1].left >= x
        and any(
            near[0].left < x and abs(near[0].baseline - rows[index][-1].baseline) < 0.8 * near[0].size
            for near in rows[max(start, index - 1) : min(end, index + 2)]
        )
    ]


def _extent(rows: list[Row], gutter: _Gutter) -> tuple[int, int]:
    """A heading or a short line does not reach the gutter, but may still end the columns or the table above it."""
    _, x, start, end = gutter
    first = _paired(rows, start, end, x)[0]
    last_line = rows[end - 1][0]
    last_left, last_right = rows[first][0], rows[first][-1]
    for index in range(first + 1, end):
        row, span, size = rows[index], rows[index][0], last_right.size
        is_set_off = len(row) == 1 and span.top - rows[index - 1][0].baseline > size / 2
        both_end_here = span.top - last_right.baseline < 5 * size
        stands_alone = not any(near[-1].left >= x and near[-1].top < span.baseline for near in rows[index:end])
        is_heading = span.size > size or (span.style.is_bold and ends_sentence(last_right.text))
        is_last = all(near[-1].left < x for near in rows[index:end]) and end - index < 3
        runs_into_right = not ends_sentence(last_left.text) and len(last_left.words) > 2 and ends_sentence(span.text)
        # A left column may be a little longer than the right one, and its last sentence then goes on there.
        goes_on = end == len(rows) or (not ends_sentence(last_line.text) and last_line.size == size)
        is_apart = is_heading or runs_into_right or (is_last and not goes_on)
        if is_set_off and both_end_here and stands_alone and is_apart:
            return start, index
        last_left = span if span.left < x else last_left
        last_right = row[-1] if row[-1].left >= x else last_right
    return start, end


def _table_extent(rows: list[Row], start: int, end: int, x: float) -> tuple[int, int]:
    """Leaves out the short lines above and below a table, and ends it at a sentence that stands between two tables."""
    paired = _paired(rows, start, end, x)
    left = min(rows[index][0].left for index in paired)

    def is_part(index: int, inner: int) -> bool:
        span, beside = rows[index][0], rows[inner][0]
        step = abs(span.baseline - beside.baseline) / span.size
        if len(rows[index]) > 1:
            return step < 4
        is_in_a_cell = span.left > left + 2 * span.size or step < 0.9 or index > inner
        is_sentence = span.left < left + span.size and span.text[0].isupper() and ends_sentence(span.text)
        return step < 1.6 and span.size == beside.size and is_in_a_cell and not is_sentence

    def is_between_tables(index: int) -> bool:
        span = rows[index][0]
        return span.left < left + span.size and ends_sentence(span.text) and not is_part(index, index - 1)

    first = paired[0]
    stop = next((index for index in range(first + 1, end) if is_between_tables(index)), end)
    last = max(index for index in paired if index < stop)
    while first > start and is_part(first - 1, first):
        first -= 1
    while last + 1 < stop and is_part(last + 1, last):
        last += 1
    return first, last + 1
