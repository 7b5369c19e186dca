"""Answers with the one or two sections that bear most on the question. Each is stated by its key sentence."""

from collections.abc import Sequence

from freshwiki.sources.page.page import Quote
from freshwiki.sources.page.shown import shown_around

from ...models import Models
from ...retrieval.relevance import Relevance
from ..extract import ALIKE, as_read, likeness, may_disagree, side, touches, units_of, verbatim
from ..procedures import procedure_of
from ..protocol import DraftAnswer, DraftConflict, Passage, Statement
from .compare import compare

COVERED = -3.0
MAX_SECTIONS = 2
MAX_WORDS = 200
REACH = 2.0
SENTENCES_SCORED = 8
RIVAL_REACH = 3.0
"""A passage whose logit is this near to the best is checked for a contradiction with it."""
MAX_RIVALS = 3


def answer(question: str, passages: Sequence[Passage], models: Models, relevance: Relevance) -> DraftAnswer:
    passages = [passage for passage in passages if passage.score >= COVERED]
    passages = [passage for passage in passages if not passage.quote.is_outdated] or passages
    passages.sort(key=lambda passage: passage.quote.page.chat)
    statements: list[Statement] = []
    disagreements: tuple[DraftConflict, ...] = ()
    taken: list[Quote] = []
    words = 0
    for passage in passages:
        if len(statements) == MAX_SECTIONS or (statements and passage.score < passages[0].score - REACH):
            break
        if touches(passage.quote, taken):
            continue
        key = key_sentence(question, passage.quote, relevance)
        if not key or not (shown := shown_around(key)) or (statements and words + shown.words > MAX_WORDS):
            continue
        statements.append(verbatim(key))
        taken.append(shown.quote)
        words += shown.words
        if len(statements) == 1:
            near = [other.quote for other in passages if other.score >= passage.score - RIVAL_REACH]
            disagreements = _disagreements(statements[0], near, models)
            taken += [disagreement.sides[1].quotes[0] for disagreement in disagreements]
    return DraftAnswer(tuple(statements), disagreements)


def key_sentence(question: str, passage: Quote, relevance: Relevance) -> Quote | None:
    """The sentence, item, row or procedure of a passage that bears most on the question."""
    units = [unit for unit in units_of(passage) if not unit.is_front_matter]
    units += dict.fromkeys(procedure for unit in units if (procedure := procedure_of(unit)))
    if len(units) < 2:
        return next(iter(units), None)
    texts = [as_read(unit) for unit in units]
    likely = relevance.likeliest(question, texts, SENTENCES_SCORED)
    scores = relevance.scores(question, [texts[position] for position in likely])
    return units[likely[scores.index(max(scores))]]


def _disagreements(statement: Statement, passages: Sequence[Quote], models: Models) -> tuple[DraftConflict, ...]:
    """The conflicts between a statement and the sentences of these passages that look like it."""
    key = statement.quotes[0]
    others = [
        verbatim(unit)
        for passage in passages
        for unit in units_of(passage)
        if not (unit.is_front_matter or touches(unit, [key]))
        and may_disagree(unit, is_on_another_page=unit.page is not key.page)
    ]
    rivals = [other for other in others if likeness(other.text, statement.text) >= ALIKE][:MAX_RIVALS]
    comparisons = compare([(side(statement), side(rival)) for rival in rivals], models) if rivals else []
    return tuple(
        DraftConflict(comparison.reason, (statement, rival))
        for rival, comparison in zip(rivals, comparisons, strict=True)
        if comparison.relation == "contradicts"
    )
