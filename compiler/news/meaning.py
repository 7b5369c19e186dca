"""Decides whether new words say what the old ones did.

The entailment model overlooks another figure, name or command, and small words such as "or", "may" and "at most". So
those are compared by rule, and the model is asked about the rest.
"""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import msgspec

from ..engines.local.refinding import ENTAILED
from ..freshness.evidence import key_of
from ..ledger.ledger import Ledger
from ..models import Models
from ..text.grounding import unsupported
from ..text.lexer import Term, terms

_OPERATORS = {
    "force": {
        "must": r"must|shall|needs?|require[sd]?|ha(?:s|ve) to",
        "should": r"should|recommend(?:s|ed)?",
        "may": r"(?-i:may)|can",
    },
    "bound": {
        "upper": r"up to|at most|no more than|less than|fewer than|within|max(?:imum)?(?: of)?",
        "lower": r"at least|no (?:less|fewer) than|more than|min(?:imum)? of|minimum",
    },
    "connective": {"and": "and", "or": "or"},
}
"""For each kind of small word that changes a fact, its meanings and the ways in which each is written."""
_KIND_OF = {meaning: kind for kind, meanings in _OPERATORS.items() for meaning in meanings}
_OPERATOR = re.compile(
    "|".join(rf"\b(?P<{name}>{words})\b" for meanings in _OPERATORS.values() for name, words in meanings.items()),
    re.IGNORECASE,
)
_TRANSITION = re.compile(r"(?i)^(?:additionally|in addition|also|however|furthermore|moreover|please|note that)\b,? ")


@dataclass(frozen=True)
class Meaning:
    """Compares sentences. The model's verdicts are kept in the ledger, so it is never asked the same thing twice."""

    models: Models
    ledger: Ledger

    def differs(self, old: str, new: str, old_context: str, new_context: str) -> bool:
        """Whether a sentence's fact has changed. Each context is the sentence with the neighbours that it may share
        words with."""
        if _swaps_a_value(old, new) or _changes_an_operator(old, new):
            return True
        return not (self.says(new_context, old) and self.says(old_context, new))

    def says(self, text: str, sentence: str) -> bool:
        """Whether a text says all that a sentence does."""
        text, sentence = (_TRANSITION.sub("", words) for words in (text, sentence))
        if not text or unsupported(sentence, [text]):
            return False
        known, wanted = (terms(words, markup=False) for words in (text, sentence))
        remaining = iter(_words(known))
        has_its_words_in_order = all(word in remaining for word in _words(wanted))
        if has_its_words_in_order and _denials(known) == _denials(wanted):
            return True
        return self._entailment(text, sentence) >= ENTAILED

    def _entailment(self, premise: str, hypothesis: str) -> float:
        key = key_of(["entails", premise, hypothesis])
        if stored := self.ledger.verdicts([key]).get(key):
            return msgspec.json.decode(stored, type=float)
        (verdict,) = self.models.entail([(premise, hypothesis)])
        self.ledger.record_verdicts({key: msgspec.json.encode(verdict.entails).decode()})
        return verdict.entails


def sets_a_value_or_a_duty(text: str) -> bool:
    return any(term.is_value for term in terms(text)) or "must" in _operators(text)


def _swaps_a_value(old: str, new: str) -> bool:
    """Whether the same sentence has other values, or has its values in other places."""
    sides = terms(old), terms(new)
    frames = [[term.kind if term.is_value else term.key for term in side if term.is_content] for side in sides]
    return frames[0] == frames[1] and _words(sides[0]) != _words(sides[1])


def _changes_an_operator(old: str, new: str) -> bool:
    """Whether one has given way to another of its kind, or a permission, bound or denial is all that differs."""
    lost, gained = _operators(old) - _operators(new), _operators(new) - _operators(old)
    if {_KIND_OF[meaning] for meaning in lost} & {_KIND_OF[meaning] for meaning in gained}:
        return True
    sides = [terms(_OPERATOR.sub("", text)) for text in (old, new)]
    first, second = (_words([term for term in side if not term.is_negation]) for side in sides)
    # A command already obliges, and "and" may only have joined two sentences.
    is_qualified = bool({*lost, *gained} - {"must", "and"}) or _denials(sides[0]) != _denials(sides[1])
    return first == second and is_qualified


def _operators(text: str) -> Counter[str]:
    return Counter(str(found.lastgroup) for found in _OPERATOR.finditer(text))


def _words(found: Sequence[Term]) -> list[str]:
    return [term.value for term in found if term.is_content]


def _denials(found: Sequence[Term]) -> int:
    return sum(term.is_negation for term in found)
