"""What the doors call an answer's origin, a check and a claim's state, and how they write times and sums."""

from typing import TYPE_CHECKING, Literal, NamedTuple

from freshwiki.compiler.results import Check, Origin

if TYPE_CHECKING:
    from freshwiki.compiler.freshness.revalidate import ClaimState

Tone = Literal["good", "warn", "bad"]


class Caption(NamedTuple):
    badge: str
    phrase: str
    """For a line of plain text, which has more room than a badge and may have no colour."""
    tone: Tone


ORIGINS: dict[Origin, str] = {
    "wiki": "From the wiki",
    "sources": "From the sources",
    "mixed": "From the wiki and the sources",
}
CHECKS: dict[Check, Caption] = {
    "token": Caption("Source unchanged", "source unchanged", "good"),
    "digest": Caption("Text unchanged", "text unchanged", "good"),
    "section": Caption("Section unchanged", "section unchanged", "good"),
    "judged": Caption("Checked against new text", "checked against the new text", "good"),
    "live": Caption("Read from source", "read just now", "good"),
    "unverified": Caption("Not verified", "NOT VERIFIED", "warn"),
}
STATES: dict["ClaimState", Caption] = {
    "holds": Caption("Holds", "Holds", "good"),
    "changed": Caption("Changed", "Changed", "warn"),
    "gone": Caption("Gone from its source", "Gone from its source", "bad"),
    "forbidden": Caption("May not be read", "Its document may not be read", "bad"),
    "unreachable": Caption("Source out of reach", "Its source could not be reached", "warn"),
    "unjudged": Caption("Changed, not yet judged", "Its source has changed, and it could not be judged", "warn"),
    "uncited": Caption("No source", "It has no source that can be checked", "warn"),
    "disallowed": Caption("Source not allowed here", "Its source is not one of this category's", "bad"),
}


def duration(seconds: float) -> str:
    size = abs(seconds)
    if size < 1:
        return f"{seconds * 1000:.{1 if 0 < size < 0.01 else 0}f} ms"
    if size < 90:
        return f"{seconds:.1f} s"
    return f"{seconds / 60:.0f} min" if size < 5400 else f"{seconds / 3600:,.1f} h"


def dollars(usd: float) -> str:
    return f"{'-' * (usd < 0)}${abs(usd):,.{4 if 0 < abs(usd) < 0.1 else 2}f}"
