"""Decides from a person's words alone whether they answer a question.

The reranker gives a look-alike nearly the score of the real question. But the word that makes it a look-alike, as in
"the window cleaner", lowers that score, while a harmless word, as in "what day", does not.
"""

import math
from typing import NamedTuple

from ...models import Models
from ...retrieval.terms import terms


class Fit(NamedTuple):
    """How well a text fits a question."""

    relevance: float
    """The reranker's logit."""
    agreement: float
    """The log-odds that the text entails the question and does not contradict it."""
    gain: float
    """What those of the question's words that the text lacks add to the logit."""


# `python -m benchmarks.fit.own_text` reproduces the weights and the limit, for the default models.
WEIGHTS = Fit(relevance=0.23, agreement=0.29, gain=0.39)
LIMIT = 1.2


def measure(question: str, text: str, models: Models) -> Fit | None:
    """Returns None if the text does not bear on the question at all."""
    (logit,) = models.rerank(question, [text])
    if logit < 0:
        return None
    known = set(terms(text))
    shared = " ".join(word for word in question.split() if known.issuperset(terms(word)))
    (verdict,) = models.entail([(text, question)])
    return Fit(logit, math.log(verdict.entails / verdict.contradicts), logit - models.rerank(shared, [text])[0])


def clearly_answers(question: str, text: str, models: Models) -> bool:
    fit = measure(question, text, models)
    return fit is not None and sum(weight * signal for weight, signal in zip(WEIGHTS, fit, strict=True)) >= LIMIT
