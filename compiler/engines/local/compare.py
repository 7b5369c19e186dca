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
from .parallel import ClaimInContext, is_conditional, subjects_differ, topics_differ

COMPATIBLE = Comparison("compatible")
RELATED = 0.5  # Related claims share at least this much of the shorter one's words.
# The next three are shares of the longer claim's words.
REWORDED = 0.35  # From here, the claims may be one statement in other words.
ALIKE = 0.5  # From here, they are one sentence with changes.
TWINS = 0.7  # From here, they are one sentence with few changes.
# The next three are probabilities of the entailment model.
CONTRADICTS = 0.5
FOLLOWS = 0.5
ENTAILS = 0.95
REASON_WORDS = 5

# These stop words change what a claim means.
BINDING = word_set("can could may might must shall should will was were or if to from by")
ILLUSTRATIONS = word_set("see refer example e.g")  # A sentence with one of these gives one case of many.
BOUND = re.compile(
    r"\b(?:(?P<above>(?:more|greater|higher) than|over|above|after|least)"
    r"|(?P<below>(?:less|fewer|lower) than|under|below|before|most|up to|top)"
    r"|(?P<near>about|around|approximately|roughly|nearly|almost))$"
)


@dataclass(frozen=True, slots=True)
class _Doubt:
    """A finding that stands only if the entailment model agrees."""

    reason: str = ""
    """Why the claims would contradict each other. It is empty if they would be the same."""
    is_revision: bool = False
    """Whether one claim reads as an edit of the other. If so, they conflict unless one follows from the other."""

    def settle(self, forth: Entailment, back: Entailment) -> Comparison:
        is_unreconciled = self.is_revision and max(forth.entails, back.entails) < FOLLOWS
        if self.reason and (is_unreconciled or max(forth.contradicts, back.contradicts) >= CONTRADICTS):
            return Comparison("contradicts", self.reason)
        if not self.reason and min(forth.entails, back.entails) >= ENTAILS:
            return Comparison("same", "the same in other words")
        return COMPATIBLE


def compare(pairs: Sequence[tuple[Side, Side]], models: Models) -> list[Comparison]:
    """Compares each pair. Without the entailment model, a pair that only it could settle counts as compatible."""
    pairs = [(without_heading(first), without_heading(second)) for first, second in pairs]
    reading = cache(lambda side: ClaimInContext(read(side.text), read(side.context, markup=False)))
    findings = [COMPATIBLE if _are_other_rows(a.text, b.text) else _find(reading(a), reading(b)) for a, b in pairs]
    doubts = [(a.text, b.text) for (a, b), found in zip(pairs, findings, strict=True) if isinstance(found, _Doubt)]
    try:
        verdicts = iter(models.entail([texts for a, b in doubts for texts in ((a, b), (b, a))]))
    except ModelsUnavailable:
        return [COMPATIBLE if isinstance(found, _Doubt) else found for found in findings]
    return [found.settle(next(verdicts), next(verdicts)) if isinstance(found, _Doubt) else found for found in findings]


def _are_other_rows(first: str, second: str) -> bool:
    """Whether two claims are different rows of one table.

    A row reads "Header: cell; Header: cell", and its first cell says what it is about.
    """
    first_cells, second_cells = ([cell.rpartition(": ") for cell in text.split("; ")[:2]] for text in (first, second))
    headers = [header for header, _, _ in first_cells]
    return (
        len(first_cells) == 2
        and all(headers)
        and headers == [header for header, _, _ in second_cells]
        and first_cells[0] != second_cells[0]
    )


def _find(first: ClaimInContext, second: ClaimInContext) -> Comparison | _Doubt:
    left, right = first.sentence, second.sentence
    shared = len(left.keys & right.keys)
    shorter, longer = sorted((left.size(right), right.size(left)))
    if not shared or shared < RELATED * shorter or topics_differ(first, second):
        return COMPATIBLE
    if left.wording == right.wording:
        return Comparison("same", "the same words")
    found = gaps(left, right)
    if _illustrates(left) or _illustrates(right) or subjects_differ(first, second, found):
        return COMPATIBLE
    has_one_topic = bool(first.context.keys) and first.context.keys == second.context.keys
    pair = _ClaimPair(left, right, gaps=found, likeness=shared / longer, has_one_topic=has_one_topic)
    if bool(left.negations) != bool(right.negations):
        return pair.negation()
    return pair.figures() or pair.words()


@dataclass(frozen=True, slots=True)
class _ClaimPair:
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
        """The gaps in which each claim has words of its own."""
        return [gap for gap in self.gaps if gap.left and gap.right]

    def negation(self) -> Comparison | _Doubt:
        denial = self.left if self.left.negations else self.right
        index = denial.negations[0]
        if self.swaps or self.likeness < TWINS or is_conditional(denial, index):
            return COMPATIBLE
        reason = f'only one says "{_phrase(denial.terms[max(0, index - 1) : index + 3])}"'
        return _Doubt(reason) if self.gaps else Comparison("contradicts", reason)

    def figures(self) -> Comparison | _Doubt | None:
        swaps = self.swaps if self.are_alike else []
        for gap in swaps:
            left_indexes = [index for index in gap.left if self.left.terms[index].is_figure]
            right_indexes = [index for index in gap.right if self.right.terms[index].is_figure]
            is_in_place = max(len(gap.left), len(gap.right)) <= 2 or self.likeness >= TWINS
            for left_index, right_index in zip(left_indexes, right_indexes, strict=False):
                if _counts_own(self.left, left_index, gap.left) and _counts_own(self.right, right_index, gap.right):
                    return COMPATIBLE
                if self._exclude(left_index, right_index) and (
                    is_in_place or self._count_alike(left_index, right_index)
                ):
                    return Comparison("contradicts", self._reason([left_index], [right_index]))
        # The claims may differ in order or wording, and still each give a different figure for the same thing.
        left_indexes, right_indexes = _lone_figures(self.left, self.right), _lone_figures(self.right, self.left)
        rivals = [
            (left_index, right_index)
            for left_index in left_indexes
            for right_index in right_indexes
            if self._count_alike(left_index, right_index)
        ]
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
        # To allow one thing is not to forbid another.
        is_permission = any(term.text in ("can", "may") for term in self.left.terms)
        if not swaps or not self.are_alike or not is_tight or is_permission:
            return COMPATIBLE
        for gap in swaps:
            if _is_named(self.left, gap.left) and _is_named(self.right, gap.right):
                return Comparison("contradicts", self._reason(gap.left, gap.right))
        is_revision = self.has_one_topic and self.likeness >= TWINS
        return _Doubt(self._reason(swaps[0].left, swaps[0].right), is_revision)

    def _count_alike(self, left_index: int, right_index: int) -> bool:
        """Whether two figures have the same unit, or stand beside the same word."""
        if unit := self.left.terms[left_index].unit:
            return unit.split()[:1] == self.right.terms[right_index].unit.split()[:1]
        return not _neighbours(self.left, left_index).isdisjoint(_neighbours(self.right, right_index))

    def _exclude(self, left_index: int, right_index: int) -> bool:
        """Whether two differing figures cannot both be right. "Over 150" and "154" can."""
        left_figure, right_figure = self.left.terms[left_index], self.right.terms[right_index]
        if left_figure.kind != right_figure.kind or _is_ordinal(left_figure) != _is_ordinal(right_figure):
            return False
        bounds = (_bound(self.left, left_index), _bound(self.right, right_index))
        if bounds[0] == bounds[1]:
            return bounds[0] is None or len(self.gaps) <= 2
        left_amount, right_amount = left_figure.amount, right_figure.amount
        if left_amount is None or right_amount is None:
            return False
        if "near" in bounds:
            return abs(left_amount - right_amount) * 10 > abs(left_amount)
        larger, smaller = bounds if left_amount > right_amount else bounds[::-1]
        return larger != "below" and smaller != "above"

    def _reason(self, left_indexes: Sequence[int], right_indexes: Sequence[int]) -> str:
        sides = (
            self.left.terms[left_indexes[0] : left_indexes[-1] + 1],
            self.right.terms[right_indexes[0] : right_indexes[-1] + 1],
        )
        return " against ".join(map(_phrase, sides))


def _phrase(words: Sequence[Term]) -> str:
    return " ".join(term.text for term in words[:REASON_WORDS] if term.kind != "mark")


def _is_rearranged(left: Sentence, right: Sentence) -> bool:
    """Whether the sentences have the same words, and at most a phrase has moved from one end to the other.

    The model is blind to other changes of order, and takes "import" for "export", so it is never asked whether
    different words mean the same.
    """
    left_values, right_values = (
        [term.value for term in side.terms if term.is_content or term.text.lower() in BINDING] for side in (left, right)
    )
    return any(left_values[index:] + left_values[:index] == right_values for index in range(len(left_values)))


def _illustrates(sentence: Sentence) -> bool:
    return any(term.text.lower() in ILLUSTRATIONS for term in sentence.terms)


def _has_figure(sentence: Sentence, positions: Sequence[int]) -> bool:
    return any(sentence.terms[index].is_figure for index in positions)


def _is_named(sentence: Sentence, positions: Sequence[int]) -> bool:
    return all(sentence.terms[index].kind in ("name", "code", "link") for index in positions)


def _counts_own(sentence: Sentence, figure: int, own: Sequence[int]) -> bool:
    """Whether a figure counts what the other claim does not speak of, as in "8 days of public holiday"."""
    return sentence.before(figure + 2) == "of" and figure + 2 in own and sentence.terms[figure + 2].kind == "word"


def _lone_figures(sentence: Sentence, other: Sentence) -> list[int]:
    return [
        index for index in sentence.content if sentence.terms[index].is_figure and not other.has(sentence.terms[index])
    ]


def _neighbours(sentence: Sentence, position: int) -> set[str]:
    return {sentence.terms[index].key for index in (position - 1, position + 1) if index in sentence.content}


def _is_ordinal(figure: Term) -> bool:
    return figure.kind == "number" and re.search(r"\d(?:st|nd|rd|th)$", figure.text) is not None


def _bound(sentence: Sentence, position: int) -> str | None:
    found = BOUND.search(sentence.before(position, 2))
    return found.lastgroup if found else None
