"""Whether two claims contradict each other, say the same, or can both stand.

Two claims contradict when they are about one thing and differ in what they say of it. Rules find where they
differ. The entailment model is asked only what rules cannot know: whether two wordings exclude each other, or
mean the same.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

from freshwiki.stop_words import word_set

from ...models import Entailment, Models, ModelsUnavailable
from ...text.lexer import Term
from ..extract import without_heading
from ..protocol import Comparison, Side
from .alignment import Gap, Sentence, gaps, read
from .parallel import Reading, is_conditional, subjects_differ, topics_differ

COMPATIBLE = Comparison("compatible")
RELATED = 0.5  # the share of the shorter claim's words that the other must have
# The share of the longer claim's words from which two claims are:
REWORDED = 0.35  # perhaps one statement in other words
ALIKE = 0.5  # one sentence with changes
TWINS = 0.7  # one sentence with few changes
CONTRADICTS = 0.5
FOLLOWS = 0.5
ENTAILS = 0.95
REASON_WORDS = 5

BINDING = word_set("can could may might must shall should will was were or if to from by")  # small words that matter
ILLUSTRATIONS = word_set("see refer example e.g")  # such a sentence gives one of many
BOUND = re.compile(
    r"\b(?:(?P<above>(?:more|greater|higher) than|over|above|after|least)"
    r"|(?P<below>(?:less|fewer|lower) than|under|below|before|most|up to|top)"
    r"|(?P<near>about|around|approximately|roughly|nearly|almost))$"
)


@dataclass(frozen=True, slots=True)
class _Doubt:
    """A finding that stands only if the entailment model agrees."""

    reason: str = ""
    """Why they would contradict, or nothing if they would be the same."""
    is_revision: bool = False
    """One reads as an edit of the other, so they conflict unless one follows from the other."""

    def settle(self, forth: Entailment, back: Entailment) -> Comparison:
        is_unreconciled = self.is_revision and max(forth.entails, back.entails) < FOLLOWS
        if self.reason and (is_unreconciled or max(forth.contradicts, back.contradicts) >= CONTRADICTS):
            return Comparison("contradicts", self.reason)
        if not self.reason and min(forth.entails, back.entails) >= ENTAILS:
            return Comparison("same", "the same in other words")
        return COMPATIBLE


def compare(pairs: Sequence[tuple[Side, Side]], models: Models) -> list[Comparison]:
    """Without the entailment model, what only it could settle counts as compatible."""
    pairs = [(without_heading(one), without_heading(other)) for one, other in pairs]
    reading = cache(lambda side: Reading(read(side.text), read(side.context, markup=False)))
    findings = [COMPATIBLE if _are_other_rows(a.text, b.text) else _find(reading(a), reading(b)) for a, b in pairs]
    doubts = [(a.text, b.text) for (a, b), found in zip(pairs, findings, strict=True) if isinstance(found, _Doubt)]
    try:
        verdicts = iter(models.entail([texts for a, b in doubts for texts in ((a, b), (b, a))]))
    except ModelsUnavailable:
        return [COMPATIBLE if isinstance(found, _Doubt) else found for found in findings]
    return [found.settle(next(verdicts), next(verdicts)) if isinstance(found, _Doubt) else found for found in findings]


def _are_other_rows(one: str, other: str) -> bool:
    """A table's row reads "Header: cell; Header: cell", and its first cell says what it is about."""
    ones, others = ([cell.rpartition(": ") for cell in text.split("; ")[:2]] for text in (one, other))
    headers = [header for header, _, _ in ones]
    return len(ones) == 2 and all(headers) and headers == [header for header, _, _ in others] and ones[0] != others[0]


def _find(one: Reading, other: Reading) -> Comparison | _Doubt:
    left, right = one.sentence, other.sentence
    shared = len(left.keys & right.keys)
    shorter, longer = sorted((left.size(right), right.size(left)))
    if not shared or shared < RELATED * shorter or topics_differ(one, other):
        return COMPATIBLE
    if left.wording == right.wording:
        return Comparison("same", "the same words")
    found = gaps(left, right)
    if _illustrates(left) or _illustrates(right) or subjects_differ(one, other, found):
        return COMPATIBLE
    pair = _Pair(
        left, right, found, shared / longer, has_one_topic=frozenset() != one.context.keys == other.context.keys
    )
    if bool(left.negations) != bool(right.negations):
        return pair.negation()
    return pair.figures() or pair.words()


@dataclass(frozen=True, slots=True)
class _Pair:
    """Two claims about one thing."""

    left: Sentence
    right: Sentence
    gaps: Sequence[Gap]
    likeness: float
    has_one_topic: bool

    @property
    def are_alike(self) -> bool:
        return self.likeness >= ALIKE

    @property
    def swaps(self) -> list[Gap]:
        return [gap for gap in self.gaps if gap.left and gap.right]

    def negation(self) -> Comparison | _Doubt:
        denial = self.left if self.left.negations else self.right
        at = denial.negations[0]
        if self.swaps or self.likeness < TWINS or is_conditional(denial, at):
            return COMPATIBLE
        reason = f'only one says "{_phrase(denial.terms[max(0, at - 1) : at + 3])}"'
        return _Doubt(reason) if self.gaps else Comparison("contradicts", reason)

    def figures(self) -> Comparison | _Doubt | None:
        for gap in self.swaps if self.are_alike else ():
            ones = [at for at in gap.left if self.left.terms[at].is_figure]
            others = [at for at in gap.right if self.right.terms[at].is_figure]
            is_in_place = max(len(gap.left), len(gap.right)) <= 2 or self.likeness >= TWINS
            for one, other in zip(ones, others, strict=False):
                if _counts_own(self.left, one, gap.left) and _counts_own(self.right, other, gap.right):
                    return COMPATIBLE
                if self._exclude(one, other) and (is_in_place or self._count_alike(one, other)):
                    return Comparison("contradicts", self._reason([one], [other]))
        # In another order or other words: each has one figure for the same thing, and it is not the other's.
        ones, others = _lone_figures(self.left, self.right), _lone_figures(self.right, self.left)
        rivals = [(one, other) for one in ones for other in others if self._count_alike(one, other)]
        adds_little = min(len(self.left.keys - self.right.keys), len(self.right.keys - self.left.keys)) <= 2
        if len(rivals) == 1 and self.likeness >= REWORDED and adds_little and self._exclude(*rivals[0]):
            return _Doubt(self._reason(rivals[0][:1], rivals[0][1:]))
        return None

    def words(self) -> Comparison | _Doubt:
        if not self.gaps:
            return _Doubt() if _is_rearranged(self.left, self.right) else COMPATIBLE
        swaps = [
            gap for gap in self.swaps if not (_has_figure(self.left, gap.left) and _has_figure(self.right, gap.right))
        ]
        is_tight = len(self.gaps) == 1 or (self.has_one_topic and (self.likeness >= TWINS or len(self.gaps) == 2))
        is_permission = any(term.text in ("can", "may") for term in self.left.terms)  # allowing one thing bars no other
        if not swaps or not self.are_alike or not is_tight or is_permission:
            return COMPATIBLE
        for gap in swaps:
            if _is_named(self.left, gap.left) and _is_named(self.right, gap.right):
                return Comparison("contradicts", self._reason(gap.left, gap.right))
        is_revision = self.has_one_topic and self.likeness >= TWINS
        return _Doubt(self._reason(swaps[0].left, swaps[0].right), is_revision)

    def _count_alike(self, one: int, other: int) -> bool:
        """Whether two figures have the same unit, or stand beside the same word."""
        if unit := self.left.terms[one].unit:
            return unit.split()[:1] == self.right.terms[other].unit.split()[:1]
        return not _neighbours(self.left, one).isdisjoint(_neighbours(self.right, other))

    def _exclude(self, one: int, other: int) -> bool:
        """Whether two differing figures cannot both be right. "Over 150" and "154" can."""
        first, second = self.left.terms[one], self.right.terms[other]
        if first.kind != second.kind or _is_ordinal(first) != _is_ordinal(second):
            return False
        bounds = (_bound(self.left, one), _bound(self.right, other))
        if bounds[0] == bounds[1]:
            return bounds[0] is None or len(self.gaps) <= 2
        if first.amount is None or second.amount is None:
            return False
        if "near" in bounds:
            return abs(first.amount - second.amount) * 10 > abs(first.amount)
        larger, smaller = bounds if first.amount > second.amount else bounds[::-1]
        return larger != "below" and smaller != "above"

    def _reason(self, ones: Sequence[int], others: Sequence[int]) -> str:
        sides = (self.left.terms[ones[0] : ones[-1] + 1], self.right.terms[others[0] : others[-1] + 1])
        return " against ".join(map(_phrase, sides))


def _phrase(words: Sequence[Term]) -> str:
    return " ".join(term.text for term in words[:REASON_WORDS] if term.kind != "mark")


def _is_rearranged(one: Sentence, other: Sentence) -> bool:
    """Whether at most a phrase has moved from one end to the other. The model is blind to other changes of order,
    and takes "import" for "export", so it is never asked whether different words mean the same."""
    ones, others = (
        [term.value for term in side.terms if term.is_content or term.text.lower() in BINDING] for side in (one, other)
    )
    return any(ones[at:] + ones[:at] == others for at in range(len(ones)))


def _illustrates(sentence: Sentence) -> bool:
    return any(term.text.lower() in ILLUSTRATIONS for term in sentence.terms)


def _has_figure(sentence: Sentence, positions: Sequence[int]) -> bool:
    return any(sentence.terms[at].is_figure for at in positions)


def _is_named(sentence: Sentence, positions: Sequence[int]) -> bool:
    return all(sentence.terms[at].kind in ("name", "code", "link") for at in positions)


def _counts_own(sentence: Sentence, figure: int, own: Sequence[int]) -> bool:
    """Whether a figure counts what the other claim does not speak of, as in "8 days of public holiday"."""
    return sentence.before(figure + 2) == "of" and figure + 2 in own and sentence.terms[figure + 2].kind == "word"


def _lone_figures(sentence: Sentence, other: Sentence) -> list[int]:
    return [at for at in sentence.content if sentence.terms[at].is_figure and not other.has(sentence.terms[at])]


def _neighbours(sentence: Sentence, position: int) -> set[str]:
    return {sentence.terms[at].key for at in (position - 1, position + 1) if at in sentence.content}


def _is_ordinal(figure: Term) -> bool:
    return figure.kind == "number" and re.search(r"\d(?:st|nd|rd|th)$", figure.text) is not None


def _bound(sentence: Sentence, position: int) -> str | None:
    found = BOUND.search(sentence.before(position, 2))
    return found.lastgroup if found else None
