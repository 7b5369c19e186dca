"""Looks in the sources for what someone says that the answer should have been."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from freshwiki.sources.page.page import Quote
from freshwiki.sources.page.plain import plain
from freshwiki.wiki_branch.store import Deferred

from ..engines.extract import as_read, likeness, units_of, verbatim
from ..engines.protocol import Case, Side
from ..freshness.evidence import StoredStatement
from ..freshness.judging import Judge
from ..mirror.fetching import FetchSession
from ..mirror.passages import PassageRanker, SourceSearch
from ..mirror.polling import Poller
from ..mirror.versions import VersionChoice
from ..retrieval.terms import terms
from .correction_text import (
    adds_words,
    assertions,
    figures,
    fits_in,
    is_only_figures_of,
    may_support,
    quotations,
    sentences,
    shares_the_words,
    stands_alone,
    subject_words,
)
from .pasted import pasted_from, without_step_numbers, words_of

PASSAGES_READ = 8
"""How many of the best passages by keywords are searched for the correction's own words."""
SENTENCES_SCORED = 20
SENTENCES_JUDGED = 3
MIN_OWN_WORDS = 3
"""Fewer words than this, such as "25 days", may be a whole item of any list."""


@dataclass(frozen=True)
class Correction:
    """What a person typed, and what they were correcting."""

    text: str
    question: str
    given: Sequence[str]
    """The statements of the answer."""


@dataclass(frozen=True)
class CorrectionChecker:
    """Finds a source's own sentences for a correction. The words of the correction itself are never kept."""

    poller: Poller
    ranker: PassageRanker
    judge: Judge
    trusts_new_words: bool = False
    """Whether the engine can judge words that the source lacks. A small model takes "pay $50" for "get $50"."""

    def support_for(
        self, correction: Correction, sources: Collection[str], session: FetchSession
    ) -> list[StoredStatement]:
        """Sentences that say all that the correction says, or none. Raises Deferred if the engine gives no verdict."""
        self.poller.refresh(sources, session.meter, patience=None, force=True)
        text = without_step_numbers(correction.text)
        if quote := self._own_words(text, correction, sources, session):
            return [StoredStatement.of(verbatim(quote), session)]
        quotes = []
        for sentence in assertions(text):
            quote = self._own_words(sentence, correction, sources, session)
            if not (quote := quote or self._other_words(plain(sentence), correction, sources, session)):
                return []  # A part of the correction would be a weaker fact than the person meant.
            quotes.append(quote)
        return [StoredStatement.of(verbatim(quote), session) for quote in dict.fromkeys(quotes)]

    def support_for_parts(
        self, answer: str, question: str, sources: Collection[str], session: FetchSession
    ) -> Iterator[StoredStatement | None]:
        """Yields the source's sentence for each part of an owner's answer, or None for a part that no source has.

        Unlike in a correction, no word is passed over as a protest or as the lead-in to a quotation.
        """
        self.poller.refresh(sources, session.meter, patience=None, force=True)
        correction, text = Correction(answer, question, ()), without_step_numbers(answer)
        if quote := self._place_of(text, text, question, sources, session):
            yield StoredStatement.of(verbatim(quote), session)
            return
        for sentence in sentences(text):
            quote = self._place_of(sentence, sentence, question, sources, session)
            quote = quote or self._other_words(plain(sentence), correction, sources, session)
            yield StoredStatement.of(verbatim(quote), session) if quote else None

    def _own_words(
        self, text: str, correction: Correction, sources: Collection[str], session: FetchSession
    ) -> Quote | None:
        """The place where a current page has these very words, or the words that they quote."""
        # Someone who quotes the answer itself, with words of their own around it, is not agreeing with it.
        given = [" ".join(words_of(statement)) for statement in correction.given]
        quoted = [part for part in quotations(text) if not any(" ".join(words_of(part)) in said for said in given)]
        places = (self._place_of(wording, text, correction.question, sources, session) for wording in (text, *quoted))
        return next(filter(None, places), None)

    def _place_of(
        self, wording: str, text: str, question: str, sources: Collection[str], session: FetchSession
    ) -> Quote | None:
        """Where a page has a wording that is all or part of the text. If several do, the question chooses."""
        if not subject_words(wording) or len(words_of(wording)) < MIN_OWN_WORDS:
            return None
        found = dict.fromkeys(self._places_of(wording, sources, session))
        quotes = [quote for quote in found if may_support(quote, plain(text))]
        return next(iter(self._best_first(question, quotes) if len(quotes) > 1 else quotes), None)

    def _places_of(self, wording: str, sources: Collection[str], session: FetchSession) -> Iterator[Quote]:
        for row in self.ranker.by_words(plain(wording), sources, session)[:PASSAGES_READ]:
            page = session.page(row.source, row.document)
            if page and (quote := pasted_from(wording, page, page.section_at(row.start))):
                yield quote

    def _other_words(
        self, text: str, correction: Correction, sources: Collection[str], session: FetchSession
    ) -> Quote | None:
        """A sentence that has every figure and name of the text, and that the engine finds to support it."""
        if not subject_words(text) and set(terms(text)) <= set(terms(correction.question)):
            return None  # It adds nothing to the question.
        question, search = correction.question, SourceSearch(self.ranker, sources, session, lambda notice: None)
        search = search.of_versions(VersionChoice(session.fetcher.mirror, question))
        query = text if stands_alone(text) else f"{question} {text}"
        passages = [
            passage for words in dict.fromkeys([query, f"{question} {text}"]) for passage in search.search(words)
        ]
        units = list(dict.fromkeys(unit for passage in passages for unit in units_of(passage.quote)))
        quotes = [quote for quote in units if may_support(quote, text) and shares_the_words(text, quote)]
        if not self.trusts_new_words:
            quotes = [quote for quote in quotes if not adds_words(text, quote, question)]
        if not stands_alone(text):
            quotes = self._answering(
                question, text, [quote for quote in quotes if fits_in(text, quote, question)], units
            )
        quotes = self._best_first(query, quotes)[:SENTENCES_JUDGED]
        if quotes and is_only_figures_of(text, quotes[0]):
            return quotes[0]  # The sentence has the figures, and there are no words for the engine to judge.

        cases = [Case(text, (quote.text,), quote.place, (question,), (quote,), (quote.page,)) for quote in quotes]
        for quote, verdict in zip(quotes, self.judge.rule(cases, session), strict=True):
            if isinstance(verdict, str):
                raise Deferred(verdict)
            if verdict.state == "holds" and not self._contradicts(quote, text, session):
                return quote
        return None

    def _answering(self, question: str, text: str, quotes: Sequence[Quote], units: Sequence[Quote]) -> list[Quote]:
        """The quotes that answer the question, since a correction such as "28 days" means nothing without it.

        "Part-time staff get 15 days" does not, if a likelier number of days goes with more of the question's words.
        """
        asked, kinds = set(terms(question)), _kinds_of_figure(text)
        rivals = [unit for unit in units if kinds and kinds <= _kinds_of_figure(unit.wording())]
        scores = self._scores(question, quotes) | self._scores(question, rivals)
        shared = {unit: len(asked.intersection(terms(as_read(unit)))) for unit in scores}

        def is_outdone(quote: Quote) -> bool:
            likelier = [rival for rival in scores if rival in rivals and scores[rival] > scores[quote]]
            return any(
                shared[rival] > shared[quote] or (shared[rival] == shared[quote] and _are_parallel(rival, quote))
                for rival in likelier
                if rival not in quotes
            )

        return [quote for quote in quotes if scores.get(quote, 0) > 0 and not is_outdone(quote)]

    def _best_first(self, query: str, quotes: Sequence[Quote]) -> list[Quote]:
        """The likeliest of the quotes, with those from documents before those from chat."""
        scores = self._scores(query, quotes)
        return sorted(scores, key=lambda quote: (quote.page.chat, -scores[quote]))

    def _scores(self, query: str, quotes: Sequence[Quote]) -> dict[Quote, float]:
        """The reranker's logit for each of the quotes that are worth scoring."""
        relevance, texts = self.ranker.relevance, list(map(as_read, quotes))
        likely = relevance.likeliest(query, texts, SENTENCES_SCORED)
        scores = relevance.scores(query, [texts[index] for index in likely])
        return {quotes[index]: score for index, score in zip(likely, scores, strict=True)}

    def _contradicts(self, quote: Quote, text: str, session: FetchSession) -> bool:
        pair = (Side(text, quote.place), Side(verbatim(quote).text, quote.place))
        (comparison,) = self.judge.compare([pair], session.meter)
        return not comparison or comparison.relation == "contradicts"


def _are_parallel(first: Quote, second: Quote) -> bool:
    """Whether most of their words are the same, as in the policies of two countries."""
    return likeness(first.wording(), second.wording()) > 1 / 2


def _kinds_of_figure(text: str) -> set[tuple[str, str]]:
    """What the text's figures measure, such as a time or a sum of money."""
    return {(term.kind, term.unit.partition(" ")[0]) for term in figures(text)}
