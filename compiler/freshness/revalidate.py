"""The ladder: is a remembered claim still what its source says? The cheapest check that can tell, tells."""

import time
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import msgspec
from msgspec.structs import replace

from freshwiki.sources.page.page import Page, Quote
from freshwiki.sources.protocol import Missing
from freshwiki.wiki_branch.format.model import Claim, Entry

from ..engines.protocol import Case, Statement
from ..mirror.fetching import DocumentKey, FetchResult, FetchSession
from ..mirror.mirror import DocumentState
from ..mirror.relocate import Relocator
from ..questions import questions_of
from ..results import Check
from ..storage.cache import Cache, reader
from .evidence import Evidence, StoredStatement
from .judging import Judge, StoredVerdict

UNVERIFIED_SECONDS = 7 * 24 * 3600
ClaimState = Literal["holds", "changed", "gone", "forbidden", "unreachable", "unjudged", "uncited", "disallowed"]


class ClaimToCheck(NamedTuple):
    entry: Entry
    claim: Claim
    sources: Collection[str]
    """Those that it may rest on."""


@dataclass(frozen=True, slots=True)
class CheckedClaim:
    entry: Entry
    claim: Claim
    state: ClaimState
    check: Check = "unverified"
    now: StoredStatement | None = None
    """What may be said of it, or None if it is withheld."""
    checked_at: float | None = None
    detail: str = ""


class LastVerified(msgspec.Struct, frozen=True):
    """The state of its sources in which a claim was last settled."""

    now: StoredStatement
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


_read_pin = reader(LastVerified)


class Revalidator:
    def __init__(self, cache: Cache, judge: Judge, relocator: Relocator) -> None:
        self._cache = cache
        self._judge = judge
        self._relocator = relocator

    def check(
        self, subjects: Sequence[ClaimToCheck], session: FetchSession, *, trust: bool = True, remember: bool = True
    ) -> list[CheckedClaim]:
        """One result a subject. Without `trust`, stored fingerprints vouch for nothing, as a reviewer needs."""
        pins = [self._pinned(subject) if trust else None for subject in subjects]
        cited = [_cited(subject) for subject in subjects]
        wanted = [[*cited[at], *_addresses(pin.now)] if pin else cited[at] for at, pin in enumerate(pins)]
        states = session.check([address for addresses in wanted for address in addresses])
        results: dict[int, CheckedClaim] = {}
        cases: dict[int, Case] = {}
        for at, (subject, pin) in enumerate(zip(subjects, pins, strict=True)):
            if pin and pin.left != _left(cited[at], pin.now, states):
                pin = pins[at] = None
            read = {address: states[address] for address in (wanted if pin else cited)[at]}
            outcome = self._climb(subject, pin, read, session, trust)
            if isinstance(outcome, Case):
                cases[at] = outcome
            else:
                results[at] = outcome
        if cases:
            for at, ruling in zip(cases, self._judge.rule([*cases.values()], session), strict=True):
                results[at] = _after(ruling, subjects[at])
        checked = [results[at] for at in range(len(subjects))]
        settled = [
            (at, LastVerified(one.now, one.state == "changed", _left(cited[at], one.now, states)))
            for at, one in enumerate(checked)
            if one.now and one.state in ("holds", "changed")
        ]
        if remember:
            self.pin((subjects[at].claim, pin) for at, pin in settled if pin != pins[at])
        return checked

    def pin(self, pairs: Iterable[tuple[Claim, LastVerified]]) -> None:
        """The old name of `remember`."""
        self.remember(pairs)

    def remember(self, pairs: Iterable[tuple[Claim, LastVerified]]) -> None:
        if rows := [(claim.key, msgspec.json.encode(pin)) for claim, pin in pairs]:
            with self._cache.writing() as db:
                db.executemany("insert or replace into pins values (?, ?)", rows)

    def _pinned(self, subject: ClaimToCheck) -> LastVerified | None:
        stored = self._cache.one("select pin from pins where claim = ?", subject.claim.key)
        pin = _read_pin(stored) if stored else None
        return pin if pin and all(evidence.source in subject.sources for evidence in pin.now.evidence) else None

    def _climb(
        self,
        subject: ClaimToCheck,
        pin: LastVerified | None,
        states: Mapping[DocumentKey, FetchResult],
        session: FetchSession,
        trust: bool,
    ) -> CheckedClaim | Case:
        entry, claim, _ = subject
        if not states:
            return _unchecked(subject)
        missing: dict[str, Missing] = {state.reason: state for state in states.values() if isinstance(state, Missing)}
        if "forbidden" in missing:
            return CheckedClaim(entry, claim, "forbidden", detail=missing["forbidden"].detail)
        if outage := missing.get("unreachable") or missing.get("unreadable"):
            return self._last_known(subject, pin, outage, session)
        if pin and (same := _same_documents(pin, states)):
            check, now, checked_at = same
            return CheckedClaim(entry, claim, "changed" if pin.changed else "holds", check, now, checked_at)
        for baseline in _baselines(claim, pin) if trust else ():
            if all(mark.source in subject.sources for mark in baseline.marks):
                found = [self._same_section(mark, session) for mark in baseline.marks]
                if quotes := tuple(filter(None, found)) if all(found) else ():
                    now = StoredStatement.of(Statement(baseline.text, quotes), session)
                    state: Literal["changed", "holds"] = "changed" if baseline.changed else "holds"
                    return CheckedClaim(entry, claim, state, _rung(baseline.marks, now.evidence), now, time.time())
        return self._case(subject, pin, session) or CheckedClaim(entry, claim, "gone", detail="Its document is gone.")

    def _same_section(self, mark: _Mark, session: FetchSession) -> Quote | None:
        """A copy elsewhere counts only once the document itself is gone: it may be the version before an edit."""
        page = session.page(mark.source, mark.document)
        pages = [page] if page else self._relocator.candidates(mark.source, mark.document, mark.excerpt, session)
        quotes = (quote for page in pages for quote in page.locate(mark.excerpt))
        return next((quote for quote in quotes if quote.fingerprint == mark.section), None)

    def _case(self, subject: ClaimToCheck, pin: LastVerified | None, session: FetchSession) -> Case | None:
        entry, claim, sources = subject
        cites = [cited for cited in claim.cites if cited.source in sources and cited.document]
        followed = dict(_addresses(pin.now)) if pin else {}
        pages: dict[DocumentKey, Page] = {}
        standing: list[Quote] = []
        for cited in cites:
            excerpt = cited.excerpt or claim.text
            own = session.page(cited.source, cited.document)
            own = own or session.page(cited.source, followed.get(cited.source, cited.document))
            near = [own] if own else []
            quotes = own.locate(excerpt) if own else []
            if own and _has_section(own, cited.title):  # so the same words elsewhere are an old copy, or another fact
                quotes = [quote for quote in quotes if quote.place == cited.title]
            elif not quotes:
                others = self._relocator.candidates(cited.source, cited.document, excerpt, session)
                near += [page for page in others if not own or page.locate(excerpt)][:2]
                quotes = next((found for page in near if (found := page.locate(excerpt))), [])
            standing += quotes[:1]
            pages |= {(page.source, page.document.id): page for page in near}
        if not pages:
            return None
        excerpts = tuple(cited.excerpt or claim.text for cited in cites)
        questions = questions_of(entry, claim)
        return Case(claim.text, excerpts, cites[0].title, questions, (*standing,), (*pages.values(),), claim.is_ours)

    def _last_known(
        self, subject: ClaimToCheck, pin: LastVerified | None, outage: Missing, session: FetchSession
    ) -> CheckedClaim:
        """Shown as unverified, if the last text that we saw held it and that was recent."""
        entry, claim, _ = subject
        mirror = session.fetcher.mirror
        for baseline in _baselines(claim, pin):
            copies = [copy for mark in baseline.marks if (copy := mirror.copy(mark.source, mark.document))]
            if len(copies) == len(baseline.marks):
                held_at = min(copy.checked_at for copy in copies)
                pairs = zip(baseline.marks, map(mirror.page, copies), strict=True)
                found = [
                    [q for q in page.locate(mark.excerpt) if q.fingerprint == mark.section] for mark, page in pairs
                ]
                if all(found) and abs(time.time() - held_at) <= UNVERIFIED_SECONDS:
                    now = StoredStatement.of(Statement(baseline.text, tuple(quotes[0] for quotes in found)), session)
                    return CheckedClaim(entry, claim, "unreachable", "unverified", now, held_at, outage.detail)
        return CheckedClaim(entry, claim, "unreachable", detail=outage.detail)


def _cited(subject: ClaimToCheck) -> list[DocumentKey]:
    return [(c.source, c.document) for c in subject.claim.cites if c.source in subject.sources and c.document]


def _addresses(now: StoredStatement) -> list[DocumentKey]:
    return [(evidence.source, evidence.document) for evidence in now.evidence]


def _left(
    cited: Sequence[DocumentKey], now: StoredStatement, states: Mapping[DocumentKey, FetchResult]
) -> tuple[str, ...]:
    followed = _addresses(now)
    return tuple([getattr(states[address], "digest", "") for address in cited if address not in followed])


def _has_section(page: Page, place: str) -> bool:
    return any(Quote(page, section.start, section.end).place == place for section in page.sections if section.headings)


def _unchecked(subject: ClaimToCheck) -> CheckedClaim:
    entry, claim, _ = subject
    if named := [cited.source for cited in claim.cites if cited.source and cited.document]:
        return CheckedClaim(entry, claim, "disallowed", detail=f"Its category may not draw on the source {named[0]!r}.")
    return CheckedClaim(entry, claim, "uncited", now=StoredStatement(claim.text, ()))


def _same_documents(
    pin: LastVerified, states: Mapping[DocumentKey, FetchResult]
) -> tuple[Check, StoredStatement, float] | None:
    """The first two rungs, which need no page."""
    check: Check = "token"
    evidence, checked_at = [], time.time()
    for old in pin.now.evidence:
        copy = states[old.source, old.document]
        if not isinstance(copy, DocumentState) or (copy.digest, copy.title) != (old.digest, old.title):
            return None
        if not copy.token or copy.token != old.token:
            check, old = "digest", replace(old, token=copy.token)
        evidence.append(old)
        checked_at = min(checked_at, copy.checked_at)
    return check, pin.now if check == "token" else StoredStatement(pin.now.text, tuple(evidence)), checked_at


def _baselines(claim: Claim, pin: LastVerified | None) -> Iterable[_Baseline]:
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


def _after(ruling: StoredVerdict | str, subject: ClaimToCheck) -> CheckedClaim:
    entry, claim, _ = subject
    if isinstance(ruling, str):
        return CheckedClaim(entry, claim, "unjudged", detail=ruling)
    detail = "Its source no longer says so." if ruling.state == "gone" else ""
    return CheckedClaim(entry, claim, ruling.state, "judged", ruling.now, time.time(), detail)
