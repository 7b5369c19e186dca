"""Every write is first a row in the ledger, and then a repeatable function from that row to one commit."""

import sqlite3
from collections.abc import Callable
from dataclasses import dataclass

import msgspec

from freshwiki.errors import FreshwikiError, UsageError
from freshwiki.wiki_branch.changes import WriteRefused
from freshwiki.wiki_branch.format.entry import InvalidEntry

from ..freshness.revalidate import CheckedClaim
from ..ledger.database import LedgerRow
from ..ledger.ledger import Ledger
from ..logs import get_logger
from ..results import Change
from ..storage.cache import Cache, is_damage
from .failing_writes import Postponed, after_fault, is_stopped
from .jobs import Job, RecompileJob

log = get_logger(__name__)


@dataclass(frozen=True)
class WriteQueue:
    """Stores writes, runs them, and retries those that could not be done."""

    ledger: Ledger
    cache: Cache
    run_job: Callable[[Job], Change]
    defer: Callable[[str], None] | None
    """A server's. It is handed the id of each stored write, and calls `run` with it later."""

    def submit(self, job: Job) -> Change:
        """Stores the write. Unless a server will run it later, it is also run now."""
        if self.defer is None:
            return self.submit_now(job)
        self._store(job)
        self.defer(job.id)
        return Change("pending", message="It is stored, and will be written in a moment.")

    def submit_now(self, job: Job) -> Change:
        """Stores the write and runs it, even on a server. It is for a person who waits to hear what was kept."""
        self._store(job)
        return self.run(job.id)

    def submit_update(self, checked: CheckedClaim) -> None:
        """Has a claim rewritten or withdrawn, unless an earlier question has already seen to that."""
        job = RecompileJob(checked.claim.key)
        earlier = self.ledger.write(job.id)
        if earlier is not None and is_stopped(earlier.outcome):
            return
        if checked.state == "unjudged":  # the engine has just failed, so this is for a later run
            if earlier is None or earlier.due is None:
                self._store(job)
        # A claim that is still here though its update was committed has come back, by a force-push or a revert.
        elif earlier is None or checked.check == "judged" or _outcome(earlier).status == "committed":
            self.submit(job)

    def run(self, id: str) -> Change:
        """Does the write, or leaves it pending and says why. It does nothing for a write that is already done."""
        row = self.ledger.write(id)
        if row is None:
            return Change("nothing")
        if row.due is None:
            return _outcome(row)
        try:
            change = self.run_job(msgspec.json.decode(row.job, type=Job))
        except (WriteRefused, InvalidEntry, UsageError) as error:
            change = Change("nothing", message=f"Nothing was kept. {error}")
        except Exception as error:  # even a bug of ours must not lose this write, or hold up those behind it
            if self._is_cache_failure(error):
                raise  # the caller makes a new cache, and tries again
            return self._postpone(row, error)
        self.ledger.finish_write(row, msgspec.json.encode(change).decode())
        log.info("Write %s is done: %s", id, change.commit or change.status)
        if self.defer and (latest := self.ledger.write(id)) and latest.at != row.at:
            return self.run(id)  # the server's queue took the newer job for a duplicate of this one
        return change

    def latest_outcome(self, *ids: str) -> Change:
        """What has come of whichever of these writes was stored last."""
        rows = [row for id in ids if (row := self.ledger.write(id))]
        return _outcome(max(rows, key=lambda row: row.at)) if rows else Change("nothing")

    def catch_up(self, *, due_only: bool) -> list[Change]:
        """Retries what earlier runs left pending. A server queues those that are due, so that one replica does each."""
        # A server also runs full syncs, on a timer. Only a sync that a person asked for retries a stopped write.
        is_explicit = not due_only and self.defer is None
        pending = self.ledger.pending_writes(due_only=due_only)
        pending = [write for write in pending if is_explicit or not is_stopped(write.outcome)]
        if self.defer is None or not due_only:
            return [self.run(write.id) for write in pending]
        for write in pending:
            self.defer(write.id)
        return []

    def _store(self, job: Job) -> None:
        self.ledger.add_write(job.id, msgspec.json.encode(job).decode())

    def _is_cache_failure(self, error: Exception) -> bool:
        """Any other error from SQLite, such as a broken constraint, is a bug of ours."""
        is_lost = isinstance(error, sqlite3.Error) and not self.cache.is_intact()
        return is_lost or is_damage(error) or isinstance(error, sqlite3.OperationalError)

    def _postpone(self, row: LedgerRow, error: Exception) -> Change:
        attempt = row.attempts + 1
        if isinstance(error, FreshwikiError | OSError):
            outcome = Postponed(message=f"It is stored, and will be written by a later run. {error}")
            log.warning("Write %s has to wait after attempt %d (%s)", row.id, attempt, type(error).__name__)
        else:
            outcome = after_fault(row.outcome, error)
            log.error("Write %s failed unexpectedly at attempt %d", row.id, attempt, exc_info=error)
        self.ledger.postpone_write(row, msgspec.json.encode(outcome).decode())
        return Change("pending", message=outcome.message)


def _outcome(row: LedgerRow) -> Change:
    return msgspec.json.decode(row.outcome, type=Change) if row.outcome else Change("pending")
