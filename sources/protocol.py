"""What a source is. Implement this, and mirroring, sections and revalidation come with it."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, Literal, Protocol, runtime_checkable

from freshwiki.config.base import Table

Token = str | None
"""A cheap revision marker. None is one that cannot be trusted yet, and counts as changed."""


@dataclass(frozen=True, slots=True)
class Document:
    id: str
    title: str
    text: str
    """Markdown with headings, and with LF line ends."""
    url: str
    token: Token
    """The marker as it stood no later than the moment when the text was read."""
    resource: str
    """How an entry names it for a reader: a URL, or a path from the config's folder. Never a path of one machine."""


@dataclass(frozen=True, slots=True)
class Missing:
    """Why a document was not read. Only `unreachable` leaves open that it still says what it said."""

    reason: Literal["gone", "forbidden", "unreadable", "unreachable"]
    detail: str = ""
    moved_to: str | None = None


@dataclass(frozen=True, slots=True)
class Listing:
    """One batch of a listing."""

    tokens: Mapping[str, Token]
    removed: Sequence[str] = ()
    cursor: str | None = None
    """Stored once this batch is mirrored, and handed to the next `changes`: to resume, or to read a feed."""
    starts: bool = False
    """This batch opens a pass over every document."""
    completes: bool = False
    """This batch closes that pass: whatever the pass did not name is gone. Never set on a listing cut short."""
    documents: Mapping[str, Document] = field(default_factory=dict)
    """Those that the listing had to read anyway."""


@dataclass(frozen=True, slots=True)
class Traits:
    poll: float = 300
    """Seconds between looks for new and changed documents."""
    rehash_after: float = 24 * 3600
    """Seconds for which an unmoved token is believed before the text is read again."""
    local: bool = False
    """Reading it costs no network round trip."""
    portable_tokens: bool = True
    """A token means the same on every machine, so an entry may store it."""
    credential: bool = False
    """It is read with a credential, so its claims must not reach a public repository."""
    team_by_default: bool = False
    """Its config may leave out `audience`."""
    chat: bool = False
    """Its documents are remarks, which overrule nothing."""


@dataclass(frozen=True, slots=True)
class Context:
    name: str
    root: Path
    """The config's folder."""
    cache: Path
    """A folder of this source's own. It may not exist, and may be deleted at any time."""
    wiki_branch: str = "wiki"
    team_wide: bool = True
    """Its audience is the whole team, so it skips whatever only some people may read."""


class Caution(str):
    """A finding of `diagnose` that does not keep the source from working, such as files that it leaves out."""


class Source(Protocol):
    """Safe to call from many threads. Building one does no I/O. An id comes from an entry, so it is untrusted."""

    Settings: ClassVar[type[Table]]
    traits: Traits

    def __init__(self, settings: Any, context: Context) -> None: ...

    def revisions(self, known: Mapping[str, Token]) -> Mapping[str, Token | Document | Missing]:
        """The present marker of each of these documents, in as few round trips as can be. Checks access too.

        `known` has the markers last seen, for conditional requests. A document that had to be read to learn its
        marker is returned whole. An outage is a `Missing`, not an exception.
        """

    def fetch(self, id: str) -> Document | Missing: ...

    def link(self, url: str, quote: str, first_line: int, last_line: int) -> str:
        """The deepest link to a quote, given its document's URL."""

    def diagnose(self) -> Sequence[str]:
        """What keeps it from working, each with its mend."""

    def close(self) -> None: ...


@runtime_checkable
class Listable(Protocol):
    def changes(self, cursor: str | None) -> Iterator[Listing]:
        """Everything when there is no cursor; otherwise at least what changed. Raises SourceError."""


@runtime_checkable
class Coverage(Protocol):
    """A source's optional `coverage` attribute. It lets a document that two sources reach go to the narrower audience.

    An address names a document in the same way for every source of one system. Each method may raise SourceError.
    """

    @property
    def system(self) -> str:
        """Only sources of the same system are compared."""

    def roots(self) -> Collection[str]:
        """The addresses under which the source covers everything. It makes no request and writes nothing."""

    def addresses(self, ids: Collection[str]) -> Mapping[str, Sequence[str]]:
        """Every address of each of these documents, which the source has just listed, checked or fetched."""

    def depths(self, addresses: Collection[str]) -> Mapping[str, int | Missing]:
        """For each address that the source covers, the levels between it and the root. Missing if it cannot tell."""


class SearchBudget(Protocol):
    """The budgets of a question and of the day, for a source that is billed as a model is."""

    def spending(
        self, model: str, prompt_tokens: int, reply_tokens: int, fee: float
    ) -> AbstractContextManager[Callable[[int, int], None]]:
        """Sets aside the most that a call can cost, or raises SourceError. What it gives takes the tokens billed."""


@runtime_checkable
class Searchable(Protocol):
    def search(self, query: str, limit: int, budget: SearchBudget) -> Sequence[str]:
        """Ids of documents, best first. Raises SourceError."""


@runtime_checkable
class Drafted(Protocol):
    """A source in someone's checkout, which may hold text that the team has not seen."""

    def unpublished(self, id: str) -> str | None:
        """Why this document may not reach a shared wiki as it stands (uncommitted, on a side branch), or None."""
