"""Finds what fingerprints cannot see: a new passage that contradicts a remembered answer, or answers better.

A survey is one such search for one answer. Its result is stored, so that the next survey reads only newer passages.
"""

import math
from collections.abc import Callable, Collection, Sequence
from enum import IntEnum
from functools import lru_cache

import msgspec

from freshwiki.errors import EngineError
from freshwiki.sources.page.page import Quote

from ..engines.extract import ALIKE, Candidate, candidates, likeness, may_disagree, run_of, side, touches, verbatim
from ..engines.procedures import is_given, procedures_in
from ..engines.protocol import Side, Statement
from ..mirror.fetching import FetchSession
from ..mirror.mirror import DocumentState, PassageRow
from ..mirror.passages import PassageRanker, SourceSearch
from ..questions import question_key
from ..storage.cache import Cache, reader
from .evidence import StoredStatement, key_of
from .judging import Judge

MAX_COMPARED = 4
"""The most new sentences that one survey has the engine compare with the answer."""
RIVAL_REACH = 6.0
"""A new sentence in similar words is compared with the answer if it scores at most this many logits below it."""
MAX_ADDED = 2
"""The most new sentences that one survey adds to the answer."""
SIBLING_REACH = 3.0
"""If an answer quotes several items of a list, another item joins it if it scores at most this many logits below it."""


class Drift(IntEnum):
    """How much an answer's own pages have changed since it was rated."""

    NONE = 0
    PAGE_EDITED = 1
    FACT_CHANGED = 2


LEADS = {Drift.NONE: (1.5, math.inf), Drift.PAGE_EDITED: (0.0, 1.0), Drift.FACT_CHANGED: (-2.0, 1.0)}
"""The logits by which a sentence must beat the answer to be added to it: on the answer's own page, and on another.

The lead is negative after a fact has changed, because a rewritten fact often takes more than one sentence.
"""


class NewStatement(msgspec.Struct, frozen=True):
    """A statement in the sources that bears on a remembered answer and is not part of it."""

    found: StoredStatement
    against: str | None = None
    """The text of the claim that it contradicts. If this is None, the statement adds to the answer."""
    reason: str = ""


class NewEvidence(msgspec.Struct, frozen=True):
    """The result of a survey."""

    sequence: int = 0
    """The mirror's sequence number at the time of the survey. Passages with a higher id have not been looked at."""
    findings: tuple[NewStatement, ...] = ()


_read_survey = reader(NewEvidence)
_SELECT_SURVEY = "select survey from surveys where key = ?"


@lru_cache(maxsize=1024)  # Every known question needs its keys.
def _keys(question: str, texts: tuple[str, ...], sources: tuple[str, ...]) -> tuple[str, str]:
    """The keys of a survey: one for this question, and one shared by all questions that these statements answer.

    A new passage may improve the answer to one question only, so each question has its own survey. A question that has
    none yet starts from the latest survey of the same statements.
    """
    shared = key_of([*sorted(texts), *sources])
    return shared + question_key(question), shared


class NewEvidenceScanner:
    """Surveys the passages that are new to a remembered answer. In each method, `said` is that answer's statements."""

    def __init__(self, cache: Cache, ranker: PassageRanker, judge: Judge) -> None:
        self._cache, self._ranker, self._judge = cache, ranker, judge

    def store(
        self, question: str, said: Sequence[StoredStatement], sources: Collection[str], survey: NewEvidence
    ) -> None:
        """Stores a survey, for the next one to start from."""
        keys = _keys(question, tuple([statement.text for statement in said]), tuple(sources))
        rows = [(key, msgspec.json.encode(survey)) for key in keys]
        with self._cache.writing() as db:
            db.executemany("insert or replace into surveys values (?, ?)", rows)

    def survey(
        self,
        question: str,
        said: Sequence[StoredStatement],
        sources: Collection[str],
        session: FetchSession,
        warn: Callable[[str], None],
        drift: Drift,
    ) -> NewEvidence:
        """Costs one lookup when nothing is new. A finding is given to every asker until its own text changes."""
        sequence = session.fetcher.mirror.sequence
        own, shared = _keys(question, tuple([statement.text for statement in said]), tuple(sources))
        stored = self._cache.value(_SELECT_SURVEY, own) or self._cache.value(_SELECT_SURVEY, shared)
        last = _read_survey(stored) if stored else NewEvidence()
        if last.findings and not all(_stands(finding, session) for finding in last.findings):
            last, drift = NewEvidence(), max(drift, Drift.PAGE_EDITED)
        if last.sequence >= sequence:
            return last
        passages = self._new_passages(question, said, sources, last.sequence, session)
        steps = _changed_procedures(said, passages, session) if drift and passages else []
        # With no earlier survey every passage counts as new, though most were there when the answer was rated.
        if last.sequence:
            drift = max(drift, Drift.PAGE_EDITED)
        sentences = self._new_sentences(question, said, sources, passages, session, warn) if passages else []
        known = [finding.found for finding in (*last.findings, *steps)]
        new = [sentence for sentence in sentences if not _overlaps_any(sentence.quote, known, session)]
        try:
            findings, is_complete = self._weigh(question, said, new, session, drift)
        except EngineError as error:
            warn(f"Newer passages could not be compared with this answer. {error}")
            return last
        survey = NewEvidence(sequence, tuple(dict.fromkeys((*last.findings, *steps, *findings))))
        if is_complete and not session.unreachable():
            self.store(question, said, sources, survey)
        return survey

    def _new_passages(
        self,
        question: str,
        said: Sequence[StoredStatement],
        sources: Collection[str],
        after: int,
        session: FetchSession,
    ) -> list[PassageRow]:
        """The passages with an id above `after`, among those that a fresh answer would have read too."""
        queries = (question, " ".join(statement.text for statement in said))
        found = {row.id: row for query in queries for row in self._ranker.by_words(query, sources, session)}
        return [row for row in found.values() if row.id > after]

    def _new_sentences(
        self,
        question: str,
        said: Sequence[StoredStatement],
        sources: Collection[str],
        new: Sequence[PassageRow],
        session: FetchSession,
        warn: Callable[[str], None],
    ) -> list[Candidate]:
        passages = SourceSearch(self._ranker, sources, session, warn).checked(question, new)
        found = candidates(question, sorted(passages, key=lambda passage: -passage.score), self._ranker.relevance)
        quoted = _quoted(said, session)
        return [
            sentence
            for sentence in found
            if not (sentence.quote.is_outdated or sentence.quote.is_front_matter or touches(sentence.quote, quoted))
        ]

    def _weigh(
        self,
        question: str,
        said: Sequence[StoredStatement],
        new: Sequence[Candidate],
        session: FetchSession,
        drift: Drift,
    ) -> tuple[list[NewStatement], bool]:
        """Returns the findings among the new sentences, and whether the engine made every comparison."""
        if not new:
            return [], True
        answer_texts = [f"{statement.evidence[0].place}: {statement.text}" for statement in said]
        answer_score = max(self._ranker.relevance.scores(question, answer_texts))
        rivals, better = _rivals_and_improvements(new, said, answer_score, _quoted(said, session), drift)
        sides = [(Side(remembered.text, remembered.evidence[0].place), side(rival)) for remembered, rival in rivals]
        comparisons = self._judge.compare(sides, session.meter) if sides else []
        findings = []
        for (remembered, rival), comparison in zip(rivals, comparisons, strict=True):
            if comparison and comparison.relation == "contradicts":
                findings.append(NewStatement(StoredStatement.of(rival, session), remembered.text, comparison.reason))
            if comparison and comparison.relation != "compatible" and rival in better:
                better.remove(rival)
        findings += [NewStatement(StoredStatement.of(statement, session)) for statement in better[:MAX_ADDED]]
        return findings, all(comparisons)


def _rivals_and_improvements(
    new: Sequence[Candidate],
    said: Sequence[StoredStatement],
    answer_score: float,
    quoted: Sequence[Quote],
    drift: Drift,
) -> tuple[list[tuple[StoredStatement, Statement]], list[Statement]]:
    """Picks the new sentences that may contradict the answer, and those that score well enough to be added to it.

    Each of the first kind is paired with the statement of the answer that is most like it.
    """
    own_pages = {address for statement in said for address in statement.addresses}
    own_page_lead, other_page_lead = LEADS[drift]
    rivals, better = [], []
    for candidate in new:
        wording = candidate.quote.wording(urls=True).rstrip(":")
        if any(wording in remembered.text for remembered in said):
            continue
        statement, page = verbatim(candidate.quote), candidate.quote.page
        nearest = max(said, key=lambda remembered: likeness(remembered.text, statement.text))
        is_elsewhere = (page.source, page.document.id) not in own_pages
        is_alike = likeness(nearest.text, statement.text) >= ALIKE

        may_contradict = may_disagree(candidate.quote, is_elsewhere) and (is_elsewhere or is_alike)
        rival_threshold = answer_score - RIVAL_REACH if is_alike else answer_score
        if may_contradict and candidate.score > max(0, rival_threshold):
            rivals.append((nearest, statement))

        if drift and _is_listed_with(candidate.quote, quoted):
            lead = -SIBLING_REACH
        else:
            lead = other_page_lead if is_elsewhere else own_page_lead
        if not page.chat and candidate.score > answer_score + lead:
            better.append(statement)
    return rivals[:MAX_COMPARED], better


def _overlaps_any(quote: Quote, statements: Sequence[StoredStatement], session: FetchSession) -> bool:
    return any(StoredStatement.of(verbatim(quote), session).overlaps(statement) for statement in statements)


def _quoted(said: Sequence[StoredStatement], session: FetchSession) -> list[Quote]:
    """Every place in the live documents where the words of the answer's quotes stand."""
    quotes = []
    for statement in said:
        for evidence in statement.evidence:
            if page := session.page(*evidence.address):
                quotes += page.locate(evidence.quote)
    return quotes


def _is_listed_with(quote: Quote, others: Sequence[Quote]) -> bool:
    """Whether the quote is in a list of which the others quote several items."""
    return sum(touches(item, others) and item.units[-1].kind == "item" for item in run_of(quote)) > 1


def _changed_procedures(
    said: Sequence[StoredStatement], new: Sequence[PassageRow], session: FetchSession
) -> list[NewStatement]:
    """The edited procedures that the answer no longer gives whole and in order.

    Each claim about a step may still hold although a step has been added or moved.
    """
    quoted = [quote for statement in said for evidence in statement.evidence if (quote := evidence.find(session))]
    edited = [
        Quote(quote.page, row.start, row.end)
        for quote in quoted
        for row in new
        if (row.source, row.document) == (quote.page.source, quote.page.document.id)
    ]
    return [
        NewStatement(StoredStatement.of(verbatim(procedure), session))
        for procedure in procedures_in(quoted)
        if touches(procedure, edited) and not is_given(procedure, quoted)
    ]


def _stands(finding: NewStatement, session: FetchSession) -> bool:
    """Whether the finding's quotes are still in their documents with the same meaning."""
    states = session.check(finding.found.addresses)
    for evidence in finding.found.evidence:
        state = states[evidence.address]
        if not isinstance(state, DocumentState) or state.digest != evidence.digest:
            return finding.found.find(session) is not None
    return True
