"""The ladder: is a remembered claim still what its source says? The cheapest check that can tell, tells."""

import time
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import msgspec
from msgspec.structs import replace

from freshwiki.compiler.engines.protocol import Case, Statement
from freshwiki.compiler.freshness.evidence import Evidence, Supported
from freshwiki.compiler.freshness.judging import Judge, Ruling
from freshwiki.compiler.mirror.fetching import Address, Reading, State
from freshwiki.compiler.mirror.mirror import Copy
from freshwiki.compiler.mirror.relocate import Relocator
from freshwiki.compiler.questions import questions_of
from freshwiki.compiler.results import Check
from freshwiki.compiler.storage.cache import Cache, reader
from freshwiki.sources.page.page import Page, Quote
from freshwiki.sources.protocol import Missing
from freshwiki.wiki_branch.format.model import Claim, Entry

UNVERIFIED_SECONDS = 7 * 24 * 3600
ClaimState = Literal["holds", "changed", "gone", "forbidden", "unreachable", "unjudged", "uncited", "disallowed"]


class Subject(NamedTuple):
    entry: Entry
    claim: Claim
    sources: Collection[str]
    """Those that it may rest on."""


@dataclass(frozen=True, slots=True)
class Checked:
    entry: Entry
    claim: Claim
    state: ClaimState
    check: Check = "unverified"
    now: Supported | None = None
    """What may be said of it, or None if it is withheld."""
    checked_at: float | None = None
    detail: str = ""


class Pin(msgspec.Struct, frozen=True):
    """The state of its sources in which a claim was last settled."""

    now: Supported
    changed: bool = False
    left: tuple[str, ...] = ()
    """Digests of the cited documents that it has moved out of. If one comes back or changes, the pin is void."""


class _Mark(NamedTuple):
    source: str
    document: str
    excerpt: str
    token: str | None
    digest: str
    section: str


class _Baseline(NamedTuple):
    """A text, and fingerprints under which it is known to be true."""

    text: str
    changed: bool
    marks: Sequence[_Mark]


_read_pin = reader(Pin)


class Ladder:
    def __init__(self, cache: Cache, judge: Judge, relocator: Relocator) -> None:
        self._cache = cache
        self._judge = judge
        self._relocator = relocator

    def check(self, subjects: Sequence[Subject], reading: Reading, *, trust: bool = True) -> list[Checked]:
        """One result a subject. Without `trust`, stored fingerprints vouch for nothing, as a reviewer needs."""
        pins = [self._pinned(subject) if trust else None for subject in subjects]
        cited = [_cited(subject) for subject in subjects]
        wanted = [[*cited[at], *_addresses(pin.now)] if pin else cited[at] for at, pin in enumerate(pins)]
        states = reading.check([address for addresses in wanted for address in addresses])
        results: dict[int, Checked] = {}
        cases: dict[int, Case] = {}
        for at, (subject, pin) in enumerate(zip(subjects, pins, strict=True)):
            if pin and pin.left != _left(cited[at], pin.now, states):
                pin = pins[at] = None
            read = {address: states[address] for address in (wanted if pin else cited)[at]}
            outcome = self._climb(subject, pin, read, reading, trust)
            if isinstance(outcome, Case):
                cases[at] = outcome
            else:
                results[at] = outcome
        if cases:
            for at, ruling in zip(cases, self._judge.rule([*cases.values()], reading), strict=True):
                results[at] = _after(ruling, subjects[at])
        checked = [results[at] for at in range(len(subjects))]
        settled = [
            (at, Pin(one.now, one.state == "changed", _left(cited[at], one.now, states)))
            for at, one in enumerate(checked)
            if one.now and one.state in ("holds", "changed")
        ]
        self.pin((subjects[at].claim, pin) for at, pin in settled if pin != pins[at])
        return checked

    def pin(self, pins: Iterable[tuple[Claim, Pin]]) -> None:
        if rows := [(claim.key, msgspec.json.encode(pin)) for claim, pin in pins]:
            with self._cache.writing() as db:
                db.executemany("insert or replace into pins values (?, ?)", rows)

    def _pinned(self, subject: Subject) -> Pin | None:
        stored = self._cache.one("select pin from pins where claim = ?", subject.claim.key)
        pin = _read_pin(stored) if stored else None
        return pin if pin and all(evidence.source in subject.sources for evidence in pin.now.evidence) else None

    def _climb(
        self, subject: Subject, pin: Pin | None, states: Mapping[Address, State], reading: Reading, trust: bool
    ) -> Checked | Case:
        entry, claim, _ = subject
        if not states:
            return _unchecked(subject)
        missing: dict[str, Missing] = {state.reason: state for state in states.values() if isinstance(state, Missing)}
        if "forbidden" in missing:
            return Checked(entry, claim, "forbidden", detail=missing["forbidden"].detail)
        if outage := missing.get("unreachable") or missing.get("unreadable"):
            return self._last_known(subject, pin, outage, reading)
        if pin and (same := _same_documents(pin, states)):
            check, now, checked_at = same
            return Checked(entry, claim, "changed" if pin.changed else "holds", check, now, checked_at)
        for baseline in _baselines(claim, pin) if trust else ():
            if all(mark.source in subject.sources for mark in baseline.marks):
                found = [self._same_section(mark, reading) for mark in baseline.marks]
                if quotes := tuple(filter(None, found)) if all(found) else ():
                    now = Supported.of(Statement(baseline.text, quotes), reading)
                    state: Literal["changed", "holds"] = "changed" if baseline.changed else "holds"
                    return Checked(entry, claim, state, _rung(baseline.marks, now.evidence), now, time.time())
        return self._case(subject, pin, reading) or Checked(entry, claim, "gone", detail="Its document is gone.")

    def _same_section(self, mark: _Mark, reading: Reading) -> Quote | None:
        """A copy elsewhere counts only once the document itself is gone: it may be the version before an edit."""
        page = reading.page(mark.source, mark.document)
        pages = [page] if page else self._relocator.candidates(mark.source, mark.document, mark.excerpt, reading)
        quotes = (quote for page in pages for quote in page.locate(mark.excerpt))
        return next((quote for quote in quotes if quote.fingerprint == mark.section), None)

    def _case(self, subject: Subject, pin: Pin | None, reading: Reading) -> Case | None:
        entry, claim, sources = subject
        cites = [cited for cited in claim.cites if cited.source in sources and cited.document]
        followed = dict(_addresses(pin.now)) if pin else {}
        pages: dict[Address, Page] = {}
        standing: list[Quote] = []
        for cited in cites:
            excerpt = cited.excerpt or claim.text
            own = reading.page(cited.source, cited.document)
            own = own or reading.page(cited.source, followed.get(cited.source, cited.document))
            near = [own] if own else []
            quotes = own.locate(excerpt) if own else []
            if own and _has_section(own, cited.title):  # so the same words elsewhere are an old copy, or another fact
                quotes = [quote for quote in quotes if quote.place == cited.title]
            elif not quotes:
                others = self._relocator.candidates(cited.source, cited.document, excerpt, reading)
                near += [page for page in others if not own or page.locate(excerpt)][:2]
                quotes = next((found for page in near if (found := page.locate(excerpt))), [])
            standing += quotes[:1]
            pages |= {(page.source, page.document.id): page for page in near}
        if not pages:
            return None
        excerpts = tuple(cited.excerpt or claim.text for cited in cites)
        questions = questions_of(entry, claim)
        return Case(claim.text, excerpts, cites[0].title, questions, (*standing,), (*pages.values(),), claim.is_ours)

    def _last_known(self, subject: Subject, pin: Pin | None, outage: Missing, reading: Reading) -> Checked:
        """Shown as unverified, if the last text that we saw held it and that was recent."""
        entry, claim, _ = subject
        mirror = reading.live.mirror
        for baseline in _baselines(claim, pin):
            copies = [copy for mark in baseline.marks if (copy := mirror.copy(mark.source, mark.document))]
            if len(copies) == len(baseline.marks):
                held_at = min(copy.checked_at for copy in copies)
                pairs = zip(baseline.marks, map(mirror.page, copies), strict=True)
                found = [
                    [q for q in page.locate(mark.excerpt) if q.fingerprint == mark.section] for mark, page in pairs
                ]
                if all(found) and abs(time.time() - held_at) <= UNVERIFIED_SECONDS:
                    now = Supported.of(Statement(baseline.text, tuple(quotes[0] for quotes in found)), reading)
                    return Checked(entry, claim, "unreachable", "unverified", now, held_at, outage.detail)
        return Checked(entry, claim, "unreachable", detail=outage.detail)


def _cited(subject: Subject) -> list[Address]:
    return [(c.source, c.document) for c in subject.claim.cites if c.source in subject.sources and c.document]


def _addresses(now: Supported) -> list[Address]:
    return [(evidence.source, evidence.document) for evidence in now.evidence]


def _left(cited: Sequence[Address], now: Supported, states: Mapping[Address, State]) -> tuple[str, ...]:
    followed = _addresses(now)
    return tuple([getattr(states[address], "digest", "") for address in cited if address not in followed])


def _has_section(page: Page, place: str) -> bool:
    return any(Quote(page, section.start, section.end).place == place for section in page.sections if section.headings)


def _unchecked(subject: Subject) -> Checked:
    entry, claim, _ = subject
    if named := [cited.source for cited in claim.cites if cited.source and cited.document]:
        return Checked(entry, claim, "disallowed", detail=f"Its category may not draw on the source {named[0]!r}.")
    return Checked(entry, claim, "uncited", now=Supported(claim.text, ()))


def _same_documents(pin: Pin, states: Mapping[Address, State]) -> tuple[Check, Supported, float] | None:
    """The first two rungs, which need no page."""
    check: Check = "token"
    evidence, checked_at = [], time.time()
    for old in pin.now.evidence:
        copy = states[old.source, old.document]
        if not isinstance(copy, Copy) or (copy.digest, copy.title) != (old.digest, old.title):
            return None
        if not copy.token or copy.token != old.token:
            check, old = "digest", replace(old, token=copy.token)
        evidence.append(old)
        checked_at = min(checked_at, copy.checked_at)
    return check, pin.now if check == "token" else Supported(pin.now.text, tuple(evidence)), checked_at


def _baselines(claim: Claim, pin: Pin | None) -> Iterable[_Baseline]:
    if pin:
        marks = [_Mark(e.source, e.document, e.quote, e.token, e.digest, e.section) for e in pin.now.evidence]
        yield _Baseline(pin.now.text, pin.changed, marks)
    if claim.is_ours:
        stored = [(cited, kept) for cited in claim.cites if (kept := claim.fingerprint(cited))]
        marks = [_Mark(c.source, c.document, c.excerpt, f.token, f.digest, f.section) for c, f in stored]
        yield _Baseline(claim.text, False, marks)


def _rung(marks: Sequence[_Mark], evidence: Sequence[Evidence]) -> Check:
    pairs = list(zip(marks, evidence, strict=True))
    if any(old.digest != new.digest for old, new in pairs):
        return "section"
    return "token" if all(old.token and old.token == new.token for old, new in pairs) else "digest"


def _after(ruling: Ruling | str, subject: Subject) -> Checked:
    entry, claim, _ = subject
    if isinstance(ruling, str):
        return Checked(entry, claim, "unjudged", detail=ruling)
    detail = "Its source no longer says so." if ruling.state == "gone" else ""
    return Checked(entry, claim, ruling.state, "judged", ruling.now, time.time(), detail)
