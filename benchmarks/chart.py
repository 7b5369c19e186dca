"""The freshness figures as an SVG. It has no background, and its colours read on light and dark pages alike."""

from collections.abc import Iterator, Sequence

from benchmarks.figures import Figure
from benchmarks.freshness import COMPARED, JUDGED, MOMENTS, OURS, POLICIES, STALE

INK, GREY, RED, GREEN = "#767d87", "#8c959f", "#e5534b", "#2da44e"
WIDTH = 710
LABELS_WIDTH = 130
COLUMN_WIDTH = 250
LONGEST_BAR = 200
LINE_HEIGHT = 22
PANEL_HEIGHT = (len(POLICIES) + 1) * LINE_HEIGHT + 18


def draw(figures: Sequence[Figure]) -> str:
    """Draws a panel for each moment, with a row for each policy and a column of bars for each count."""
    values = {figure.name: figure.values for figure in figures}
    height = PANEL_HEIGHT * len(MOMENTS) - 6
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" viewBox="0 0 {WIDTH} {height}" '
        f'role="img" font-family="system-ui, sans-serif" font-size="13" fill="{INK}">',
        "<title>Stale answers against claims judged, under four policies</title>",
    ]
    for panel, when in enumerate(MOMENTS.values()):
        top = panel * PANEL_HEIGHT + 16
        baselines = {policy: top + row * LINE_HEIGHT for row, policy in enumerate(POLICIES, 1)}
        parts.append(_text(0, top, when.capitalize(), bold=True))
        parts += [_text(0, baselines[policy], policy.capitalize(), is_ours=policy == OURS) for policy in POLICIES]
        for column, (what, colour) in enumerate(((STALE, RED), (JUDGED, GREY))):
            longest = max(1, *(count for moment in MOMENTS.values() for count in values[f"{what} {moment}"].values()))
            left, counts = LABELS_WIDTH + column * COLUMN_WIDTH, values[f"{what} {when}"]
            parts.append(_text(left, top, what.capitalize(), bold=True))
            for policy in POLICIES:
                fill, label = colour, f"{counts[policy]:.0f}"
                if policy == OURS and what == JUDGED:
                    comparisons = values[f"{COMPARED} {when}"][""]
                    fill, label = GREEN, f"{label} + {comparisons:.0f} comparisons"
                share = counts[policy] / longest
                parts += _bar(left, baselines[policy], share, label=label, fill=fill, is_ours=policy == OURS)
    return "\n".join([*parts, "</svg>\n"])


def _bar(left: int, baseline: int, share: float, *, label: str, fill: str, is_ours: bool) -> Iterator[str]:
    length = round(LONGEST_BAR * share)
    if length:
        yield f'<rect x="{left}" y="{baseline - 11}" width="{length}" height="13" rx="2" fill="{fill}"/>'
    yield _text(left + length + (6 if length else 0), baseline, label, is_ours=is_ours)


def _text(x: int, y: int, text: str, *, is_ours: bool = False, bold: bool = False) -> str:
    style = f' fill="{GREEN}"' if is_ours else ""
    if is_ours or bold:
        style += ' font-weight="600"'
    return f'<text x="{x}" y="{y}"{style}>{text}</text>'
