"""Turns measured sentences into findings: conflicts, which the engine must confirm, and texts to quote in a notice."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from freshwiki.sources.page.page import Quote

from ..engines.extract import side, touches, verbatim
from ..engines.protocol import NewText, Side
from ..mirror.fetching import FetchSession
from .bearing import Age, Bearing, Signals, bearing, may_contradict
from .evidence import Evidence, StoredStatement
from .governing import is_prose
from .judging import Judge
from .new_evidence import NewStatement
from .new_text import with_its_neighbours

MAX_COMPARED = 4
"""The most sentences that one survey has the engine compare with a claim."""
MAX_WEIGHED = 8
"""The most texts of which one survey asks the engine whether they bear on a claim."""


class _Candidate(NamedTuple):
    """A text that may be quoted in a notice."""

    sentence: Quote
    quote: Quote
    """The sentence with its new neighbours."""
    signals: Signals


class Weigher:
    """Collects the sentences that may bear on one claim, and then has the engine decide on all of them at once."""

    def __init__(self, question: str, claim: StoredStatement, judge: Judge, session: FetchSession) -> None:
        self._question, self._judge, self._session = question, judge, session
        self._claim = Side(claim.text, claim.evidence[0].place)
        self._rivals: dict[Quote, float] = {}
        self._candidates: list[_Candidate] = []

    def add(self, signals: Mapping[Quote, Signals], ages: Mapping[Quote, Age]) -> None:
        """`ages` also has the sentences that were not measured, which may be quoted beside one that was."""
        new = {quote for quote, age in ages.items() if age == "new"}
        for sentence in sorted(signals, key=lambda quote: -bearing(signals[quote])):
            measured = signals[sentence]
            # Within one page, similar items and rows are parallel facts.
            if may_contradict(measured) and (measured.position == "other page" or is_prose(sentence)):
                self._rivals[sentence] = measured.closeness
            # Chat repeats every subject all day, so only a remark that contradicts the claim is worth a notice.
            is_covered = touches(sentence, (candidate.quote for candidate in self._candidates))
            if bearing(measured) and not sentence.page.chat and not is_covered:
                quote = with_its_neighbours(sentence, new) if sentence in new else sentence
                self._candidates.append(_Candidate(sentence, quote, measured))

    def findings(self) -> tuple[list[NewStatement], bool]:
        """Returns the findings, and whether the engine made every comparison. Raises EngineError if it cannot work."""
        meter = self._session.meter
        rivals = sorted(self._rivals, key=lambda quote: -self._rivals[quote])[:MAX_COMPARED]
        comparisons = self._judge.compare([(self._claim, side(verbatim(r))) for r in rivals], meter) if rivals else []
        conflicts, settled = [], []
        for rival, comparison in zip(rivals, comparisons, strict=True):
            if comparison and comparison.relation != "compatible":
                settled.append(rival)
            if comparison and comparison.relation == "contradicts":
                found = self._stored(rival, verbatim(rival).text)
                conflicts.append(NewStatement(found, self._claim.text, comparison.reason))

        candidates = [candidate for candidate in self._likeliest() if candidate.sentence not in settled]
        texts = [NewText(self._question, self._claim, _side(candidate.quote)) for candidate in candidates]
        opinions = self._judge.bears(texts, meter) if texts else []
        by_signals = _chosen_by_signals(candidates)
        chosen = [
            candidate
            for candidate, opinion in zip(candidates, opinions, strict=True)
            if (candidate in by_signals if opinion is None else opinion)
        ]
        return [*conflicts, *self._notices(chosen)], all(comparisons)

    def findings_without_the_engine(self) -> list[NewStatement]:
        return self._notices(_chosen_by_signals(self._likeliest()))

    def _likeliest(self) -> list[_Candidate]:
        return sorted(self._candidates, key=lambda candidate: -bearing(candidate.signals))[:MAX_WEIGHED]

    def _notices(self, candidates: Sequence[_Candidate]) -> list[NewStatement]:
        return [
            NewStatement(
                self._stored(candidate.quote, _side(candidate.quote).text), may_be_old=candidate.signals.age != "new"
            )
            for candidate in candidates
        ]

    def _stored(self, quote: Quote, text: str) -> StoredStatement:
        return StoredStatement(text, (Evidence.of(quote, self._session.link(quote)),))


def _chosen_by_signals(candidates: Sequence[_Candidate]) -> list[_Candidate]:
    """All that govern the claim, and the first on its page and on other pages. The next are seldom more than alike."""
    chosen: list[_Candidate] = []
    for candidate in candidates:
        position = candidate.signals.position
        is_first = position == "governing" or all(other.signals.position != position for other in chosen)
        if is_first and bearing(candidate.signals) is Bearing.LIKELY:
            chosen.append(candidate)
    return chosen


def _side(quote: Quote) -> Side:
    return Side(quote.wording(urls=True), quote.place)
