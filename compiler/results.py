"""What callers get back. The attributes are the keys of the JSON output."""

from dataclasses import dataclass
from typing import Literal

Check = Literal["token", "digest", "section", "judged", "live", "unverified"]
Origin = Literal["wiki", "sources", "mixed"]
Rating = Literal["up", "down"]
Retriever = Literal["grep", "bm25", "vector", "walk", "hybrid"]
Stage = Literal["classify", "recall", "walk", "check", "search", "compare"]
Within = Literal["wiki", "sources"]


@dataclass(frozen=True, slots=True)
class Usage:
    fetches: int = 0
    judgements: int = 0
    model_calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    usd: float = 0
    ms: float = 0


@dataclass(frozen=True, slots=True)
class Citation:
    source: str
    document: str
    title: str
    url: str
    quote: str
    entry: str | None
    check: Check
    checked_at: float | None = None
    """When the source was last seen to hold the quote, in seconds since the epoch."""


@dataclass(frozen=True, slots=True)
class Conflict:
    summary: str
    citations: tuple[Citation, ...]


@dataclass(frozen=True, slots=True)
class Step:
    """One thing done on the way to an answer."""

    stage: Stage
    detail: str


@dataclass(frozen=True, slots=True)
class Answer:
    id: str
    question: str
    category: str | None
    status: Literal["answered", "unknown"]
    origin: Origin | None
    text: str
    """Plain text in which only `code` and fenced blocks are markup. `[n]` is the nth citation."""
    citations: tuple[Citation, ...]
    conflicts: tuple[Conflict, ...]
    notices: tuple[str, ...]
    usage: Usage
    restricted: bool = False
    """It draws on a source that not the whole team may read."""
    steps: tuple[Step, ...] = ()


@dataclass(frozen=True, slots=True)
class Change:
    status: Literal["committed", "proposed", "pending", "nothing"]
    commit: str | None = None
    entries: tuple[str, ...] = ()
    pull_request: str | None = None
    message: str = ""
    """What happened and why, for the person who rated."""


@dataclass(frozen=True, slots=True)
class Hit:
    path: str
    title: str
    category: str | None
    score: float
    snippet: str
    source: str | None = None
    url: str | None = None
    """With `source`, for a document."""
