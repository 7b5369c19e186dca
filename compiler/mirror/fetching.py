"""Reads documents as they are right now: from the mirror if the source's token is unchanged, or else by a fetch."""

import time
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import TypeVar

from freshwiki.config.settings import SourceSettings
from freshwiki.sources.net import concurrency
from freshwiki.sources.page.page import Page, Quote
from freshwiki.sources.page.positions import link_to_page
from freshwiki.sources.protocol import Document, Missing, Source, Token

from ..single_flight import SingleFlight
from ..usage import Meter
from .mirror import DocumentState, Mirror

DocumentKey = tuple[str, str]
"""A source's name and a document's id."""
FetchResult = DocumentState | Missing
PARALLEL = 8
NOTE_CHECKS_EVERY = 60
"""The seconds between records of a check. Recording each one would make every known question write to the cache."""

T = TypeVar("T")
R = TypeVar("R")


def _map(work: Callable[[T], R], items: Sequence[T], *, at_once: bool) -> list[R]:
    """Uses threads only if asked, because they slow down work that never waits for a network."""
    return concurrency.at_once(work, items, PARALLEL) if at_once else list(map(work, items))


class DocumentFetcher:
    """Asks the sources about their documents, and brings the mirror into line with what they say."""

    def __init__(self, sources: Mapping[str, Source], settings: Mapping[str, SourceSettings], mirror: Mirror) -> None:
        self.sources = sources
        self.credentialed = frozenset(name for name, source in sources.items() if source.traits.credential)
        """The names of the sources that are read with a credential."""
        self.mirror = mirror
        self._settings = settings
        self._local = frozenset(name for name, source in sources.items() if source.traits.local)
        self._checks: dict[str, SingleFlight[str, FetchResult]] = {name: SingleFlight() for name in sources}

    def check(
        self, addresses: Iterable[DocumentKey], meter: Meter, *, rehash: bool = False
    ) -> dict[DocumentKey, FetchResult]:
        """Sends one batch to each source, all at once. With `rehash`, every document is read, whatever its token."""
        batches: dict[str, list[str]] = {}
        for source, id in addresses:
            batches.setdefault(source, []).append(id)

        def check(name: str) -> dict[str, FetchResult]:
            if rehash or name in self._local:
                return self._check(name, batches[name], meter, rehash=rehash)
            # Askers who want the same remote document at the same time wait for one request.
            return self._checks[name].run(batches[name], lambda ids: self._check(name, ids, meter, rehash=False))

        names = list(batches)
        results = _map(check, names, at_once=not self._local.issuperset(names))
        return {(name, id): state for name, states in zip(names, results, strict=True) for id, state in states.items()}

    def _check(self, name: str, ids: Sequence[str], meter: Meter, *, rehash: bool) -> dict[str, FetchResult]:
        source, max_age, now = self.sources[name], self._settings[name].max_age, time.time()
        states: dict[str, FetchResult] = {}
        with_token: dict[str, DocumentState] = {}  # An unchanged token is enough to confirm these copies.
        for id in ids:
            copy = None if rehash else self.mirror.state(name, id)
            if copy and 0 <= now - copy.checked_at < max_age:
                states[id] = copy
            elif copy and copy.token and 0 <= now - copy.read_at < source.traits.rehash_after:
                with_token[id] = copy
        revisions = source.revisions({id: copy.token for id, copy in with_token.items()}) if with_token else {}
        for id, revision in revisions.items():
            if isinstance(revision, (Document, Missing)):
                states[id] = self.keep(name, id, revision, meter)
            elif revision == with_token[id].token:
                states[id] = confirmed = with_token[id]._replace(checked_at=now)
                was_noted_recently = 0 <= now - with_token[id].checked_at < NOTE_CHECKS_EVERY
                if max_age or not was_noted_recently:
                    self.mirror.note_checked(confirmed)
        if unread := [id for id in ids if id not in states]:
            fetched = self.fetch(name, unread)
            states |= {id: self.keep(name, id, result, meter) for id, result in zip(unread, fetched, strict=True)}
        return states

    def fetch(self, name: str, ids: Sequence[str]) -> list[Document | Missing]:
        """Reads these documents from the source, without touching the mirror."""
        source = self.sources[name]
        return _map(source.fetch, ids, at_once=not source.traits.local)

    def keep(self, source: str, id: str, result: Document | Missing, meter: Meter, token: Token = None) -> FetchResult:
        """Brings the mirror into line with what the source just said."""
        if isinstance(result, Document):
            meter.count(fetches=1)
            return self.mirror.store(source, result)
        if result.reason == "unreadable":
            self.mirror.note_problem(source, id, token, result.detail)
        elif result.reason != "unreachable":
            self.mirror.remove(source, [id])
        return result


class FetchSession:
    """The sources as one piece of work, such as a question or a lint, sees them.

    A session checks each document once and lists each source once, even when several threads share it.
    """

    def __init__(self, fetcher: DocumentFetcher, meter: Meter, *, rehash: bool = False) -> None:
        self.fetcher = fetcher
        self.meter = meter
        self._rehash = rehash
        self._states: dict[DocumentKey, FetchResult] = {}
        self._checks: SingleFlight[DocumentKey, None] = SingleFlight()
        self._listed: set[str] = set()
        self._listings: SingleFlight[str, None] = SingleFlight()

    def list_once(self, sources: Iterable[str], list_sources: Callable[[list[str]], object]) -> None:
        """Calls `list_sources` with the sources that this session has not listed yet, if there are any.

        If another thread is listing one of them for this session, it waits for that thread.
        """

        def list_new(names: list[str]) -> dict[str, None]:
            if unlisted := [name for name in names if name not in self._listed]:
                list_sources(unlisted)
                self._listed.update(unlisted)
            return dict.fromkeys(names)

        self._listings.run(sources, list_new)

    def check(self, addresses: Collection[DocumentKey]) -> Mapping[DocumentKey, FetchResult]:
        """Returns the state of each of these documents, and asks the sources about those not checked before."""
        if unchecked := [address for address in addresses if address not in self._states]:
            self._checks.run(unchecked, self._check_new)
        return {address: self._states[address] for address in addresses}

    def _check_new(self, addresses: list[DocumentKey]) -> dict[DocumentKey, None]:
        # Another thread may have finished some of them since `check` looked.
        unchecked = [address for address in addresses if address not in self._states]
        self._states.update(self.fetcher.check(unchecked, self.meter, rehash=self._rehash))
        return dict.fromkeys(addresses)

    def page(self, source: str, id: str) -> Page | None:
        """The document as it is now, or None if it is missing for any reason."""
        state = self.check([(source, id)])[source, id]
        if isinstance(state, Missing):
            return None
        return self.fetcher.mirror.page(state, chat=self.fetcher.sources[source].traits.chat)

    def mirrored_page(self, source: str, id: str) -> Page | None:
        """The mirror's copy of a document, which may be out of date. It asks the source nothing."""
        state = self.fetcher.mirror.state(source, id)
        return self.fetcher.mirror.page(state, chat=self.fetcher.sources[source].traits.chat) if state else None

    def link(self, quote: Quote) -> str:
        """The deepest link to the quote that its source can give."""
        source, url = self.fetcher.sources[quote.page.source], quote.page.document.url
        return link_to_page(quote) or source.link(url, quote.text, *quote.lines)

    def unreachable(self) -> dict[str, str]:
        """The name of each source that did not answer, with the reason."""
        return {
            source: state.detail
            for (source, _), state in self._states.copy().items()  # Another thread may add to the original.
            if isinstance(state, Missing) and state.reason == "unreachable"
        }
