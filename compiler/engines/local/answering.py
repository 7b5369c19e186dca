"""Answers with the section that is likeliest to answer, and briefly with a second that well may.

Each section is stated by its key sentence. The pipeline shows the passage around that.
"""

from collections.abc import Sequence
from typing import NamedTuple

from freshwiki.sources.page.page import Quote
from freshwiki.sources.page.shown import BRIEF, FULL, OMITTED, ShownPassage, shown_around

from ...models import Models
from ...retrieval.relevance import Relevance
from ...retrieval.terms import terms
from ..extract import ALIKE, likeness, may_disagree, side, touches, units_of, verbatim, without
from ..protocol import DraftAnswer, DraftConflict, Passage, Statement
from .compare import compare
from .key_sentence import key_sentence

MIN_CHANCE = 0.42
"""Unless the sections together have this chance of answering, the question is declined."""
MIN_CHANCE_IF_RELEVANT = 0.15
"""The same when the first of them clearly bears on the question, and only has many rivals that do too."""
MAX_SECTIONS = 2
MAX_WORDS = 250
WORTH_READING = 0.25
"""A further section is given if it adds this much chance for each hundred words."""
MIN_SECTION_CHANCE = 0.1
COMPLETES = 4
"""A section that completes the answer, as "Who is eligible" does for "Amount", counts this many times its chance."""
REPEATS = 0.75
"""The share of words from which two passages say much the same."""
RIVAL_REACH = 3.0
"""A passage whose logit is this near to the best is checked for a contradiction with it."""
MAX_RIVALS = 3


class _Section(NamedTuple):
    """A part of an answer."""

    passage: Quote
    """The passage that search found."""
    key: Quote
    shown: ShownPassage

    def has(self, passage: Quote) -> bool:
        """Whether it shows all the sentences of a passage."""
        return all(touches(unit, [self.shown.quote]) for unit in units_of(passage))

    def excludes(self, passage: Quote, question: str) -> bool:
        """Whether a passage would only mislead beside this section.

        It may be another piece of a list that had to be cut, or the same rule for a case that was not asked about, such
        as the US when the question and this section's name say "UK".
        """
        if self._is_in_its_section(passage):
            return OMITTED in self.shown.lines
        named = set(terms(question)).intersection(terms(_name(self.passage)))
        lacks_the_name = not named.issubset(terms(f"{_name(passage)} {passage.shown}"))
        return lacks_the_name and likeness(passage.shown, self.passage.shown) >= ALIKE

    def stands_for(self, passage: Quote) -> bool:
        """Whether it shows a passage or much the same words, or its row was chosen from the passage's table."""
        is_in_its_table = self.key.units[-1].kind == "row" and self._is_in_its_section(passage)
        return is_in_its_table or self.has(passage) or likeness(passage.shown, self.passage.shown) >= REPEATS

    def _is_in_its_section(self, passage: Quote) -> bool:
        return (passage.page.address, passage.place) == (self.key.page.address, self.key.place)


def answer(question: str, passages: Sequence[Passage], models: Models, relevance: Relevance) -> DraftAnswer:
    current = _unless_nothing_else_bears([p for p in passages if p.quote.is_outdated], passages)
    in_documents = _unless_nothing_else_bears([p for p in current if p.quote.page.chat], current)
    needed = MIN_CHANCE_IF_RELEVANT if in_documents and in_documents[0].score > 0 else MIN_CHANCE
    if sum(passage.chance for passage in in_documents) < needed:
        return DraftAnswer()
    sections = _choose_sections(question, in_documents, relevance)
    given = [passage for passage in in_documents if any(section.stands_for(passage.quote) for section in sections)]
    if sum(passage.chance for passage in given) < needed:
        return DraftAnswer()
    near = [passage.quote for passage in current if passage.score >= in_documents[0].score - RIVAL_REACH]
    disagreements = _disagreements(verbatim(sections[0].key), near, models)
    # The other side of a conflict is shown as such, and not as a part of the answer.
    rivals = [disagreement.sides[1].quotes[0] for disagreement in disagreements]
    kept = [sections[0], *(section for section in sections[1:] if not touches(section.shown.quote, rivals))]
    return DraftAnswer(tuple(verbatim(section.key) for section in kept), disagreements)


def _unless_nothing_else_bears(lesser: Sequence[Passage], passages: Sequence[Passage]) -> Sequence[Passage]:
    """Leaves the lesser passages out, if any other bears on the question."""
    others = without(passages, lesser)
    return others if any(passage.score > 0 for passage in others) else passages


def _choose_sections(question: str, passages: Sequence[Passage], relevance: Relevance) -> list[_Section]:
    sections: list[_Section] = []
    for passage in passages:
        if any(section.has(passage.quote) or section.excludes(passage.quote, question) for section in sections):
            continue
        chance = passage.chance * (COMPLETES if _completes(passage.quote, sections, question) else 1)
        if len(sections) == MAX_SECTIONS or (sections and chance < MIN_SECTION_CHANCE):
            continue
        key = key_sentence(question, passage.quote, relevance)
        shown = key and shown_around(key, BRIEF if sections else FULL)
        if not key or not shown or any(set(shown.lines) <= set(section.shown.lines) for section in sections):
            continue
        if not sections or _is_worth_reading(shown, chance, sections):
            sections.append(_Section(passage.quote, key, shown))
    return sections


def _completes(passage: Quote, given: Sequence[_Section], question: str) -> bool:
    """Whether a passage on the first section's page has all the words of the question that the answer lacks."""
    if not given or passage.page.address != given[0].passage.page.address:
        return False
    lacking = set(terms(question)).difference(*(terms(f"{s.key.place} {s.shown.quote.shown}") for s in given))
    return bool(lacking) and lacking.issubset(terms(f"{passage.place} {passage.shown}"))


def _name(passage: Quote) -> str:
    return f"{passage.page.document.id} {passage.place}"


def _is_worth_reading(shown: ShownPassage, chance: float, given: Sequence[_Section]) -> bool:
    has_room = shown.words + sum(section.shown.words for section in given) <= MAX_WORDS
    return has_room and chance >= WORTH_READING * shown.words / 100


def _disagreements(statement: Statement, passages: Sequence[Quote], models: Models) -> tuple[DraftConflict, ...]:
    """The conflicts between a statement and the sentences of these passages that look like it."""
    key = statement.quotes[0]
    others = [
        verbatim(unit)
        for passage in passages
        for unit in units_of(passage)
        if not touches(unit, [key]) and may_disagree(unit, is_on_another_page=unit.page is not key.page)
    ]
    rivals = [other for other in others if likeness(other.text, statement.text) >= ALIKE][:MAX_RIVALS]
    comparisons = compare([(side(statement), side(rival)) for rival in rivals], models) if rivals else []
    return tuple(
        DraftConflict(comparison.reason, (statement, rival))
        for rival, comparison in zip(rivals, comparisons, strict=True)
        if comparison.relation == "contradicts"
    )
