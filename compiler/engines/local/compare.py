"""Whether two claims contradict each other, say the same, or can both stand.

Two claims contradict when they are about one thing and differ in what they say of it. Rules find where they
differ and whether that is the thing or what is said. The entailment model is asked only what rules cannot know:
whether two words exclude each other, and whether two wordings mean the same.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache

from freshwiki.compiler.engines.local.alignment import SCOPES, VERBS, Gap, Sentence, gaps, read
from freshwiki.compiler.engines.protocol import Comparison, Side
from freshwiki.compiler.models import Entailment, Models, ModelsUnavailable
from freshwiki.compiler.terms import Term, stem, word_set

COMPATIBLE = Comparison("compatible")
MIN_OVERLAP = 0.5  # of the shorter claim's words
CONTRADICTS = 0.8
ENTAILS = 0.9

# Words of a title that say what kind of page it is, and nothing of its subject.
PAGE_WORDS = {
    stem(word)
    for word in word_set("""update policy faq guide overview note new news change handbook introduction summary general
        readme index doc documentation reference announcement detail rule info information page md old current""")
}
CONDITIONS = word_set("if when unless while where after before once for with on in to under as")
POINTERS = word_set("it its this these that those they their he she his her")
BOUNDS = re.compile(
    r"(?P<above>more than|greater than|higher than|over|above|after|least|minimum of|since)$"
    r"|(?P<below>less than|fewer than|lower than|under|below|before|most|up to|maximum of|within)$"
    r"|(?P<near>about|around|approximately|roughly|nearly|almost)$"
)


@dataclass(frozen=True, slots=True)
class _Doubt:
    """A finding that stands only if the entailment model agrees."""

    finding: Comparison
    texts: tuple[str, str]

    def settle(self, forth: Entailment, back: Entailment) -> Comparison:
        if self.finding.relation == "same":
            return self.finding if min(forth.entails, back.entails) >= ENTAILS else COMPATIBLE
        return self.finding if min(forth.contradicts, back.contradicts) >= CONTRADICTS else COMPATIBLE


def compare(pairs: Sequence[tuple[Side, Side]], models: Models) -> list[Comparison]:
    """Without the entailment model, what only it could settle counts as compatible."""
    sentence = cache(read)
    findings = [
        _Pair(sentence(a.text), sentence(b.text), sentence(a.context), sentence(b.context), (a.text, b.text)).find()
        for a, b in pairs
    ]
    doubts = [finding.texts for finding in findings if isinstance(finding, _Doubt)]
    try:
        verdicts = iter(models.entail([pair for a, b in doubts for pair in ((a, b), (b, a))]))
    except ModelsUnavailable:
        return [COMPATIBLE if isinstance(finding, _Doubt) else finding for finding in findings]
    return [f.settle(next(verdicts), next(verdicts)) if isinstance(f, _Doubt) else f for f in findings]


@dataclass(frozen=True, slots=True)
class _Pair:
    left: Sentence
    right: Sentence
    left_context: Sentence
    right_context: Sentence
    texts: tuple[str, str]

    @property
    def shared(self) -> int:
        return len(self.left.keys & self.right.keys)

    def find(self) -> Comparison | _Doubt:
        if self.shared < MIN_OVERLAP * min(len(self.left.keys), len(self.right.keys)) or self._topics_differ():
            return COMPATIBLE
        found = gaps(self.left, self.right)
        swaps = [gap for gap in found if gap.left and gap.right]
        if not self.shared or any(self._changes_subject(gap, swaps) for gap in found):
            return COMPATIBLE
        return self._figures(found) or self._negation(found) or self._words(found) or self._sameness(found)

    def _topics_differ(self) -> bool:
        """Whether the claims stand under headings that make them parallel facts."""
        if self.left_context.keys == self.right_context.keys:
            return False
        if self.left.scopes | self.left_context.scopes != self.right.scopes | self.right_context.scopes:
            return True
        ones = _distinctive(self.left_context, self.right_context, self.right)
        others = _distinctive(self.right_context, self.left_context, self.left)
        if not ones or not others:
            return False
        common = (self.left_context.keys & self.right_context.keys) - PAGE_WORDS
        are_siblings = bool(common)  # "Sprint demo" and "Sprint retrospective"
        return are_siblings or self.shared < 5 or any(_opening(side) in POINTERS for side in (self.left, self.right))

    def _changes_subject(self, gap: Gap, swaps: Sequence[Gap]) -> bool:
        """Whether a difference lies in what the claims are about, or in when they hold."""
        if not gap.left or not gap.right:
            return False
        ones, others = self._terms(gap)
        if all(term.is_figure for term in ones + others):
            return len(swaps) > 1 and gap is swaps[0] and _is_in_subject(self.left, gap.left[0], gap)
        if len(swaps) > 1 and all(any(term.key in SCOPES for term in side) for side in (ones, others)):
            return True
        return _is_in_subject(self.left, gap.left[0], gap) and _is_in_subject(self.right, gap.right[0], gap)

    def _figures(self, found: Sequence[Gap]) -> Comparison | _Doubt | None:
        for gap in found:
            for one, other in self._clashes(gap):
                return Comparison("contradicts", f"{one.text} against {other.text}")
        return None

    def _clashes(self, gap: Gap) -> Iterator[tuple[Term, Term]]:
        ones = [at for at in gap.left if self.left.terms[at].is_figure]
        others = [at for at in gap.right if self.right.terms[at].is_figure]
        for one, other in zip(ones, others, strict=False):
            if _exclude(self.left, one, self.right, other):
                yield self.left.terms[one], self.right.terms[other]

    def _negation(self, found: Sequence[Gap]) -> Comparison | _Doubt | None:
        if bool(self.left.negations) == bool(self.right.negations) or found:
            return None
        return Comparison("contradicts", "one denies what the other says")

    def _words(self, found: Sequence[Gap]) -> Comparison | _Doubt | None:
        swaps = [gap for gap in found if gap.left and gap.right]
        if not swaps or self.shared < 0.6 * max(len(self.left.keys), len(self.right.keys)):
            return None
        ones, others = (" ".join(term.text for term in side[:5]) for side in self._terms(swaps[0]))
        return _Doubt(Comparison("contradicts", f"{ones} against {others}"), self.texts)

    def _sameness(self, found: Sequence[Gap]) -> Comparison | _Doubt:
        if [term.key for term in self.left.terms] == [term.key for term in self.right.terms]:
            return Comparison("same", "the same words")
        return COMPATIBLE if found else _Doubt(Comparison("same", "the same in other words"), self.texts)

    def _terms(self, gap: Gap) -> tuple[list[Term], list[Term]]:
        return [self.left.terms[at] for at in gap.left], [self.right.terms[at] for at in gap.right]


def _distinctive(context: Sentence, *others: Sentence) -> list[Term]:
    return [term for term in context.words if term.key not in PAGE_WORDS and not any(o.has(term) for o in others)]


def _opening(sentence: Sentence) -> str:
    return sentence.terms[0].text.lower() if sentence.terms else ""


def _is_in_subject(sentence: Sentence, position: int, gap: Gap) -> bool:
    before = sentence.terms[:position]
    return gap.shared_before < 2 and gap.shared_after > 0 and not any(term.text in VERBS for term in before)


def _bound(sentence: Sentence, position: int) -> str | None:
    found = BOUNDS.search(" ".join(term.text.lower() for term in sentence.terms[max(0, position - 2) : position]))
    return found.lastgroup if found else None


def _exclude(left: Sentence, left_at: int, right: Sentence, right_at: int) -> bool:
    one, other = left.terms[left_at], right.terms[right_at]
    return one.kind == other.kind and _bound(left, left_at) == _bound(right, right_at)
