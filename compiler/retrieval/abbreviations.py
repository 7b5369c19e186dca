"""Adds to a question the other form of each abbreviation that the documents define, as in "paid time off (PTO)"."""

import re
from collections.abc import Iterable, Iterator, Sequence

from .terms import terms

MAX_WORDS = 8
_ABBREVIATION = re.compile(r"\b([A-Z][A-Z0-9]{1,5})s?\b")
_WORDS = re.compile(r"[^\W_]+")
_GAP = re.compile(r"\s*[(:=–—-]\s*|\]: ")
"""What stands between an abbreviation and its meaning, whichever comes first."""


def expand(question: str, texts: Iterable[str]) -> str:
    """`texts` are passages that match the question. One that defines a word of it is likely to be among them."""
    defined: dict[str, str] = {}
    for text in texts:
        for short, long in definitions(text):
            defined.setdefault(short, long)
    asked = f" {' '.join(_WORDS.findall(question.lower()))} "
    for short, long in defined.items():
        has_short = bool(terms(short)) and (f" {short} " in asked or f" {short}s " in asked)
        if has_short != (f" {long} " in asked):
            given, other = (short, long) if has_short else (long, short)
            pattern = r"(?i)\b" + r"\W+".join(given.split()) + r"s?\b(?:'s)?"
            question = re.sub(pattern, rf"\g<0> ({other})", question, count=1)
    return question


def definitions(text: str) -> Iterator[tuple[str, str]]:
    """Yields each abbreviation that stands next to the words whose initials it has, with those words, in lower case."""
    for found in _ABBREVIATION.finditer(text):
        short, runs = found[1].lower(), list[Sequence[str]]()
        if text[found.start() - 1 : found.start()] == "(":
            before = _WORDS.findall(text[max(0, found.start() - 20 * MAX_WORDS) : found.start()].lower())
            runs += [before[-count:] for count in range(2, MAX_WORDS + 1)]
        if gap := _GAP.match(text, found.end()):
            after = _WORDS.findall(text[gap.end() : gap.end() + 20 * MAX_WORDS].lower())
            runs += [after[:count] for count in range(2, MAX_WORDS + 1)]
        if words := next((run for run in runs if short in _initials(run)), None):
            yield short, " ".join(words)


def _initials(words: Sequence[str]) -> tuple[str, str]:
    """With and without those of words such as "of"."""
    return "".join(word[0] for word in words), "".join(word[0] for word in words if terms(word))
