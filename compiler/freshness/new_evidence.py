"""What fingerprints cannot see: a passage elsewhere, new to a remembered answer, that disagrees or answers better."""

import math
from collections.abc import Callable, Collection, Sequence
from enum import IntEnum

import msgspec

from freshwiki.compiler.engines.extract import (
    ALIKE,
    Candidate,
    candidates,
    likeness,
    may_disagree,
    run_of,
    side,
    touches,
    verbatim,
)
from freshwiki.compiler.engines.procedures import is_given, procedures_in
from freshwiki.compiler.engines.protocol import Side
from freshwiki.compiler.freshness.evidence import Supported, key_of
from freshwiki.compiler.freshness.judging import Judge
from freshwiki.compiler.mirror.fetching import Reading
from freshwiki.compiler.mirror.mirror import Copy, Span
from freshwiki.compiler.mirror.passages import Finder, SourceLibrary
from freshwiki.compiler.questions import question_key
from freshwiki.compiler.storage.cache import Cache, reader
from freshwiki.errors import EngineError
from freshwiki.sources.page.page import Quote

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


class Finding(msgspec.Struct, frozen=True):
    found: Supported
    against: str | None = None
    """The text of the claim that it contradicts. With none, it adds to the answer."""
    reason: str = ""


class Survey(msgspec.Struct, frozen=True):
    sequence: int = 0
    """The mirror's, when it was made."""
    findings: tuple[Finding, ...] = ()


_read_survey = reader(Survey)
_STORED = "select survey from surveys where key = ?"


def _keys(question: str, said: Sequence[Supported], sources: Collection[str]) -> tuple[str, str]:
    """A new passage may better the answer to one question only. A wording with no survey takes the claims' latest."""
    shared = key_of([*sorted([one.text for one in said]), *sources])
    return shared + question_key(question), shared


class Surveyor:
    def __init__(self, cache: Cache, finder: Finder, judge: Judge) -> None:
        self._cache, self._finder, self._judge = cache, finder, judge

    def keep(self, question: str, said: Sequence[Supported], sources: Collection[str], survey: Survey) -> None:
        rows = [(key, msgspec.json.encode(survey)) for key in _keys(question, said, sources)]
        with self._cache.writing() as db:
            db.executemany("insert or replace into surveys values (?, ?)", rows)

    def survey(
        self,
        question: str,
        said: Sequence[Supported],
        sources: Collection[str],
        reading: Reading,
        warn: Callable[[str], None],
        drift: Drift,
    ) -> Survey:
        """Costs one lookup when nothing is new. Findings are told to every asker for as long as they stand."""
        sequence = reading.live.mirror.sequence
        own, shared = _keys(question, said, sources)
        stored = self._cache.one(_STORED, own) or self._cache.one(_STORED, shared)
        last = _read_survey(stored) if stored else Survey()
        if last.findings and not all(_stands(finding, reading) for finding in last.findings):
            last, drift = Survey(), max(drift, Drift.PAGE_EDITED)
        if last.sequence >= sequence:
            return last
        spans = self._new_passages(question, said, sources, last.sequence, reading)
        steps = _changed_procedures(said, spans, reading) if drift and spans else []
        # With no earlier survey all counts as new, though most of it was there when the answer was rated.
        drift = max(drift, Drift.PAGE_EDITED) if last.sequence else drift
        new = self._new_sentences(question, said, sources, spans, reading, warn) if spans else []
        known = [finding.found for finding in (*last.findings, *steps)]
        new = [one for one in new if not any(Supported.of(verbatim(one.quote), reading).overlaps(k) for k in known)]
        try:
            findings, is_whole = self._weigh(question, said, new, reading, drift)
        except EngineError as error:
            warn(f"Newer passages could not be compared with this answer. {error}")
            return last
        survey = Survey(sequence, tuple(dict.fromkeys((*last.findings, *steps, *findings))))
        if is_whole and not reading.unreachable():
            self.keep(question, said, sources, survey)
        return survey

    def _new_passages(
        self, question: str, said: Sequence[Supported], sources: Collection[str], after: int, reading: Reading
    ) -> list[Span]:
        """Only those that a fresh answer would have read too."""
        queries = (question, " ".join(one.text for one in said))
        spans = {span.id: span for query in queries for span in self._finder.by_words(query, sources, reading)}
        return [span for span in spans.values() if span.id > after]

    def _new_sentences(
        self,
        question: str,
        said: Sequence[Supported],
        sources: Collection[str],
        new: Sequence[Span],
        reading: Reading,
        warn: Callable[[str], None],
    ) -> list[Candidate]:
        passages = SourceLibrary(self._finder, sources, reading, warn).live(question, new)
        found = candidates(question, sorted(passages, key=lambda passage: -passage.score), self._finder.relevance)
        ours = _quoted(said, reading)
        found = [one for one in found if not (one.quote.is_outdated or one.quote.is_front_matter)]
        return [one for one in found if not touches(one.quote, ours)]

    def _weigh(
        self, question: str, said: Sequence[Supported], new: Sequence[Candidate], reading: Reading, drift: Drift
    ) -> tuple[list[Finding], bool]:
        """The findings, and whether every comparison was made."""
        if not new:
            return [], True
        own = max(self._finder.relevance.scores(question, [f"{one.evidence[0].place}: {one.text}" for one in said]))
        pages = {(evidence.source, evidence.document) for one in said for evidence in one.evidence}
        pairs, better, quoted = [], [], _quoted(said, reading)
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
        comparisons = self._judge.compare(sides, reading.meter) if sides else []
        findings = []
        for (ours, theirs), comparison in zip(pairs, comparisons, strict=True):
            if comparison and comparison.relation == "contradicts":
                findings.append(Finding(Supported.of(theirs, reading), ours.text, comparison.reason))
            if comparison and comparison.relation != "compatible" and theirs in better:
                better.remove(theirs)
        findings += [Finding(Supported.of(statement, reading)) for statement in better[:MAX_ADDED]]
        return findings, all(comparisons)


def _quoted(said: Sequence[Supported], reading: Reading) -> list[Quote]:
    cited = [evidence for one in said for evidence in one.evidence]
    return [q for e in cited if (page := reading.page(e.source, e.document)) for q in page.locate(e.quote)]


def _is_listed_with(quote: Quote, others: Sequence[Quote]) -> bool:
    return sum(touches(item, others) and item.units[-1].kind == "item" for item in run_of(quote)) > 1


def _changed_procedures(said: Sequence[Supported], new: Sequence[Span], reading: Reading) -> list[Finding]:
    """Each claim about a step may hold, though a step has been added or moved."""
    ours = [quote for one in said for evidence in one.evidence if (quote := evidence.find(reading))]
    passages = [
        Quote(q.page, s.start, s.end)
        for q in ours
        for s in new
        if (s.source, s.document) == (q.page.source, q.page.document.id)
    ]
    changed = (whole for whole in procedures_in(ours) if touches(whole, passages) and not is_given(whole, ours))
    return [Finding(Supported.of(verbatim(whole), reading)) for whole in changed]


def _stands(finding: Finding, reading: Reading) -> bool:
    evidence = finding.found.evidence
    states = reading.check([(one.source, one.document) for one in evidence])
    unchanged = all(
        isinstance(c := states[one.source, one.document], Copy) and c.digest == one.digest for one in evidence
    )
    return unchanged or finding.found.find(reading) is not None
