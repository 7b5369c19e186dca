"""Puts the shapes of a slide in the order in which a person reads them."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

_MARGIN = 0.1  # Shapes may overlap by this share of their size, and still be apart to the eye.


class Box(NamedTuple):
    """A shape's place, and its blocks of Markdown."""

    left: int
    top: int
    width: int
    height: int
    blocks: list[str]


def in_reading_order(boxes: Sequence[Box]) -> list[Box]:
    """Reads from the top down, but finishes a column before it starts the next."""
    bands = _apart(boxes, _vertical)
    if len(bands) > 1:
        parts = [part for run in _runs_of_columns(bands) for part in _rows_or_columns(run)]
    else:
        parts = _apart(boxes, _horizontal)
    if len(parts) <= 1:
        return sorted(boxes, key=lambda box: (box.top, box.left))
    return [box for part in parts for box in in_reading_order(part)]


def _horizontal(box: Box) -> tuple[float, float]:
    return box.left + _MARGIN * box.width, box.left + (1 - _MARGIN) * box.width


def _vertical(box: Box) -> tuple[float, float]:
    return box.top + _MARGIN * box.height, box.top + (1 - _MARGIN) * box.height


def _apart(boxes: Sequence[Box], extent: Callable[[Box], tuple[float, float]]) -> list[list[Box]]:
    """Splits the boxes at every gap along one axis."""
    parts: list[list[Box]] = []
    reached = float("-inf")
    for box in sorted(boxes, key=extent):
        start, end = extent(box)
        if start >= reached:
            parts.append([])
        parts[-1].append(box)
        reached = max(reached, end)
    return parts


def _runs_of_columns(bands: list[list[Box]]) -> list[list[list[Box]]]:
    """Groups neighbouring bands that are divided into the same columns."""
    runs = [[bands[0]]]
    for band in bands[1:]:
        above = runs[-1][-1]
        columns = {len(_apart(boxes, _horizontal)) for boxes in (above, band, above + band)}
        if len(columns) == 1 and columns != {1}:
            runs[-1].append(band)
        else:
            runs.append([band])
    return runs


def _rows_or_columns(bands: list[list[Box]]) -> list[list[Box]]:
    """Bands of like height are rows, such as labels beside their values. Headings above their text are columns."""
    columns = _apart([box for band in bands for box in band], _horizontal)
    heights = [max(box.height for box in band) for band in bands]
    is_grid = len(bands) >= len(columns) and 2 * max(heights) <= 3 * min(heights)
    return bands if is_grid or len(bands) == 1 else columns
