"""The hashes that say whether a document, or the text that gives a quote its meaning, has changed."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from hashlib import sha256

from freshwiki.sources.outline import FRONT_MATTER, Section
from freshwiki.sources.plain import canonical

SCHEME = "1"
"""Leads each hash. A new scheme fails every old fingerprint, so claims are judged again and never wrongly trusted."""

_EDIT_STAMP = re.compile(
    r"(?im)^(?:date|(?:last|date)?[-_ ]?(?:updated?|mod(?:ified)?|reviewed|edited|created)(?:[-_ ]?(?:at|on|date))?):[^\n]*"
)
_CONTENTS_LINE = re.compile(r"(?m)^[ \t]*(?:[-+*]|\d+\.) +\[[^\]\n]*\]\(#[^)\n]*\)[ \t]*$")
_DEFINITION = re.compile(r"(?m)^ {0,3}(\[[^\]\n]{1,200}\]):([^\n]*)")


def digest(text: str) -> str:
    return f"{SCHEME}-{sha256(unicodedata.normalize('NFC', text).strip().encode()).hexdigest()[:16]}"


def lead_sections(sections: Sequence[Section]) -> Sequence[Section]:
    """What opens a page: the text before any heading, and that under the first."""
    return sections[:2]


def section_fingerprint(text: str, sections: Sequence[Section], own: Sequence[Section], warnings: Sequence[str]) -> str:
    """Of the sections `own`, with all that bears on their meaning from elsewhere on the page."""
    around = {*lead_sections(sections), *(sections[at] for section in own for at in section.parents), *own}
    return digest("\0".join([*_parts(text, sorted(around, key=lambda section: section.start), own), *warnings]))


def _parts(text: str, sections: Sequence[Section], own: Sequence[Section]) -> Iterator[str]:
    front = FRONT_MATTER.match(text)
    if front:
        quoted = any(section.start == 0 and not section.headings for section in own)
        yield " ".join((front[1] if quoted else _EDIT_STAMP.sub("", front[1])).split())
    bodies = [text[max(section.body, front.end() if front else 0) : section.end] for section in sections]
    for section, body in zip(sections, bodies, strict=True):
        yield "/".join(map(canonical, section.headings)) + ("*" if section in own else "")
        yield canonical(body if section in own else _CONTENTS_LINE.sub("", body))
    if "]:" in text:  # a link or footnote that is used here may be defined anywhere
        used = set(re.findall(r"\[[^\[\]\n]{1,200}\]", "\n".join(bodies).lower()))
        yield from (label + target.strip() for label, target in _DEFINITION.findall(text) if label.lower() in used)
