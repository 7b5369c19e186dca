"""Tells which of the waiting questions a new one repeats in other words. It uses only the small local models."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from ..engines.local import wording
from ..engines.protocol import Remembered
from ..models import Models, ModelsUnavailable
from ..questions import question_key
from ..retrieval.terms import terms

if TYPE_CHECKING:
    from ..retrieval.vectors import Matrix


class Rewordings:
    """Lasts for one piece of work. Its vectors are not cached, because a wording must be forgotten in time."""

    def __init__(self, models: Models) -> None:
        self._models = models
        self._vectors: dict[str, Matrix] = {}

    def same_as(self, question: str, known: Sequence[str]) -> str | None:
        """The known question that asks the same. In doubt there is none, since one answer will be given to both."""
        key = question_key(question)
        if exact := next((other for other in known if question_key(other) == key), None):
            return exact
        possible = [other for other in known if not _plainly_differ(question, other)]
        try:
            return self._nearest_if_the_same(question, possible) if possible else None
        except ModelsUnavailable:
            return None

    def _nearest_if_the_same(self, question: str, known: Sequence[str]) -> str | None:
        if new := [text for text in dict.fromkeys([question, *known]) if text not in self._vectors]:
            self._vectors.update(zip(new, self._models.embed(new), strict=True))
        cosine, nearest = max((float(self._vectors[other] @ self._vectors[question]), other) for other in known)
        nearness = 2 * cosine  # Nearness also counts the cosine with an answer. There is none, so the question does.
        if nearness < wording.LIMITS.nearness:
            return None
        signals = wording.signals(question, nearest, nearness, self._models)
        outcome = wording.decide(question, nearest, signals, wording.WEIGHTS, wording.LIMITS)
        has_the_same_words = set(terms(question)) == set(terms(nearest))
        return nearest if outcome == "sure" or (outcome == "possible" and has_the_same_words) else None


def _plainly_differ(first: str, second: str) -> bool:
    pairs = ((first, second), (second, first))
    return any(wording.plainly_differs(one, other, [Remembered(other, "", ())]) for one, other in pairs)
