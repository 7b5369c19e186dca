"""Keeps what an asker says about themselves out of git.

No pattern can tell which questions are personal, so the rule is the opposite one: a wording may be committed only
if all that it says is also in the pages that its answer cites.
"""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import replace

from freshwiki.stop_words import STOP_WORDS

from ..retrieval.terms import analyzer, spaced, terms
from .protocol import Plan, Statement

_WORD = re.compile(r"[^\W_]+")
_HOW = re.compile(r"(?i)\bhow (?:long|often|far|soon|old|large|big)\b")
"""In "how long" or "how often", the second word only says what kind of answer is wanted."""


class CitedWords:
    """The words of the pages that some statements quote, and of a person's `stated` text."""

    def __init__(self, statements: Iterable[Statement], stated: str = "") -> None:
        quotes = (quote for statement in statements for quote in statement.quotes)
        pages = {quote.page.address: quote.page for quote in quotes}
        self._text = "\n".join([stated, *(f"{page.document.title}\n{page.visible}" for page in pages.values())])
        self._stems = set(terms(self._text))

    def lacking(self, wording: str) -> list[str]:
        """The words and symbols of a wording that carry meaning and that the pages do not have, in any form."""
        words = _WORD.findall(spaced(_HOW.sub(" ", wording)))
        symbols = [char for char in wording if unicodedata.category(char) == "So" and char not in self._text]
        return [*dict.fromkeys(word for word in words if not self._has(word)), *symbols]

    def echoes(self, text: str, question: str) -> bool:
        """Whether a model's text repeats something that only the asker said."""
        return not set(terms(text)).isdisjoint(terms(" ".join(self.lacking(question))))

    def _has(self, word: str) -> bool:
        if not analyzer().analyze(word):  # The word is too long to have a stem.
            return word in self._text
        return word.lower() in STOP_WORDS or self._stems.issuperset(terms(word))


def without_echoes(plan: Plan, question: str, cited: CitedWords, fallback: Plan) -> Plan:
    """Drops each label that repeats what only the asker said. `fallback` is a plan made without the question."""

    def kept(labels: Sequence[str]) -> tuple[str, ...]:
        return tuple(label for label in labels if not cited.echoes(label, question))

    for field in ("title", "description", "folder"):
        if cited.echoes(getattr(plan, field), question):
            plan = replace(plan, **{field: getattr(fallback, field)})
    if cited.echoes(f"{plan.symptom} {plan.decision}", question):
        plan = replace(plan, type="Fact", symptom="", decision="")
    return replace(plan, read_when=kept(plan.read_when), tags=kept(plan.tags))
