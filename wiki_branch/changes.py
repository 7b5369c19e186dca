"""What goes into a write and what comes out of it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from freshwiki.errors import FreshwikiError, ServiceError

NOT_SHOWN = "(not shown)"
"""Stands for the words of a claim that may be a secret."""


class Deferred(ServiceError):
    """The write cannot be made now. Keep it pending and try again later."""


class Refused(FreshwikiError):
    """The write must not be made, now or later, until the set-up changes."""


class UnknownCommit(FreshwikiError):
    """The repository no longer holds that commit. Read the wiki afresh."""


@dataclass(frozen=True, slots=True)
class ClaimChange:
    kind: Literal["added", "changed", "withdrawn"]
    entry: str
    text: str
    before: str = ""
    quote: str = ""
    url: str = ""
    key: str = ""
    """Names the claim together with the state of its source. One that a reviewer turned down is not proposed again."""
    reason: str = ""
    """Why it changed. In a proposal the default is its edit's reason."""


@dataclass(frozen=True, slots=True)
class Edit:
    files: Mapping[str, str | None]
    """New text by path. None deletes."""
    subject: str
    claims: Sequence[ClaimChange] = ()
    reason: str = ""
    reindex: Sequence[str] = ()
    """Folders whose index is to be regenerated even if nothing in them changed."""
    split: Sequence[str] = ()
    """Folders to split by topic if their index is too long, however many files that moves."""


@dataclass(frozen=True, slots=True)
class Written:
    status: Literal["committed", "proposed", "nothing"]
    commit: str | None = None
    paths: tuple[str, ...] = ()
    """The entries written, at their final paths."""
    pull_request: str | None = None
    note: str = ""


@dataclass(frozen=True, slots=True)
class Revision:
    commit: str
    author: str
    at: datetime
    subject: str
    diff: str
