"""Lines up the pieces that somebody was shown with those of the section as it is now. It does no I/O."""

from collections.abc import Callable, Iterable, Sequence
from difflib import SequenceMatcher
from itertools import pairwise

from ..engines.local.refinding import ALIKE, ALIKE_IN_ITS_SECTION
from .pieces import Piece

SLACK = 2
"""A piece at the edge of a passage is looked for this many pieces further out, in case others were put before it."""


class Alignment:
    """Pairs each old piece with the new one that has its words, or that has taken its place.

    A long section repeats itself, so a piece in the expected place is preferred to the same words far away.
    """

    def __init__(self, old: Sequence[Piece], new: Sequence[Piece]) -> None:
        self._old, self._new = old, new
        old_keys, new_keys = ([piece.key for piece in pieces] for pieces in (old, new))
        run = SequenceMatcher(None, old_keys, new_keys, autojunk=False).find_longest_match()
        self._offset = run.b - run.a
        self.pairs = {run.a + step: run.b + step for step in range(run.size)}
        """The position among the new pieces of each old one that is still there."""

        around = range(self._offset - SLACK, self._offset + len(old) + SLACK)
        nearby = range(around.start - len(old), around.stop + len(old)) if run.size else range(0)
        everywhere = range(len(new))
        self._pair(lambda _: around, _same_words)
        self._pair(lambda _: nearby, _is_a_moved_revision)
        self._pair(self._adjoining, _is_a_revision)
        self._pair(lambda _: everywhere, _same_words)
        self._pair(lambda _: everywhere, _is_a_moved_revision)
        self._pair(lambda index: self._expected(index) if self.pairs else everywhere, _is_a_revision)
        inserted = set(self.inserted())
        self._pair(lambda index: inserted.intersection(self._expected(index)), lambda old, new: old.kind == new.kind)
        self.pairs = dict(sorted(self.pairs.items()))

    def inserted(self) -> list[int]:
        """The positions of the new pieces that stand between old ones, where the answer left nothing out."""
        taken = set(self.pairs.values())
        return [
            position
            for first, last in pairwise(sorted(self.pairs))
            if all(piece.kind != "omission" for piece in self._old[first:last])
            and self.pairs[last] - self.pairs[first] <= len(self._old) + SLACK  # Otherwise one has moved away.
            for position in range(self.pairs[first] + 1, self.pairs[last])
            if position not in taken
        ]

    def _pair(self, places: Callable[[int], Iterable[int]], fits: Callable[[Piece, Piece], bool]) -> None:
        """Takes the best pair each time, since each one narrows the place in which the next is expected."""
        while True:
            taken = set(self.pairs.values())
            candidates = [
                (old.likeness(self._new[position]), -abs(position - index - self._offset), index, position)
                for index, old in enumerate(self._old)
                if index not in self.pairs and old.kind != "omission"
                for position in places(index)
                if 0 <= position < len(self._new) and position not in taken and fits(old, self._new[position])
            ]
            if not candidates:
                return
            *_, index, position = max(candidates)
            self.pairs[index] = position

    def _adjoining(self, index: int) -> list[int]:
        """The positions right beside the new places of a piece's neighbours."""
        return [self.pairs[index - step] + step for step in (1, -1) if index - step in self.pairs]

    def _expected(self, index: int) -> range:
        """The positions between the new places of the nearest pieces that have one."""
        pairs = self.pairs
        before = max((other for other in pairs if other < index), default=None)
        after = min((other for other in pairs if other > index), default=None)
        if before is not None and after is not None and pairs[before] < pairs[after]:
            return range(pairs[before] + 1, pairs[after])
        if before is not None:
            return range(pairs[before] + 1, pairs[before] + index - before + SLACK + 1)
        if after is not None:
            return range(pairs[after] - (after - index) - SLACK, pairs[after])
        return range(0)


def _same_words(old: Piece, new: Piece) -> bool:
    return old.key == new.key


def _is_a_revision(old: Piece, new: Piece) -> bool:
    """In its own place, a piece may have grown or shrunk by much. A row with another name is another fact."""
    if (old.kind == "code") != (new.kind == "code") or (old.kind == new.kind == "row" and old.name != new.name):
        return False
    shorter = min(len(old.terms), len(new.terms))
    return shorter > 0 and len(old.terms & new.terms) >= ALIKE_IN_ITS_SECTION * shorter


def _is_a_moved_revision(old: Piece, new: Piece) -> bool:
    """Items and lines of code resemble their neighbours, so only their place can tell them apart."""
    return old.kind in ("sentence", "row") and old.likeness(new) >= ALIKE and _is_a_revision(old, new)
