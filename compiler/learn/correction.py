"""Looks in the sources for what someone says that the answer should have been."""

from collections.abc import Collection, Sequence

from ..engines.extract import as_read, candidates, side, verbatim
from ..engines.protocol import Side
from ..freshness.evidence import StoredStatement
from ..mirror.fetching import FetchSession
from ..mirror.passages import SourceSearch
from ..retrieval.terms import terms
from ..text.grounding import unsupported
from ..workspace import Workspace

TRIED = 5
FOUND_WORDS = 0.5
"""The share of the correction's new words that a supporting sentence must hold."""


def support_for(
    workspace: Workspace,
    correction: str,
    question: str,
    given: Sequence[str],
    sources: Collection[str],
    session: FetchSession,
) -> StoredStatement | None:
    """A source's own sentence that answers the question as the correction does. Its own words are never kept."""
    new_words = set(terms(correction)) - set(terms(" ".join([question, *given])))
    if not new_words:
        return None
    workspace.poller.refresh(sources, session.meter, patience=None, force=True)
    query = f"{question} {correction}"
    passages = SourceSearch(workspace.ranker, sources, session, lambda _: None).search(query)
    for candidate in candidates(query, passages, workspace.relevance)[:TRIED]:
        quote, statement = candidate.quote, verbatim(candidate.quote)
        if (
            not quote.is_outdated
            and len(new_words.intersection(terms(statement.text))) >= FOUND_WORDS * len(new_words)
            and not unsupported(correction, [statement.text, quote.place, question, *given])
            and workspace.relevance.scores(question, [as_read(quote)])[0] > 0
        ):
            (comparison,) = workspace.judge.compare([(Side(correction, quote.place), side(statement))], session.meter)
            if comparison and comparison.relation != "contradicts":
                return StoredStatement.of(statement, session)
    return None
