"""Writes that keep failing: when to stop retrying one, and what anybody may be told of them."""

from collections import defaultdict
from dataclasses import dataclass

import msgspec

from freshwiki.version import VERSION
from freshwiki.words import counted

from ..ledger.ledger import Ledger

MAX_FAULTS = 5
"""After this many unexpected errors in a row, a release stops retrying a write by itself."""
REPORTED_AFTER_ATTEMPTS = 3
"""A write that only waits, for a source or a remote, is reported once it has been tried this often."""
_PURPOSES = {
    "distil": "to keep a rated answer",
    "correct": "to follow up a correction",
    "recompile": "to update a claim",
}


class UnexpectedError(msgspec.Struct, frozen=True):
    """An unexpected error that a write has met, and how many times in a row in one release."""

    error: str
    """The name of its type. Its message may quote a question or a document, so that is not kept."""
    release: str
    times: int


class Postponed(msgspec.Struct, frozen=True):
    """The stored outcome of an attempt that left its write pending. It can also be read as a `Change`."""

    status: str = "pending"
    message: str = ""
    fault: UnexpectedError | None = None


@dataclass(frozen=True, slots=True)
class FailingWrites:
    """Pending writes of one kind that fail in the same way.

    People who may not read a write's sources see this, so it holds only counts and our own words.
    """

    count: int
    since: float
    """When the oldest was stored, in seconds since the epoch."""
    stopped: bool
    """They are no longer retried until someone runs `freshwiki sync`, or a new release is installed."""
    message: str


def _fault(outcome: str | None) -> UnexpectedError | None:
    return msgspec.json.decode(outcome, type=Postponed).fault if outcome else None


def _faults_in_this_release(outcome: str | None) -> int:
    fault = _fault(outcome)
    return fault.times if fault and fault.release == VERSION else 0


def is_stopped(outcome: str | None) -> bool:
    """Whether the write with this latest outcome is no longer retried automatically."""
    return _faults_in_this_release(outcome) >= MAX_FAULTS


def after_fault(previous_outcome: str | None, error: Exception) -> Postponed:
    """The outcome of an attempt that raised an unexpected error."""
    fault = UnexpectedError(type(error).__name__, VERSION, _faults_in_this_release(previous_outcome) + 1)
    retry = "It will be tried again."
    if fault.times >= MAX_FAULTS:
        retry = "It will be tried again by `freshwiki sync`, or after an upgrade."
    return Postponed(message=f"It is stored, but a fault in freshwiki kept it from being written. {retry}", fault=fault)


def failing_writes(ledger: Ledger) -> tuple[FailingWrites, ...]:
    """The writes that keep failing, oldest first. The reason stored with each may name a secret, so it is left out."""
    groups = defaultdict(list)
    for write in ledger.pending_writes():
        fault = _fault(write.outcome)
        if fault or write.attempts >= REPORTED_AFTER_ATTEMPTS:
            purpose = _PURPOSES.get(write.id.partition(":")[0], "from a newer release")
            groups[purpose, fault.error if fault else None, is_stopped(write.outcome)].append(write)
    found = []
    for (purpose, error, stopped), writes in groups.items():
        attempts = counted(max(write.attempts for write in writes), "time")
        what = f"{counted(len(writes), 'write')} {purpose} failed {'up to ' if len(writes) > 1 else ''}{attempts}."
        found.append(FailingWrites(len(writes), writes[0].at, stopped, f"{what} {_advice(error, stopped)}"))
    return tuple(found)


def _advice(error: str | None, stopped: bool) -> str:
    if error is None:
        return "A source, a repository or the config is in the way. `freshwiki sync` says why."
    state = "Automatic retries have stopped, and nothing is lost." if stopped else "Retries go on for now."
    return (
        f"The cause is a fault in freshwiki ({error}). {state} "
        "`freshwiki --verbose sync` tries again, and logs the traceback for a bug report."
    )
