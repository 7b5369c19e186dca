"""Answers with the few sentences that bear most on the question."""

from collections.abc import Sequence

from freshwiki.compiler.engines.local.compare import compare
from freshwiki.compiler.engines.protocol import Disagreement, Draft, Passage, Statement
from freshwiki.compiler.extract import ALIKE, Candidate, candidates, likeness, side, touches, verbatim
from freshwiki.compiler.models import Models
from freshwiki.compiler.retrieval.relevance import Relevance

COVERED = -2.0
"""The logit below which the documents are taken not to cover a question."""
MAX_STATEMENTS = 3
MAX_WORDS = 110
RUNNER_UP_REACH = 2.0
"""Logits below the best sentence within which another may be the real answer, and is given too."""
RIVAL_REACH = 3.0
REPEATS = 0.85


def answer(question: str, passages: Sequence[Passage], models: Models) -> Draft:
    if not passages or passages[0].score < COVERED - RUNNER_UP_REACH * 2:
        return Draft()
    found = candidates(question, passages, Relevance(models))
    if not found or max(found[0].score, passages[0].score) < COVERED:
        return Draft()
    best, *others = found
    others = [one for one in others if best.quote.is_outdated or not one.quote.is_outdated]
    statements = [verbatim(best.quote)]
    disagreements = _disagreements(statements[0], best, others, models)
    rivals = [disagreement.sides[1].quotes[0] for disagreement in disagreements]
    for candidate in others:
        if candidate.standing < best.standing - RUNNER_UP_REACH or len(statements) == MAX_STATEMENTS:
            break
        statement = verbatim(candidate.quote)
        given = [quote for given in statements for quote in given.quotes]
        fits = sum(len(one.text.split()) for one in (*statements, statement)) <= MAX_WORDS
        is_new = all(likeness(statement.text, one.text) < REPEATS for one in statements)
        if fits and is_new and not touches(candidate.quote, given + rivals):
            statements.append(statement)
    return Draft(tuple(statements), disagreements)


def _disagreements(
    said: Statement, best: Candidate, others: Sequence[Candidate], models: Models
) -> tuple[Disagreement, ...]:
    near = (one for one in others if one.quote.page is not best.quote.page and one.score >= best.score - RIVAL_REACH)
    rivals = [rival for one in near if likeness((rival := verbatim(one.quote)).text, said.text) >= ALIKE][:3]
    comparisons = compare([(side(said), side(rival)) for rival in rivals], models) if rivals else []
    pairs = zip(rivals, comparisons, strict=True)
    return tuple(Disagreement(found.reason, (said, rival)) for rival, found in pairs if found.relation == "contradicts")
