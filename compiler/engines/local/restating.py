"""Makes a follow-up stand alone, by giving it the current subject: that of the last question that stood alone."""

import re
from collections.abc import Sequence
from itertools import dropwhile, groupby

from ...models import Models, ModelsUnavailable
from ...retrieval.terms import terms
from ...text.conversation import QUESTION_OPENER, is_small_talk, without_preamble
from ...text.intent import asks_how
from ..protocol import PassageSearch, Turn

MAX_OWN_WORDS = 3
"""If more words that carry meaning come before a pronoun, it stands for one of them."""
MAX_FRAGMENT_WORDS = 6
PARALLEL = 0.3
"""The cosine from which two phrases name things of one kind, so that the new one replaces the old."""

_CONTINUES = re.compile(r"(?i)(?:(?:and|but|also|so|then|same|(?:what|how) about|what(?= if))\b[ ,]*)+|(?=only )")
_OPENER = re.compile(rf"(?i){QUESTION_OPENER}")
_PRONOUN = re.compile(
    r"(?i)\b(?:it(?!(?: \w+){1,2} (?:to|that) \w)|they|them|those|(?:that|this|(?<!of )one)(?=\W*$)"
    r"|(?<=^is )th(?:at|is)|(?<=^does )th(?:at|is))\b"
)
"""It leaves out the "it" of "is it possible to" and the "this" of "this year", which point to nothing."""
_NEW_CLAUSE = re.compile(r"(?i)[,.;:]\s|\s(?:and|but|or|if|so|as|when|without)\s")
_ACTION = re.compile(r"(?i)\b(?:(?:do|can|should|must|will) (?:i|we|you)|how to) (?:(?:have|need) to )?(\w+)")
_LEADING = re.compile(rf"(?i)^(?:how (?:much|many|long|often)\b|{QUESTION_OPENER}|(?:there|for|about)\b|\s)+")


def restate(question: str, history: Sequence[Turn], searcher: PassageSearch, models: Models) -> str:
    subject = restated = ""
    for message in (*(turn.text for turn in history if turn.role == "user"), question):
        if not is_small_talk(message):
            restated, is_new = without_preamble(message)
            joined = None if is_new or not subject else _joined(subject, restated, searcher, models)
            subject, restated = (subject, joined) if joined else (restated.rstrip("?!. "), restated)
    return restated or question


def _joined(subject: str, message: str, searcher: PassageSearch, models: Models) -> str | None:
    """The message as a question about the subject, or None if it has a subject of its own."""
    opening = _CONTINUES.match(message)
    rest = message[opening.end() if opening else 0 :].rstrip("?!. ")
    if _points_back(rest):
        return _PRONOUN.sub(lambda _: _topic(subject), rest, count=1) + "?"
    if opening and not _OPENER.match(rest) and len(rest.split()) <= MAX_FRAGMENT_WORDS:
        return _with_new_case(subject, re.sub(r" ones?$", "", rest), searcher, models)
    # In "how do I resign?" the verb is the subject, while "when can I join?" names nothing.
    named = _LEADING.sub("", rest if asks_how(rest) else _ACTION.sub("", rest))
    is_a_detail = re.fullmatch(r"(?i)the \w+", named) and searcher.belong_together(named, _topic(subject))
    return f"{rest} ({_topic(subject)})?" if is_a_detail or not terms(named) else None


def _points_back(message: str) -> bool:
    """Whether it has a pronoun that its own words cannot explain. "IT" is a department."""
    pronoun = _PRONOUN.search(message)
    if not pronoun or pronoun[0].isupper():
        return False
    before = message[: pronoun.start()]
    return len(terms(before)) <= MAX_OWN_WORDS and not _NEW_CLAUSE.search(before)


def _topic(question: str) -> str:
    """What a question is about: "parental leave in Canada", for "How much parental leave do we get in Canada"."""
    question = question[opening.end() :] if (opening := _CONTINUES.match(question)) else question
    topic = " ".join(_LEADING.sub("", _ACTION.sub("", question)).split())
    return topic if terms(topic) else _LEADING.sub("", _ACTION.sub(r"\1", question))


def _with_new_case(subject: str, case: str, searcher: PassageSearch, models: Models) -> str | None:
    """Asks the subject's question about another case. That replaces the old case, or is added if there was none."""
    named = " ".join(dropwhile(lambda word: not terms(word), case.split()))
    is_condition = case.lower().startswith(("if ", "only "))
    if not is_condition and (old := _parallel_phrase(subject, named, models)):
        return re.sub(rf"(?<!\S){re.escape(old)}(?!\S)", lambda _: named, subject, count=1) + "?"
    # "For contractors" can only be a case, while "what about parental leave" may be a new subject.
    is_bare = not is_condition and named == re.sub(r"(?i)^(?:the|an?|my|our) ", "", case)
    if not is_bare:
        return f"{subject} {case}?"
    return f"{subject} for {case}?" if searcher.belong_together(named, _topic(subject)) else None


def _parallel_phrase(subject: str, named: str, models: Models) -> str | None:
    runs = groupby(_LEADING.sub("", _ACTION.sub("", subject)).split(), key=lambda word: bool(terms(word)))
    phrases = [" ".join(words) for has_meaning, words in runs if has_meaning]
    if len(phrases) < 2:  # A question's only phrase is its subject.
        return None
    try:
        vectors = models.embed([named, *phrases])
    except ModelsUnavailable:
        return None
    cosine, phrase = max(zip((vectors[1:] @ vectors[0]).tolist(), phrases, strict=True))
    return phrase if cosine >= PARALLEL else None
