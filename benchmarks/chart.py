"""The freshness figures as an SVG. It has no background, and its colours read on light and dark pages alike."""

from collections.abc import Iterator, Sequence

from benchmarks.figures import Figure
from benchmarks.freshness import COMPARED, JUDGED, MOMENTS, OURS, POLICIES, STALE

INK, GREY, RED, GREEN = "#767d87", "#8c959f", "#e5534b", "#2da44e"
WIDTH, LABELS, COLUMN, BAR, LINE = 710, 130, 250, 200, 22
PANEL = (len(POLICIES) + 1) * LINE + 18


def draw(figures: Sequence[Figure]) -> str:
    values = {figure.name: figure.values for figure in figures}
    height = PANEL * len(MOMENTS) - 6
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" viewBox="0 0 {WIDTH} {height}" '
        f'role="img" font-family="system-ui, sans-serif" font-size="13" fill="{INK}">',
        "<title>Stale answers against claims judged, under four policies</title>",
    ]
    for panel, when in enumerate(MOMENTS.values()):
        top = panel * PANEL + 16
        parts.append(_text(0, top, when.capitalize(), bold=True))
        parts += [_text(0, top + at * LINE, name.capitalize(), name == OURS) for at, name in enumerate(POLICIES, 1)]
        for column, (what, colour) in enumerate(((STALE, RED), (JUDGED, GREY))):
            longest = max(1, *(count for one in MOMENTS.values() for count in values[f"{what} {one}"].values()))
            left, counts = LABELS + column * COLUMN, values[f"{what} {when}"]
            parts.append(_text(left, top, what.capitalize(), bold=True))
            for at, name in enumerate(POLICIES, 1):
                fill, label = colour, f"{counts[name]:.0f}"
                if (name, what) == (OURS, JUDGED):
                    fill, label = GREEN, f"{label} + {values[f'{COMPARED} {when}']['']:.0f} comparisons"
                parts += _bar(left, top + at * LINE, counts[name] / longest, label, fill, name == OURS)
    return "\n".join([*parts, "</svg>\n"])


def _bar(left: int, baseline: int, share: float, label: str, fill: str, is_ours: bool) -> Iterator[str]:
    length = round(BAR * share)
    if length:
        yield f'<rect x="{left}" y="{baseline - 11}" width="{length}" height="13" rx="2" fill="{fill}"/>'
    yield _text(left + length + (6 if length else 0), baseline, label, is_ours)


def _text(x: int, y: int, text: str, is_ours: bool = False, *, bold: bool = False) -> str:
    style = f' fill="{GREEN}"' * is_ours + ' font-weight="600"' * (is_ours or bold)
    return f'<text x="{x}" y="{y}"{style}>{text}</text>'
