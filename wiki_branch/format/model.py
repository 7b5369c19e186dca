"""An entry, as values."""

from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from hashlib import blake2b

MAX_FILE_BYTES = 512 * 1024


@dataclass(frozen=True, slots=True)
class Fingerprint:
    claim: str
    """`seal` of the claim and excerpt that the others were made for."""
    digest: str
    section: str
    token: str | None = None


@dataclass(frozen=True, slots=True)
class Cited:
    """An item of `sources`. Without `source`, `document` and `excerpt` it cannot be checked."""

    id: str
    resource: str
    source: str = ""
    document: str = ""
    excerpt: str = ""
    title: str = ""
    """The footnote's text: the page and its headings."""
    fingerprint: Fingerprint | None = None
    answers: tuple[str, ...] = ()
    """Keys of the questions that its claim answers. With none, it answers all of the entry's."""


def seal(claim: str, excerpt: str) -> str:
    """Binds a fingerprint to its words. Rewrapping them changes nothing."""
    words = " ".join(claim.split()) + "\0" + " ".join(excerpt.split())
    return blake2b(words.encode(), digest_size=8).hexdigest()


@dataclass(frozen=True)
class Claim:
    text: str
    """Plain text, in which only `code` and fenced blocks are markup. One line, unless it holds a block."""
    cites: tuple[Cited, ...] = ()

    @cached_property
    def key(self) -> str:
        """The same for the same words on the same evidence, in any entry."""
        return seal(self.text, "\0".join(f"{cited.source}\0{cited.document}\0{cited.excerpt}" for cited in self.cites))

    def fingerprint(self, cited: Cited) -> Fingerprint | None:
        """The stored fingerprint, unless someone has since edited the claim or its excerpt."""
        stored = cited.fingerprint
        return stored if stored and stored.claim == seal(self.text, cited.excerpt) else None

    def digest(self, cited: Cited) -> str:
        """The digest that the cited document had when it was quoted. It is empty if a person wrote the citation."""
        fingerprint = self.fingerprint(cited)
        return fingerprint.digest if fingerprint else ""

    @property
    def is_ours(self) -> bool:
        """Whether it still stands as we wrote it. If not, a person worded it, and we never reword it silently."""
        return bool(self.cites) and all(self.fingerprint(cited) for cited in self.cites)


@dataclass(frozen=True, slots=True)
class Entry:
    path: str
    type: str
    title: str
    description: str = ""
    id: str | None = None
    questions: tuple[str, ...] = ()
    claims: tuple[Claim, ...] = ()
    tags: tuple[str, ...] = ()
    scope: tuple[str, ...] = ()
    read_when: tuple[str, ...] = ()
    skip_when: tuple[str, ...] = ()
    symptom: str = ""
    decision: str = ""
    status: str = "stable"
    stale_after: datetime | None = None
    generated_at: datetime | None = None
    links: tuple[str, ...] = ()
    """Paths from the bundle's root that the body links to. A `[[wikilink]]` is kept as written, with its brackets."""
    body: str = ""
    text: str = ""
    """The whole file."""

    @property
    def overdue_since(self) -> datetime | None:
        """Its `stale_after`, once that has passed."""
        return self.stale_after if self.stale_after and self.stale_after <= datetime.now(UTC) else None

    @property
    def name(self) -> str:
        """What identifies it: its id, which survives a move, or else its path."""
        return self.id or self.path

    @property
    def category(self) -> str:
        """Its top folder; empty at the root."""
        return self.path.partition("/")[0] if "/" in self.path else ""
