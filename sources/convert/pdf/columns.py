"""Decides whether a gutter parts two columns of text, a list from its numbers, or the cells of a table."""

from collections.abc import Sequence
from itertools import pairwise

from .shapes import BULLET, NUMBERING, Row, Span, ends_sentence, joined
from .unruled import bands_of


def bounds_of(rows: Sequence[Row]) -> tuple[float, float]:
    return min(row[0].left for row in rows), max(span.right for row in rows for span in row)


def sides_of(rows: Sequence[Row], x: float) -> tuple[list[Row], list[Row]]:
    left = [part for row in rows if (part := [span for span in row if span.left < x])]
    right = [part for row in rows if (part := [span for span in row if span.left >= x])]
    return left, right


def are_columns(rows: list[Row], x: float) -> bool:
    left, right = sides_of(rows, x)
    if any(word.table for row in rows for span in row for word in span.words):
        return True
    if all(sum(BULLET.match(row[0].text) is not None for row in side) > 1 for side in (left, right)):
        return True
    if _starts_with_a_header(rows):
        return False
    is_left_prose, is_right_prose = _is_prose(left), _is_prose(right)
    if (is_left_prose and is_right_prose) or runs_over(left, right):
        return True
    # Beside prose, a column of labels or of values is narrow, and a column of text is about as wide.
    prose, other = (left, right) if is_left_prose else (right, left)
    is_as_wide = _width(other) > 0.7 * _width(prose)
    return is_as_wide and (is_left_prose or (is_right_prose and 2 * sum(map(len, other)) < 3 * len(other)))


def runs_over(left: list[Row], right: list[Row]) -> bool:
    """Whether prose on the left breaks off in a sentence, and a line on the right finishes one."""
    is_open = not ends_sentence(left[-1][-1].text) and ends_sentence(right[-1][-1].text)
    return is_open and len(right) < len(left) and _is_prose(left)


def _width(rows: list[Row]) -> float:
    left, right = bounds_of(rows)
    return right - left


def _starts_with_a_header(rows: list[Row]) -> bool:
    """Whether white runs across between level rows of cells, of which the first is one line of short names."""
    bands = bands_of([row for row in rows if len(row) > 1 or row[0].size <= rows[-1][0].size])
    is_level = all(len(band[0]) > 1 and not band[0][0].text[0].islower() for band in bands)
    return len(bands) > 2 and is_level and len(bands[0]) == 1 and all(len(span.words) < 4 for span in bands[0][0])


def _is_prose(rows: list[Row]) -> bool:
    """Whether sentences run from one line to the next."""
    lines = [joined(row) for row in rows]
    start, end = bounds_of(rows)

    def runs_on(line: Span, following: Span) -> bool:
        is_full = line.right - start > 0.6 * (end - start) and len(line.text) > 15
        is_close = following.baseline - line.baseline < 2.2 * line.size
        return is_full and is_close and not ends_sentence(line.text) and not following.text[0].isupper()

    whole = [not any(b.left - a.right > 2 * a.size for a, b in pairwise(row)) for row in rows]
    wraps = sum(is_whole and runs_on(*pair) for is_whole, pair in zip(whole, pairwise(lines), strict=False))
    has_sentences = any(ends_sentence(word.text) for line in lines for word in line.words)
    return has_sentences and wraps >= max(1, len(lines) // 6)


def is_list_or_code(left: list[Row], right: list[Row]) -> bool:
    labels = [joined(row).text + " " for row in _beside(left, right)]
    is_list = all(NUMBERING.fullmatch(label) or BULLET.fullmatch(label) for label in labels)
    is_code = all(span.style.is_monospaced for row in (*_beside(left, right), *_beside(right, left)) for span in row)
    return (is_list and 2 * sum(map(len, right)) < 3 * len(right)) or is_code


def _beside(rows: list[Row], others: list[Row]) -> list[Row]:
    baselines = [row[0].baseline for row in others]
    return [row for row in rows if any(abs(row[0].baseline - other) < 0.8 * row[0].size for other in baselines)]
