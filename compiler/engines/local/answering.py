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
"""Logits below the best sentence within which one from another section may be the real answer, and is given too."""
NEIGHBOUR_REACH = 3.0
"""The same for a sentence of the same section, which scores low because it does not name the subject again."""
RIVAL_REACH = 3.0
LEAD_IN_GAP = 600
"""Characters from a lead-in to its first item, with room for a table's header."""
REPEATS = 0.75


def answer(question: str, passages: Sequence[Passage], models: Models, relevance: Relevance) -> DraftAnswer:
    if not passages or passages[0].score < HOPELESS:
        return DraftAnswer()
    found = candidates(question, passages, relevance)
    if not found or max(found[0].score, passages[0].score) < COVERED:
        return DraftAnswer()
    best = next((one for one in found if _is_asked_for(question, one, found[0])), found[0])
    others = [one for one in found if one is not best]
    others = [one for one in others if best.quote.is_outdated or not one.quote.is_outdated]
    others = [one for one in others if not one.quote.is_front_matter]
    statements = [verbatim(_with_its_list(question, best.quote))]
    disagreements = _disagreements(statements[0], best, others, models)
    rivals = [disagreement.sides[1].quotes[0] for disagreement in disagreements]
    for candidate in others:
        is_beside = _section(candidate.quote) == _section(best.quote)
        has_runner_up = any(_section(one.quotes[0]) != _section(best.quote) for one in statements)
        reach = NEIGHBOUR_REACH if is_beside else 0 if has_runner_up else RUNNER_UP_REACH
        if candidate.standing <= best.standing - reach:
            continue
        statement = verbatim(candidate.quote)
        given = [quote for given in statements for quote in given.quotes]
        fits = sum(len(one.text.split()) for one in (*statements, statement)) <= MAX_WORDS
        is_new = all(likeness(candidate.quote.wording(), quote.wording()) < REPEATS for quote in given)
        is_new = is_new and not any(candidate.quote.wording().rstrip(":") in one.text for one in statements)
        if fits and is_new and len(statements) < MAX_STATEMENTS and not touches(candidate.quote, given + rivals):
            statements.append(statement)
    return DraftAnswer(_in_reading_order(_with_every_step(statements)), disagreements)


def _with_every_step(statements: Sequence[Statement]) -> list[Statement]:
    """One statement for a procedure, in place of those that give some of its steps."""
    for whole in procedures_in([one.quotes[0] for one in statements]):
        first, *rest = (one for one in statements if touches(one.quotes[0], [whole]))
        statements = [verbatim(whole) if one is first else one for one in statements if one not in rest]
    return list(statements)


def _with_its_list(question: str, quote: Quote) -> Quote:
    """A question that fits the lead-in and singles out no item asks for all of them: three of ten would mislead."""
    page = quote.page
    below = page.units_touching(page.section_at(quote.start), quote.end, quote.end + LEAD_IN_GAP)
    first = next((unit for unit in below if unit.lead == quote.text), None)
    if first and (introduced := run_of(Quote(page, first.start, first.end))):
        return spanning(introduced)
    run, asked = run_of(quote), set(terms(question))
    matched = asked.intersection(terms(quote.wording()))
    is_any = bool(run and matched) and all(matched <= set(terms(one.wording())) for one in run)
    return spanning(run) if is_any else quote


def _is_asked_for(question: str, candidate: Candidate, top: Candidate) -> bool:
    """The reranker favours any figure, even one about the US when a heading of the same page says Canada."""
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
    return tuple(sorted(statements, key=lambda one: (sections.index(_section(one.quotes[0])), one.quotes[0].start)))


def _disagreements(
    said: Statement, best: Candidate, others: Sequence[Candidate], models: Models
) -> tuple[DraftConflict, ...]:
    near = [one for one in others if one.score >= best.score - RIVAL_REACH and not touches(one.quote, said.quotes)]
    near = [one for one in near if may_disagree(one.quote, one.quote.page is not best.quote.page)]
    rivals = [rival for one in near if likeness((rival := verbatim(one.quote)).text, said.text) >= ALIKE][:3]
    comparisons = compare([(side(said), side(rival)) for rival in rivals], models) if rivals else []
    pairs = zip(rivals, comparisons, strict=True)
    return tuple(
        DraftConflict(found.reason, (said, rival)) for rival, found in pairs if found.relation == "contradicts"
    )
