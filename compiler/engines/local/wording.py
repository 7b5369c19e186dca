"""Whether a remembered claim answers a question that is put in other words."""

from collections.abc import Sequence

from freshwiki.compiler.engines.protocol import Remembered
from freshwiki.compiler.models import Models, ModelsUnavailable
from freshwiki.compiler.terms import terms


def same_question(question: str, claims: Sequence[Remembered], models: Models) -> list[float]:
    """For each claim, a belief from 0 to 1 that it answers this very question. Above 0.5 it does."""
    return [_belief(question, claim, models) for claim in claims]


def _belief(question: str, claim: Remembered, models: Models) -> float:
    if _wording(question) in map(_wording, claim.questions):
        return 1.0
    try:
        verdicts = models.entail([(question, known) for known in claim.questions])
    except ModelsUnavailable:
        return 0.0
    return max((verdict.entails for verdict in verdicts), default=0.0)


def _wording(question: str) -> list[str]:
    return [term.key for term in terms(question, markup=False) if term.kind != "mark"]
