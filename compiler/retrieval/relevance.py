"""How well a text bears on a query: the reranker's logit, or an estimate on the same scale when there is no model."""

import math
from collections import Counter
from collections.abc import Callable, Sequence

from ..models import Models, ModelsUnavailable
from .index import without_models
from .terms import terms


def coverage(query: str, texts: Sequence[str]) -> list[float]:
    """The share of the query's words that each text holds. A word that few of the texts hold counts for more."""
    wanted = set(terms(query))
    matches = [wanted.intersection(terms(text)) for text in texts]
    text_counts = Counter(word for words in matches for word in words)
    weights = {word: 1 + math.log((1 + len(texts)) / (1 + max(1, text_counts[word]))) for word in wanted}
    total = math.fsum(weights.values()) or 1  # The sums are exact, so that ties do not depend on the order of a set.
    return [math.fsum(weights[word] for word in words) / total for words in matches]


class Relevance:
    """Scores texts for a query with the reranker, or by their shared words when the reranker cannot be used."""

    def __init__(self, models: Models) -> None:
        self._models = models

    def scores(self, query: str, texts: Sequence[str], warn: Callable[[str], None] = lambda _: None) -> list[float]:
        """A logit for each text. Above about 0, the text bears on the query."""
        if not texts:
            return []
        if is_mostly_latin(query):  # The reranker reads no other script.
            try:
                return self._models.rerank(query, texts)
            except ModelsUnavailable as error:
                warn(without_models(error))
        return [20 * share - 10 for share in coverage(query, texts)]

    def likeliest(self, query: str, texts: Sequence[str], limit: int) -> list[int]:
        """The positions of up to `limit` texts that are worth scoring, chosen by their shared words."""
        if len(texts) <= limit:
            return list(range(len(texts)))
        shares = coverage(query, texts)
        return sorted(range(len(texts)), key=lambda position: -shares[position])[:limit]


def is_mostly_latin(text: str) -> bool:
    letters = [char for char in text if char.isalpha()]
    return 3 * sum(char > "\u024f" for char in letters) <= len(letters)
