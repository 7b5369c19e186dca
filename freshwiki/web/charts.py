"""The geometry of a bar chart. The template draws it as SVG, in percentages, so its text keeps its size on a phone."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Bar:
    label: str
    values: tuple[str, ...]
    x: float
    parts: tuple[tuple[float, float], ...]
    """The top and height of each series' part, stacked from the bottom."""


@dataclass(frozen=True, slots=True)
class Chart:
    title: str
    series: tuple[str, ...]
    bars: tuple[Bar, ...]
    width: float
    ticks: tuple[str, ...]
    """From the top down. There are none if every value is nothing."""


def bar_chart(
    title: str, labels: Sequence[str], series: dict[str, Sequence[float]], show: Callable[[float], str]
) -> Chart:
    """A value below nothing is told, and drawn as nothing."""
    columns = list(zip(*series.values(), strict=True))
    top = _round_up(max(sum(max(value, 0) for value in column) for column in columns))
    slot, bars = 100 / len(labels), []
    for at, (label, column) in enumerate(zip(labels, columns, strict=True)):
        y, parts = 100.0, []
        for value in column:
            height = 100 * max(value, 0) / (top or 1)
            parts.append((round(y := y - height, 2), round(height, 2)))
        bars.append(Bar(label, tuple(map(show, column)), round((at + 0.15) * slot, 3), tuple(parts)))
    ticks = (show(top), show(top / 2), "0") if top else ()
    return Chart(title, tuple(series), tuple(bars), round(0.7 * slot, 3), ticks)


def _round_up(value: float) -> float:
    """To a number whose half is round too."""
    if value <= 0:
        return 0
    unit = 10.0 ** math.floor(math.log10(value))
    return next(
        (unit * step for step in (2, 4, 6, 8) if unit * step >= value > unit), unit * (10 if value > unit else 1)
    )
