"""Makes a follow-up question stand alone, by putting its new subject in place of the earlier question's subject."""

import re
from collections.abc import Sequence
from itertools import groupby

from ...models import Models, ModelsUnavailable
from ...retrieval.terms import terms
from ..protocol import Turn

MIN_COSINE = 0.3
_OPENING = re.compile(
    r"(?i)(?:(?:and|but|also|what about|how about|what if|same)\b[ ,]*)+(?:(?:for|in|on|of|at|with|the|an?) )*"
)
_POINTS_BACK = re.compile(
    r"(?i)\b(?:it|that|those|they|them|there)\W*$|\b(?:is|does|do|are|can) (?:it|that|they|those)\b"
)


def _is_follow_up(question: str) -> bool:
    words = len(question.split())
    return bool((words <= 8 and _OPENING.match(question)) or (words <= 6 and _POINTS_BACK.search(question)))


def restate(question: str, history: Sequence[Turn], models: Models) -> str:
    """If no subject can be replaced, the result is the earlier question followed by the new one."""
    asked = [turn.text for turn in history if turn.role == "user" and not _is_follow_up(turn.text)]
    if not asked or not _is_follow_up(question):
        return question
    opening = _OPENING.match(question)
    subject = question[opening.end() :].strip("?!. ") if opening else ""
    runs = groupby(asked[-1].rstrip("?!. ").split(), key=lambda word: bool(terms(word)))
    phrases = [" ".join(words) for has_meaning, words in runs if has_meaning]
    if phrases and 0 < len(subject.split()) <= 3:
        try:
            vectors = models.embed([subject, *phrases])
        except ModelsUnavailable:
            return f"{asked[-1]} {question}"
        cosine, phrase = max(zip((vectors[1:] @ vectors[0]).tolist(), phrases, strict=True))
        if cosine >= MIN_COSINE:
            return asked[-1].replace(phrase, subject, 1)
    return f"{asked[-1]} {question}"
