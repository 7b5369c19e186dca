"""Makes a follow-up stand alone, by giving it the current subject: that of the last question that stood alone."""

import re
from collections.abc import Sequence
from itertools import dropwhile, groupby

from ...models import Models, ModelsUnavailable
from ...retrieval.terms import terms
from ...text.conversation import QUESTION_OPENER, is_small_talk, without_preamble
from ..protocol import Turn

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


def restate(question: str, history: Sequence[Turn], models: Models) -> str:
    earlier = [without_preamble(turn.text) for turn in history if turn.role == "user" and not is_small_talk(turn.text)]
    subjects = [text for number, (text, is_new) in enumerate(earlier) if not number or is_new or not _follows(text)]
    question, is_new = without_preamble(question)
    if is_new or not subjects or not _follows(question):
        return question
    subject, opening = subjects[-1].rstrip("?!. "), _CONTINUES.match(question)
    rest = question[opening.end() if opening else 0 :].rstrip("?!. ")
    if _points_back(rest):
        return _PRONOUN.sub(lambda _: _topic(subject), rest, count=1) + "?"
    if _OPENER.match(rest):
        return f"{rest} ({_topic(subject)})?"
    return _with_new_case(subject, re.sub(r" ones?$", "", rest), models) + "?"


def _follows(message: str) -> bool:
    """Whether a message is a fragment, has a pronoun that points back, or names nothing, as "when can I join?" does."""
    opening = _CONTINUES.match(message)
    rest = message[opening.end() if opening else 0 :]
    is_fragment = bool(opening) and not _OPENER.match(rest) and len(rest.split()) <= MAX_FRAGMENT_WORDS
    # In "how do I resign?" the verb is the subject.
    without_action = rest if re.match(r"(?i)how (?:do|can|should|to)\b", rest) else _ACTION.sub("", rest)
    return is_fragment or _points_back(rest) or not terms(_LEADING.sub("", without_action))


def _points_back(message: str) -> bool:
    """Whether it has a pronoun that its own words cannot explain. "IT" is a department."""
    pronoun = _PRONOUN.search(message)
    if not pronoun or pronoun[0].isupper():
        return False
    before = message[: pronoun.start()]
    return len(terms(before)) <= MAX_OWN_WORDS and not _NEW_CLAUSE.search(before)


def _topic(question: str) -> str:
    """What a question is about: "parental leave in Canada", for "How much parental leave do we get in Canada"."""
    topic = " ".join(_LEADING.sub("", _ACTION.sub("", question)).split())
    return topic if terms(topic) else _LEADING.sub("", _ACTION.sub(r"\1", question))


def _with_new_case(subject: str, case: str, models: Models) -> str:
    """Asks the subject's question about another case. That replaces the old case, or is added if there was none."""
    named = " ".join(dropwhile(lambda word: not terms(word), case.split()))
    runs = groupby(_LEADING.sub("", _ACTION.sub("", subject)).split(), key=lambda word: bool(terms(word)))
    phrases = [" ".join(words) for has_meaning, words in runs if has_meaning]
    # A question's only phrase is its subject, and a condition adds to a question.
    if len(phrases) < 2 or case.lower().startswith(("if ", "only ")):
        return f"{subject} {case}"
    try:
        vectors = models.embed([named, *phrases])
    except ModelsUnavailable:
        return f"{subject} {case}"
    cosine, phrase = max(zip((vectors[1:] @ vectors[0]).tolist(), phrases, strict=True))
    if cosine < PARALLEL:
        return f"{subject} {case}"
    return re.sub(rf"(?<!\S){re.escape(phrase)}(?!\S)", lambda _: named, subject, count=1)
