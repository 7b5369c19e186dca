"""Decides whether a remembered claim is still what its sources say.

Everything here is a pure function: it does no I/O, reads no clock and changes none of its arguments. When `decide`
lacks something, it returns a `Need`. The caller adds what was asked for to the observations and calls it again.

The checks run from the cheapest to the dearest, and the first that can tell decides:

1. token: the source's revision marker for each document is the same.
2. digest: the text of each document is the same.
3. section: the text that gives each excerpt its meaning is the same, or else the passage that an answer shows is.
4. judged: the engine has read the new text.

A claim that is older than the conversion needs no verdict if its files are unedited. It only has to be found again.
"""

import dataclasses
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from freshwiki.sources.page.page import Page, Quote
from freshwiki.sources.protocol import Missing, Token
from freshwiki.wiki_branch.format.model import Claim, Entry

from ..engines.converted import find_converted, is_extract
from ..engines.extract import is_verbatim, stated
from ..engines.protocol import Case, Statement
from ..mirror.fetching import DocumentKey, FetchResult
from ..questions import questions_of
from ..results import Check
from .claims import CheckedClaim, ClaimState, ClaimToCheck, LastVerified
from .evidence import Evidence, StoredStatement, StoredVerdict
from .observations import (
    Need,
    NeedEdits,
    NeedHistory,
    NeedMirroredPages,
    NeedPages,
    NeedSearch,
    NeedVerdict,
    Observations,
)
from .upgrade import predates_conversion

UNVERIFIED_SECONDS = 7 * 24 * 3600
"""How long after it last held a claim is still shown while its source is unreachable."""
MAX_OTHER_PAGES = 2
"""How many of the pages that an excerpt may have moved to are given to the engine."""
NOT_SHOWN = "Its source does not show these words to its readers."


class _KnownExcerpt(NamedTuple):
    """An excerpt, with the fingerprints that it had when it was known to support a statement."""

    address: DocumentKey
    text: str
    place: str
    token: Token
    digest: str
    section: str


class _Baseline(NamedTuple):
    """A statement that is true for as long as all its excerpts keep their fingerprints."""

    text: str
    state: ClaimState
    excerpts: Sequence[_KnownExcerpt]
    is_old_extract: bool = False
    """Whether the text is its excerpts' own words, as an earlier conversion cut them into sentences and rows."""


def documents_to_check(subject: ClaimToCheck, last: LastVerified | None) -> list[DocumentKey]:
    """The documents whose states `decide` must be given: those cited, and those that the evidence has moved to."""
    cited = _cited_documents(subject)
    return cited + last.now.addresses if last and _uses_allowed_sources(last, subject) else cited


def decide(
    subject: ClaimToCheck, last: LastVerified | None, observed: Observations, now: float, *, trust: bool = True
) -> CheckedClaim | Need:
    """Returns the result of checking the claim, or what must be observed before there can be one.

    Without `trust`, a fingerprint never takes the place of the engine's verdict.
    """
    outcome = _decide(subject, last, observed, now, trust)
    if isinstance(outcome, CheckedClaim) and observed.edits:
        # A digest that differs from that of the last check shows an edit, because the conversion is the same.
        edits = "some" if last and observed.edits == "unknown" else observed.edits
        return dataclasses.replace(outcome, edits=edits)
    return outcome


def _decide(
    subject: ClaimToCheck, last: LastVerified | None, observed: Observations, now: float, trust: bool
) -> CheckedClaim | Need:
    if observed.verdict is not None:  # A verdict is asked for only after every cheaper check has failed.
        return _from_verdict(subject, observed.verdict, observed.pages, now)

    addresses = _cited_documents(subject)
    if last and trust and _still_applies(last, subject, addresses, observed.states):
        addresses += last.now.addresses
    else:
        last = None
    if not addresses:
        return _without_documents(subject)

    states = [observed.states[address] for address in addresses]
    missing = {state.reason: state for state in states if isinstance(state, Missing)}
    if "forbidden" in missing:
        return CheckedClaim(subject.entry, subject.claim, "forbidden", detail=missing["forbidden"].detail)
    if outage := missing.get("unreachable") or missing.get("unreadable"):
        return _during_outage(subject, last, outage, observed, now)

    if last and (result := _check_documents(subject, last, observed.states, now)):
        return result
    if not observed.edits and _was_quoted_before_conversion(subject):
        return NeedEdits()
    if trust:
        for baseline in _baselines(subject, last):
            if outcome := _check_sections(subject, baseline, observed, now):
                return outcome
        if observed.edits == "none":
            return _check_conversion(subject, observed, now)
    if last and observed.shows_passages and (result := _check_passages(subject, last, observed, now)):
        return result
    return _ask_for_verdict(subject, last, observed)


def digests_if_gone(subject: ClaimToCheck, observed: Observations, result: CheckedClaim) -> list[str] | None:
    """The digests of the cited documents, if they all exist and the engine found that the claim is gone from them."""
    states = [observed.states[address] for address in _cited_documents(subject)] if result.state == "gone" else []
    digests = [state.digest for state in states if not isinstance(state, Missing)]
    return digests if digests and len(digests) == len(states) else None


def state_to_remember(
    subject: ClaimToCheck, last: LastVerified | None, observed: Observations, result: CheckedClaim
) -> LastVerified | None:
    """What the next check of the claim should start from, or None if there is nothing new to store."""
    if not result.current or result.state not in ("holds", "changed"):
        return None
    if last and result.current is last.now:  # The token check passed, which is by far the commonest case.
        return None
    left = _digests_left_behind(_cited_documents(subject), result.current, observed.states)
    verified = LastVerified(result.current, changed=result.state == "changed", left=left, edits=result.edits)
    return None if verified == last else verified


def _cited_documents(subject: ClaimToCheck) -> list[DocumentKey]:
    """The documents that the claim cites in the sources that it may use."""
    _, claim, sources = subject
    return [(cited.source, cited.document) for cited in claim.cites if cited.source in sources and cited.document]


def _uses_allowed_sources(last: LastVerified, subject: ClaimToCheck) -> bool:
    return all(evidence.source in subject.sources for evidence in last.now.evidence)


def _still_applies(
    last: LastVerified, subject: ClaimToCheck, cited: Sequence[DocumentKey], states: Mapping[DocumentKey, FetchResult]
) -> bool:
    return _uses_allowed_sources(last, subject) and last.left == _digests_left_behind(cited, last.now, states)


def _digests_left_behind(
    cited: Sequence[DocumentKey], statement: StoredStatement, states: Mapping[DocumentKey, FetchResult]
) -> tuple[str, ...]:
    """The digests of the cited documents that the statement does not quote, with "" for a missing one."""
    quoted, digests = statement.addresses, []
    for address in cited:
        if address not in quoted:
            state = states[address]
            digests.append("" if isinstance(state, Missing) else state.digest)
    return tuple(digests)


def _baselines(subject: ClaimToCheck, last: LastVerified | None) -> list[_Baseline]:
    """The last check comes first. The fingerprints in the entry count too, unless a person has edited the claim.

    A baseline that quotes a source which the claim may not use is left out.
    """
    claim, baselines = subject.claim, []
    if last:
        excerpts = [
            _KnownExcerpt(found.address, found.quote, found.place, found.token, found.digest, found.section)
            for found in last.now.evidence
        ]
        baselines.append(_Baseline(last.now.text, "changed" if last.changed else "holds", excerpts))
    if claim.is_ours:
        excerpts = [
            _KnownExcerpt(
                (cited.source, cited.document), cited.excerpt, cited.title, stored.token, stored.digest, stored.section
            )
            for cited in claim.cites
            if (stored := claim.fingerprint(cited))
        ]
        is_old_extract = predates_conversion(claim) and is_extract(case_of(subject.entry, claim, ()))
        baselines.append(_Baseline(claim.text, "holds", excerpts, is_old_extract))
    return [
        baseline
        for baseline in baselines
        if all(excerpt.address[0] in subject.sources for excerpt in baseline.excerpts)
    ]


def _without_documents(subject: ClaimToCheck) -> CheckedClaim:
    entry, claim, _ = subject
    if named := [cited.source for cited in claim.cites if cited.source and cited.document]:
        return CheckedClaim(entry, claim, "disallowed", detail=f"Its category may not draw on the source {named[0]!r}.")
    if stated := claim.attestation:
        return CheckedClaim(
            entry, claim, "attested", "attested", StoredStatement(stated.text, ()), stated.at.timestamp()
        )
    return CheckedClaim(entry, claim, "uncited", current=StoredStatement(claim.text, ()))


def _during_outage(
    subject: ClaimToCheck, last: LastVerified | None, outage: Missing, observed: Observations, now: float
) -> CheckedClaim | Need:
    """The claim is shown as unverified if the text that was last read supported it, and that was recent."""
    entry, claim, _ = subject
    for baseline in _baselines(subject, last):
        addresses = [excerpt.address for excerpt in baseline.excerpts]
        if unread := _not_in(observed.mirrored, addresses):
            return NeedMirroredPages(unread)
        copies = [copy for address in addresses if (copy := observed.mirrored[address])]
        if len(copies) < len(addresses):
            continue
        held_at = min(copy.checked_at for copy in copies)
        if abs(now - held_at) > UNVERIFIED_SECONDS:
            continue
        if statement := _find_unchanged(baseline, [[copy.page] for copy in copies], observed):
            return CheckedClaim(
                entry,
                claim,
                "unreachable",
                current=statement,
                checked_at=held_at,
                detail=outage.detail,
                had_changed=baseline.state == "changed",
            )
    return CheckedClaim(entry, claim, "unreachable", detail=outage.detail)


def _check_documents(
    subject: ClaimToCheck, last: LastVerified, states: Mapping[DocumentKey, FetchResult], now: float
) -> CheckedClaim | None:
    """The token and digest checks, which need no page. Returns None if a document has changed since the last check."""
    check: Check = "token"
    current_evidence, checked_at = [], now
    for evidence in last.now.evidence:
        document = states[evidence.source, evidence.document]
        if isinstance(document, Missing) or (document.digest, document.title) != (evidence.digest, evidence.title):
            return None
        if not document.token or document.token != evidence.token:
            check, evidence = "digest", replace(evidence, token=document.token)
        current_evidence.append(evidence)
        checked_at = min(checked_at, document.checked_at)
    statement = last.now if check == "token" else replace(last.now, evidence=tuple(current_evidence))
    state: ClaimState = "changed" if last.changed else "holds"
    return CheckedClaim(
        subject.entry, subject.claim, state, check=check, current=statement, checked_at=checked_at, edits=last.edits
    )


def _check_sections(
    subject: ClaimToCheck, baseline: _Baseline, observed: Observations, now: float
) -> CheckedClaim | Need | None:
    """The section check. Returns None unless every excerpt of the baseline still has its meaning."""
    addresses = [excerpt.address for excerpt in baseline.excerpts]
    if unread := _not_in(observed.pages, addresses):
        return NeedPages(unread)
    pages_by_excerpt = []
    for excerpt in baseline.excerpts:
        if page := observed.pages[excerpt.address]:
            pages_by_excerpt.append([page])
            continue
        # A copy elsewhere counts only once the document itself is gone, since it may be the version before an edit.
        search = NeedSearch(*excerpt.address, excerpt.text, excerpt.place, excerpt.digest)
        if search not in observed.searches:
            return search
        pages_by_excerpt.append(observed.searches[search])
    statement = _find_unchanged(baseline, pages_by_excerpt, observed)
    if not statement:
        return None
    check = _cheapest_check_passed(baseline.excerpts, statement.evidence)
    return CheckedClaim(subject.entry, subject.claim, baseline.state, check=check, current=statement, checked_at=now)


def _find_unchanged(
    baseline: _Baseline, pages_by_excerpt: Sequence[Sequence[Page]], observed: Observations
) -> StoredStatement | None:
    """The baseline's statement, if each excerpt stands on one of its pages with the same section fingerprint."""
    found = []
    for excerpt, pages in zip(baseline.excerpts, pages_by_excerpt, strict=True):
        quotes = (quote for page in pages for quote in page.locate(excerpt.text))
        unchanged = next((quote for quote in quotes if quote.fingerprint == excerpt.section), None)
        if not unchanged:
            return None
        found.append(unchanged)
    statement = Statement(baseline.text, tuple(found))
    if baseline.is_old_extract and not is_verbatim(statement):
        statement = stated(found)
    return StoredStatement.quoting(statement, observed.link) if found else None


def _check_passages(
    subject: ClaimToCheck, last: LastVerified, observed: Observations, now: float
) -> CheckedClaim | None:
    """The section check of a claim that is shown as its passage. It passes if that passage is the same, word for word.

    An engine that shows passages would only find the same words again. New text around them is the survey's to report.
    """
    if len(last.now.passages) != 1 or not (page := observed.pages.get(last.now.evidence[0].address)):
        return None
    for quote in page.locate(last.now.evidence[0].quote):
        current = StoredStatement.quoting(Statement(last.now.text, (quote,)), observed.link)
        if current.passages == last.now.passages:
            state: ClaimState = "changed" if last.changed else "holds"
            return CheckedClaim(subject.entry, subject.claim, state, check="section", current=current, checked_at=now)
    return None


def _was_quoted_before_conversion(subject: ClaimToCheck) -> bool:
    claim = subject.claim
    return claim.is_ours and predates_conversion(claim) and len(_cited_documents(subject)) == len(claim.cites)


def _check_conversion(subject: ClaimToCheck, observed: Observations, now: float) -> CheckedClaim:
    """Finds a claim again in files that nobody has edited. If it is not there, it quoted what no reader sees."""
    from ..text.grounding import evidence, unsupported

    entry, claim, _ = subject
    pages = [page for address in dict.fromkeys(_cited_documents(subject)) if (page := observed.pages[address])]
    case = case_of(entry, claim, pages)
    found = find_converted(case, is_unedited=True)
    if not found:
        return CheckedClaim(entry, claim, "gone", check="digest", checked_at=now, detail=NOT_SHOWN)
    statement = stated(found)
    if not is_extract(case) and not unsupported(claim.text, evidence(statement.quotes)):
        statement = Statement(claim.text, statement.quotes)
    current = StoredStatement.quoting(statement, observed.link)
    return CheckedClaim(entry, claim, "holds", check="digest", current=current, checked_at=now)


def case_of(entry: Entry, claim: Claim, pages: Iterable[Page]) -> Case:
    """The claim with all its excerpts, to be looked for on these pages."""
    return Case(
        claim=claim.text,
        excerpts=tuple(cited.excerpt or claim.text for cited in claim.cites),
        headings=claim.cites[0].title,
        questions=questions_of(entry, claim),
        standing=(),
        pages=tuple(pages),
        is_ours=claim.is_ours,
        predates_conversion=predates_conversion(claim),
    )


def _cheapest_check_passed(before: Sequence[_KnownExcerpt], after: Sequence[Evidence]) -> Check:
    pairs = list(zip(before, after, strict=True))
    if any(old.digest != new.digest for old, new in pairs):
        return "section"
    return "token" if all(old.token and old.token == new.token for old, new in pairs) else "digest"


def _ask_for_verdict(subject: ClaimToCheck, last: LastVerified | None, observed: Observations) -> CheckedClaim | Need:
    """Gathers the pages that the engine must read. If there are none, the claim is gone."""
    entry, claim, _ = subject
    addresses = _cited_documents(subject)
    cites = [cited for cited in claim.cites if (cited.source, cited.document) in addresses]
    excerpts = tuple(cited.excerpt or claim.text for cited in cites)
    last_documents = dict(last.now.addresses) if last else {}
    if unread := _not_in(observed.pages, [*addresses, *last_documents.items()]):
        return NeedPages(unread)

    pages: dict[DocumentKey, Page] = {}
    standing: list[Quote] = []
    for cited, excerpt in zip(cites, excerpts, strict=True):
        last_document = last_documents.get(cited.source, cited.document)
        own_page = observed.pages[cited.source, cited.document] or observed.pages[cited.source, last_document]
        is_in_place = own_page is not None and has_section(own_page, cited.title)
        to_read = [own_page] if own_page else []
        if own_page and not is_in_place:
            history = NeedHistory(cited.source, own_page.document.id, cited.title)
            if history not in observed.was_cut:
                return history
            if observed.was_cut[history]:
                to_read = []  # What is left of the page are the section's siblings.
        quotes = [quote for page in to_read for quote in page.locate(excerpt)]
        if is_in_place:
            # The cited section still exists, so the same words elsewhere are an old copy or another fact.
            quotes = [quote for quote in quotes if quote.place == cited.title]
        elif not quotes:
            # The search starts from where the excerpt was last seen, which may be after an earlier move.
            start = last_document if last and last.left else cited.document
            search = NeedSearch(cited.source, start, excerpt, cited.title, claim.digest(cited))
            if search not in observed.searches:
                return search
            # While the claim's own page exists, another page counts only if it has the very words.
            others = [page for page in observed.searches[search] if not own_page or page.locate(excerpt)]
            to_read += others[:MAX_OTHER_PAGES]
            quotes = [quote for page in to_read for quote in page.locate(excerpt)]
        standing += quotes[:1]
        pages |= {page.address: page for page in to_read}

    if not pages:
        return CheckedClaim(entry, claim, "gone", detail=_why_gone(observed.pages))
    case = case_of(entry, claim, pages.values())
    return NeedVerdict(dataclasses.replace(case, excerpts=excerpts, headings=cites[0].title, standing=tuple(standing)))


def has_section(page: Page, place: str) -> bool:
    return any(Quote(page, section.start, section.end).place == place for section in page.sections if section.headings)


def _from_verdict(
    subject: ClaimToCheck, verdict: StoredVerdict | str, pages: Mapping[DocumentKey, Page | None], now: float
) -> CheckedClaim:
    entry, claim, _ = subject
    if isinstance(verdict, str):
        return CheckedClaim(entry, claim, "unjudged", detail=verdict)
    detail = _why_gone(pages) if verdict.state == "gone" else ""
    return CheckedClaim(entry, claim, verdict.state, check="judged", current=verdict.now, checked_at=now, detail=detail)


def _why_gone(pages: Mapping[DocumentKey, Page | None]) -> str:
    return "Its source no longer says so." if any(pages.values()) else "Its document is gone."


def _not_in(known: Mapping[DocumentKey, object], addresses: Iterable[DocumentKey]) -> tuple[DocumentKey, ...]:
    return tuple(address for address in dict.fromkeys(addresses) if address not in known)
