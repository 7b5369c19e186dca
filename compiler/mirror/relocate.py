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

CANDIDATES = 4
SEARCHED = 20
MIN_SHARED_WORDS = 0.6
"""Of the excerpt's, in one passage. Most documents that move are also edited."""
PATIENCE_SECONDS = 5


class Relocator:
    def __init__(self, poller: Poller, passages: Index) -> None:
        self._poller = poller
        self._passages = passages

    def candidates(self, source: str, document: str, excerpt: str, session: FetchSession) -> list[Page]:
        """Other live pages of the source that may hold it now, likeliest first."""
        self._list(source, session, session.meter)
        state = session.check([(source, document)])[source, document]
        ids = [state.moved_to] if isinstance(state, Missing) and state.moved_to else []
        mirror, words = session.fetcher.mirror, set(terms(plain(excerpt)))
        found = list(self._passages.keywords.search(plain(excerpt), among([source]), SEARCHED))
        texts = mirror.readable(found)
        similar = [
            span.document
            for span in mirror.spans(found)
            if len(words.intersection(terms(texts.get(span.id, "")))) >= MIN_SHARED_WORDS * len(words)
        ]
        name = document.rpartition("/")[2]
        ids += sorted(similar, key=lambda id: id.rpartition("/")[2] != name)
        ids = [id for id in dict.fromkeys(ids) if id != document][:CANDIDATES]
        session.check([(source, id) for id in ids])
        return [page for id in ids if (page := session.page(source, id))]

    def is_in_any(self, sources: Sequence[str], excerpt: str, session: FetchSession) -> bool:
        """Whether the mirror of one of these sources has the excerpt, word for word."""
        if not sources:
            return False
        for source in sources:
            self._list(source, session, Meter())  # the asker's usage must not count documents that are hidden from them
        mirror = session.fetcher.mirror
        spans = mirror.spans(list(self._passages.keywords.search(plain(excerpt), among(sources), SEARCHED)))
        copies = (mirror.copy(*address) for address in dict.fromkeys((span.source, span.document) for span in spans))
        return any(copy and mirror.page(copy).locate(excerpt) for copy in copies)

    def _list(self, source: str, session: FetchSession, meter: Meter) -> None:
        local = session.fetcher.sources[source].traits.local
        session.list_once(
            [source], lambda names: self._poller.refresh(names, meter, patience=PATIENCE_SECONDS, force=local)
        )
