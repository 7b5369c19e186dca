"""Corrects a question's plain typos against the words of the documents that it may draw on."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from string import ascii_lowercase

from ..models import Models, ModelsUnavailable
from . import clippings
from .keywords import Keywords
from .table import Filter, IndexedTable
from .terms import analyzer, terms

MAX_CORRECTIONS = 5
ROWS_READ = 30
_WORD = re.compile(r"(?:^[A-Za-z]|(?<=\s)[a-z])[a-z]{4,23}(?=[?!.,;:]*(?:\s|$))")
"""A word that may be a typo. A shorter one has too many neighbours, and a name or an identifier is taken as typed."""
_CONTRACTION = re.compile(
    r"(?i)\b(?:(?:what|who|where|when|how|there|that)(?=s\b)|i(?=(?:m|ve)\b)"
    r"|(?:is|are|was|were|do|does|did|has|have|ca|wo|could|should|would)n(?=t\b))"
)


def with_apostrophes(question: str) -> str:
    """Writes "whats" as "what's", which would otherwise be searched for as a rare word."""
    return _CONTRACTION.sub(lambda stem: stem[0] if stem[0].isupper() else f"{stem[0]}'", question)


@dataclass(frozen=True)
class Speller:
    """Replaces a word that no document has with the documents' commonest word that is one slip of the finger away."""

    keywords: Keywords
    rows: IndexedTable
    models: Models

    def correct(self, question: str, row_filter: Filter) -> str:
        """Only the rows that pass the filter are read, so a correction tells nothing of any other."""
        unknown = self.unknown(dict.fromkeys(_WORD.findall(with_apostrophes(question))), row_filter)
        try:
            # A real word is meant as it stands, and its absence shows that the documents do not cover it.
            doubtful = [word for word in unknown if not self.models.is_common_word(word.lower())]
        except ModelsUnavailable:
            return question
        corrections = {word: self._nearest(word.lower(), row_filter) for word in doubtful[:MAX_CORRECTIONS]}
        return _WORD.sub(lambda word: corrections.get(word[0]) or word[0], question)

    def unknown(self, words: Iterable[str], row_filter: Filter) -> list[str]:
        """Those of the words that no row has."""
        return [word for word in words if terms(word) and not self.keywords.has_all(terms(word), row_filter)]

    def unclipped(self, question: str, texts: Iterable[str]) -> str:
        """The question with the whole word after each clipped one. `texts` are passages that match it."""
        try:
            return clippings.expand(
                question, texts, rarity=self.keywords.rarity, is_common_word=self.models.is_common_word
            )
        except ModelsUnavailable:
            return question

    def _nearest(self, word: str, row_filter: Filter) -> str | None:
        slips = set(_slips(word))
        ids = self.keywords.containing(map(analyzer().analyze, slips), row_filter, ROWS_READ)
        counts: Counter[str] = Counter()
        for text in self.rows.readable(ids).values():
            words = re.findall(r"[^\W_]+", text.lower())
            counts.update(found for found in (*words, *map(" ".join, pairwise(words))) if found in slips)
        return min(counts, key=lambda found: (-counts[found], found), default=None)


def _slips(word: str) -> Iterator[str]:
    """The word with a letter dropped, added, changed or moved, or split in two. People get the first letter right."""
    for cut in range(1, len(word) + 1):
        head, tail = word[:cut], word[cut:]
        yield head + tail[1:]
        yield head + tail[1:2] + tail[:1] + tail[2:]
        if min(len(head), len(tail)) > 1:
            yield f"{head} {tail}"
        for letter in ascii_lowercase:
            yield head + letter + tail
            yield head + letter + tail[1:]
