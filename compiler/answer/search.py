"""The five retrievers, over the wiki and over the sources."""

import posixpath
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from urllib.parse import unquote

from freshwiki.errors import UsageError
from freshwiki.sources.page.plain import plain

from ..catalog.catalog import SHARED_SCOPE, SNIPPET_CHARS, EntrySummary, label, link_keys
from ..mirror.fetching import DocumentKey
from ..mirror.mirror import DocumentState, among
from ..privacy.provenance import Provenance
from ..results import Hit, Retriever
from ..retrieval.index import DEPTH, Index, best_first
from ..retrieval.relevance import coverage
from ..retrieval.table import LABEL_SEPARATOR, Filter, Scores
from ..retrieval.terms import terms
from ..text.intent import intended_type
from .context import QuestionContext
from .walk import walk

ADJUSTED = 30
"""How many of a hybrid search's best are weighed by type, conditions and links."""
LINKING = 3
LINK_SHARE = 0.1
"""Of a top hit's score, which what it links to gains."""
TYPE_BONUS = READ_WHEN_BONUS = 0.15
SKIP_FACTOR = 0.5
CONDITION_MET = 0.6
_RELATIVE_LINK = re.compile(r"\]\(([^():#\s]{1,300})[#)]|\[\[([^\[\]|#\n]{1,200})")


@dataclass(frozen=True, slots=True)
class Search:
    retriever: Retriever = "hybrid"
    limit: int = 10
    type: str | None = None
    tag: str | None = None
    scope: str | None = None
    rerank: bool = False


def search_wiki(context: QuestionContext, search: Search) -> list[Hit]:
    workspace, query = context.workspace, context.question
    chosen = (("category", context.category), ("type", search.type), ("tag", search.tag))
    groups = [[label(kind, value)] for kind, value in chosen if value]
    groups += [[label("scope", search.scope), SHARED_SCOPE]] if search.scope else []
    only = context.visibility.filter(*groups)
    if search.retriever == "grep":
        word, count = _exact(query)
        scores = best_first({id: hits for id, text in workspace.catalog.containing(word) if (hits := len(count(text)))})
    elif search.retriever == "walk":
        ids = [workspace.catalog.id_of(entry.path) for entry in walk(context, [context.category or ""], only)]
        scores = {id: 1 / rank for rank, id in enumerate(ids, 1) if id}
    elif search.retriever == "hybrid":
        scores = rank_entries(context, only, search.limit)
    else:
        scores = _retrieve(context, workspace.entries, only, search, search.limit)
    if search.rerank:
        scores = _reranked(context, workspace.catalog.readable(list(scores)[: max(ADJUSTED, search.limit)]))
    if search.retriever == "grep":
        cards = [card for card in workspace.catalog.cards(list(scores)) if only.passes(card.labels)][: search.limit]
    else:
        cards = workspace.catalog.cards(list(scores)[: search.limit])
    cards = context.visibility.cards(cards)
    return [Hit(card.path, card.title, card.category or None, scores[card.id], card.snippet) for card in cards]


def rank_entries(context: QuestionContext, only: Filter, limit: int) -> Scores:
    """Words and meaning, then what an entry says of itself and what the best hits link to."""
    catalog, query = context.workspace.catalog, context.question
    scores = context.workspace.entries.hybrid(query, only, context.warn, max(limit, DEPTH))
    cards = catalog.cards(list(scores)[:ADJUSTED])
    wanted, words = intended_type(query), set(terms(query))

    def is_met(conditions: Sequence[str]) -> bool:
        return any(len(words & (needed := set(terms(one)))) >= CONDITION_MET * len(needed) > 0 for one in conditions)

    linked = {target: scores[id] for id, target in catalog.links([card.id for card in cards[:LINKING]])}
    for card in cards:
        labels = card.labels.split(LABEL_SEPARATOR)
        scores[card.id] += TYPE_BONUS * (wanted != "Fact" and label("type", wanted) in labels) + _link_bonus(
            card, linked
        )
        entry = catalog.entry(card.id) if "conditional" in labels else None
        if entry and is_met(entry.read_when):
            scores[card.id] += READ_WHEN_BONUS
        if (entry and is_met(entry.skip_when)) or label("status", "deprecated") in labels:
            scores[card.id] *= SKIP_FACTOR
    return best_first(scores)


def _link_bonus(card: EntrySummary, linked: dict[str, float]) -> float:
    return LINK_SHARE * max(linked.get(key, 0) for key in link_keys(card.path, card.title)) if linked else 0


def search_sources(context: QuestionContext, search: Search) -> list[Hit]:
    if search.retriever == "walk" or search.type or search.tag or search.scope:
        raise UsageError("Only the wiki has indexes to walk, and types, tags and scopes. Leave them out, or search it.")
    workspace, sources = context.workspace, context.sources
    context.await_sources(sources)
    found = _grep_sources(context, sources) if search.retriever == "grep" else _rank_sources(context, sources, search)
    ranked = sorted(found, key=lambda address: -found[address][0])
    hits: list[Hit] = []
    while ranked and len(hits) < search.limit:  # what has gone, or been restricted, since the last listing is left out
        batch, ranked = ranked[: search.limit - len(hits)], ranked[search.limit - len(hits) :]
        states = context.session.check(batch)
        for address in batch:
            state = states[address]
            copy = state if isinstance(state, DocumentState) else workspace.mirror.copy(*address)
            score, markdown = found[address]
            # The mirror stands in for a source that is out of reach, but its folder may have moved somewhere hidden.
            if copy and (copy is state or context.visibility.allows(Provenance.of_text(*address, markdown))):
                category = next(name for name in context.categories if copy.source in context.access.categories[name])
                hits.append(
                    Hit(
                        copy.id,
                        copy.title,
                        category,
                        score,
                        _snippet(context.question, markdown),
                        copy.source,
                        copy.url,
                    )
                )
    return hits


def _rank_sources(
    context: QuestionContext, sources: Sequence[str], search: Search
) -> dict[DocumentKey, tuple[float, str]]:
    mirror = context.workspace.mirror
    scores = _retrieve(context, context.workspace.passages, among(sources), search, max(DEPTH, 5 * search.limit))
    if search.rerank:
        scores = _reranked(context, mirror.readable(list(scores)[: max(ADJUSTED, 2 * search.limit)]))
    found: dict[DocumentKey, tuple[float, str]] = {}
    for span in mirror.spans(list(scores)):
        if (span.source, span.document) not in found and len(found) < 3 * search.limit:
            found[span.source, span.document] = (scores[span.id], mirror.text(*span[1:3])[span.start : span.end])
    if search.retriever == "hybrid" and not search.rerank:
        for (source, document), (score, markdown) in list(found.items())[:LINKING]:
            for path, name in set(_RELATIVE_LINK.findall(markdown)):
                target = posixpath.normpath(posixpath.join(posixpath.dirname(document), unquote(path) or f"{name}.md"))
                if target != document and (linked := found.get((source, target))):
                    found[source, target] = (linked[0] + LINK_SHARE * max(0, score - linked[0]), linked[1])
    return found


def _grep_sources(context: QuestionContext, sources: Sequence[str]) -> dict[DocumentKey, tuple[float, str]]:
    word, matches = _exact(context.question)
    found: dict[DocumentKey, tuple[float, str]] = {}
    for source, id, text in context.workspace.mirror.containing(word, sources):
        if hits := matches(text):
            line = max(text.rfind("\n", 0, hits[0].start()) + 1, hits[0].start() - SNIPPET_CHARS // 2)
            found[source, id] = (len(hits), text[line : line + 2 * SNIPPET_CHARS].partition("\n")[0])
    return found


def _exact(query: str) -> tuple[str, Callable[[str], list[re.Match[str]]]]:
    """A word to narrow by, and a finder of the string despite escapes and wrapping. Capitals make case count."""
    parts = [
        r"\s+" if char == " " else re.escape(char) if char.isalnum() else r"\\?" + re.escape(char) for char in query
    ]
    pattern = re.compile("".join(parts), re.IGNORECASE if query.islower() else 0)
    return max(re.findall(r"[A-Za-z0-9]+", query), key=len, default=""), lambda text: list(pattern.finditer(text))


def _retrieve(context: QuestionContext, index: Index, only: Filter, search: Search, limit: int) -> Scores:
    if search.retriever == "bm25":
        return index.keywords.search(context.question, only, limit)
    if search.retriever == "hybrid":
        return index.hybrid(context.question, only, context.warn, limit)
    index.embed_all(context.workspace.services.progress)
    return index.similar(context.question, only, limit)


def _reranked(context: QuestionContext, texts: dict[int, str]) -> Scores:
    scores = context.workspace.relevance.scores(context.question, [*texts.values()], context.warn)
    return best_first(dict(zip(texts, scores, strict=True)))


def _snippet(query: str, markdown: str) -> str:
    """From the sentence that has most of the query's words."""
    sentences = re.split(r"(?<=[.!?。]) ", plain(markdown))
    shares = coverage(query, sentences)
    return " ".join(sentences[shares.index(max(shares)) :])[:SNIPPET_CHARS]
