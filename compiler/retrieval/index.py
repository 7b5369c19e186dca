"""One shelf, searchable by words, by meaning, or by both."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Literal

from ..models import Models, ModelsUnavailable
from ..storage.cache import Cache
from .keywords import Keywords
from .table import Filter, IndexedTable, Scores

if TYPE_CHECKING:
    from .vectors import Matrix, Vectors

Fusion = Literal["weighted", "rrf"]
DEPTH = 100
"""Candidates that each retriever brings to a fusion."""
EMBED_AT_ONCE = 64
"""A search embeds up to this many waiting rows. More are left to `sync`, so that a first answer is quick."""
MIN_COVERAGE = 0.9
VECTOR_WEIGHT = 0.7
FEEDBACK_HITS = 3
RRF_K = 60
CHANCE_COSINE = 0.15
"""Unrelated texts score up to about this, and are no hit."""


def best_first(scores: Scores) -> Scores:
    return dict(sorted(scores.items(), key=lambda item: -item[1]))


def fuse(rankings: Sequence[tuple[float, Scores]], fusion: Fusion = "weighted") -> Scores:
    """Combines (weight, ranking) pairs into scores from 0 to 1."""
    fused: Scores = {}
    for weight, scores in rankings:
        low, high = min(scores.values(), default=0), max(scores.values(), default=0)
        low = low if len(scores) >= DEPTH else min(low, 0)  # a short list's last row is not its worst possible
        for rank, (id, score) in enumerate(scores.items()):
            share = RRF_K / (RRF_K + rank) if fusion == "rrf" else (score - low) / (high - low) if high > low else 1
            fused[id] = fused.get(id, 0) + weight * share
    return best_first(fused)


class Index:
    def __init__(self, cache: Cache, shelf: IndexedTable, models: Models, fusion: Fusion, feedback: float = 0) -> None:
        """`feedback` is how far a hybrid search leans towards the meaning of its own first hits, in a second pass."""
        self._cache, self._shelf, self._models = cache, shelf, models
        self._feedback = feedback
        self._fusion = fusion
        self.keywords = Keywords(cache, shelf)

    @cached_property
    def vectors(self) -> "Vectors":
        from .vectors import Vectors

        return Vectors(self._cache, self._shelf, self._models)

    def embed_all(self, progress: Callable[[str, int, int], None]) -> int:
        if self._is_known_to_be_embedded():
            return 0
        return self.vectors.fill(progress=lambda done, total: progress(f"Embedding {self._shelf.table}", done, total))

    def embed_batch(self) -> int:
        """Embeds a few waiting rows, and gives their number."""
        return 0 if self._is_known_to_be_embedded() else self.vectors.fill(self.vectors.next_batch())

    def _is_known_to_be_embedded(self) -> bool:
        """Asked in SQL, so that a sync with nothing to do loads no vectors."""
        query = f"""select 1 from {self._shelf.table} as row
            where not exists (select 1 from vectors where model = ? and hash = row.hash)"""
        return "vectors" not in vars(self) and not self._cache.one(query, self._models.embedder_name)

    def similar(self, query: str, only: Filter, limit: int) -> Scores:
        """Among the rows that are embedded."""
        return self._near(self._models.embed([query])[0], only, limit, {})

    def _near(self, vector: "Matrix", only: Filter, limit: int, also: Scores) -> Scores:
        scores = self.vectors.search(vector, only, limit, list(also))
        return {id: score for id, score in scores.items() if score >= CHANCE_COSINE or id in also}

    def _fused(self, query: str, by_words: Scores, only: Filter, depth: int) -> Scores:
        def with_meaning(vector: "Matrix") -> Scores:
            by_meaning = self._near(vector, only, depth, by_words)
            return fuse([(1 - VECTOR_WEIGHT, by_words), (VECTOR_WEIGHT, by_meaning)], self._fusion)

        scores = with_meaning(vector := self._models.embed([query])[0])
        centre = self.vectors.centre(list(scores)[:FEEDBACK_HITS]) if self._feedback else None
        return scores if centre is None else with_meaning(vector + self._feedback * centre)

    def _coverage(self) -> tuple[int, int]:
        """How many rows are embedded, and how many wait. A first answer does not stop to list those."""
        if "vectors" not in vars(self) and not self._cache.one("select 1 from vectors"):
            return 0, self._cache.one(f"select count(*) from {self._shelf.table}")
        return self.vectors.coverage()

    def hybrid(self, query: str, only: Filter, warn: Callable[[str], None], depth: int = DEPTH) -> Scores:
        """Falls back on words alone, and says so, while embeddings are missing."""
        by_words = self.keywords.search(query, only, depth)
        try:
            embedded, waiting = self._coverage()
            if waiting <= EMBED_AT_ONCE or embedded >= MIN_COVERAGE * (embedded + waiting):
                self.vectors.fill(None if waiting <= EMBED_AT_ONCE else list(by_words)[:EMBED_AT_ONCE])
                return self._fused(query, by_words, only, depth) if embedded + waiting else {}
            warn(f"Searched by keywords alone: {waiting:,} {self._shelf.table} are not embedded. Run `freshwiki sync`.")
        except ModelsUnavailable as error:
            warn(without_models(error))
        return fuse([(1, by_words)])


def without_models(error: ModelsUnavailable) -> str:
    return f"Searched by keywords alone (BM25). {error}"
