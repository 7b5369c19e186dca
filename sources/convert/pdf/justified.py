"""Joins the words of justified lines, whose wide spaces could pass for the gaps between the cells of a table."""

from itertools import pairwise

from .shapes import Row, joined


def with_justified_lines_joined(rows: list[Row]) -> list[Row]:
    """The wide spaces of a justified line are all alike, and it ends where the whole line next to it does."""
    rows = [[joined(row)] if _is_spread_sentence(rows, index) else row for index, row in enumerate(rows)]
    downwards = list(pairwise(range(len(rows))))
    for near, index in (*downwards, *(pair[::-1] for pair in reversed(downwards))):
        row, whole = rows[index], rows[near][0]
        is_level = abs(row[-1].right - whole.right) < 1 and abs(row[0].baseline - whole.baseline) < 2 * whole.size
        if len(row) > 1 and len(rows[near]) == 1 and is_level:
            is_flush = abs(row[0].left - whole.left) < 3 * whole.size and len(whole.words) > 1
            if is_flush and _is_evenly_spaced(row):
                rows[index] = [joined(row)]
    return rows


def _is_spread_sentence(rows: list[Row], index: int) -> bool:
    """A gap at which the lines nearby start too is a gutter, and no space."""
    row, neighbours = rows[index], [*rows[max(0, index - 2) : index], *rows[index + 1 : index + 3]]
    if len(row) < 5 or 2 * sum(span.text[0].islower() for span in row) <= len(row):
        return False
    starts = [span.left for near in neighbours for span in near]
    has_gutter = any(abs(span.left - start) < 0.1 for span in row[1:] for start in starts)
    return not has_gutter and _is_evenly_spaced(row)


def _is_evenly_spaced(row: Row) -> bool:
    gaps = [word.left - before.right for before, word in pairwise(joined(row).words)]
    return max(gaps) < 1.6 * min(gaps)
