"""Follows the wiki's remotes, so that merged and pushed entries are served without anyone running `sync`."""

import threading
import time

from freshwiki.errors import FreshwikiError

from ..storage.cache import Cache
from .stores import SHARED, Stores

PATIENCE_SECONDS = 10
"""For a fetch that nobody asked for, as a question may be waiting behind it."""
PRIVATE_FAILURE = "The remote of a category's own repository failed. Run `freshwiki doctor`."
"""Everyone may see this, and git's own words would name the repository."""


class Remotes:
    """Decides when the wiki's remotes are fetched, and fetches them."""

    def __init__(self, cache: Cache, stores: Stores, poll: float) -> None:
        self._cache, self._poll = cache, poll
        self._stores, self._shared = stores.with_remotes, stores.by_name[SHARED]
        self._lock = threading.Lock()

    def is_due(self) -> bool:
        """The last attempt is kept in the cache, so that each short-lived command does not make its own."""
        if not self._stores:
            return False
        is_recent = 0 <= time.time() - (self._cache.get("fetched") or 0) < self._poll
        return not is_recent or self._persons_tips() != (self._cache.get("fetched:persons-tips") or "")

    def _persons_tips(self) -> str:
        """When a person's own fetch or push shows that a remote has moved, we follow without waiting for the poll."""
        return "".join(store.persons_tip() or "" for store in self._stores)

    def fetch(self, *, force: bool) -> tuple[list[str], list[str]]:
        """Gives what went wrong, and what else a person should know.

        Unless forced, it does not wait for another thread that is at it.
        """
        failures: list[str] = []
        notes: list[str] = []
        if self._stores and (force or self.is_due()) and self._lock.acquire(blocking=force):
            try:
                self._cache.put("fetched", time.time())
                self._cache.put("fetched:persons-tips", self._persons_tips())
                for store in self._stores:
                    try:
                        told = store.sync(None if force else PATIENCE_SECONDS)
                        notes += told if store is self._shared else []
                    except FreshwikiError as error:
                        failures.append(str(error) if store is self._shared else PRIVATE_FAILURE)
                        self._cache.put("fetched", time.time())  # or a slow failure would leave the next one due
            finally:
                self._lock.release()
        return failures, notes
