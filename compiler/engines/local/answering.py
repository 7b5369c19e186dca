"""Answers with the few sentences that bear most on the question."""

from collections.abc import Sequence

from freshwiki.sources.page.page import Page, Quote

from ...models import Models
from ...retrieval.relevance import Relevance
from ...retrieval.terms import terms
from ..extract import (
    ALIKE,
    Candidate,
    as_read,
    candidates,
    likeness,
    may_disagree,
    run_of,
    side,
    spanning,
    touches,
    verbatim,
)
from ..procedures import procedures_in
from ..protocol import DraftAnswer, DraftConflict, Passage, Statement
from .compare import compare

COVERED = -2.0
"""The logit below which the documents are taken not to cover a question."""
HOPELESS = -7.0
"""A passage below this is not even read for its sentences."""
MAX_STATEMENTS = 3
MAX_WORDS = 110
RUNNER_UP_REACH = 0.7
"""A sentence of another section whose logit is this near to the best may be the real answer, so it is given too."""
NEIGHBOUR_REACH = 3.0
"""The same for a sentence of the same section, which scores low because it does not name the subject again."""
RIVAL_REACH = 3.0
"""A sentence whose logit is this near to the best is checked for a contradiction with it."""
MAX_RIVALS = 3
LEAD_IN_GAP = 600
"""The most characters from a list's lead-in to its first item, with room for a table's header."""
REPEATS = 0.75
"""The likeness at which a sentence only repeats one that is already in the answer."""


def answer(question: str, passages: Sequence[Passage], models: Models, relevance: Relevance) -> DraftAnswer:
    if not passages or passages[0].score < HOPELESS:
        return DraftAnswer()
    found = candidates(question, passages, relevance)
    if not found or max(found[0].score, passages[0].score) < COVERED:
        return DraftAnswer()
    best = next((candidate for candidate in found if _is_asked_for(question, candidate, found[0])), found[0])
    others = [candidate for candidate in found if candidate is not best and not candidate.quote.is_front_matter]
    if not best.quote.is_outdated:
        others = [candidate for candidate in others if not candidate.quote.is_outdated]
    statements = [verbatim(_with_its_list(question, best.quote))]
    disagreements = _disagreements(statements[0], best, others, models)
    rivals = [disagreement.sides[1].quotes[0] for disagreement in disagreements]
    for candidate in others:
        if len(statements) == MAX_STATEMENTS:
            break
        if candidate.standing <= best.standing - _reach(candidate.quote, best.quote, statements):
            continue
        statement = verbatim(candidate.quote)
        fits = sum(len(given.text.split()) for given in (*statements, statement)) <= MAX_WORDS
        if fits and _is_new(candidate.quote, statements) and not touches(candidate.quote, rivals):
            statements.append(statement)
    return DraftAnswer(_in_reading_order(_with_every_step(statements)), disagreements)


def _reach(quote: Quote, best: Quote, statements: Sequence[Statement]) -> float:
    """How far a sentence may score below the best one and still be given. An answer has room for one runner-up."""
    if _section(quote) == _section(best):
        return NEIGHBOUR_REACH
    has_runner_up = any(_section(statement.quotes[0]) != _section(best) for statement in statements)
    return 0 if has_runner_up else RUNNER_UP_REACH


def _is_new(quote: Quote, statements: Sequence[Statement]) -> bool:
    """Whether the quote says something that the statements do not."""
    wording = quote.wording()
    given = [given for statement in statements for given in statement.quotes]
    repeats = any(likeness(wording, other.wording()) >= REPEATS for other in given)
    is_contained = any(wording.rstrip(":") in statement.text for statement in statements)
    return not (repeats or is_contained or touches(quote, given))


def _with_every_step(statements: Sequence[Statement]) -> list[Statement]:
    """Replaces the statements that give some steps of a procedure with one that gives them all."""
    for procedure in procedures_in([statement.quotes[0] for statement in statements]):
        first, *rest = (statement for statement in statements if touches(statement.quotes[0], [procedure]))
        kept = (statement for statement in statements if statement not in rest)
        statements = [verbatim(procedure) if statement is first else statement for statement in kept]
    return list(statements)


def _with_its_list(question: str, quote: Quote) -> Quote:
    """Widens the quote to a whole list if the question fits its lead-in, or singles out none of its items.

    Such a question asks for all the items, and three of ten would mislead.
    """
    page = quote.page
    below = page.units_touching(page.section_at(quote.start), quote.end, quote.end + LEAD_IN_GAP)
    first = next((unit for unit in below if unit.lead == quote.text), None)
    if first and (introduced := run_of(Quote(page, first.start, first.end))):
        return spanning(introduced)
    run, asked = run_of(quote), set(terms(question))
    matched = asked.intersection(terms(quote.wording()))
    fits_every_item = bool(run and matched) and all(matched <= set(terms(item.wording())) for item in run)
    return spanning(run) if fits_every_item else quote


def _is_asked_for(question: str, candidate: Candidate, top: Candidate) -> bool:
    """Whether the question names this candidate's heading, and the top candidate does not.

    The reranker favours any figure, even one about the US when a heading of the same page says Canada.
    """
    quote = candidate.quote
    if quote.page is not top.quote.page or not quote.headings or candidate.standing < top.standing - NEIGHBOUR_REACH:
        return False
    heading = set(terms(quote.headings[-1]))
    return bool(heading) and heading <= set(terms(question)) and heading.isdisjoint(terms(as_read(top.quote)))


def _section(quote: Quote) -> tuple[Page, int]:
    return quote.page, quote.page.section_at(quote.start)


def _in_reading_order(statements: Sequence[Statement]) -> tuple[Statement, ...]:
    """The best section first, and each section's sentences as its author ordered them."""
    sections = [_section(statement.quotes[0]) for statement in statements]

    def order(statement: Statement) -> tuple[int, int]:
        quote = statement.quotes[0]
        return sections.index(_section(quote)), quote.start

    return tuple(sorted(statements, key=order))


def _disagreements(
    statement: Statement, best: Candidate, others: Sequence[Candidate], models: Models
) -> tuple[DraftConflict, ...]:
    """The conflicts between the best candidate's statement and the other candidates that look like it."""
    near = [
        verbatim(candidate.quote)
        for candidate in others
        if candidate.score >= best.score - RIVAL_REACH
        and not touches(candidate.quote, statement.quotes)
        and may_disagree(candidate.quote, is_on_another_page=candidate.quote.page is not best.quote.page)
    ]
    rivals = [rival for rival in near if likeness(rival.text, statement.text) >= ALIKE][:MAX_RIVALS]
    if not rivals:
        return ()
    comparisons = compare([(side(statement), side(rival)) for rival in rivals], models)
    return tuple(
        DraftConflict(comparison.reason, (statement, rival))
        for rival, comparison in zip(rivals, comparisons, strict=True)
        if comparison.relation == "contradicts"
    )
