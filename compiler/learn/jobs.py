"""The kinds of write. The ledger stores each as JSON, so their tags and ids must not change."""

import time
from typing import Literal

import msgspec

from ..freshness.evidence import key_of


class DistilJob(msgspec.Struct, frozen=True, tag="Distil"):
    """Keeps the claims of an answer that was rated up."""

    answer: str
    ups: int

    @property
    def id(self) -> str:
        return f"distil:{self.answer}"


class CorrectJob(msgspec.Struct, frozen=True, tag="Correct"):
    """Looks in the sources for the correction that came with a down rating."""

    answer: str
    correction: str
    rater: str | None = None
    """The address of the person whose sources are searched, or "" if they gave none.

    It is None in a job that an earlier release stored. Such a job searches the sources of the answer.
    """

    @property
    def id(self) -> str:
        return f"correct:{self.answer}"


class RecompileJob(msgspec.Struct, frozen=True, tag="Recompile"):
    """Rewrites or withdraws a claim whose source has changed."""

    claim: str
    """The claim's key."""

    @property
    def id(self) -> str:
        return f"recompile:{self.claim}"


class OwnersJob(msgspec.Struct, frozen=True, kw_only=True):
    """A write that an owner asked for. In each kind, `by` is their address, or None for the local user."""

    at: float = msgspec.field(default_factory=lambda: time.time())
    """When they asked. It dates their statement, and keeps a write that had to wait from undoing a later one."""

    @property
    def id(self) -> str:
        """It is the same when the same thing is asked again."""
        return f"teach:{key_of([msgspec.json.encode(msgspec.structs.replace(self, at=0)).decode()])}"


class TeachJob(OwnersJob, frozen=True, tag="Teach"):
    """Makes an owner's answer the answer to a question."""

    question: str
    answer: str
    category: str
    by: str | None
    until: float | None = None
    wording: Literal["own", "asked", "private"] = "own"
    """An owner's own wording enters git. An asker's does if it says nothing that the answer or its pages do not."""
    answers: tuple[str, ...] = ()
    """The ids of recorded answers, whose wordings must lead to this answer too."""


class ConfirmJob(OwnersJob, frozen=True, tag="Confirm"):
    """Renews the statement in an entry, in new words if `answer` is given."""

    entry: str
    by: str | None
    answer: str | None = None
    until: float | None = None


class WithdrawJob(OwnersJob, frozen=True, tag="Withdraw"):
    """Removes the statement in an entry, because it is no longer true."""

    entry: str
    by: str | None
    reason: str = ""


Job = DistilJob | CorrectJob | RecompileJob | TeachJob | ConfirmJob | WithdrawJob
UNSUPPORTED = "No source supports the correction"
"""The lint finds such corrections in the ledger by these words, so they must not change."""
NO_SUPPORT = f"{UNSUPPORTED}, so it was passed to the category's owners."
