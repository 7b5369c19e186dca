"""Lines two sentences up, to find what one says in the place where the other says something else."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from functools import cached_property

from freshwiki.stop_words import word_set

from ...text.lexer import Term, same_figure, stem, terms

MAX_TERMS = 400  # A sentence is cut to this many terms, because lining up takes time with the square of it.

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
    """A claim or question as a sequence of terms."""

    terms: tuple[Term, ...]
    content: tuple[int, ...]
    """The positions of the terms that carry meaning, apart from negations."""
    keys: frozenset[str]
    """The keys of those terms."""

    @property
    def words(self) -> list[Term]:
        return [self.terms[position] for position in self.content]

    @property
    def wording(self) -> list[str]:
        """A form that is equal for sentences that differ only in case, punctuation and how figures are written."""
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
        """The positions of the negations. "Not 28" and "no more than 28" deny only a figure, and are left out."""
        found = [index for index, term in enumerate(self.terms) if term.is_negation]
        return [
            index
            for index in found
            if not re.match(r"\W*\d|\w+ than", " ".join(term.text for term in self.terms[index + 1 : index + 3]))
        ]

    @property
    def verb(self) -> int | None:
        """The position of the verb, where the subject ends, as far as can be told with no parser."""
        plain = [index for index, term in enumerate(self.terms) if term.text in VERBS or term.text.lower() in PRONOUNS]
        inflected = [
            index for index in self.content if index and re.search(r"^[a-z]+(?:s|ed)$", self.terms[index].text)
        ]
        governing = [index for index in inflected if self.before(index + 2) in ("a", "an", "the", "that")]
        return min(
            plain + governing or [index for index in inflected if self.terms[index].text.endswith("ed")], default=None
        )

    def size(self, other: "Sentence") -> int:
        """How many things the sentence says. A name that the other lacks counts as one, however many words it has."""
        is_own_name = [term.kind == "name" and term.key not in other.keys for term in self.terms]
        return len(
            {
                self.terms[index].key
                for index in self.content
                if not (index and is_own_name[index] and is_own_name[index - 1])
            }
        )

    def before(self, position: int, count: int = 1) -> str:
        """The `count` terms before a position, as text in lower case."""
        return " ".join(term.text.lower() for term in self.terms[max(0, position - count) : position])

    def clause(self, position: int) -> list[str]:
        """The words from the last punctuation up to a position."""
        start = max((index + 1 for index in range(position) if self.terms[index].kind == "mark"), default=0)
        return [term.text.lower() for term in self.terms[start:position]]

    def has(self, term: Term) -> bool:
        """Whether the sentence has this term, an equal figure, or another word for the same scope."""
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
    """Whether both sentences have a figure, code or a link there."""


def read(text: str, *, markup: bool = True) -> Sentence:
    written = terms(text[: MAX_TERMS * 20], markup=markup)[:MAX_TERMS]
    found = tuple(replace(term, key=SYNONYMS[term.key]) if term.key in SYNONYMS else term for term in written)
    content = tuple(
        index
        for index, term in enumerate(found)
        if term.is_content and not term.is_negation and term.text.lower() not in FILLERS
    )
    return Sentence(found, content, frozenset(found[index].key for index in content))


def gaps(left: Sentence, right: Sentence) -> list[Gap]:
    """The places where two sentences differ.

    A word that has only moved makes no gap. A figure does, since it may now count something else.
    """
    values = [[term.value for term in sentence.words] for sentence in (left, right)]
    matcher = SequenceMatcher(None, values[0], values[1], autojunk=False)
    total = sum(block.size for block in matcher.get_matching_blocks())
    found, shared = [], 0
    for tag, left_start, left_end, right_start, right_end in matcher.get_opcodes():
        if tag == "equal":
            shared += left_end - left_start
            continue
        left_span, right_span = left.content[left_start:left_end], right.content[right_start:right_end]
        left_only = _own(left, left_span, other=right, facing=right_span)
        right_only = _own(right, right_span, other=left, facing=left_span)
        if left_only or right_only:
            has_values = _has_value(left, left_only) and _has_value(right, right_only)
            found.append(
                Gap(left_only, right_only, shared_before=shared, shared_after=total - shared, has_values=has_values)
            )
    return found


def _has_value(sentence: Sentence, positions: Sequence[int]) -> bool:
    return any(sentence.terms[index].kind not in ("word", "name") for index in positions)


def _own(sentence: Sentence, positions: Sequence[int], other: Sentence, facing: Sequence[int]) -> tuple[int, ...]:
    """The positions whose terms the other sentence lacks. `facing` are its positions across from these."""

    def is_own(term: Term) -> bool:
        rivals = [other.terms[index] for index in facing if other.terms[index].is_figure]
        if term.is_figure and rivals:
            return not any(same_figure(term, rival) for rival in rivals)
        return not other.has(term)

    return tuple(index for index in positions if is_own(sentence.terms[index]))
