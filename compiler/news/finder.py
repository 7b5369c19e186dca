"""Looks for news after each sync."""

from dataclasses import dataclass, field

from freshwiki.words import counted

from ..mirror.fetching import FetchSession
from ..usage import Meter
from .entries import EntryUpkeep
from .watcher import Watcher


@dataclass
class NewsFinder:
    """A server syncs every few seconds, so this does nothing unless an answer, a document or the wiki is new."""

    watcher: Watcher
    entries: EntryUpkeep
    _last_state: object = field(default=None, init=False)

    def find(self, meter: Meter, *, force: bool) -> list[str]:
        """Returns a notice if any work is left. The next full sync, or the next change, resumes it."""
        self.watcher.following.read_new_answers()
        if not force and self._state() == self._last_state:
            return []
        self._last_state = self._state()
        session = FetchSession(self.watcher.fetcher, meter)
        left = self.watcher.check_all(session) + self.entries.update(session)
        notice = f"{counted(left, 'statement')} could not be checked for changes yet. A later sync will do it."
        return [notice] if left else []

    def _state(self) -> object:
        cache, catalog = self.entries.cache, self.entries.catalog
        tips = [catalog.tip(name) for name in self.entries.privacy.stores.by_name]
        return (
            self.watcher.following.answers_read,
            self.watcher.fetcher.mirror.sequence,
            cache.sequence("removed"),
            tips,
        )
