"""Looks in the sources for what someone says that the answer should have been."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from ..engines.extract import as_read, candidates, side, verbatim
from ..engines.protocol import Side
from ..freshness.evidence import StoredStatement
from ..freshness.judging import Judge
from ..mirror.fetching import FetchSession
from ..mirror.passages import PassageRanker, SourceSearch
from ..mirror.polling import Poller
from ..retrieval.terms import terms
from ..text.grounding import unsupported

SENTENCES_TRIED = 5
FOUND_WORDS = 0.5
"""The share of the correction's new words that a supporting sentence must have."""


@dataclass(frozen=True)
class CorrectionChecker:
    """Finds a source's own sentence for a correction. The words of the correction itself are never kept."""

    poller: Poller
    ranker: PassageRanker
    judge: Judge

    def support_for(
        self, correction: str, question: str, given: Sequence[str], sources: Collection[str], session: FetchSession
    ) -> StoredStatement | None:
        """A sentence that answers the question as the correction does. `given` is the answer that was corrected."""
        new_words = set(terms(correction)) - set(terms(" ".join([question, *given])))
        if not new_words:
            return None
        self.poller.refresh(sources, session.meter, patience=None, force=True)
        query, relevance = f"{question} {correction}", self.ranker.relevance
        passages = SourceSearch(self.ranker, sources, session, lambda notice: None).search(query)
        for candidate in candidates(query, passages, relevance)[:SENTENCES_TRIED]:
            quote, statement = candidate.quote, verbatim(candidate.quote)
            has_its_words = len(new_words.intersection(terms(statement.text))) >= FOUND_WORDS * len(new_words)
            if quote.is_outdated or not has_its_words:
                continue
            if unsupported(correction, [statement.text, quote.place, question, *given]):
                continue
            if relevance.scores(question, [as_read(quote)])[0] <= 0:
                continue
            (comparison,) = self.judge.compare([(Side(correction, quote.place), side(statement))], session.meter)
            if comparison and comparison.relation != "contradicts":
                return StoredStatement.of(statement, session)
        return None
