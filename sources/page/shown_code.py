"""Chooses the lines that an answer shows of a definition, or of a key in a data file."""

import re
from collections.abc import Sequence
from itertools import islice

from .page import Page, Quote

Span = tuple[int, int]

CHARS_PER_WORD = 8
"""Code has few spaces, so its length is counted in characters."""
_LINE = re.compile(r"(?m)^.*\S.*")
_ANNOTATION = re.compile(r"\s*(?:/[/*]|\*|#(?!define)|--|@)")


def shown_spans(key: Quote, words: int) -> list[Span]:
    """The key's whole section if it is short. Otherwise its start, its signature and the key, in whole lines."""
    page, limit = key.page, words * CHARS_PER_WORD
    section = page.sections[page.section_at(key.start)]
    lines = [line.span() for line in _LINE.finditer(page.text, section.body, max(section.end, key.end))]
    if not lines or _length(page, lines) <= limit:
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


def members(key: Quote) -> list[str]:
    """The names of the methods of a class, or of the keys beneath a key. The private ones come last."""
    if not key.headings:
        return []
    member = re.compile(re.escape(key.headings[-1].strip("`")) + r"(?:\.|: |(?=\[))(\[.*?\]|[^.\[`]+)")
    found = (member.match(section.headings[-1].strip("`")) for section in key.page.sections if section.headings)
    return sorted(dict.fromkeys(name[1] for name in found if name), key=lambda name: name.startswith("_"))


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
