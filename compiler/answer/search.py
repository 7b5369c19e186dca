"""What a search of the wiki and a search of the documents have in common."""

import re
from dataclasses import dataclass

from ..mirror.polling import ProgressCallback
from ..results import Retriever
from ..retrieval.index import Index, best_first
from ..retrieval.relevance import Relevance
from ..retrieval.table import Filter, Scores
from .context import QuestionContext

REWEIGHED = 30
"""How many of the best results are weighed again: by their type, conditions and links, or by the reranker."""
LINKING_HITS = 3
LINK_SHARE = 0.1
"""What one of the best hits links to gains this share of that hit's score."""


@dataclass(frozen=True, slots=True)
class SearchOptions:
    """The arguments of `Wiki.search` that say how to search."""

    retriever: Retriever = "hybrid"
    limit: int = 10
    type: str | None = None
    tag: str | None = None
    scope: str | None = None
    rerank: bool = False


class ExactString:
    """Finds a string through Markdown's escapes and line wrapping. A capital letter in it makes case count."""

    def __init__(self, query: str) -> None:
        self.longest_word = max(re.findall(r"[A-Za-z0-9]+", query), key=len, default="")
        """A text that lacks this word cannot match, which the database can check quickly."""
        self._pattern = re.compile("".join(map(_pattern_for, query)), re.IGNORECASE if query.islower() else 0)

    def matches(self, text: str) -> list[re.Match[str]]:
        return list(self._pattern.finditer(text))


def _pattern_for(char: str) -> str:
    if char == " ":
        return r"\s+"
    return re.escape(char) if char.isalnum() else r"\\?" + re.escape(char)


def retrieve(
    context: QuestionContext, index: Index, wanted: Filter, retriever: Retriever, limit: int, progress: ProgressCallback
) -> Scores:
    """Searches an index by words, by meaning or by both. A search by meaning first embeds whatever is waiting."""
    if retriever == "bm25":
        return index.keywords.search(context.question, wanted, limit)
    if retriever == "hybrid":
        return index.hybrid(context.question, wanted, context.warn, limit)
    index.embed_all(progress)
    return index.similar(context.question, wanted, limit)


def rerank(context: QuestionContext, texts: dict[int, str], relevance: Relevance) -> Scores:
    scores = relevance.scores(context.question, list(texts.values()), context.warn)
    return best_first(dict(zip(texts, scores, strict=True)))
