"""Looks for an excerpt that is no longer where it was."""

from collections.abc import Sequence

from freshwiki.sources.page.page import Page
from freshwiki.sources.page.plain import plain
from freshwiki.sources.protocol import Missing

from ..retrieval.index import Index
from ..retrieval.terms import terms
from ..usage import Meter
from .fetching import FetchSession
from .mirror import among
from .polling import Poller
from .successors import LostExcerpt, successors

MAX_CANDIDATES = 4
SEARCHED_PASSAGES = 100
MIN_SHARED_WORDS = 0.6
"""The share of an excerpt's words that a passage must have. Most documents that move are also edited."""
PATIENCE_SECONDS = 5
"""How long to wait for the first listing of a remote source."""


class Relocator:
    """Searches the mirror for the words of an excerpt, after bringing the source's listing up to date."""

    def __init__(self, poller: Poller, passages: Index) -> None:
        self._poller = poller
        self._passages = passages

    def successors(self, lost: LostExcerpt, session: FetchSession) -> list[Page]:
        """The live pages that the excerpt may have moved to, likeliest first."""
        pages = self.candidates(lost.source, lost.document, lost.text, session)
        return successors(lost, pages, session.fetcher.mirror, _forwarded_to(lost.source, lost.document, session))

    def candidates(self, source: str, document: str, excerpt: str, session: FetchSession) -> list[Page]:
        """Other live pages of the source that may hold the excerpt now, likeliest first. Some may be siblings."""
        self._list(source, session, session.meter)
        ids = [moved_to] if (moved_to := _forwarded_to(source, document, session)) else []
        mirror, words = session.fetcher.mirror, set(terms(plain(excerpt)))
        found = self._search(excerpt, [source])
        texts = mirror.readable(found)
        similar = [
            passage.document
            for passage in mirror.passages(found)
            if len(words.intersection(terms(texts.get(passage.id, "")))) >= MIN_SHARED_WORDS * len(words)
        ]
        history, file_name = mirror.history, document.rpartition("/")[2]
        # A page that has moved is among the newest, and usually keeps its file name and some of its folders.
        ids += sorted(
            similar,
            key=lambda id: (
                -history.of(source, id).arrived,
                id.rpartition("/")[2] != file_name,
                -len({*id.split("/")} & {*document.split("/")}),
            ),
        )
        ids = [id for id in dict.fromkeys(ids) if id != document][:MAX_CANDIDATES]
        session.check([(source, id) for id in ids])
        return [page for id in ids if (page := session.page(source, id))]

    def is_in_any(self, sources: Sequence[str], excerpt: str, session: FetchSession) -> bool:
        """Whether the mirror of one of these sources has the excerpt, word for word."""
        if not sources:
            return False
        for source in sources:
            # The asker's usage must not count documents that are hidden from them.
            self._list(source, session, Meter())
        mirror = session.fetcher.mirror
        passages = mirror.passages(self._search(excerpt, sources))
        addresses = dict.fromkeys((passage.source, passage.document) for passage in passages)
        copies = (mirror.state(*address) for address in addresses)
        return any(copy and mirror.page(copy).locate(excerpt) for copy in copies)

    def _search(self, excerpt: str, sources: Sequence[str]) -> list[int]:
        return list(self._passages.keywords.search(plain(excerpt), among(sources), SEARCHED_PASSAGES))

    def _list(self, source: str, session: FetchSession, meter: Meter) -> None:
        local = session.fetcher.sources[source].traits.local
        session.list_once(
            [source], lambda names: self._poller.refresh(names, meter, patience=PATIENCE_SECONDS, force=local)
        )


def _forwarded_to(source: str, document: str, session: FetchSession) -> str | None:
    """The document's new id, if its source knows one from a redirect or from its own history."""
    state = session.check([(source, document)])[source, document]
    return state.moved_to if isinstance(state, Missing) else None
