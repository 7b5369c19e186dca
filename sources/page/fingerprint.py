"""The hashes that say whether a document, or the text that gives a quote its meaning, has changed."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from hashlib import sha256
from itertools import islice

from .outline import FRONT_MATTER, Section
from .plain import canonical, plain
from .references import definitions
from .units import Unit

SCHEME = "1"
"""The version that starts each hash.

A new scheme fails every old fingerprint, so claims are judged again and never wrongly trusted.
"""

LONG_SECTION = 1500
"""A section of up to this many characters is fingerprinted whole."""
REACH = 300
"""In a longer section, the fingerprint covers this many letters and digits on each side of the quote.

They are rounded up to whole sentences, items and rows.
"""
LABELS = 3
"""It also covers this many of the labels above the quote, such as "For contractors:"."""

_LABEL = re.compile(r".*[:：]|.{0,80}[^.!?。]")
_EDIT_STAMP = re.compile(
    r"(?im)^(?:date|(?:last|date)?[-_ ]?(?:updated?|mod(?:ified)?|reviewed|edited|created)(?:[-_ ]?(?:at|on|date))?)"
    r":[^\n]*"
)
_CONTENTS_LINE = re.compile(r"(?m)^[ \t]*(?:[-+*]|\d+\.) +\[[^\]\n]*\]\(#[^)\n]*\)[ \t]*$")


def digest(text: str) -> str:
    return f"{SCHEME}-{sha256(unicodedata.normalize('NFC', text).strip().encode()).hexdigest()[:16]}"


def section_fingerprint(
    text: str, above: Sequence[Section], own: Sequence[Section], near: str | None, warnings: Sequence[str]
) -> str:
    """Hashes a quote's own sections, with the sections above and the warnings that bear on them.

    When `near` is given, it replaces the text of the sections in `own`.
    """
    around = {*above, *own}
    return digest("\0".join([*_parts(text, sorted(around, key=lambda section: section.start), own, near), *warnings]))


def surroundings(text: str, units: Sequence[Unit], start: int, end: int) -> str | None:
    """Returns the text that bears on a span in a long section, or None if the section is short.

    That text is the section's opening, the labels above the span, and the text on either side. A reference page may
    keep a hundred options under one heading, and an edit to one of them says nothing about the rest.
    """
    if not units or units[-1].end - units[0].start <= LONG_SECTION:
        return None

    def within_reach(run: Iterable[Unit]) -> Iterator[Unit]:
        reach = REACH
        for unit in run:
            yield unit
            if (reach := reach - sum(map(str.isalnum, plain(text[unit.start : unit.end])))) <= 0:
                return

    above = [unit for unit in reversed(units) if unit.end <= start]
    unended = (unit for unit in above if unit.kind == "sentence" and text[unit.end - 1] not in ".!?。")
    labels = (unit for unit in unended if _LABEL.fullmatch(plain(text[unit.start : unit.end])))
    chosen = {units[0], *islice(labels, LABELS), *(unit for unit in units if unit.start < end and start < unit.end)}
    chosen |= {*within_reach(above), *within_reach(unit for unit in units if unit.start >= end)}
    parts = (
        (unit.lead, *(name for name, _ in unit.parts), text[unit.start : unit.end]) for unit in units if unit in chosen
    )
    return "\n\n".join(part for unit in parts for part in unit)


def _parts(text: str, sections: Sequence[Section], own: Sequence[Section], near: str | None) -> Iterator[str]:
    front = FRONT_MATTER.match(text)
    if front:
        quoted = any(section.start == 0 and not section.headings for section in own)
        yield " ".join((front[1] if quoted else _EDIT_STAMP.sub("", front[1])).split())
    bodies = []
    for section in sections:
        body = text[max(section.body, front.end() if front else 0) : section.end]
        bodies.append((near or body) if section in own else _CONTENTS_LINE.sub("", body))
        own_mark = "*" if section in own else ""
        yield "/".join(map(canonical, section.headings)).casefold() + own_mark
        yield canonical(bodies[-1])
    if "]:" in text:  # A link or footnote that is used here may be defined anywhere.
        used = set(re.findall(r"\[[^\[\]\n]{1,200}\]", "\n".join(bodies).lower()))
        yield from (label + target for label, target in definitions(text).items() if label in used)
