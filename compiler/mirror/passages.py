"""Finds passages for a question in some sources, and checks each against its live document before anyone reads it."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

from freshwiki.errors import SourceError
from freshwiki.sources.page.page import Page, Quote
from freshwiki.sources.protocol import Listable, Searchable

from ..engines.budget import Budget, MeteredSearchBudget
from ..engines.protocol import Passage
from ..retrieval.index import Index
from ..retrieval.relevance import Relevance
from .fetching import FetchSession
from .mirror import PassageRow, among, readable

RERANKED = 20
"""How many passages the reranker scores for a query."""
BY_WORDS = 8
"""How many of the best passages by keywords alone are sure to be among those."""
KEPT = 8
"""How many passages a search returns."""
SEARCHED_PAGES = 5
"""How many pages are requested from a source that has its own search."""


@dataclass(frozen=True)
class PassageRanker:
    """The index, the reranker and the budget, which the searches of all questions share."""

    passages: Index
    relevance: Relevance
    budget: Budget

    def shortlist(
        self, query: str, sources: Collection[str], session: FetchSession, warn: Callable[[str], None]
    ) -> list[PassageRow]:
        """The passages that are worth reranking, found by keywords and by meaning."""
        fused = list(self.passages.hybrid(query, among(sources), warn))[:RERANKED]
        # Embeddings blur identifiers, so the best by words alone are always read.
        exact = [id for id in self.passages.keywords.search(query, among(sources), BY_WORDS) if id not in fused]
        return session.fetcher.mirror.passages(fused[: RERANKED - len(exact)] + exact)

    def by_words(self, query: str, sources: Collection[str], session: FetchSession) -> list[PassageRow]:
        """The best passages by keywords alone, which needs no model."""
        return session.fetcher.mirror.passages(list(self.passages.keywords.search(query, among(sources), RERANKED)))


class SourceSearch:
    """The `PassageSearch` of one question. It searches only the given sources, and remembers what it has scored."""

    def __init__(
        self, ranker: PassageRanker, sources: Collection[str], session: FetchSession, warn: Callable[[str], None]
    ) -> None:
        self._ranker, self._sources, self._session, self._warn = ranker, sources, session, warn
        self._found: dict[str, Sequence[Passage]] = {}
        self._scores: dict[tuple[str, str], float] = {}
        self._ranked: dict[str, list[PassageRow]] = {}

    def within(self, sources: Collection[str]) -> "SourceSearch":
        """A search of only some of the sources. What this search has scored is not scored again."""
        if set(sources) == set(self._sources):
            return self
        narrower = SourceSearch(self._ranker, sources, self._session, self._warn)
        narrower._scores, narrower._ranked = self._scores, self._ranked
        return narrower

    def search(self, query: str) -> Sequence[Passage]:
        """The best passages as they stand in the live documents, best first."""
        if query not in self._found:
            asked = self.ranked(query, [quote for page in self._searched(query) for quote in page.passages()])
            self._found[query] = sorted(self.mirrored(query) + asked, key=lambda passage: -passage.score)[:KEPT]
        return self._found[query]

    def runners_up(self, query: str) -> Sequence[PassageRow]:
        """All the mirror's passages that were scored for this query, best first. It searches nothing itself."""
        return self._ranked.get(query, ())

    def mirrored(self, query: str) -> list[Passage]:
        """Searches only the mirror, which leaves out the sources that have to be sent the query."""
        return self.checked(query, self._ranker.shortlist(query, self._sources, self._session, self._warn))

    def checked(self, query: str, rows: Sequence[PassageRow]) -> list[Passage]:
        """The best of these passages as they stand now. Only the documents of the best are checked.

        If one of them has been edited, all the passages of its page are ranked afresh.
        """
        texts = self._session.fetcher.mirror.readable([row.id for row in rows])
        rows = [row for row in rows if row.id in texts]
        scores = self._score(query, [texts[row.id] for row in rows])
        # The retriever's order is evidence too, which the reranker does not have.
        scores = [score - 0.05 * rank for rank, score in enumerate(scores)]
        ranked = sorted(zip(scores, rows, strict=True), key=lambda pair: -pair[0])
        self._ranked.setdefault(query, [row for _, row in ranked])
        best = ranked[:KEPT]
        self._session.check([(row.source, row.document) for _, row in best])
        passages, edited = [], {}
        for score, row in best:
            if page := self._session.page(row.source, row.document):
                if readable(row.place, page.text[row.start : row.end]) == texts[row.id]:
                    passages.append(Passage(Quote(page, row.start, row.end), score))
                else:
                    edited[row.source, row.document] = page
        unedited = [passage for passage in passages if passage.quote.page not in edited.values()]
        return unedited + self.ranked(query, [quote for page in edited.values() for quote in page.passages()])

    def ranked(self, query: str, quotes: Sequence[Quote]) -> list[Passage]:
        """Scores the likeliest of these quotes for the query."""
        texts = [readable(quote.place, quote.text) for quote in quotes]
        likely = self._ranker.relevance.likeliest(query, texts, RERANKED)
        scores = self._score(query, [texts[index] for index in likely])
        return [Passage(quotes[index], score) for index, score in zip(likely, scores, strict=True)]

    def _score(self, query: str, texts: Sequence[str]) -> list[float]:
        if new := [text for text in dict.fromkeys(texts) if (query, text) not in self._scores]:
            scores = self._ranker.relevance.scores(query, new, self._warn)
            self._scores.update(((query, text), score) for text, score in zip(new, scores, strict=True))
        return [self._scores[query, text] for text in texts]

    def _searched(self, query: str) -> list[Page]:
        """Sends the query to the sources that cannot be listed, and returns the pages that they find."""
        addresses, budget = [], MeteredSearchBudget(self._ranker.budget, self._session.meter)
        for name in self._sources:
            source = self._session.fetcher.sources[name]
            if isinstance(source, Searchable) and not isinstance(source, Listable):
                try:
                    addresses += [(name, id) for id in source.search(query, SEARCHED_PAGES, budget)]
                except SourceError as error:
                    self._warn(f"Could not search {name}: {error}")
        self._session.check(addresses)
        return [page for address in addresses if (page := self._session.page(*address))]
