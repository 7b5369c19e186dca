"""Measures how near sentences and passages are to one claim, with the small local models."""

import re
from collections.abc import Collection, Mapping, Sequence
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING, cast

from freshwiki.sources.page.page import Quote

from ..engines.extract import as_read, likeness
from ..mirror.fetching import DocumentKey, FetchSession
from ..mirror.mirror import PassageRow
from ..mirror.passages import PassageRanker
from ..mirror.replaced import sentences_of
from ..mirror.versions import VersionChoice
from ..models import Models, ModelsUnavailable
from ..retrieval.relevance import is_mostly_latin
from ..storage.cache import Cache
from .bearing import CLOSE, RELATED, UNSCORED, Age, Position, Signals
from .evidence import StoredStatement
from .governing import governs, restricts, retires, tells_of_a_change
from .new_evidence import Baseline

if TYPE_CHECKING:
    from ..retrieval.vectors import Matrix

EMBEDDED = 256
"""Besides those that keywords find, a survey embeds up to this many of the latest new passages."""
PASSAGES_READ = 6
"""It reads this many passages of other pages by meaning, and as many by keywords."""
SENTENCES_EMBEDDED = 150
SENTENCES_SCORED = 12

_WORD = re.compile(r"-*\w[\w-]+")


class Gauge:
    """Measures text against one claim and its question. `places` are the claim's quotes in the live documents."""

    def __init__(
        self,
        question: str,
        claim: StoredStatement,
        places: Sequence[Quote],
        sources: Collection[str],
        session: FetchSession,
        *,
        ranker: PassageRanker,
        models: Models,
        cache: Cache,
    ) -> None:
        self._question, self._claim, self._places = question, claim, places
        self._sources, self._session, self._mirror = sources, session, session.fetcher.mirror
        self._ranker, self._models, self._cache = ranker, models, cache
        self._versions = VersionChoice(self._mirror, question, beside=claim.addresses)

    def nearest_passages(self, after: int, since: int) -> list[PassageRow]:
        """The passages of other pages with an id above `after` that are worth reading. Those above `since` are new."""
        own = self._claim.addresses
        by_words = [row for row in self._by_words if row.id > after and (row.source, row.document) not in own]
        latest = self._mirror.passages_after(max(after, since), self._sources, EMBEDDED)
        latest = [row for row in latest if self._versions.allows((row.source, row.document))]
        new = [row for row in (*by_words, *latest) if row.id > since and (row.source, row.document) not in own]
        closeness = self._closeness_of_passages(list(dict.fromkeys(new)))
        by_meaning = sorted((row for row in closeness if closeness[row] >= RELATED), key=lambda row: -closeness[row])
        return list(dict.fromkeys([*by_meaning[:PASSAGES_READ], *by_words[:PASSAGES_READ]]))

    def signals(self, ages: Mapping[Quote, Age], baseline: Baseline) -> dict[Quote, Signals]:
        """The signals of the sentences that govern the claim or are nearest to it, in that order."""
        since = baseline.sequence
        ages = {quote: age for quote, age in ages.items() if self._versions.allows_quote(quote)}
        positions = {sentence: self._position(sentence, baseline) for sentence in self._worth_measuring(ages)}
        sentences = sorted(positions, key=lambda quote: positions[quote] != "governing")[:SENTENCES_EMBEDDED]
        closeness = dict(zip(sentences, self._closeness([quote.wording() for quote in sentences]), strict=True))
        sentences.sort(key=lambda quote: -closeness[quote])
        related = [quote for quote in sentences if closeness[quote] >= RELATED][:SENTENCES_SCORED]
        claim_logit, logits = self._logits(related)

        # The old sentences cost most, and matter only beside a new one that is close.
        needs_old = any(ages[quote] == "new" and closeness[quote] >= CLOSE[positions[quote]] for quote in related)
        closest_old = max(self._closeness(self._old_sentences(since)), default=0) if needs_old else 0
        names = {quote: self._names_in(quote.wording()) for quote in sentences if ages[quote] == "new"}
        rare_names = {name for name in set().union(*names.values()) if self._is_rare(name, since)}
        return {
            quote: Signals(
                age=ages[quote],
                position=positions[quote],
                closeness=closeness[quote],
                closest_old=closest_old,
                logit=logits.get(quote, UNSCORED),
                claim_logit=claim_logit,
                shares_a_rare_name=not rare_names.isdisjoint(names.get(quote, ())),
                tells_of_a_change=tells_of_a_change(quote),
                restricts=restricts(quote),
                retires_the_page=any(retires(quote, place.page) for place in self._places),
            )
            for quote in sorted(sentences, key=lambda quote: positions[quote] != "governing")
        }

    def _worth_measuring(self, ages: Mapping[Quote, Age]) -> list[Quote]:
        """Text that is not new counts only if it looks like an answer, so its words can choose among it."""
        others = [quote for quote, age in ages.items() if age in ("old", "unknown")]
        query = f"{self._question} {self._claim.text}"
        likely = self._ranker.relevance.likeliest(query, [as_read(quote) for quote in others], SENTENCES_SCORED)
        return [quote for quote, age in ages.items() if age in ("new", "suspect")] + [others[index] for index in likely]

    def _logits(self, sentences: Sequence[Quote]) -> tuple[float, dict[Quote, float]]:
        """The reranker's scores for the question: that of the claim, and those of the sentences."""
        if not sentences:
            return UNSCORED, {}
        claim = f"{self._claim.evidence[0].place}: {self._claim.text}"
        claim_logit, *logits = self._ranker.relevance.scores(self._question, [claim, *map(as_read, sentences)])
        return claim_logit, dict(zip(sentences, logits, strict=True))

    def _position(self, sentence: Quote, baseline: Baseline) -> Position:
        places = [place for place in self._places if place.page.address == sentence.page.address]
        if not places:
            return "other page"
        is_governing = any(governs(sentence, place, baseline.subsections) for place in places)
        return "governing" if is_governing else "same page"

    @cached_property
    def _by_words(self) -> list[PassageRow]:
        """What keywords find for the question, the claim and its page's title, taken from each in turn."""
        queries = (self._question, self._claim.text, self._claim.evidence[0].title)
        rankings = [self._ranker.by_words(query, self._sources, self._session, self._versions) for query in queries]
        ranked = sorted((rank, row) for rows in rankings for rank, row in enumerate(rows))
        return list(dict.fromkeys(row for _, row in ranked))

    def _old_sentences(self, since: int) -> list[str]:
        """The sentences most like the claim that were already there."""
        found = (sentence for row in self._by_words for sentence in self._old_sentences_of(row, since))
        return list(islice(found, SENTENCES_EMBEDDED))

    def _is_rare(self, name: str, since: int) -> bool:
        rows = self._ranker.by_words(name, self._sources, self._session)
        return not any(name in _words(sentence) for row in rows for sentence in self._old_sentences_of(row, since))

    def _old_sentences_of(self, row: PassageRow, since: int) -> list[str]:
        """It has none in the claim's own section. They are only measured and never shown, so a copy will do."""
        state = self._mirror.state(row.source, row.document)
        if not state:
            return []
        passage = Quote(self._mirror.page(state), row.start, row.end)
        if _section(passage) in map(_section, self._places):
            return []
        sentences = sentences_of(passage)
        new = self._mirror.replaced.new_since(since, sentences) if row.id > since else []
        return [sentence.wording() for sentence in sentences if sentence not in new]

    def _names_in(self, text: str) -> set[str]:
        """Those of the claim's names that the text has, in any case."""
        return self._names.intersection(_words(text))

    @cached_property
    def _names(self) -> set[str]:
        """The claim's names, and the command that opens each piece of its code, with that command's options."""
        from ..text.lexer import terms

        found = terms(self._claim.text)
        names = {word for term in found if term.kind == "name" for word in _words(term.text)}
        for code in (_words(term.text) for term in found if term.kind == "code"):
            names.update(code[:1], (word for word in code if word.startswith("-")))
        return names

    @cached_property
    def _midpoint(self) -> "Matrix | None":
        """It is None if the embedder is missing or cannot read the claim. Shared words then stand in for it."""
        if not is_mostly_latin(self._claim.text):
            return None
        try:
            total = self._models.embed([self._question, self._claim.text]).sum(axis=0)
        except ModelsUnavailable:
            return None
        return cast("Matrix", total / (total @ total) ** 0.5)

    def _closeness(self, texts: Sequence[str]) -> list[float]:
        if not texts or self._midpoint is None:
            return [likeness(self._claim.text, text) for text in texts]
        return list(map(float, self._models.embed(texts) @ self._midpoint))

    def _closeness_of_passages(self, rows: Sequence[PassageRow]) -> dict[PassageRow, float]:
        """Their embeddings are stored, so that every other claim and every search can use them."""
        texts = self._mirror.readable([row.id for row in rows])
        rows = [row for row in rows if row.id in texts]
        if not rows or self._midpoint is None:
            return {}
        from ..retrieval.vectors import embed_cached

        vectors = embed_cached(self._cache, self._models, [texts[row.id] for row in rows], [row.hash for row in rows])
        return dict(zip(rows, map(float, vectors @ self._midpoint), strict=True))


def _section(quote: Quote) -> tuple[DocumentKey, int]:
    return quote.page.address, quote.page.section_at(quote.start)


def _words(text: str) -> list[str]:
    return _WORD.findall(text.casefold())
