"""Searches the sources' documents for a person, with one hit for each document."""

import re
from dataclasses import dataclass
from typing import NamedTuple

from freshwiki.errors import UsageError
from freshwiki.sources.page.plain import plain
from freshwiki.words import clip_words

from ..catalog.catalog import SNIPPET_CHARS
from ..mirror.fetching import DocumentKey, FetchResult
from ..mirror.mirror import DocumentState, Mirror
from ..mirror.polling import ProgressCallback
from ..mirror.shortlist import links_in
from ..privacy.provenance import Provenance
from ..results import Hit
from ..retrieval.index import DEPTH, Index
from ..retrieval.relevance import Relevance, coverage
from .context import QuestionContext
from .search import LINK_SHARE, LINKING_HITS, REWEIGHED, ExactString, SearchOptions, rerank, retrieve


class _BestPassage(NamedTuple):
    score: float
    markdown: str


@dataclass(frozen=True)
class DocumentSearch:
    """Finds documents in the mirror, and checks that each is still there before it is shown."""

    mirror: Mirror
    index: Index
    relevance: Relevance
    progress: ProgressCallback

    def search(self, context: QuestionContext, options: SearchOptions) -> list[Hit]:
        if options.retriever == "walk" or options.type or options.tag or options.scope:
            raise UsageError(
                "Only the wiki has indexes to walk, and types, tags and scopes. Leave them out, or search it."
            )
        context.await_sources(context.sources)
        found = self._grep(context) if options.retriever == "grep" else self._rank(context, options)
        waiting = sorted(found, key=lambda key: -found[key].score)
        hits: list[Hit] = []
        # A document may have gone, or become restricted, since the last listing. The next best then takes its place.
        while waiting and (room := options.limit - len(hits)):
            batch, waiting = waiting[:room], waiting[room:]
            results = context.session.check(batch)
            hits += filter(None, (self._hit(context, key, results[key], found[key]) for key in batch))
        return hits

    def _hit(self, context: QuestionContext, key: DocumentKey, result: FetchResult, best: _BestPassage) -> Hit | None:
        document = result if isinstance(result, DocumentState) else self.mirror.state(*key)
        if document is None:
            return None
        # The mirror stands in for a source that is out of reach, but its folder may have moved somewhere hidden.
        if document is not result and not context.visibility.allows(Provenance.of_text(*key, best.markdown)):
            return None
        return document_hit(context, document, best.score, snippet_of(context.question, best.markdown))

    def _rank(self, context: QuestionContext, options: SearchOptions) -> dict[DocumentKey, _BestPassage]:
        # A document may have many matching passages, so more are fetched than there will be hits.
        depth = max(DEPTH, 5 * options.limit)
        versions = context.versions()
        scores = retrieve(
            context, self.index, versions.filter(context.sources), options.retriever, depth, self.progress
        )
        scores = {row.id: scores[row.id] for row in versions.rows(scores)}
        if options.rerank:
            best = list(scores)[: max(REWEIGHED, 2 * options.limit)]
            scores = rerank(context, self.mirror.readable(best), self.relevance)
        found: dict[DocumentKey, _BestPassage] = {}
        for passage in self.mirror.passages(list(scores)):
            key = (passage.source, passage.document)
            if key not in found and len(found) < 3 * options.limit:
                found[key] = _BestPassage(scores[passage.id], self.mirror.text(*key)[passage.start : passage.end])
        return _raise_linked(found) if options.retriever == "hybrid" and not options.rerank else found

    def _grep(self, context: QuestionContext) -> dict[DocumentKey, _BestPassage]:
        exact, found = ExactString(context.question), {}
        for source, id, text in self.mirror.containing(exact.longest_word, context.sources):
            if matches := exact.matches(text):
                offset = matches[0].start()
                start = max(text.rfind("\n", 0, offset) + 1, offset - SNIPPET_CHARS // 2)
                line = text[start : start + 2 * SNIPPET_CHARS].partition("\n")[0]
                found[source, id] = _BestPassage(len(matches), line)
        return found


def document_hit(context: QuestionContext, document: DocumentState, score: float, snippet: str) -> Hit:
    return Hit(
        path=document.id,
        title=document.title,
        category=next(name for name in context.categories if document.source in context.access.categories[name]),
        score=score,
        snippet=snippet,
        source=document.source,
        url=document.url,
    )


def _raise_linked(found: dict[DocumentKey, _BestPassage]) -> dict[DocumentKey, _BestPassage]:
    """Moves each document that one of the best passages links to a little closer to that passage's score."""
    raised = dict(found)
    for (source, document), best in list(found.items())[:LINKING_HITS]:
        for target in {target for target, _ in links_in(document, best.markdown)}:
            if linked := raised.get((source, target)):
                gain = LINK_SHARE * max(0, best.score - linked.score)
                raised[source, target] = linked._replace(score=linked.score + gain)
    return raised


def snippet_of(query: str, markdown: str) -> str:
    """The passage from the sentence that has most of the query's words."""
    sentences = re.split(r"(?<=[.!?。]) ", plain(markdown))
    shares = coverage(query, sentences)
    return clip_words(" ".join(sentences[shares.index(max(shares)) :]), SNIPPET_CHARS)
