"""What fingerprints cannot see: a passage elsewhere, new to a remembered answer, that disagrees or answers better."""

import math
from collections.abc import Callable, Collection, Sequence
from enum import IntEnum

import msgspec

from freshwiki.errors import EngineError
from freshwiki.sources.page.page import Quote

from ..engines.extract import ALIKE, Candidate, candidates, likeness, may_disagree, run_of, side, touches, verbatim
from ..engines.procedures import is_given, procedures_in
from ..engines.protocol import Side
from ..mirror.fetching import FetchSession
from ..mirror.mirror import DocumentState, PassageRow
from ..mirror.passages import PassageRanker, SourceSearch
from ..questions import question_key
from ..storage.cache import Cache, reader
from .evidence import StoredStatement, key_of
from .judging import Judge

MAX_COMPARED = 4
RIVAL_REACH = 6.0
"""Logits below the remembered answer within which a new sentence in like words is compared with it."""
MAX_ADDED = 2
SIBLING_REACH = 3.0
"""Logits below an answer that quotes several items of a list within which another of its items belongs with them."""


class Drift(IntEnum):
    """How far an answer's own pages have moved since it was rated."""

    NONE = 0
    PAGE_EDITED = 1
    FACT_CHANGED = 2


LEADS = {Drift.NONE: (1.5, math.inf), Drift.PAGE_EDITED: (0.0, 1.0), Drift.FACT_CHANGED: (-2.0, 1.0)}
"""Logits by which a sentence on the answer's own page, and on another, must beat the answer to be added to it.
A rewritten fact often takes more than one sentence."""


class NewStatement(msgspec.Struct, frozen=True):
    found: StoredStatement
    against: str | None = None
    """The text of the claim that it contradicts. With none, it adds to the answer."""
    reason: str = ""


class NewEvidence(msgspec.Struct, frozen=True):
    sequence: int = 0
    """The mirror's, when it was made."""
    findings: tuple[NewStatement, ...] = ()


_read_survey = reader(NewEvidence)
_STORED = "select survey from surveys where key = ?"


def _keys(question: str, said: Sequence[StoredStatement], sources: Collection[str]) -> tuple[str, str]:
    """A new passage may better the answer to one question only. A wording with no survey takes the claims' latest."""
    shared = key_of([*sorted([one.text for one in said]), *sources])
    return shared + question_key(question), shared


class NewEvidenceScanner:
    def __init__(self, cache: Cache, ranker: PassageRanker, judge: Judge) -> None:
        self._cache, self._ranker, self._judge = cache, ranker, judge

    def keep(
        self, question: str, said: Sequence[StoredStatement], sources: Collection[str], survey: NewEvidence
    ) -> None:
        rows = [(key, msgspec.json.encode(survey)) for key in _keys(question, said, sources)]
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
        """Costs one lookup when nothing is new. Findings are told to every asker for as long as they stand."""
        sequence = session.fetcher.mirror.sequence
        own, shared = _keys(question, said, sources)
        stored = self._cache.one(_STORED, own) or self._cache.one(_STORED, shared)
        last = _read_survey(stored) if stored else NewEvidence()
        if last.findings and not all(_stands(finding, session) for finding in last.findings):
            last, drift = NewEvidence(), max(drift, Drift.PAGE_EDITED)
        if last.sequence >= sequence:
            return last
        spans = self._new_passages(question, said, sources, last.sequence, session)
        steps = _changed_procedures(said, spans, session) if drift and spans else []
        # With no earlier survey all counts as new, though most of it was there when the answer was rated.
        drift = max(drift, Drift.PAGE_EDITED) if last.sequence else drift
        new = self._new_sentences(question, said, sources, spans, session, warn) if spans else []
        known = [finding.found for finding in (*last.findings, *steps)]
        new = [
            one for one in new if not any(StoredStatement.of(verbatim(one.quote), session).overlaps(k) for k in known)
        ]
        try:
            findings, is_whole = self._weigh(question, said, new, session, drift)
        except EngineError as error:
            warn(f"Newer passages could not be compared with this answer. {error}")
            return last
        survey = NewEvidence(sequence, tuple(dict.fromkeys((*last.findings, *steps, *findings))))
        if is_whole and not session.unreachable():
            self.keep(question, said, sources, survey)
        return survey

    def _new_passages(
        self,
        question: str,
        said: Sequence[StoredStatement],
        sources: Collection[str],
        after: int,
        session: FetchSession,
    ) -> list[PassageRow]:
        """Only those that a fresh answer would have read too."""
        queries = (question, " ".join(one.text for one in said))
        spans = {span.id: span for query in queries for span in self._ranker.by_words(query, sources, session)}
        return [span for span in spans.values() if span.id > after]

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
        ours = _quoted(said, session)
        found = [one for one in found if not (one.quote.is_outdated or one.quote.is_front_matter)]
        return [one for one in found if not touches(one.quote, ours)]

    def _weigh(
        self,
        question: str,
        said: Sequence[StoredStatement],
        new: Sequence[Candidate],
        session: FetchSession,
        drift: Drift,
    ) -> tuple[list[NewStatement], bool]:
        """The findings, and whether every comparison was made."""
        if not new:
            return [], True
        own = max(self._ranker.relevance.scores(question, [f"{one.evidence[0].place}: {one.text}" for one in said]))
        pages = {(evidence.source, evidence.document) for one in said for evidence in one.evidence}
        pairs, better, quoted = [], [], _quoted(said, session)
        for candidate in new:
            statement, page = verbatim(candidate.quote), candidate.quote.page
            nearest = max(said, key=lambda one: likeness(one.text, statement.text))
            if any(candidate.quote.wording(urls=True).rstrip(":") in one.text for one in said):
                continue
            is_elsewhere = (page.source, page.document.id) not in pages
            is_alike = likeness(nearest.text, statement.text) >= ALIKE
            is_rival = may_disagree(candidate.quote, is_elsewhere) and (is_elsewhere or is_alike)
            if is_rival and candidate.score > max(0, own - RIVAL_REACH * is_alike):
                pairs.append((nearest, statement))
            is_sibling = drift and _is_listed_with(candidate.quote, quoted)
            if not page.chat and candidate.score > own + (-SIBLING_REACH if is_sibling else LEADS[drift][is_elsewhere]):
                better.append(statement)
        pairs = pairs[:MAX_COMPARED]
        sides = [(Side(ours.text, ours.evidence[0].place), side(theirs)) for ours, theirs in pairs]
        comparisons = self._judge.compare(sides, session.meter) if sides else []
        findings = []
        for (ours, theirs), comparison in zip(pairs, comparisons, strict=True):
            if comparison and comparison.relation == "contradicts":
                findings.append(NewStatement(StoredStatement.of(theirs, session), ours.text, comparison.reason))
            if comparison and comparison.relation != "compatible" and theirs in better:
                better.remove(theirs)
        findings += [NewStatement(StoredStatement.of(statement, session)) for statement in better[:MAX_ADDED]]
        return findings, all(comparisons)


def _quoted(said: Sequence[StoredStatement], session: FetchSession) -> list[Quote]:
    cited = [evidence for one in said for evidence in one.evidence]
    return [q for e in cited if (page := session.page(e.source, e.document)) for q in page.locate(e.quote)]


def _is_listed_with(quote: Quote, others: Sequence[Quote]) -> bool:
    return sum(touches(item, others) and item.units[-1].kind == "item" for item in run_of(quote)) > 1


def _changed_procedures(
    said: Sequence[StoredStatement], new: Sequence[PassageRow], session: FetchSession
) -> list[NewStatement]:
    """Each claim about a step may hold, though a step has been added or moved."""
    ours = [quote for one in said for evidence in one.evidence if (quote := evidence.find(session))]
    passages = [
        Quote(q.page, s.start, s.end)
        for q in ours
        for s in new
        if (s.source, s.document) == (q.page.source, q.page.document.id)
    ]
    changed = (whole for whole in procedures_in(ours) if touches(whole, passages) and not is_given(whole, ours))
    return [NewStatement(StoredStatement.of(verbatim(whole), session)) for whole in changed]


def _stands(finding: NewStatement, session: FetchSession) -> bool:
    evidence = finding.found.evidence
    states = session.check([(one.source, one.document) for one in evidence])
    unchanged = all(
        isinstance(c := states[one.source, one.document], DocumentState) and c.digest == one.digest for one in evidence
    )
    return unchanged or finding.found.find(session) is not None
