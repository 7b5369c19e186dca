"""Finds the section of a page in which a passage that somebody was shown now lies."""

from collections.abc import Callable, Sequence

from freshwiki.sources.page.page import Page, Quote

from ..engines.local.refinding import ALIKE
from ..freshness.evidence import Evidence
from ..retrieval.terms import terms
from .pieces import Piece, pieces_in

CANDIDATES = 3
"""This many of the sections that have most of the passage's words are read piece by piece."""


def section_named(shown: Sequence[Piece], evidence: Evidence, page: Page) -> int | None:
    """The section under the same headings, whatever the page's title is now."""
    path = _path(evidence.place, evidence.title)
    named = [index for index, quote in enumerate(_sections(page)) if _path(quote.place, page.document.title) == path]
    return max(named, key=lambda index: _share_in(shown, page, index), default=None)


def section_like(
    shown: Sequence[Piece], evidence: Evidence, page: Page, has_a_new_name: Callable[[Quote], bool]
) -> int | None:
    """The section that has the passage's key sentence, its last heading, or most of its sentences in some form.

    A heading such as "UK" in the place of "US" marks another fact, unless the section has only just been named so.
    """
    sections = _sections(page)
    if quoted := {page.section_at(quote.start) for quote in page.locate(evidence.quote)}:
        return max(sorted(quoted), key=lambda index: _share_in(shown, page, index))
    old_path = _path(evidence.place, evidence.title)
    paths = [_path(quote.place, page.document.title) for quote in sections]
    allowed = [
        index
        for index, path in enumerate(paths)
        if {*path} <= {*old_path} or {*old_path} <= {*path} or has_a_new_name(sections[index])
    ]
    namesakes = [index for index in allowed if old_path and paths[index][-1:] == old_path[-1:]]
    if len(namesakes) == 1:
        return namesakes[0]
    words = frozenset().union(*(piece.terms for piece in shown))
    likeliest = sorted(allowed, key=lambda index: -len(words.intersection(terms(sections[index].text))))
    shares = {index: _share_in(shown, page, index) for index in likeliest[:CANDIDATES]}
    return max((index for index in shares if shares[index] >= ALIKE), key=shares.__getitem__, default=None)


def _sections(page: Page) -> list[Quote]:
    return [Quote(page, section.start, section.end) for section in page.sections]


def _path(place: str, title: str) -> list[str]:
    return [name for name in place.casefold().removeprefix(title.casefold()).split(", ") if name]


def _share_in(shown: Sequence[Piece], page: Page, section: int) -> float:
    """The share of the passage's words that are in pieces which the section has in some form."""
    pieces = pieces_in(page, section)
    found = (piece for piece in shown if any(piece.likeness(other) >= ALIKE for other in pieces))
    return sum(len(piece.terms) for piece in found) / (sum(len(piece.terms) for piece in shown) or 1)
