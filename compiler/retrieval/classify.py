"""Routes a question to a category, by kernel ridge regression on meaning and on words."""

from __future__ import annotations

import math
import re
import threading
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING

from freshwiki.config.settings import CategorySettings

from ..models import Models, ModelsUnavailable
from ..text.lexer import terms

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    Array = NDArray[np.float32]
    Embed = Callable[[Sequence[str]], Array]

MAX_LEARNED = 600
"""How many questions are learned from, shared among the categories. A fit takes time with the cube of this."""
KEPT_FITS = 8
"""Askers who may use different categories each need a fit of their own."""
RIDGE = 0.1
WORD_WEIGHT = 0.07
SURE_LEAD = 0.1
SURE_LEAD_BY_WORDS = 0.5
MAX_CHANCE_COSINE = 0.24


@dataclass(frozen=True, slots=True)
class Ranking:
    """The categories that a question may belong to, and how clear the choice is."""

    names: tuple[str, ...]
    """The categories' names, likeliest first."""
    sure: bool
    """The first is far enough ahead that the others need not be tried."""
    fits: bool
    """False when the question is like nothing that these categories are known to cover."""


class Classifier:
    """Ranks the categories for a question.

    It learns from the categories' names, descriptions and examples, and from the questions of their entries.
    """

    def __init__(self, models: Models, categories: Mapping[str, CategorySettings], embed: Embed) -> None:
        self._models = models
        self._categories = categories
        self._embed = embed
        self._fits: dict[object, _Fit] = {}
        self._lock = threading.Lock()

    def rank(self, question: str, among: Collection[str], learned: Mapping[str, Sequence[str]]) -> Ranking:
        """Orders the categories in `among`. Without the embedder it goes by shared words alone."""
        names = tuple(name for name in self._categories if name in among)
        if len(names) < 2:
            return Ranking(names, sure=bool(names), fits=bool(names))
        per_category = max(1, MAX_LEARNED // len(names))
        questions = tuple(tuple(learned.get(name, ())[-per_category:]) for name in names)
        with suppress(ModelsUnavailable):
            vector = self._models.embed([question])[0]
            return self._fit(names, questions, self._embed).rank(question, vector)
        return self._fit(names, questions, None).rank(question, None)

    def _fit(self, names: tuple[str, ...], questions: tuple[tuple[str, ...], ...], embed: Embed | None) -> _Fit:
        """The fitted model for these categories. The most recently used ones are kept."""
        key = (names, questions, embed is None)
        with self._lock:
            fit = self._fits.pop(key, None)
            if fit is None:
                examples = {
                    name: _examples(name, self._categories[name], learned)
                    for name, learned in zip(names, questions, strict=True)
                }
                fit = _Fit(examples, embed)
            self._fits[key] = fit
            if len(self._fits) > KEPT_FITS:
                del self._fits[next(iter(self._fits))]
            return fit


def _examples(name: str, category: CategorySettings, learned: Sequence[str]) -> list[str]:
    """The texts that stand for a category. A description is mostly a list of topics, so each topic counts as one."""
    topics = re.split(r"[,;:、。\n]|\.\s|\band\b", category.description)
    texts = [re.sub(r"[-_/]", " ", name), category.description, *topics, *category.examples, *learned]
    return list(dict.fromkeys(text.strip() for text in texts if text.strip()))


@lru_cache(maxsize=4096)
def _fragments(text: str) -> frozenset[str]:
    """The text's runs of four letters, which match across endings, compounds and slips of spelling."""
    words = [f" {term.text.casefold()} " for term in terms(text, markup=False) if term.kind != "mark"]
    return frozenset(word[start : start + 4] for word in words for start in range(max(1, len(word) - 3)))


class _WordSimilarity:
    """Gives the TF-IDF cosine between a text and each text of a fixed list."""

    def __init__(self, texts: Sequence[str]) -> None:
        import numpy as np

        self._count = len(texts)
        bags = [_fragments(text) for text in texts]
        self._holders = Counter(word for bag in bags for word in bag)
        postings: defaultdict[str, dict[int, float]] = defaultdict(dict)
        for position, bag in enumerate(bags):
            for word, weight in self._weigh(bag).items():
                postings[word][position] = weight
        self._postings = {
            word: (np.array(list(weights)), np.array(list(weights.values()))) for word, weights in postings.items()
        }

    def cosines(self, text: str) -> Array:
        import numpy as np

        cosines = np.zeros(self._count, dtype=np.float32)
        for word, weight in self._weigh(_fragments(text)).items():
            if word in self._postings:
                positions, weights = self._postings[word]
                cosines[positions] += weight * weights
        return cosines

    def _weigh(self, bag: frozenset[str]) -> dict[str, float]:
        weights = {word: math.log(1 + self._count / max(1, self._holders[word])) for word in bag}
        length = math.hypot(*weights.values())
        return {word: weight / length for word, weight in weights.items()}


class _MeaningSimilarity:
    """Tells how alike in meaning a vector is to each vector of a fixed list."""

    def __init__(self, vectors: Array) -> None:
        self._vectors = vectors
        self._common = vectors.mean(axis=0) / 2  # What all the texts share says little about any category.
        self._centred = self._centre(vectors)
        # The more texts there are, the nearer the nearest comes by chance, and the more they say of what is covered.
        self._chance = min(MAX_CHANCE_COSINE, 0.04 * math.log(len(vectors)))

    def likeness(self, vectors: Array) -> Array:
        """The powers let a near neighbour count for much more than a vague likeness to many."""
        cosines = self._centre(vectors) @ self._centred.T
        likeness: Array = cosines * cosines * (1 + cosines) / 2
        return likeness

    def covers(self, vector: Array) -> bool:
        """Whether some vector of the list is nearer to this one than it would be by chance."""
        return bool((self._vectors @ vector).max() >= self._chance)

    def _centre(self, vectors: Array) -> Array:
        moved: Array = vectors - self._common
        moved /= (moved * moved).sum(axis=-1, keepdims=True) ** 0.5
        return moved


class _Fit:
    """A regression that is fitted to the examples of one set of categories."""

    def __init__(self, examples: Mapping[str, Sequence[str]], embed: Embed | None) -> None:
        import numpy as np

        self._names = tuple(examples)
        texts = [text for group in examples.values() for text in group]
        vectors = embed(texts) if embed else None
        self._words = _WordSimilarity(texts)
        self._meanings = None if vectors is None else _MeaningSimilarity(vectors)
        likeness = self._likeness(np.stack([self._words.cosines(text) for text in texts]), vectors)
        labels = np.repeat(np.eye(len(examples)), [len(group) for group in examples.values()], axis=0)
        self._weights = np.linalg.solve(likeness + RIDGE * np.eye(len(texts)), labels)

    def rank(self, question: str, vector: Array | None) -> Ranking:
        scores = (self._likeness(self._words.cosines(question), vector) @ self._weights).tolist()
        order = sorted(range(len(scores)), key=lambda position: -scores[position])
        names = tuple(self._names[position] for position in order)
        lead = scores[order[0]] - 2 * max(0, scores[order[1]])  # A weak score with no rival is a clear lead too.
        if self._meanings is None or vector is None:
            return Ranking(names, sure=lead >= SURE_LEAD_BY_WORDS, fits=True)
        return Ranking(names, sure=lead >= SURE_LEAD, fits=self._meanings.covers(vector))

    def _likeness(self, words: Array, vectors: Array | None) -> Array:
        if self._meanings is None or vectors is None:
            return words
        return self._meanings.likeness(vectors) + WORD_WEIGHT * words
