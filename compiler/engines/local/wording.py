"""Decides whether remembered claims answer a question that is put in other words.

Similarity alone misleads: a look-alike keeps nearly every word and changes the one that matters, while a real
rewording changes most words and keeps the meaning. So a small logistic model counts meaning for a match, and sameness
of wording against it. When the score leaves doubt, a search of the sources decides. No search finds a person's own
words, so there the doubt is settled by the sources having no answer.
"""

import math
import re
from collections.abc import Sequence
from contextlib import suppress
from difflib import SequenceMatcher
from typing import Literal, NamedTuple

from ...models import Models, ModelsUnavailable
from ...retrieval.terms import analyzer, spaced, terms
from ..protocol import Confirmation, PassageSearch, Remembered
from .own_text import clearly_answers

Answers = dict[str, list[Remembered]]
"""The claims that answer each known question."""
Outcome = Literal["sure", "possible", "different"]


class Signals(NamedTuple):
    """How a new question compares with a known one."""

    nearness: float
    """The cosine between the two questions, plus that between the new question and the known one's answer."""
    agreement: float
    """The log-odds that one question entails the other and does not contradict it, summed over both directions."""
    same_wording: float
    """The share of their words that both questions have in the same order."""


class Limits(NamedTuple):
    """What a question must reach to be answered from memory."""

    nearness: float
    """Hardly any rewording is further away than this, so below it the entailment model is not run."""
    possible: float
    """The score that is enough if a search puts the claim's section first."""
    sure: float
    """The score that is enough without a search."""
    sure_of_one_word: float
    """The same for a question that brings at most one new word, as most look-alikes do."""


class _Match(NamedTuple):
    """The claims that answer the nearest known question, and how far a new question is a rewording of that one."""

    answer: list[Remembered]
    outcome: Outcome
    score: float = 0


# `python -m benchmarks.fit.reuse` reproduces the weights and the limits, for the default models.
WEIGHTS = Signals(nearness=3.19, agreement=0.3, same_wording=-3.9)
LIMITS = Limits(nearness=0.55, possible=2.75, sure=3.32, sure_of_one_word=4.94)

ANSWERING_LOGIT = 2
"""A claim with no known question needs this logit from the reranker."""
_LITERAL = re.compile(r"\b\d+(?:\.\d+)*\b|\w+_\w+|--\w[\w-]*")
"""A number, a name with an underscore, or a command's option."""


def confirm(question: str, claims: Sequence[Remembered], searcher: PassageSearch, models: Models) -> Confirmation:
    """Claims that were rated up as one answer are chosen together. Without models, only the same words match."""
    chosen: list[Remembered] = []
    tentative: list[Remembered] = []
    with suppress(ModelsUnavailable):
        match = _by_known_question(question, claims, models)
        is_rewording = match.outcome == "sure" or (
            match.outcome == "possible" and is_found_first(question, match.answer, searcher)
        )
        chosen = match.answer if is_rewording else _by_own_text(question, claims, models)
        tentative = [] if chosen else _persons_words(question, claims, match, models)
    positions = tuple(index for index, claim in enumerate(claims) if claim in (chosen or tentative))
    return Confirmation(positions, complete=bool(positions), is_tentative=bool(tentative))


def _by_known_question(question: str, claims: Sequence[Remembered], models: Models) -> _Match:
    """Judges the nearest known question alone, because each further one is another chance of a wrong answer."""
    answers: Answers = {}
    for claim in claims:
        for known in claim.questions:
            answers.setdefault(known, []).append(claim)
    for known, answer in answers.items():
        if _words(question) == _words(known) != []:
            return _Match(answer, "sure")
    possible = {known: answer for known, answer in answers.items() if not plainly_differs(question, known, answer)}
    if not possible:
        return _Match([], "different")
    known, nearness = nearest(question, possible, models)
    if nearness < LIMITS.nearness:
        return _Match([], "different")
    measured = signals(question, known, nearness, models)
    return _Match(answers[known], decide(question, known, measured, WEIGHTS, LIMITS), _score(measured, WEIGHTS))


def _persons_words(question: str, claims: Sequence[Remembered], match: _Match, models: Models) -> list[Remembered]:
    """A person's words that clearly bear on the question, by their known question or by their own text."""
    if match.outcome == "possible" and all(claim.is_persons_word for claim in match.answer):
        known = " ".join(text for claim in match.answer for text in (_with_headings(claim), *claim.questions))
        if match.score >= LIMITS.sure or _asked_words(question) <= set(terms(known)):
            return match.answer
    theirs = [claim for claim in claims if claim.is_persons_word]
    theirs = [claim for claim in theirs if _literals(question) <= _literals(_with_headings(claim))]
    best = _most_relevant(question, theirs, models, at_least=-math.inf)
    return [best] if best and clearly_answers(question, _with_headings(best), models) else []


def plainly_differs(question: str, known: str, answer: Sequence[Remembered]) -> bool:
    """Finds what the models overlook: a number or identifier of the question's own, or words that swap roles."""
    remembered = " ".join(text for claim in answer for text in (_with_headings(claim), *claim.questions))
    if not _literals(question) <= _literals(remembered):
        return True
    asked_words, known_words = _words(question), _words(known)
    changed = [(new, old) for new, old in zip(asked_words, known_words, strict=False) if new != old]
    return len(changed) == 2 and changed[0] == changed[1][::-1]  # "A branch to a tag" is not "a tag to a branch".


def nearest(question: str, answers: Answers, models: Models) -> tuple[str, float]:
    """The known question with the greatest nearness to this one, and that nearness."""
    claims = dict.fromkeys(_with_headings(claim) for answer in answers.values() for claim in answer)
    vectors = models.embed([question, *answers, *claims])
    cosines = dict(zip([*answers, *claims], (vectors[1:] @ vectors[0]).tolist(), strict=True))
    nearness = {
        known: cosines[known] + max(cosines[_with_headings(claim)] for claim in answer)
        for known, answer in answers.items()
    }
    return max(nearness.items(), key=lambda item: item[1])


def signals(question: str, known: str, nearness: float, models: Models) -> Signals:
    verdicts = models.entail([(question, known), (known, question)])
    agreement = sum(math.log(verdict.entails / verdict.contradicts) for verdict in verdicts)
    asked_stems, known_stems = (analyzer().analyze(spaced(text)) for text in (question, known))
    return Signals(nearness, agreement, SequenceMatcher(None, known_stems, asked_stems, autojunk=False).ratio())


def _score(measured: Signals, weights: Signals) -> float:
    return sum(weight * signal for weight, signal in zip(weights, measured, strict=True))


def decide(question: str, known: str, measured: Signals, weights: Signals, limits: Limits) -> Outcome:
    score = _score(measured, weights)
    new_words = set(terms(question)) - set(terms(known))
    if score >= (limits.sure if len(new_words) > 1 else limits.sure_of_one_word):
        return "sure"
    return "possible" if score >= limits.possible else "different"


def is_found_first(question: str, answer: Sequence[Remembered], searcher: PassageSearch) -> bool:
    """Whether the best passage is in a section of the answer, so that a fresh answer would be much the same."""
    return any(best.quote.place == claim.context for best in searcher.search(question)[:1] for claim in answer)


def _by_own_text(question: str, claims: Sequence[Remembered], models: Models) -> list[Remembered]:
    """The best claim with no known question. It must have every word asked: the reranker cannot tell a look-alike."""
    asked = _asked_words(question)
    covering = [claim for claim in claims if not claim.questions and asked <= set(terms(_with_headings(claim)))]
    best = _most_relevant(question, covering, models, at_least=ANSWERING_LOGIT)
    return [best] if best else []


def _most_relevant(
    question: str, claims: Sequence[Remembered], models: Models, *, at_least: float
) -> Remembered | None:
    logits = models.rerank(question, [_with_headings(claim) for claim in claims])
    best = max(logits, default=-math.inf)
    return claims[logits.index(best)] if claims and best >= at_least else None


def _asked_words(question: str) -> set[str]:
    return set(terms(re.sub(r"(?i)^how \w+", "", question)))  # No answer repeats "how long" or "how often".


def _with_headings(claim: Remembered) -> str:
    headings = claim.context if claim.title in claim.context else ", ".join(filter(None, (claim.title, claim.context)))
    return f"{headings}: {claim.text}" if headings else claim.text


def _words(text: str) -> list[str]:
    """The words without their case, the punctuation around them, and the articles. C++ is still not C#."""
    words = (word.strip("?!.,:;\"'`") for word in text.casefold().split())
    return [word for word in words if word not in ("", "a", "an", "the")]


def _literals(text: str) -> set[str]:
    return set(_LITERAL.findall(re.sub(r"(?<=\d),(?=\d{3})", "", text.casefold())))
