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
BY_WORDS = 8
KEPT = 8
SEARCHED_PAGES = 5


@dataclass(frozen=True)
class PassageRanker:
    """The parts that every question shares."""

    passages: Index
    relevance: Relevance
    budget: Budget

    def shortlist(
        self, query: str, sources: Collection[str], session: FetchSession, warn: Callable[[str], None]
    ) -> list[PassageRow]:
        fused = list(self.passages.hybrid(query, among(sources), warn))[:RERANKED]
        # Embeddings blur identifiers, so the best by words alone are always read.
        exact = [id for id in self.passages.keywords.search(query, among(sources), BY_WORDS) if id not in fused]
        return session.fetcher.mirror.spans(fused[: RERANKED - len(exact)] + exact)

    def by_words(self, query: str, sources: Collection[str], session: FetchSession) -> list[PassageRow]:
        """The same with no model."""
        return session.fetcher.mirror.spans(list(self.passages.keywords.search(query, among(sources), RERANKED)))


class SourceSearch:
    """One question's Library."""

    def __init__(
        self, ranker: PassageRanker, sources: Collection[str], session: FetchSession, warn: Callable[[str], None]
    ) -> None:
        self._ranker, self._sources, self._session, self._warn = ranker, sources, session, warn
        self._found: dict[str, Sequence[Passage]] = {}
        self._scores: dict[tuple[str, str], float] = {}

    def within(self, sources: Collection[str]) -> "SourceSearch":
        """The same for some of its sources. What it has scored is not scored again."""
        if set(sources) == set(self._sources):
            return self
        narrower = SourceSearch(self._ranker, sources, self._session, self._warn)
        narrower._scores = self._scores
        return narrower

    def search(self, query: str) -> Sequence[Passage]:
        if query not in self._found:
            asked = self.ranked(query, [quote for page in self._searched(query) for quote in page.passages()])
            self._found[query] = sorted(self.mirrored(query) + asked, key=lambda passage: -passage.score)[:KEPT]
        return self._found[query]

    def mirrored(self, query: str) -> list[Passage]:
        """Leaves out the sources that have to be sent the query."""
        return self.checked(query, self._ranker.shortlist(query, self._sources, self._session, self._warn))

    def checked(self, query: str, spans: Sequence[PassageRow]) -> list[Passage]:
        """The best of these passages as they stand now. Only their documents are checked."""
        texts = self._session.fetcher.mirror.readable([span.id for span in spans])
        spans = [span for span in spans if span.id in texts]
        scores = self._score(query, [texts[span.id] for span in spans])
        # The retriever's order is evidence too, which the reranker does not have.
        scores = [score - 0.05 * rank for rank, score in enumerate(scores)]
        best = sorted(zip(scores, spans, strict=True), key=lambda pair: -pair[0])[:KEPT]
        self._session.check([(span.source, span.document) for _, span in best])
        passages, edited = [], {}
        for score, span in best:
            if page := self._session.page(span.source, span.document):
                if readable(span.place, page.text[span.start : span.end]) == texts[span.id]:
                    passages.append(Passage(Quote(page, span.start, span.end), score))
                else:
                    edited[span.source, span.document] = page
        unedited = [passage for passage in passages if passage.quote.page not in edited.values()]
        return unedited + self.ranked(query, [quote for page in edited.values() for quote in page.passages()])

    def ranked(self, query: str, quotes: Sequence[Quote]) -> list[Passage]:
        texts = [readable(quote.place, quote.text) for quote in quotes]
        likely = self._ranker.relevance.likeliest(query, texts, RERANKED)
        scores = self._score(query, [texts[at] for at in likely])
        return [Passage(quotes[at], score) for at, score in zip(likely, scores, strict=True)]

    def _score(self, query: str, texts: Sequence[str]) -> list[float]:
        if new := [text for text in dict.fromkeys(texts) if (query, text) not in self._scores]:
            scores = self._ranker.relevance.scores(query, new, self._warn)
            self._scores.update(((query, text), score) for text, score in zip(new, scores, strict=True))
        return [self._scores[query, text] for text in texts]

    def _searched(self, query: str) -> list[Page]:
        """From the sources that cannot be listed, and so are asked."""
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
