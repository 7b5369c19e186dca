"""Lines two sentences up, to find what one says in the place where the other says something else."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from functools import cached_property

from freshwiki.stop_words import word_set

from ...text.lexer import Term, same_figure, stem, terms

MAX_TERMS = 400  # of a sentence; lining up takes time with the square of this

# Words that say where or for whom a statement holds. Each group is one scope.
_SCOPES = """us,usa,america,american canada,canadian uk,britain,british,england eu,europe,european,emea asia,apac
    australia,australian brazil,brazilian china,chinese france,french germany,german india,indian ireland,irish
    italy,italian japan,japanese mexico,mexican netherlands,dutch poland,polish singapore spain,spanish sweden,swedish
    windows,powershell,pc linux,ubuntu,debian macos,mac ios,iphone android production,prod staging sandbox
    contractor,freelancer"""
_SCOPE_OF_WORD = {word: group for group in _SCOPES.split() for word in group.split(",")}
_SYNONYMS = "staff,employee,worker get,receive,entitled need,require year,annually,yearly,annum"
SYNONYMS = {stem(word): stem(group.split(",")[0]) for group in _SYNONYMS.split() for word in group.split(",")}
# Words that an announcement adds to a fact without changing what it is about.
FILLERS = word_set("now currently still effective immediately starting longer all each every per")
VERBS = word_set("""is are was were has have had do does did can could may might must shall should will would
    get gets got go goes went take takes took make makes made give gives gave pay pays paid need needs uses
    require requires includes contains receive receives expires lasts costs starts
    ends begins opens closes runs listens defaults
    supports allows accepts returns means becomes became won sold gave began""")
PRONOUNS = word_set("it they he she we you i")


def scope_of(term: Term) -> str | None:
    """The scope that a term names, if any. Its stem cannot tell: "production" and "product" have the same one."""
    word = term.text.lower().replace(".", "")
    return _SCOPE_OF_WORD.get(word) or _SCOPE_OF_WORD.get(word.removesuffix("s"))


@dataclass(frozen=True)
class Sentence:
    terms: tuple[Term, ...]
    content: tuple[int, ...]
    """Positions of the terms that carry meaning, but for negations."""
    keys: frozenset[str]
    """Of those terms."""

    @property
    def words(self) -> list[Term]:
        return [self.terms[position] for position in self.content]

    @property
    def wording(self) -> list[str]:
        """The same for sentences that differ only in case, punctuation and how figures are written."""
        return [
            term.text.lower() if term.kind in ("word", "name") else term.value
            for term in self.terms
            if term.kind != "mark"
        ]

    @cached_property
    def scopes(self) -> set[str]:
        return {scope for term in self.words if (scope := scope_of(term))}

    @property
    def negations(self) -> list[int]:
        """Their positions. "Not 28" and "no more than 28" deny nothing but a figure."""
        found = [at for at, term in enumerate(self.terms) if term.is_negation]
        return [
            at for at in found if not re.match(r"\W*\d|\w+ than", " ".join(t.text for t in self.terms[at + 1 : at + 3]))
        ]

    @property
    def verb(self) -> int | None:
        """Where its subject ends, as far as can be told with no parser."""
        plain = [at for at, term in enumerate(self.terms) if term.text in VERBS or term.text.lower() in PRONOUNS]
        inflected = [at for at in self.content if at and re.search(r"^[a-z]+(?:s|ed)$", self.terms[at].text)]
        governing = [at for at in inflected if self.before(at + 2) in ("a", "an", "the", "that")]
        return min(plain + governing or [at for at in inflected if self.terms[at].text.endswith("ed")], default=None)

    def size(self, other: "Sentence") -> int:
        """How many things it says. A name that the other lacks is one, however many its words."""
        is_own_name = [term.kind == "name" and term.key not in other.keys for term in self.terms]
        return len({self.terms[at].key for at in self.content if not (at and is_own_name[at] and is_own_name[at - 1])})

    def before(self, position: int, count: int = 1) -> str:
        return " ".join(term.text.lower() for term in self.terms[max(0, position - count) : position])

    def clause(self, position: int) -> list[str]:
        """The words from the last punctuation up to a position."""
        start = max((at + 1 for at in range(position) if self.terms[at].kind == "mark"), default=0)
        return [term.text.lower() for term in self.terms[start:position]]

    def has(self, term: Term) -> bool:
        if term.is_figure:
            return any(same_figure(term, own) or (own.kind == "word" and own.key == term.key) for own in self.terms)
        return term.key in self.keys or scope_of(term) in self.scopes


@dataclass(frozen=True, slots=True)
class Gap:
    """A stretch between shared terms: the positions of what each sentence alone has there."""

    left: tuple[int, ...]
    right: tuple[int, ...]
    shared_before: int
    shared_after: int
    has_values: bool
    """Both have a figure, code or a link there."""


def read(text: str, *, markup: bool = True) -> Sentence:
    written = terms(text[: MAX_TERMS * 20], markup=markup)[:MAX_TERMS]
    found = tuple(replace(term, key=SYNONYMS[term.key]) if term.key in SYNONYMS else term for term in written)
    content = tuple(
        at
        for at, term in enumerate(found)
        if term.is_content and not term.is_negation and term.text.lower() not in FILLERS
    )
    return Sentence(found, content, frozenset(found[at].key for at in content))


def gaps(left: Sentence, right: Sentence) -> list[Gap]:
    """A word that has only moved makes no gap. A figure does, since it may now count something else."""
    values = [[term.value for term in sentence.words] for sentence in (left, right)]
    matcher = SequenceMatcher(None, values[0], values[1], autojunk=False)
    total = sum(block.size for block in matcher.get_matching_blocks())
    found, shared = [], 0
    for tag, left_start, left_end, right_start, right_end in matcher.get_opcodes():
        if tag == "equal":
            shared += left_end - left_start
            continue
        ones, others = left.content[left_start:left_end], right.content[right_start:right_end]
        own = (_own(left, ones, right, others), _own(right, others, left, ones))
        if any(own):
            has_values = _has_value(left, own[0]) and _has_value(right, own[1])
            found.append(Gap(*own, shared, total - shared, has_values))
    return found


def _has_value(sentence: Sentence, positions: Sequence[int]) -> bool:
    return any(sentence.terms[at].kind not in ("word", "name") for at in positions)


def _own(sentence: Sentence, positions: Sequence[int], other: Sentence, facing: Sequence[int]) -> tuple[int, ...]:
    def is_own(term: Term) -> bool:
        rivals = [other.terms[at] for at in facing if other.terms[at].is_figure]
        if term.is_figure and rivals:
            return not any(same_figure(term, rival) for rival in rivals)
        return not other.has(term)

    return tuple(at for at in positions if is_own(sentence.terms[at]))
