"""Whether a remembered claim answers a question that is put in other words.

Similarity alone misleads: a look-alike keeps nearly every word and changes the one that matters, while a real
rewording changes most words and keeps the meaning. So plain differences rule a claim out, and for the rest a
small logistic model counts meaning for it and sameness of wording against it.
"""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import lru_cache

from freshwiki.stop_words import word_set

from ...models import Models, ModelsUnavailable
from ...text.lexer import Term, stem
from ..protocol import Remembered
from .alignment import Sentence, read

MIN_COSINE = 0.25
NEAR_WORDING = 0.6
TERSE_WORDS = 4
ANSWERING_LOGIT = 2  # A claim with no known question needs this logit from the reranker.

# These were fitted together with the weights in confirming.py, on the default models. docs/search.md has the method.
WEIGHTS = {"bias": 2.0, "entails": 0.53, "contradicts": -0.05, "nearness": 2.65, "wording": -6.0, "swap": -1.23}

_AUXILIARY = "(?:is|are|was|were|do|does|did|will|must|should|can|may)"
ASKS_FOR = {
    "frequency": "how (?:often|frequently)",
    "duration": "how (?:long|much (?:time|notice)|many (?:minutes|hours|days|weeks|months|years))",
    "amount": "how (?:much|many|big|large)",
    "time": f"when {_AUXILIARY}|what time|how soon",
    "place": "where",
    "person": "who|whom|whose",
    "reason": "why",
    "method": "how (?:do|can|to|should)",
    "whether": _AUXILIARY,
}
OVERLAPPING = (
    {"duration", "amount"},
    {"duration", "time"},
    {"frequency", "time"},
    {"frequency", "amount"},
    {"method", "place"},
    {"method", "whether"},
)
ASKING_WORDS = frozenset(map(stem, word_set("much many long often get need use tell know please")))
OPPOSITE_PREFIXES = ("", "un", "dis", "de", "non", "in", "im", "en", "ex", "out", "up", "down")


@dataclass(frozen=True, slots=True)
class Match:
    """Claims that were rated up as one answer, and so are served as one."""

    positions: tuple[int, ...]
    known: str | None
    """The question that they are known to answer, if any."""
    odds: float
    """The log-odds that they answer the new question, before the sources are searched. The same words give infinity."""


def best_match(question: str, claims: Sequence[Remembered], models: Models) -> Match | None:
    asked = _read(question)
    answers: dict[str, tuple[int, ...]] = {}
    for index, claim in enumerate(claims):
        for known in claim.questions:
            answers[known] = (*answers.get(known, ()), index)
    if same := next((known for known in answers if _is_same(asked, _read(known))), None):
        return Match(answers[same], same, math.inf)
    try:
        matches = [*_by_questions(question, answers, claims, models), *_by_text(question, claims, models)]
    except ModelsUnavailable:
        return None
    return max(matches, key=lambda match: match.odds, default=None)


def _by_questions(
    question: str, answers: dict[str, tuple[int, ...]], claims: Sequence[Remembered], models: Models
) -> Iterator[Match]:
    """Matches by the nearest known question alone, because each further one is another chance of a wrong answer."""
    asked = _read(question)
    strange = {known: min((_strange(asked, claims[index]) for index in answers[known]), key=len) for known in answers}
    possible = [known for known in answers if not _plainly_differ(asked, _read(known), strange[known])]
    if not possible:
        return
    passages = {known: [_passage(claims[index]) for index in answers[known]] for known in possible}
    texts = list(dict.fromkeys(text for known in possible for text in (known, *passages[known])))
    vectors = models.embed([question, *texts])
    cosines = dict(zip(texts, (vectors[1:] @ vectors[0]).tolist(), strict=True))
    nearness = {
        known: cosines[known] + max(cosines[passage] for passage in passages[known])
        for known in possible
        if cosines[known] >= MIN_COSINE
    }
    if not nearness:
        return
    known = max(nearness, key=nearness.__getitem__)
    wording, lost = _likeness(asked, _read(known)), _read(known).keys - asked.keys
    # A terse question shares too few words to be near in wording, yet may swap its topic for another.
    topic = _read(", ".join(f"{claims[index].title}, {claims[index].context}" for index in answers[known])).keys
    if len(strange[known]) == 1 and len(asked.words) <= TERSE_WORDS and not lost.isdisjoint(topic):
        return
    verdicts = models.entail([(question, known), (known, question)])
    signals = {
        "bias": 1,
        "entails": sum(_logit(verdict.entails) for verdict in verdicts),
        "contradicts": sum(_logit(verdict.contradicts) for verdict in verdicts),
        "nearness": nearness[known],
        "wording": wording,
        "swap": wording >= NEAR_WORDING and bool(strange[known] and lost),
    }
    yield Match(answers[known], known, sum(WEIGHTS[name] * value for name, value in signals.items()))


def _by_text(question: str, claims: Sequence[Remembered], models: Models) -> Iterator[Match]:
    """Matches the claims that have no known question.

    The reranker cannot tell a look-alike, so such a claim must have every word of the question.
    """
    covering = [
        index for index, claim in enumerate(claims) if not claim.questions and not _strange(_read(question), claim)
    ]
    for index, logit in zip(
        covering, models.rerank(question, [_passage(claims[index]) for index in covering]), strict=True
    ):
        if logit >= ANSWERING_LOGIT:
            yield Match((index,), None, (logit - ANSWERING_LOGIT) / 2)


@lru_cache(maxsize=1024)
def _read(text: str) -> Sentence:
    return read(text, markup=False)


def _passage(claim: Remembered) -> str:
    heading = claim.context if claim.title in claim.context else ", ".join(filter(None, (claim.title, claim.context)))
    return f"{heading}: {claim.text}"


def _all_of(claim: Remembered) -> list[Sentence]:
    return [_read(text) for text in (_passage(claim), *claim.questions)]


def _is_same(asked: Sentence, known: Sentence) -> bool:
    asked_words, known_words = (
        [word for word in side.wording if word not in ("a", "an", "the")] for side in (asked, known)
    )
    return bool(asked_words) and asked_words == known_words


def _strange(asked: Sentence, claim: Remembered) -> list[Term]:
    """The question's words that neither the claim, its headings nor its questions have."""
    held = _all_of(claim)
    return [term for term in asked.words if term.key not in ASKING_WORDS and not any(text.has(term) for text in held)]


def _plainly_differ(asked: Sentence, known: Sentence, strange: Sequence[Term]) -> bool:
    if any(
        term.is_figure or re.search(r"\d\d|_|^--", term.text) for term in strange
    ):  # It has a figure or code of its own.
        return True
    kinds = {_asks_for(asked), _asks_for(known)}
    if len(kinds - {None}) == 2 and kinds not in OVERLAPPING:
        return True
    if asked.scopes and known.scopes and asked.scopes.isdisjoint(known.scopes):
        return True
    lost, gained = known.keys - asked.keys, asked.keys - known.keys
    if any(_are_opposites(old, new) for old in lost for new in gained):
        return True
    if not lost and any(term.kind == "name" for term in strange):  # It asks the same about a special case.
        return True
    if not lost and not gained and _trade_places(asked, known):
        return True
    return bool(asked.negations) != bool(known.negations) and _likeness(asked, known) >= NEAR_WORDING


def _asks_for(question: Sentence) -> str | None:
    opening = question.before(3, 3)
    return next((kind for kind, pattern in ASKS_FOR.items() if re.match(rf"(?:{pattern})\b", opening)), None)


def _are_opposites(first: str, second: str) -> bool:
    """Whether two words are one root under different prefixes, as in import and export, or lock and unlock."""
    roots = [{word.removeprefix(prefix) for prefix in OPPOSITE_PREFIXES} for word in (first, second)]
    return any(len(root) >= 3 for root in roots[0] & roots[1])


def _trade_places(asked: Sentence, known: Sentence) -> bool:
    """Whether two words have changed places, as in "a branch to a tag" and "a tag to a branch"."""
    asked_words, known_words = asked.wording, known.wording
    changed = [(new, old) for new, old in zip(asked_words, known_words, strict=False) if new != old]
    return len(asked_words) == len(known_words) and len(changed) == 2 and changed[0] == changed[1][::-1]


def _likeness(asked: Sentence, known: Sentence) -> float:
    asked_words, known_words = (
        [stem(term.text) for term in side.terms if term.kind != "mark"] for side in (asked, known)
    )
    return SequenceMatcher(None, asked_words, known_words, autojunk=False).ratio()


def _logit(probability: float) -> float:
    """The log-odds of a probability. They are capped, so that one very sure verdict does not outweigh all else."""
    return math.log((probability + 0.003) / (1.003 - probability))
