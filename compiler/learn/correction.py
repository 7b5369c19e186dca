"""Looks in the sources for what someone says that the answer should have been."""

from collections.abc import Collection, Sequence

from freshwiki.compiler.engines.extract import as_read, candidates, side, verbatim
from freshwiki.compiler.engines.protocol import Side
from freshwiki.compiler.freshness.evidence import Supported
from freshwiki.compiler.mirror.fetching import Reading
from freshwiki.compiler.mirror.passages import SourceLibrary
from freshwiki.compiler.retrieval.terms import terms
from freshwiki.compiler.text.grounding import unsupported
from freshwiki.compiler.workspace import Workspace

TRIED = 5
FOUND_WORDS = 0.5
"""The share of the correction's new words that a supporting sentence must hold."""


def support_for(
    space: Workspace, correction: str, question: str, given: Sequence[str], sources: Collection[str], reading: Reading
) -> Supported | None:
    """A source's own sentence that answers the question as the correction does. Its own words are never kept."""
    new_words = set(terms(correction)) - set(terms(" ".join([question, *given])))
    if not new_words:
        return None
    space.poller.refresh(sources, reading.meter, patience=None, force=True)
    query = f"{question} {correction}"
    passages = SourceLibrary(space.finder, sources, reading, lambda _: None).search(query)
    for candidate in candidates(query, passages, space.relevance)[:TRIED]:
        quote, statement = candidate.quote, verbatim(candidate.quote)
        if (
            not quote.is_outdated
            and len(new_words.intersection(terms(statement.text))) >= FOUND_WORDS * len(new_words)
            and not unsupported(correction, [statement.text, quote.place, question, *given])
            and space.relevance.scores(question, [as_read(quote)])[0] > 0
        ):
            (comparison,) = space.judge.compare([(Side(correction, quote.place), side(statement))], reading.meter)
            if comparison and comparison.relation != "contradicts":
                return Supported.of(statement, reading)
    return None
