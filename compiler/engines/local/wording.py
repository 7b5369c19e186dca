"""Whether a remembered claim answers a question that is put in other words.

Similarity alone misleads: a look-alike keeps nearly every word and changes the one that matters, while a real
rewording changes most words and keeps the meaning. So plain differences rule a claim out, and for the rest a
small logistic model counts meaning for it and sameness of wording against it.
"""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import lru_cache

from freshwiki.compiler.engines.local.alignment import Sentence, read
from freshwiki.compiler.engines.protocol import Remembered
from freshwiki.compiler.models import Entailment, Models, ModelsUnavailable
from freshwiki.compiler.terms import Term, stem, word_set

QUESTIONS_WEIGHED = 2  # of a claim's known questions, the nearest
MIN_COSINE = 0.25
NEAR_WORDING = 0.6
TERSE_WORDS = 4
ANSWERING_LOGIT = 2  # of the reranker, for a claim with no known question

# Fitted to model-labelled questions about a company handbook and a tool's manual, with the default models.
WEIGHTS = {"bias": -4.2, "agreement": 0.5, "cosine": 10.5, "wording": -3.4, "swap": -3.8, "strange_name": -1.2}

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
class _Candidate:
    """A claim, by way of one question that it is known to answer."""

    position: int
    known: str
    cosine: float
    """Of the new question with the claim."""
    wording: float
    has_swap: bool
    has_strange_name: bool

    def signals(self, forth: Entailment, back: Entailment) -> dict[str, float]:
        agreement = sum(_logit(verdict.entails) - _logit(verdict.contradicts) for verdict in (forth, back)) / 2
        return {
            "bias": 1,
            "agreement": agreement,
            "cosine": self.cosine,
            "wording": self.wording,
            "swap": self.has_swap,
            "strange_name": self.has_strange_name,
        }


def same_question(question: str, claims: Sequence[Remembered], models: Models) -> list[float]:
    """For each claim, a belief from 0 to 1 that it answers this very question. From 0.5 on, it does."""
    asked = _read(question)
    beliefs = [float(any(_is_same(asked, _read(known)) for known in claim.questions)) for claim in claims]
    undecided = {at: claim for at, claim in enumerate(claims) if not beliefs[at] and _may_cover(asked, claim)}
    try:
        found = _by_questions(question, {at: claim for at, claim in undecided.items() if claim.questions}, models)
        found += _by_text(question, {at: claim for at, claim in undecided.items() if not claim.questions}, models)
    except ModelsUnavailable:
        return beliefs
    for position, odds in found:
        beliefs[position] = max(beliefs[position], 1 / (1 + math.exp(-odds)))
    return beliefs


def _by_questions(question: str, claims: dict[int, Remembered], models: Models) -> list[tuple[int, float]]:
    candidates = _candidates(question, claims, models) if claims else []
    pairs = list(dict.fromkeys(pair for c in candidates for pair in ((question, c.known), (c.known, question))))
    verdicts = dict(zip(pairs, models.entail(pairs), strict=True))
    signals = [(c.position, c.signals(verdicts[question, c.known], verdicts[c.known, question])) for c in candidates]
    return [(position, sum(WEIGHTS[name] * value for name, value in own.items())) for position, own in signals]


def _candidates(question: str, claims: dict[int, Remembered], models: Models) -> list[_Candidate]:
    asked = _read(question)
    texts = list(dict.fromkeys(text for claim in claims.values() for text in (_passage(claim), *claim.questions)))
    vectors = models.embed([question, *texts])
    cosines = dict(zip(texts, (vectors[1:] @ vectors[0]).tolist(), strict=True))
    candidates = []
    for position, claim in claims.items():
        strange = _strange(asked, claim)
        possible = [known for known in claim.questions if cosines[known] >= MIN_COSINE]
        possible = [known for known in possible if not _plainly_differ(asked, _read(known), strange)]
        for known in sorted(possible, key=cosines.__getitem__)[-QUESTIONS_WEIGHED:]:
            wording = _likeness(asked, _read(known))
            lost = _read(known).keys - asked.keys
            # A terse question shares too few words to be near in wording, yet may swap its topic for another.
            loses_topic = not lost.isdisjoint(_read(f"{claim.title}, {claim.context}").keys)
            replaces_topic = len(strange) == 1 and len(asked.words) <= TERSE_WORDS and loses_topic
            has_swap = replaces_topic or (wording >= NEAR_WORDING and bool(strange or lost))
            has_name = any(term.kind == "name" for term in strange)
            candidates.append(_Candidate(position, known, cosines[_passage(claim)], wording, has_swap, has_name))
    return candidates


def _by_text(question: str, claims: dict[int, Remembered], models: Models) -> list[tuple[int, float]]:
    """The reranker cannot tell a look-alike, so the claim must also hold every word of the question."""
    asked = _read(question)
    covering = {position: claim for position, claim in claims.items() if not _strange(asked, claim)}
    logits = models.rerank(question, [_passage(claim) for claim in covering.values()])
    return [(position, (logit - ANSWERING_LOGIT) / 2) for position, logit in zip(covering, logits, strict=True)]


@lru_cache(maxsize=1024)
def _read(text: str) -> Sentence:
    return read(text, markup=False)


def _passage(claim: Remembered) -> str:
    heading = claim.context if claim.title in claim.context else ", ".join(filter(None, (claim.title, claim.context)))
    return f"{heading}: {claim.text}"


def _all_of(claim: Remembered) -> list[Sentence]:
    return [_read(text) for text in (_passage(claim), *claim.questions)]


def _is_same(asked: Sentence, known: Sentence) -> bool:
    ones, others = ([word for word in side.wording if word not in ("a", "an", "the")] for side in (asked, known))
    return bool(ones) and ones == others


def _strange(asked: Sentence, claim: Remembered) -> list[Term]:
    """The question's words that neither the claim, its headings nor its questions have."""
    held = _all_of(claim)
    return [term for term in asked.words if term.key not in ASKING_WORDS and not any(text.has(term) for text in held)]


def _may_cover(asked: Sentence, claim: Remembered) -> bool:
    """Not if the question gives a figure or a code that the claim knows nothing of."""
    return not any(term.is_figure or re.search(r"\d\d|_|^--", term.text) for term in _strange(asked, claim))


def _plainly_differ(asked: Sentence, known: Sentence, strange: Sequence[Term]) -> bool:
    kinds = {_asks_for(asked), _asks_for(known)}
    if len(kinds - {None}) == 2 and kinds not in OVERLAPPING:
        return True
    if asked.scopes and known.scopes and asked.scopes.isdisjoint(known.scopes):
        return True
    lost, gained = known.keys - asked.keys, asked.keys - known.keys
    if any(_are_opposites(one, other) for one in lost for other in gained):
        return True
    if not lost and any(term.kind == "name" for term in strange):  # the same question, about a special case
        return True
    if not lost and not gained and _trade_places(asked, known):
        return True
    return bool(asked.negations) != bool(known.negations) and _likeness(asked, known) >= NEAR_WORDING


def _asks_for(question: Sentence) -> str | None:
    opening = question.before(3, 3)
    return next((kind for kind, pattern in ASKS_FOR.items() if re.match(rf"(?:{pattern})\b", opening)), None)


def _are_opposites(one: str, other: str) -> bool:
    """One root under two prefixes, as in import and export, or lock and unlock."""
    roots = [{word.removeprefix(prefix) for prefix in OPPOSITE_PREFIXES} for word in (one, other)]
    return any(len(root) >= 3 for root in roots[0] & roots[1])


def _trade_places(asked: Sentence, known: Sentence) -> bool:
    """As "a branch to a tag" and "a tag to a branch" do."""
    ones, others = asked.wording, known.wording
    changed = [(one, other) for one, other in zip(ones, others, strict=False) if one != other]
    return len(ones) == len(others) and len(changed) == 2 and changed[0] == changed[1][::-1]


def _likeness(asked: Sentence, known: Sentence) -> float:
    ones, others = ([stem(term.text) for term in side.terms if term.kind != "mark"] for side in (asked, known))
    return SequenceMatcher(None, ones, others, autojunk=False).ratio()


def _logit(probability: float) -> float:
    """Capped, so that one very sure verdict does not outweigh all else."""
    return math.log((probability + 0.003) / (1.003 - probability))
