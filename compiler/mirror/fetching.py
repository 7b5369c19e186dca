"""Documents as they are right now: the mirror's copy when the source's token vouches for it, a fetch when not."""

import time
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import TypeVar

from freshwiki.config.settings import SourceSettings
from freshwiki.sources.net import http
from freshwiki.sources.page.page import Page
from freshwiki.sources.protocol import Document, Missing, Source, Token

from ..single_flight import SingleFlight
from ..usage import Meter
from .mirror import DocumentState, Mirror

DocumentKey = tuple[str, str]
"""A source's name and a document's id."""
FetchResult = DocumentState | Missing
PARALLEL = 8
NOTE_CHECKS_EVERY = 60
"""Seconds. Writing down each check would make every known question a write to the cache."""

T = TypeVar("T")
R = TypeVar("R")


def each(work: Callable[[T], R], items: Sequence[T], *, at_once: bool) -> list[R]:
    """Threads only slow down what never waits on a network."""
    return http.at_once(work, items, PARALLEL) if at_once else [work(item) for item in items]


class DocumentFetcher:
    def __init__(self, sources: Mapping[str, Source], settings: Mapping[str, SourceSettings], mirror: Mirror) -> None:
        self.sources = sources
        self.credentialed = frozenset(name for name, source in sources.items() if source.traits.credential)
        self.mirror = mirror
        self._settings = settings
        self._checks: dict[str, SingleFlight[str, FetchResult]] = {name: SingleFlight() for name in sources}

    def check(
        self, addresses: Iterable[DocumentKey], meter: Meter, *, rehash: bool = False
    ) -> dict[DocumentKey, FetchResult]:
        """One batch a source, and all sources at once. With `rehash`, no token is believed."""
        batches: dict[str, list[str]] = {}
        for source, id in addresses:
            batches.setdefault(source, []).append(id)

        def check(source: str) -> dict[str, FetchResult]:
            if rehash or self.sources[source].traits.local:
                return self._check(source, batches[source], meter, rehash)
            # Askers who want the same remote document at the same time wait for one request.
            return self._checks[source].run(batches[source], lambda ids: self._check(source, ids, meter, rehash=False))

        names = list(batches)
        results = each(check, names, at_once=not all(self.sources[name].traits.local for name in names))
        return {(name, id): state for name, states in zip(names, results, strict=True) for id, state in states.items()}

    def _check(self, name: str, ids: Sequence[str], meter: Meter, rehash: bool) -> dict[str, FetchResult]:
        source, now = self.sources[name], time.time()
        states: dict[str, FetchResult] = {}
        believable: dict[str, DocumentState] = {}
        for id in ids:
            copy = None if rehash else self.mirror.copy(name, id)
            if copy and 0 <= now - copy.checked_at < self._settings[name].max_age:
                states[id] = copy
            elif copy and copy.token and 0 <= now - copy.read_at < source.traits.rehash_after:
                believable[id] = copy
        revisions = source.revisions({id: copy.token for id, copy in believable.items()}) if believable else {}
        for id, revision in revisions.items():
            if isinstance(revision, Document | Missing):
                states[id] = self.keep(name, id, revision, meter)
            elif revision == believable[id].token:
                states[id] = checked = believable[id]._replace(checked_at=now)
                if self._settings[name].max_age or not 0 <= now - believable[id].checked_at < NOTE_CHECKS_EVERY:
                    self.mirror.note_checked(checked)
        if unread := [id for id in ids if id not in states]:
            fetched = self.fetch(name, unread)
            states |= {id: self.keep(name, id, result, meter) for id, result in zip(unread, fetched, strict=True)}
        return states

    def fetch(self, name: str, ids: Sequence[str]) -> list[Document | Missing]:
        source = self.sources[name]
        return each(source.fetch, ids, at_once=not source.traits.local)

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
        self._checks: SingleFlight[DocumentKey, FetchResult] = SingleFlight()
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

    def first_time(self, chore: str) -> bool:
        """Takes "list SOURCE". Use `list_once` in new code."""
        unlisted: list[str] = []
        self.list_once([chore.removeprefix("list ")], unlisted.extend)
        return bool(unlisted)

    def check(self, addresses: Collection[DocumentKey]) -> Mapping[DocumentKey, FetchResult]:
        """Returns the state of each of these documents, and asks the sources about those not checked before."""
        if unchecked := [address for address in addresses if address not in self._states]:
            self._checks.run(unchecked, self._check_new)
        return {address: self._states[address] for address in addresses}

    def _check_new(self, addresses: list[DocumentKey]) -> dict[DocumentKey, FetchResult]:
        # Another thread may have finished some of them since `check` looked.
        unchecked = [address for address in addresses if address not in self._states]
        self._states.update(self.fetcher.check(unchecked, self.meter, rehash=self._rehash))
        return {address: self._states[address] for address in addresses}

    def page(self, source: str, id: str) -> Page | None:
        state = self.check([(source, id)])[source, id]
        if isinstance(state, Missing):
            return None
        return self.fetcher.mirror.page(state, chat=self.fetcher.sources[source].traits.chat)

    def unreachable(self) -> dict[str, str]:
        """The sources that did not answer, and why."""
        states = list(self._states.items())
        return {
            at[0]: state.detail for at, state in states if isinstance(state, Missing) and state.reason == "unreachable"
        }
