"""Compares a passage that somebody was shown with its section as it is now."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from freshwiki.sources.page.page import Page, Quote
from freshwiki.sources.page.plain import plain
from freshwiki.sources.page.shown import Size, shown_around

from ..engines.extract import touches, units_of
from ..freshness.governing import restricts, tells_of_a_change
from ..retrieval.terms import terms
from .alignment import Alignment
from .heard import Edit
from .meaning import Meaning, sets_a_value_or_a_duty
from .pieces import Piece, pieces_in

_Placed = tuple[float, Edit]
"""An edit, after its position in the section."""


@dataclass(frozen=True, kw_only=True)
class PassageComparison:
    """What has become of a passage. An index is that of an old piece, and a position is that of a new one."""

    old: Sequence[Piece]
    key: str
    """The sentence around which the passage was shown, as Markdown."""
    size: Size
    page: Page
    section: int
    meaning: Meaning
    has_moved: Callable[[Piece], bool]
    """Tells whether a piece that has left its section has gone to another."""

    @cached_property
    def anchor(self) -> Quote | None:
        """The sentence around which the passage would be shown now. It is None if nothing of the passage is left."""
        key_terms = set(terms(plain(self.key)))
        index = max(self._pairs, key=lambda index: len(self.old[index].terms & key_terms), default=None)
        if index is None:
            return None
        piece = self._new[self._pairs[index]]
        standing = (quote for quote in self.page.locate(self.key) if touches(quote, [piece.quote]))
        units = units_of(piece.quote) or [piece.quote]
        closest = max(units, key=lambda unit: (len(piece.terms.intersection(terms(unit.text))), -len(unit.text)))
        return next(standing, closest)

    def edits(self) -> list[Edit]:
        """The edits that change a fact, in the passage's order."""
        found = [*self._changed(), *self._removed(), *self._reordered_steps()]
        added = [position for position in self._added if self._says_something_new(self._new[position])]
        added = [position for position in added if not self._new[position].is_introduction or position + 1 in added]
        if found or any(_alters_an_answer(self._new[position]) for position in added):
            found += [(position, Edit("", self._new[position].text)) for position in added]
        return list(dict.fromkeys(edit for _, edit in sorted(found, key=lambda placed: placed[0])))

    def lines(self) -> tuple[str, ...]:
        """The passage as somebody knows it once they are told of the edits."""
        placed: list[tuple[float, str]] = [(at, self._new[at].text) for at in {*self._pairs.values(), *self._added}]
        placed += [(self._place_of(index), old.text) for index, old in enumerate(self.old) if old.kind == "omission"]
        return tuple(text for _, text in sorted(placed))

    # Which new piece is which old one.

    @cached_property
    def _new(self) -> list[Piece]:
        """The section with its subsections, or with its siblings if the passage showed their headings too."""
        sections, top = self.page.sections, self.section
        parents, keys = sections[top].parents, {piece.key for piece in self.old}
        siblings = (other for other in sections if parents and other.parents == parents)
        if any(Piece("sentence", plain(other.headings[-1])).key in keys for other in siblings):
            top = parents[-1]
        family = [index for index, other in enumerate(sections) if index == top or top in other.parents]
        return [piece for index in family for piece in pieces_in(self.page, index, with_heading=index != top)]

    @cached_property
    def _alignment(self) -> Alignment:
        return Alignment(self.old, self._new)

    @cached_property
    def _is_rewritten(self) -> bool:
        """Whether no piece is left, in a section so short that its new text is simply the new passage."""
        is_short = 0 < _length(self._new) <= self.size.whole
        return is_short and not self._alignment.pairs and not all(map(self.has_moved, self._shown))

    @cached_property
    def _pairs(self) -> dict[int, int]:
        return {self.old.index(self._shown[0]): 0} if self._is_rewritten else self._alignment.pairs

    @cached_property
    def _shown(self) -> list[Piece]:
        return [piece for piece in self.old if piece.kind != "omission"]

    @cached_property
    def _added(self) -> list[int]:
        """The positions of the pieces that the answer would have shown, had they been there."""
        taken = set(self._pairs.values())
        if self._is_rewritten:
            return [position for position in range(len(self._new)) if position not in taken]
        added = set(self._alignment.inserted())
        if self.anchor and len(self._shown) == len(self.old) and (passage := shown_around(self.anchor, self.size)):
            within = {position for position, piece in enumerate(self._new) if touches(piece.quote, [passage.quote])}
            beside = within - taken - added
            # What would not have fitted into the old passage may always have stood beside it.
            room = self.size.whole if passage.quote.end >= self._own_end else self.size.part
            if taken <= within and _length([*self.old, *(self._new[position] for position in beside)]) <= room:
                added |= beside
        return sorted(added)

    @property
    def _own_end(self) -> int:
        """Where the last piece of the section itself ends, without its subsections."""
        return max((piece.quote.end for piece in pieces_in(self.page, self.section)), default=0)

    def _place_of(self, index: int) -> float:
        """The position at which an old piece that has no new one would stand."""
        return next((self._pairs[other] for other in reversed(range(index)) if other in self._pairs), -1) + 0.5

    # Which of the differences change a fact.

    def _changed(self) -> Iterator[_Placed]:
        unpaired = {index for index in range(len(self.old)) if index not in self._pairs}
        for index, position in self._pairs.items():
            old, new = self.old[index], self._new[position]
            # A sentence may have been joined to its neighbour, or split in two.
            contexts = _with_neighbours(self.old, index, unpaired), _with_neighbours(self._new, position, self._added)
            is_reworded = old.key != new.key
            if old.links_elsewhere_than(new) or (
                is_reworded and (old.kind == "code" or self.meaning.differs(old.words, new.words, *contexts))
            ):
                yield position, Edit(old.text, new.text)

    def _removed(self) -> Iterator[_Placed]:
        for index, old in enumerate(self.old):
            if index in self._pairs or old.kind == "omission" or old.is_introduction:
                continue
            is_merged = old.kind != "code" and self.meaning.says(_most_like(old, self._near), old.words)
            if not (is_merged or self.has_moved(old)):
                yield self._place_of(index), Edit(old.text, "")

    @cached_property
    def _near(self) -> list[Piece]:
        """The new pieces that may have taken over words from others: those of the passage that are not unchanged."""
        edited = [position for index, position in self._pairs.items() if self.old[index].key != self._new[position].key]
        return [self._new[position] for position in (*edited, *self._added)]

    @cached_property
    def _left(self) -> list[Piece]:
        """The old pieces that may have given words to others."""
        unchanged = {piece.key for piece in self._new}
        return [piece for piece in self._shown if piece.key not in unchanged]

    def _says_something_new(self, new: Piece) -> bool:
        return not self.meaning.says(_most_like(new, self._left), new.words)

    def _reordered_steps(self) -> Iterator[_Placed]:
        pairs = self._pairs.items()
        steps = [(index, at) for index, at in pairs if self.old[index].kind == self._new[at].kind == "step"]
        for first, second in pairwise(steps):
            if first[1] > second[1]:
                yield from ((at, Edit(self.old[index].text, self._new[at].text)) for index, at in (first, second))


def _alters_an_answer(added: Piece) -> bool:
    """A further item, step or row does. A further sentence must give a value or a duty, or limit or end something."""
    if added.kind != "sentence":
        return True
    return sets_a_value_or_a_duty(added.words) or restricts(added.quote) or tells_of_a_change(added.quote)


def _length(pieces: Iterable[Piece]) -> int:
    return sum(len(piece.words.split()) for piece in pieces)


def _with_neighbours(pieces: Sequence[Piece], own: int, unpaired: Iterable[int]) -> str:
    return " ".join(pieces[at].words for at in sorted({own, *(at for at in unpaired if abs(at - own) == 1)}))


def _most_like(piece: Piece, others: Sequence[Piece]) -> str:
    """The words of the two pieces that are most like this one."""
    return " ".join(other.words for other in sorted(others, key=piece.likeness, reverse=True)[:2])
