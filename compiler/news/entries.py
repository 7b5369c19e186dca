"""Brings up to date the entries that cite a changed document, so that the wiki's list of changes is complete."""

import time
from dataclasses import dataclass

import msgspec

from ..catalog.catalog import Catalog
from ..catalog.difference import ClaimInEntry
from ..freshness.evidence import key_of
from ..freshness.revalidate import CheckedClaim, ClaimToCheck, Revalidator
from ..learn.recompile import ClaimUpdater
from ..learn.write_queue import WriteQueue
from ..mirror.fetching import FetchSession
from ..mirror.polling import Poller
from ..privacy.visibility import Privacy
from ..retrieval.table import Filter
from ..storage.cache import Cache
from . import mailbox
from .heard import TEAM
from .history import describe

_CHECKED = "claims-checked-for-news"
_BATCH = 96


@dataclass(frozen=True, kw_only=True)
class EntryUpkeep:
    """Does for each such claim what a question about it would do, once for each text of its document."""

    cache: Cache
    catalog: Catalog
    poller: Poller
    privacy: Privacy
    revalidator: Revalidator
    updater: ClaimUpdater
    writes: WriteQueue

    def update(self, session: FetchSession) -> int:
        """Returns the number of claims that are left for later."""
        sources = session.fetcher.sources.keys() - self.poller.problems.keys()
        edited = {key_of(row): row for row in self.catalog.claims_on_edited_documents()}
        before = set(msgspec.json.decode(self.cache.get(_CHECKED) or "[]", type=list[str]))
        done = before & edited.keys()
        due = [
            (state, claim) for state, (claim, source, _, _) in edited.items() if state not in done and source in sources
        ]
        for start in range(0, len(due), _BATCH):
            batch = due[start : start + _BATCH]
            unfinished = self._update([claim for _, claim in batch], session)
            done.update(state for state, claim in batch if claim not in unfinished)
        # A claim that is as it was quoted again has not been withdrawn after all.
        mailbox.keep_only(self.writes.ledger.database, TEAM, {claim for claim, *_ in edited.values()})
        if done != before:
            self.cache.put(_CHECKED, msgspec.json.encode(sorted(done)))
        return sum(state not in done for state, _ in due)

    def _update(self, keys: list[str], session: FetchSession) -> set[str]:
        """Returns the keys of the claims that could not be checked."""
        categories = self.privacy.audiences.everything.categories
        subjects = [
            ClaimToCheck(entry, claim, categories.get(entry.category, ()))
            for key in dict.fromkeys(keys)
            for entry, claim in self.catalog.holding(key, Filter())
        ]
        results = self.revalidator.check(subjects, session, retry=False)
        for checked in results:
            if checked.state != "unjudged" and self.updater.needs_update(checked, session):
                self.writes.submit_update(checked)
            self._list_if_gone(checked)
        return {checked.claim.key for checked in results if checked.state in ("unjudged", "unreachable")}

    def _list_if_gone(self, checked: CheckedClaim) -> None:
        database, key, now = self.writes.ledger.database, checked.claim.key, time.time()
        if checked.state == "gone":
            update = describe("withdrawn", ClaimInEntry(checked.entry, checked.claim), None, now)
            mailbox.store(database, TEAM, mailbox.Notice(key, update, self.privacy.provenance(checked.entry), now))
        elif checked.state in ("holds", "changed"):
            mailbox.remove(database, TEAM, [key])
