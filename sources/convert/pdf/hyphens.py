"""Joins the lines of a paragraph, and with them the words that a hyphen has split."""

import re
from collections.abc import Sequence
from itertools import pairwise

_WORD = re.compile(r"[^\W\d_]+(?:[-‐][^\W\d_]+)*")
_SPLIT = re.compile(r"[^\W_]{1,40}[-‐\xad]$")
_CUT_ADDRESS = re.compile(r"https?:(?://(?:\S{1,500}[/._=&?#-])?)?$")
_REST_OF_ADDRESS = re.compile(r"//|[a-z\d][\w-]*(?:/|[._#?=]\w)")
_UNSPACED = re.compile(r"[\u3000-\u30ff\u4e00-\u9fff\uff00-\uffef]{2}")


class Hyphens:
    """Tells the author's hyphen in "part-time" from the typesetter's in "reim-bursed", by the document's own words."""

    def __init__(self, lines: Sequence[str]) -> None:
        splits = [_halves(before, after) for before, after in pairwise(["", *lines, ""])]
        self._words: set[str] = set()
        for line, (starts_split, ends_split) in zip(lines, pairwise(splits), strict=True):
            words = _WORD.findall(line.lower())
            self._words.update(words[bool(starts_split) : len(words) - bool(ends_split)])
        halves = [split for split in splits if split]
        whole = sum(start + end in self._words for start, end in halves)
        self._is_hyphenated = whole >= sum(f"{start}-{end}" in self._words for start, end in halves)

    def ending(self, line: str, following: str) -> str:
        """Returns the line as it stands in front of the next one, with a space if there is one between them."""
        if _CUT_ADDRESS.search(line) and _REST_OF_ADDRESS.match(following):
            return line
        if halves := _halves(line, following):
            return line if line[-1] != "\xad" and self._is_the_authors(*halves, following) else line[:-1]
        is_unspaced = _SPLIT.search(line[-2:]) or _UNSPACED.match(line[-1:] + following[:1])
        return line if is_unspaced else f"{line} "

    def _is_the_authors(self, start: str, end: str, following: str) -> bool:
        if start + end in self._words:
            return False
        are_words = all(len(half) > 2 and half in self._words for half in (start, end))
        is_known = f"{start}-{end}" in self._words or are_words
        return is_known or not following[0].islower() or not start.isalpha() or not self._is_hyphenated


def _halves(line: str, following: str) -> tuple[str, str] | None:
    start, end = _SPLIT.search(line[-41:]), _WORD.match(following)
    return (start[0][:-1].lower(), end[0].lower()) if start and end else None
