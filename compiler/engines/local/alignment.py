"""Lines two sentences up, to find what one says in the place where the other says something else."""

from collections.abc import Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher

from freshwiki.compiler.terms import NEGATIONS, Term, same_figure, stem, terms, word_set

MAX_TERMS = 400  # of a sentence; lining up takes time with the square of this

# Words that say where or for whom a statement holds. Each group is one scope.
_SCOPES = """us,usa,america,american canada,canadian uk,britain,british,england eu,europe,european,emea asia,apac
    australia,australian brazil,brazilian china,chinese france,french germany,german india,indian ireland,irish
    italy,italian japan,japanese mexico,mexican netherlands,dutch poland,polish singapore spain,spanish sweden,swedish
    windows,powershell linux,ubuntu,debian macos,mac ios,iphone android production,prod staging sandbox
    contractor,freelancer"""
SCOPES = {stem(word): group for group in _SCOPES.split() for word in group.split(",")}
VERBS = word_set("is are was were has have had do does did can could may might must shall should will would")


@dataclass(frozen=True, slots=True)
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
    def scopes(self) -> set[str]:
        return {SCOPES[key] for key in self.keys if key in SCOPES}

    @property
    def negations(self) -> list[int]:
        return [position for position, term in enumerate(self.terms) if term.key in _NEGATIONS]

    def has(self, term: Term) -> bool:
        if term.is_figure:
            return any(same_figure(term, own) or (own.kind == "word" and own.key == term.key) for own in self.terms)
        return term.key in self.keys or SCOPES.get(term.key) in self.scopes


@dataclass(frozen=True, slots=True)
class Gap:
    """A stretch between shared terms: the positions of what each sentence alone has there."""

    left: tuple[int, ...]
    right: tuple[int, ...]
    shared_before: int
    shared_after: int


_NEGATIONS = {stem(word) for word in NEGATIONS}


def read(text: str, *, markup: bool = True) -> Sentence:
    found = tuple(terms(text[: MAX_TERMS * 20], markup=markup)[:MAX_TERMS])
    content = tuple(at for at, term in enumerate(found) if term.is_content and term.key not in _NEGATIONS)
    return Sentence(found, content, frozenset(found[at].key for at in content))


def gaps(left: Sentence, right: Sentence) -> list[Gap]:
    """A word that has only moved makes no gap. A figure does, since it may now count something else."""
    matcher = SequenceMatcher(None, _keys(left.words), _keys(right.words), autojunk=False)
    total = sum(block.size for block in matcher.get_matching_blocks())
    found, shared = [], 0
    for tag, left_start, left_end, right_start, right_end in matcher.get_opcodes():
        if tag == "equal":
            shared += left_end - left_start
            continue
        ones, others = left.content[left_start:left_end], right.content[right_start:right_end]
        own = (_own(left, ones, right, others), _own(right, others, left, ones))
        if any(own):
            found.append(Gap(*own, shared, total - shared))
    return found


def _keys(words: Sequence[Term]) -> list[object]:
    return [(term.unit, term.amount) if term.unit else term.key for term in words]


def _own(sentence: Sentence, positions: Sequence[int], other: Sentence, facing: Sequence[int]) -> tuple[int, ...]:
    def is_own(term: Term) -> bool:
        rivals = [other.terms[at] for at in facing if other.terms[at].is_figure]
        if term.is_figure and rivals:
            return not any(same_figure(term, rival) for rival in rivals)
        return not other.has(term)

    return tuple(at for at in positions if is_own(sentence.terms[at]))
