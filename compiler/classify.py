"""Routes a question to a category, by kernel ridge regression on meaning and on words."""

from __future__ import annotations

import math
import re
import threading
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING

from freshwiki.compiler.models import Models, ModelsUnavailable
from freshwiki.compiler.terms import keywords
from freshwiki.config.settings import CategorySettings

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    Array = NDArray[np.float32]
    Embed = Callable[[Sequence[str]], Array]

MAX_LEARNED = 1500  # questions in all, shared among the categories: a fit takes time with the cube of this
KEPT_FITS = 8  # askers who may use different categories need a fit each
RIDGE = 0.1
WORD_WEIGHT = 0.15
SURE_LEAD = 0.2
MAX_CHANCE_COSINE = 0.24


@dataclass(frozen=True, slots=True)
class Ranking:
    names: tuple[str, ...]
    """Likeliest first."""
    sure: bool
    """The first is far enough ahead that the others need not be tried."""
    fits: bool
    """False when the question is like nothing that these categories are known to cover."""


class Classifier:
    """Learns from the categories' names, descriptions and examples, and from the questions of their entries."""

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
        questions = tuple(tuple(learned.get(name, ())[-max(1, MAX_LEARNED // len(names)) :]) for name in names)
        with suppress(ModelsUnavailable):
            vector = self._models.embed([question])[0]
            return self._fit(names, questions, self._embed).rank(question, vector)
        return self._fit(names, questions, None).rank(question, None)

    def _fit(self, names: tuple[str, ...], questions: tuple[tuple[str, ...], ...], embed: Embed | None) -> _Fit:
        key = (names, questions, embed is None)
        with self._lock:
            fit = self._fits.pop(key, None) or _Fit(
                {name: _texts(name, self._categories[name], own) for name, own in zip(names, questions, strict=True)},
                embed,
            )
            self._fits[key] = fit
            if len(self._fits) > KEPT_FITS:
                del self._fits[next(iter(self._fits))]
            return fit


def _texts(name: str, category: CategorySettings, learned: Sequence[str]) -> list[str]:
    """A description is mostly a list of topics, and each topic is an example too."""
    topics = re.split(r"[,;:、。\n]|\.\s|\band\b", category.description)
    texts = [re.sub(r"[-_/]", " ", name), category.description, *topics, *category.examples, *learned]
    return list(dict.fromkeys(text.strip() for text in texts if text.strip()))


class _Words:
    """The TF-IDF cosine of a text with each of a fixed list."""

    def __init__(self, texts: Sequence[str]) -> None:
        import numpy as np

        self._count = len(texts)
        bags = [set(keywords(text)) for text in texts]
        self._holders = Counter(word for bag in bags for word in bag)
        postings: defaultdict[str, dict[int, float]] = defaultdict(dict)
        for position, bag in enumerate(bags):
            for word, weight in self._weigh(bag).items():
                postings[word][position] = weight
        self._postings = {word: (np.array(list(at)), np.array(list(at.values()))) for word, at in postings.items()}

    def cosines(self, text: str) -> Array:
        import numpy as np

        cosines = np.zeros(self._count, dtype=np.float32)
        for word, weight in self._weigh(set(keywords(text))).items():
            if word in self._postings:
                positions, weights = self._postings[word]
                cosines[positions] += weight * weights
        return cosines

    def _weigh(self, bag: set[str]) -> dict[str, float]:
        weights = {word: math.log(1 + self._count / max(1, self._holders[word])) for word in bag}
        length = math.hypot(*weights.values())
        return {word: weight / length for word, weight in weights.items()}


class _Fit:
    def __init__(self, examples: Mapping[str, Sequence[str]], embed: Embed | None) -> None:
        import numpy as np

        self._names = tuple(examples)
        texts = [text for own in examples.values() for text in own]
        self._words = _Words(texts)
        self._vectors = embed(texts) if embed else None
        cosines = None if self._vectors is None else self._vectors @ self._vectors.T
        likeness = _likeness(np.stack([self._words.cosines(text) for text in texts]), cosines)
        labels = np.repeat(np.eye(len(examples)), [len(own) for own in examples.values()], axis=0)
        self._weights = np.linalg.solve(likeness + RIDGE * np.eye(len(texts)), labels)
        # The more texts there are, the nearer the nearest comes by chance, and the more they say of what is covered.
        self._chance = min(MAX_CHANCE_COSINE, 0.04 * math.log(len(texts)))

    def rank(self, question: str, vector: Array | None) -> Ranking:
        words = self._words.cosines(question)
        cosines = None if self._vectors is None or vector is None else self._vectors @ vector
        scores = (_likeness(words, cosines) @ self._weights).tolist()
        order = sorted(range(len(scores)), key=lambda position: -scores[position])
        return Ranking(
            tuple(self._names[position] for position in order),
            sure=scores[order[0]] - scores[order[1]] >= (SURE_LEAD if cosines is not None else 2 * SURE_LEAD),
            fits=cosines is None or bool(cosines.max() >= self._chance),
        )


def _likeness(words: Array, cosines: Array | None) -> Array:
    """The cube lets near neighbours count for much more than a vague likeness to many."""
    return words if cosines is None else cosines**3 + WORD_WEIGHT * words
