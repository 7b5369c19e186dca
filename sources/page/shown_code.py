"""Chooses the lines that an answer shows of a definition, or of a key in a data file."""

import re
from collections.abc import Sequence
from itertools import islice, takewhile

from .outline import Section
from .page import Page, Quote

Span = tuple[int, int]

CHARS_PER_WORD = 8
"""Code has few spaces, so its length is counted in characters."""
_LINE = re.compile(r"(?m)^ .*\S.*")  # A heading is not indented.
_MEMBER = re.compile(r"(?:\.|: |(?=\[))(\[.*?\]|[^.\[]+)")
_ANNOTATION = re.compile(r"\s*(?:/[/*]|\*|#(?!define)|--|@)")


def shown_spans(key: Quote, words: int) -> list[Span]:
    """The key's definition with its members, or else without them, if that is short enough.

    Otherwise its start, its signature and the key, in whole lines.
    """
    page, limit = key.page, words * CHARS_PER_WORD
    section = page.sections[page.section_at(key.start)]
    for end in (_end_of_members(key), section.end):
        lines = [line.span() for line in _LINE.finditer(page.text, section.body, max(end, key.end))]
        if _length(page, lines) <= limit:
            return [(lines[0][0], lines[-1][1])] if lines else []
    own = [index for index, (start, end) in enumerate(lines) if start < key.end and key.start < end]
    if not own or _length(page, [lines[index] for index in own]) > max(limit, 2 * (key.end - key.start)):
        return [(key.start, key.end)]  # It is a piece of one very long line.
    kept = set(own)
    if key.headings:
        declaration = _signature(page, lines, key.headings[-1])
        # What documents a definition stands directly above its signature or directly below it.
        kept |= {*_opening(page, lines, 0, limit // 4), *_opening(page, lines, declaration, limit // 2)}
    spans: list[Span] = []
    for index in sorted(kept):
        start = spans.pop()[0] if index - 1 in kept else lines[index][0]
        spans.append((start, lines[index][1]))
    return spans


def signature(definition: Quote) -> Quote:
    """The line of a definition that declares its name."""
    page = definition.page
    lines = [line.span() for line in _LINE.finditer(page.text, definition.start, definition.end)]
    return Quote(page, *lines[_signature(page, lines, definition.headings[-1])]) if lines else definition


def other_members(shown: Quote) -> list[str]:
    """The names of a class's methods, or of the keys beneath a key, that are not shown. Private ones come last."""
    own = shown.page.sections[shown.page.section_at(shown.start)]
    others = (section for section in shown.page.sections if not shown.start <= section.body < shown.end)
    names = dict.fromkeys(filter(None, (_name_within(own, section) for section in others)))
    return sorted(names, key=lambda name: name.startswith("_"))


def _end_of_members(key: Quote) -> int:
    """The offset at which the key's section ends, with the members that directly follow it."""
    own, *following = key.page.sections[key.page.section_at(key.start) :]
    members = takewhile(lambda section: section.headings == own.headings or _name_within(own, section), following)
    return max((section.end for section in members), default=own.end)


def _name_within(owner: Section, section: Section) -> str:
    """Returns "run" for `Flask` and `Flask.run`, and "" for a section that is not a member."""
    path, other = ("".join(each.headings).strip("`").partition(" (")[0] for each in (owner, section))
    member = _MEMBER.match(other, len(path)) if path and other.startswith(path) else None
    return member[1] if member else ""


def _signature(page: Page, lines: Sequence[Span], heading: str) -> int:
    """The index of the line that declares the name. Of several overloads, the last is the one with the code."""
    name = re.escape(re.split(r"[.:]", heading.strip("`"))[-1])
    code = [index for index, line in enumerate(lines) if not _ANNOTATION.match(page.text, *line)]
    naming = [index for index in code if re.search(rf"(?<!\w){name}(?!\w)", page.text[slice(*lines[index])])]
    openings = [re.split(name, page.text[slice(*lines[index])])[0] for index in naming]
    return max((index for index, opening in zip(naming, openings, strict=True) if opening == openings[0]), default=0)


def _opening(page: Page, lines: Sequence[Span], first: int, limit: int) -> range:
    """The indexes of the lines from `first` that fit, up to the end of a paragraph if one is in reach."""
    last, paragraph_end, length = first, None, 0
    for index, (start, end) in enumerate(islice(lines, first, None), start=first):
        if (length := length + _length(page, [(start, end)])) > limit:
            break
        last = index + 1
        if page.text.startswith("\n\n", end):
            paragraph_end = last
    return range(first, paragraph_end or last)


def _length(page: Page, lines: Sequence[Span]) -> int:
    return sum(len(page.text[start:end].strip()) for start, end in lines)
