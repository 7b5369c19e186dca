"""Searches the wiki's entries."""

from collections.abc import Sequence
from dataclasses import dataclass

from ..catalog.catalog import SHARED_SCOPE, Catalog, label, link_keys, snippet_of
from ..freshness.known_stale import KnownStale
from ..mirror.polling import ProgressCallback
from ..results import Hit
from ..retrieval.index import DEPTH, Index, best_first
from ..retrieval.relevance import Relevance
from ..retrieval.table import LABEL_SEPARATOR, Filter, Scores
from ..retrieval.terms import terms
from ..text.intent import intended_type
from .context import QuestionContext
from .search import LINK_SHARE, LINKING_HITS, REWEIGHED, ExactString, SearchOptions, rerank, retrieve
from .walk import IndexWalker

TYPE_BONUS = READ_WHEN_BONUS = 0.15
SKIP_FACTOR = 0.5
CONDITION_MET = 0.6
"""The share of a `read_when` or `skip_when` line's words that a query must have to meet it."""


@dataclass(frozen=True)
class WikiSearch:
    """Finds entries with any of the five retrievers.

    It checks no claim against its source, but leaves out those that are already known to have changed or gone.
    """

    catalog: Catalog
    index: Index
    walker: IndexWalker
    relevance: Relevance
    stale: KnownStale
    progress: ProgressCallback

    def search(self, context: QuestionContext, options: SearchOptions) -> list[Hit]:
        wanted = _filter(context, options)
        scores = self._scores(context, wanted, options)
        if options.rerank:
            best = list(scores)[: max(REWEIGHED, options.limit)]
            scores = rerank(context, self.catalog.readable(best), self.relevance)
        if options.retriever == "grep":  # the only one that could not apply the filter itself
            summaries = [summary for summary in self.catalog.summaries(list(scores)) if wanted.passes(summary.labels)]
        else:
            summaries = self.catalog.summaries(list(scores)[: options.limit])
        summaries = context.visibility.summaries(summaries[: options.limit])
        reduced = self.stale.without_stale_claims([summary.id for summary in summaries])
        return [
            Hit(path, title, category or None, scores[id], snippet_of(reduced[id]) if id in reduced else snippet)
            for id, path, title, category, snippet, _ in summaries
        ]

    def rank(self, context: QuestionContext, wanted: Filter, limit: int) -> Scores:
        """Ranks by words and meaning, and then by what an entry says of itself and what the best hits link to."""
        scores = self.index.hybrid(context.question, wanted, context.warn, max(limit, DEPTH))
        best = self.catalog.summaries(list(scores)[:REWEIGHED])
        wanted_type, query_terms = intended_type(context.question), set(terms(context.question))
        links = self.catalog.links([summary.id for summary in best[:LINKING_HITS]])
        linking_scores = {target: scores[id] for id, target in links}
        for summary in best:
            labels = summary.labels.split(LABEL_SEPARATOR)
            entry = self.catalog.entry(summary.id) if "conditional" in labels else None
            score = scores[summary.id]
            if wanted_type != "Fact" and label("type", wanted_type) in labels:
                score += TYPE_BONUS
            if linking_scores:
                score += LINK_SHARE * max(linking_scores.get(key, 0) for key in link_keys(summary.path, summary.title))
            if entry and _meets_any(query_terms, entry.read_when):
                score += READ_WHEN_BONUS
            if (entry and _meets_any(query_terms, entry.skip_when)) or label("status", "deprecated") in labels:
                score *= SKIP_FACTOR
            scores[summary.id] = score
        return best_first(scores)

    def _scores(self, context: QuestionContext, wanted: Filter, options: SearchOptions) -> Scores:
        if options.retriever == "grep":
            exact = ExactString(context.question)
            counts = {id: len(exact.matches(text)) for id, text in self.catalog.containing(exact.longest_word)}
            reduced = self.stale.without_stale_claims([id for id, count in counts.items() if count])
            counts |= {id: len(exact.matches(entry.text)) for id, entry in reduced.items()}
            return best_first({id: count for id, count in counts.items() if count})
        if options.retriever == "walk":
            entries = self.walker.walk(context, [context.category or ""], wanted)
            ids = [self.catalog.id_of(entry.path) for entry in entries]
            return {id: 1 / rank for rank, id in enumerate(ids, 1) if id}
        if options.retriever == "hybrid":
            return self.rank(context, wanted, options.limit)
        return retrieve(context, self.index, wanted, options.retriever, options.limit, self.progress)


def _filter(context: QuestionContext, options: SearchOptions) -> Filter:
    chosen = {"category": context.category, "type": options.type, "tag": options.tag}
    groups = [[label(kind, value)] for kind, value in chosen.items() if value]
    if options.scope:
        groups.append([label("scope", options.scope), SHARED_SCOPE])
    return context.visibility.filter(*groups)


def _meets_any(query_terms: set[str], conditions: Sequence[str]) -> bool:
    each = (set(terms(condition)) for condition in conditions)
    return any(needed and len(query_terms & needed) >= CONDITION_MET * len(needed) for needed in each)
