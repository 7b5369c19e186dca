"""The geometry of a bar chart. The template draws it as SVG, in percentages, so its text keeps its size on a phone."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Bar:
    """One bar of a chart. Positions and sizes are percentages of the plot."""

    label: str
    values: tuple[str, ...]
    x: float
    parts: tuple[tuple[float, float], ...]
    """The top and height of each series' part, stacked from the bottom."""


@dataclass(frozen=True, slots=True)
class Chart:
    """A stacked bar chart, ready to be drawn. `width` is the width of each bar."""

    title: str
    series: tuple[str, ...]
    bars: tuple[Bar, ...]
    width: float
    ticks: tuple[str, ...]
    """The labels of the vertical axis, from the top down. There are none if every value is zero."""


def bar_chart(
    title: str, labels: Sequence[str], series: dict[str, Sequence[float]], show: Callable[[float], str]
) -> Chart:
    """Lays out a chart. A negative value is drawn as zero, but its label gives the real value."""
    columns = list(zip(*series.values(), strict=True))
    top = _round_up(max(sum(max(value, 0) for value in column) for column in columns))
    slot, bars = 100 / len(labels), []
    for index, (label, column) in enumerate(zip(labels, columns, strict=True)):
        y, parts = 100.0, []
        for value in column:
            height = 100 * max(value, 0) / (top or 1)
            y -= height
            parts.append((round(y, 2), round(height, 2)))
        bars.append(Bar(label, tuple(map(show, column)), round((index + 0.15) * slot, 3), tuple(parts)))
    ticks = (show(top), show(top / 2), "0") if top else ()
    return Chart(title, tuple(series), tuple(bars), round(0.7 * slot, 3), ticks)


def _round_up(value: float) -> float:
    """Rounds up to a number whose half is round too."""
    if value <= 0:
        return 0
    unit = 10.0 ** math.floor(math.log10(value))
    return next((unit * step for step in (1, 2, 4, 6, 8) if unit * step >= value), unit * 10)
