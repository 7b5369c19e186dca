"""Whether two claims contradict each other, say the same, or can both stand.

The entailment model calls nearly all parallel facts contradictions, such as one about Norway and one about Sweden. So
the test is turned round: two claims conflict if they differ in one point, and would agree if that point were equal.
"""

from collections.abc import Sequence
from contextlib import suppress
from functools import cache

from ...models import Entailment, Models, ModelsUnavailable
from ...text.lexer import Term
from ..protocol import Comparison, Side
from .differences import OPENING, Change, Reading, are_rivals, changes, missing

COMPATIBLE = Comparison("compatible")
LIKELY, SURE = 0.5, 0.9  # These are probabilities of the entailment model.
SCOPES = ("country", "city", "nationality", "operating system")  # A page for one of these is often an exception.
CLOSE = 0.5  # A word names such a scope if the cosine of their embeddings is at least this.
FEW_WORDS = 3  # A claim with fewer words, such as "The amount is $900", leaves its subject to its headings.
MANY_WORDS = 8  # Claims that share this many words and their headings are two versions of one sentence.
MAX_WORDS = 400  # Lining claims up takes time with the square of their length.
REASON_WORDS = 5


def compare(pairs: Sequence[tuple[Side, Side]], models: Models) -> list[Comparison]:
    """Compares each pair. Without the models, a pair that only they could settle counts as compatible."""
    read = cache(Reading)
    return [_Pair(read(first), read(second), models).compare() for first, second in pairs]


class _Pair:
    """Two claims to compare. Rules come first in each method, so that most pairs need no model."""

    def __init__(self, left: Reading, right: Reading, models: Models) -> None:
        self.left, self.right, self.models = left, right, models
        self.own_headings = right.lacks(left.heading_words), left.lacks(right.heading_words)
        # To allow one thing is not to forbid another.
        self.is_permission = any(term.text in ("can", "may") for term in left.terms + right.terms)

    def compare(self) -> Comparison:
        left, right = self.left, self.right
        if self._are_laid_out_as_parallel():
            return COMPATIBLE
        if left.words and left.wording == right.wording:
            return self._if_headings_agree(Comparison("same", "the same words"))
        if max(len(left.words), len(right.words)) <= MAX_WORDS:
            with suppress(ModelsUnavailable):
                if len(left.denials) == len(right.denials):
                    return self._edit(changes(left, right)) or self._rewording()
                if len(left.denials + right.denials) == 1:
                    return self._negation()
        return COMPATIBLE

    def _negation(self) -> Comparison:
        """Finds a claim that denies what the other says."""
        claims = self.left, self.right
        texts = [" ".join(term.text for term in claim.terms if not term.is_negation) for claim in claims]
        if changes(*claims) and not (self._agree(texts) and max(self._contradiction()) >= LIKELY):
            return COMPATIBLE
        reason = f'only one says "{_phrase((self.left.denials + self.right.denials)[0])}"'
        return self._if_headings_agree(Comparison("contradicts", reason), texts)

    def _edit(self, found: Sequence[Change]) -> Comparison | None:
        """Finds a claim that is a copy of the other, with something else in the place of a value or a few words."""
        swap = next((change for change in found if change.left and change.right), None)
        shared = len(self.left.words) - sum(len(change.left) for change in found)
        if not swap or 2 * shared < max(len(self.left.words), len(self.right.words)):
            return None
        is_revision = shared >= MANY_WORDS and not any(self.own_headings)
        first, second = swap.left[0], swap.right[0]
        if self._are_cases(first, second, is_revision):
            return None
        is_about_value = self.left.gives_value or any(change.has_values for change in found)
        if all(change.has_rivals and change.left[0].is_figure for change in found):
            # Of several figures, the first may be a condition: "With 10 years of service, you get 30 days".
            is_early = not is_revision and first.kind != "date" and first in self.left.words[:OPENING]
            is_conflict = len(found) == 1 or not (is_early or swap.is_scope)
        elif is_about_value and any(change.is_scope for change in found):
            is_conflict = False  # "25 days in Norway" and "28 days in Sweden"
        elif len(found) == 1 and swap.has_rivals:
            is_conflict = True
        elif is_revision:
            is_conflict = max(self._contradiction()) >= LIKELY
        else:
            is_one_point = len(found) == 1 and (not swap.has_values or 1 in (len(swap.left), len(swap.right)))
            is_conflict = is_one_point and min(self._contradiction()) >= SURE
        return self._if_headings_agree(_against(swap.left, swap.right)) if is_conflict else None

    def _rewording(self) -> Comparison:
        """Finds a claim that gives another value in other words."""
        left, right = self.left, self.right
        left_only, right_only = missing(left.words, right.words), missing(right.words, left.words)
        rivals = [(first, second) for first in left_only for second in right_only if are_rivals(first, second)]
        if len(rivals) != 1 or self._are_cases(*rivals[0]):
            return COMPATIBLE
        first, second = rivals[0]
        value = min(first, second, key=lambda term: (not term.unit, term.text))
        texts = [left.with_value(first, value), right.with_value(second, value)]
        # The model knows that "154" fits "over 150", but not whether two commands differ.
        if self._agree(texts, rivals[0]) and (first.kind in ("code", "link") or max(self._contradiction()) >= LIKELY):
            return self._if_headings_agree(_against([first], [second]), texts)
        return COMPATIBLE

    def _are_cases(self, first: Term, second: Term, is_revision: bool = False) -> bool:
        """Whether two differing words say which case each claim is about, rather than what holds in it."""
        if self.left.is_subject(first) and self.right.is_subject(second):
            return True
        if first.is_value or second.is_value:
            return self.is_permission and not first.is_figure
        is_scope = self.left.is_scope(first) and self.right.is_scope(second)
        # A short claim that gives a value is there to give it, and its other words say what the value is for.
        return self.is_permission or (not is_revision and (self.left.gives_value or is_scope))

    def _agree(self, texts: Sequence[str], rivals: Sequence[Term] = ()) -> bool:
        """Whether the claims say one thing, in these texts from which their difference has been removed."""
        left_only, right_only = self.right.lacks(self.left.words), self.left.lacks(self.right.words)
        left_only, right_only = ([word for word in words if word not in rivals] for words in (left_only, right_only))
        # A scope of its own, or a further name or value, makes a claim a case apart.
        have_own_scopes = any(map(self.left.is_scope, left_only)) and any(map(self.right.is_scope, right_only))
        if have_own_scopes or any(word.kind != "word" for word in left_only + right_only):
            return False
        verdicts = self._ask(*texts)
        # A claim that only adds words may be an exception to the other, so then each must follow from the other.
        follows = (any if left_only and right_only else all)(verdict.entails >= SURE for verdict in verdicts)
        return follows and all(verdict.contradicts < LIKELY for verdict in verdicts)

    def _are_laid_out_as_parallel(self) -> bool:
        """Whether the claims are in other rows of a table, in other sections of a page, or under matching titles."""
        left, right = self.left, self.right
        if left.row and right.row and left.row != right.row:
            return True
        outer, inner = sorted((claim.context.split(", ") for claim in (left, right)), key=len)
        if min(len(left.words), len(right.words)) < FEW_WORDS or outer == inner[: len(outer)]:
            return any(self.own_headings)  # "Holiday" and "Holiday, Contractors"
        matches = sum(one.key == other.key for one, other in zip(left.heading_words, right.heading_words, strict=False))
        differ_in_one_word = len(left.heading_words) == len(right.heading_words) == matches + 1 > 1
        return all(self.own_headings) and (outer[0] == inner[0] or differ_in_one_word)  # "UK leave" and "US leave"

    def _if_headings_agree(self, finding: Comparison, texts: Sequence[str] = ()) -> Comparison:
        """The finding, unless the headings show different subjects. `texts` are the claims without their difference."""
        words = [word.text for own in self.own_headings for word in own]
        if not words:
            return finding
        first, second = texts or [min(self.left.text, self.right.text)] * 2
        # A copy that repeats a word of its headings depends less on the others, so the model must object both ways.
        quorum = all if first == second and (self.left.repeats_heading or self.right.repeats_heading) else any
        try:
            verdicts = self._ask(f"{self.left.context}: {first}", f"{self.right.context}: {second}")
            # The entailment model sees that Norway is not Sweden, but not that it is an exception to a general page.
            closeness = self.models.embed(words) @ self.models.embed(SCOPES).T
            differ = closeness.max() >= CLOSE or quorum(verdict.contradicts >= LIKELY for verdict in verdicts)
        except ModelsUnavailable:  # Any word with a capital may then be the name of a subject.
            differ = all(any(word.text[0].isupper() for word in own) for own in self.own_headings)
        return COMPATIBLE if differ else finding

    def _contradiction(self) -> list[float]:
        return [verdict.contradicts for verdict in self._ask(self.left.text, self.right.text)]

    def _ask(self, first: str, second: str) -> list[Entailment]:
        return self.models.entail([(first, second), (second, first)])


def _against(left: Sequence[Term], right: Sequence[Term]) -> Comparison:
    return Comparison("contradicts", f"{_phrase(left)} against {_phrase(right)}")


def _phrase(words: Sequence[Term]) -> str:
    return " ".join(term.text for term in words[:REASON_WORDS] if term.kind != "mark")
