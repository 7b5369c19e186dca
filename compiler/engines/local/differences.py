"""Reads claims as terms, and finds where two of them differ. No model is asked here."""

import re
from collections.abc import Iterable, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from ...text.lexer import MONTHS, WEEKDAYS, Term, same_figure, stem, terms
from ..extract import without_heading
from ..protocol import Side

OPENING = 3  # A claim says within this many terms what it is about, as in "Staff in Norway" or "The payroll service".
# An announcement adds these to a fact: "From May, staff now get 30 days, not 28".
_NEWS = re.compile(rf"(?i)^from (\d+\w* )?({MONTHS.replace(' ', '|')})[\d ]*, |, not \d+\b|\bnow ")
_CALENDAR = frozenset(map(stem, f"{MONTHS} {WEEKDAYS}".split()))
_FIRST_CELL = re.compile(r"[^;:]+: [^;]*+(?=; [^;]+: )")  # A table's row reads "Header: cell; Header: cell".


class Reading:
    """A claim and its headings, as terms. Its `words` are the terms that carry meaning, apart from negations."""

    def __init__(self, side: Side) -> None:
        written = without_heading(side).text
        # The wording is equal for claims that differ only in case, punctuation and how figures are written.
        self.wording = [
            term.value if term.is_value else term.text.lower() for term in terms(written) if term.kind != "mark"
        ]
        self.text, self.context = _NEWS.sub("", written).replace("no longer", "not"), side.context
        self.terms = terms(self.text)
        self.words = [term for term in self.terms if term.is_content and not term.is_negation]
        self.gives_value = any(word.unit or word.kind in ("time", "code", "link") for word in self.words)
        self.denials = [self.terms[max(0, at - 1) : at + 3] for at, term in enumerate(self.terms) if term.is_negation]
        self.heading_words = [term for term in terms(side.context, markup=False) if term.is_content]
        self.repeats_heading = missing(self.heading_words, self.words) != self.heading_words
        self.row = cell[0] if (cell := _FIRST_CELL.match(written)) else None

    def lacks(self, words: Iterable[Term]) -> list[Term]:
        """Those of the words that neither the claim nor its headings have."""
        return missing(words, self.words + self.heading_words)

    def is_subject(self, word: Term) -> bool:
        """Whether a word says what the claim is about. A figure does so only as a label, as in "Tier 2"."""
        if word not in self.terms[:OPENING] or word == self.words[-1]:
            return False
        if word.is_figure:
            return word.kind == "number" and not word.unit and self._before(word).istitle()
        return not word.is_value or word == self.words[0]

    def is_scope(self, word: Term) -> bool:
        """Whether a word limits where the claim holds, as in "on Linux" or "after five years", but not "on Mondays"."""
        may_limit = bool(word.unit) or not (word.is_value or word.key in _CALENDAR)
        return may_limit and self._before(word).lower() in ("in", "on", "for", "with", "after")

    def _before(self, word: Term) -> str:
        earlier = [term.text for term in self.terms[: self.terms.index(word)] if term.text != "the"]
        return earlier[-1] if earlier else ""

    def with_value(self, old: Term, new: Term) -> str:
        """The claim with another value. In "28 vacation days" the unit stands apart, so only the number is replaced."""
        written = new.key if new.unit and not old.unit else new.text
        return re.sub(rf"(?<!\w){re.escape(old.text)}(?!\w)", lambda _: written, self.text)


class Change(NamedTuple):
    """A place where two claims differ, with the words that each has there. One of them may have none."""

    left: list[Term]
    right: list[Term]
    is_scope: bool

    @property
    def has_rivals(self) -> bool:
        """Whether both claims have a name here, or both a value, and nothing else."""
        are_of_one_kind = len({word.is_figure or word.kind for word in self.left + self.right}) == 1
        return bool(self.left and self.right) and are_of_one_kind and are_rivals(self.left[0], self.right[0])

    @property
    def has_values(self) -> bool:
        return any(word.is_value for word in self.left) and any(word.is_value for word in self.right)


def changes(left: Reading, right: Reading) -> list[Change]:
    """Lines two claims up. A word that has only moved is no change. A figure is, as it may now count something else."""
    left_values, right_values = ([word.value for word in claim.words] for claim in (left, right))
    left_movable, right_movable = ([word for word in claim.words if not word.is_figure] for claim in (left, right))
    found = []
    for _, start, end, right_start, right_end in SequenceMatcher(None, left_values, right_values, False).get_opcodes():
        here, there = left.words[start:end], right.words[right_start:right_end]
        here, there = missing(here, there + right_movable), missing(there, here + left_movable)
        if here or there:
            found.append(Change(here, there, any(map(left.is_scope, here)) or any(map(right.is_scope, there))))
    return found


def missing(words: Iterable[Term], others: Sequence[Term]) -> list[Term]:
    """Those of the words that are not among the others, however a figure is written."""
    keys = {other.key for other in others if not other.is_figure}
    figures = {other for other in others if other.is_figure}
    return [word for word in words if word.key not in keys and not any(same_figure(word, other) for other in figures)]


def are_rivals(first: Term, second: Term) -> bool:
    """Whether two different terms could be answers to one question."""
    if first.kind != second.kind or first.kind == "word":
        return False
    if first.kind in ("code", "link"):  # One that contains the other only adds detail, and a block is an example.
        return first.key not in second.key and second.key not in first.key and "\n" not in first.text + second.text
    units = {term.unit.split()[0] for term in (first, second) if term.unit}
    return len(units) < 2 or units == {"second", "month"}
