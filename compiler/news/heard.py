"""What a person has heard, and how it differs from what is true now. Ledgers hold these as JSON."""

from msgspec import Struct
from msgspec.structs import replace

from freshwiki.sources.page.shown import MORE_IN_SECTION

from ..freshness.evidence import StoredStatement
from ..mirror.fetching import DocumentKey
from ..privacy.provenance import Excerpt, Provenance

LOCAL_USER = "(local user)"
TEAM = "(team)"
"""The name under which an update for the wiki's own list is stored."""


def person_of(asker: str | None) -> str:
    """The name under which the ledger keeps an asker's news. It is empty for an anonymous caller, who has none."""
    return LOCAL_USER if asker is None else asker.strip().casefold()


def with_evidence_first(statement: StoredStatement, address: DocumentKey) -> StoredStatement:
    """The first document of a statement is the one that is watched, and that an update links to."""
    return replace(statement, evidence=tuple(sorted(statement.evidence, key=lambda quoted: quoted.address != address)))


class Heard(Struct, frozen=True, omit_defaults=True):
    """One statement of an answer, as the person last heard it."""

    statement: StoredStatement
    """Its evidence says where it was last found."""
    lines: tuple[str, ...] = ()
    """The passage that was shown around it. There is none if only the statement was shown."""
    entry: str | None = None
    claim: str | None = None
    """The key of the wiki's claim that it came from."""
    is_brief: bool = False
    """Whether its passage was shown in the short form, as those after an answer's first are."""
    epoch: str = ""
    sequence: int = 0
    """In the cache of that epoch, a passage with a higher id was written or edited after this was heard."""
    is_withdrawn: bool = False

    @property
    def text(self) -> str:
        return "\n".join(line for line in self.lines if not line.startswith(MORE_IN_SECTION)) or self.statement.text

    def provenance(self, shown: str) -> Provenance:
        """Where this came from, with the lines of it that an update shows."""
        parts = [Provenance.of_statements([self.statement])]
        if self.lines:
            first = self.statement.evidence[0]
            lines = (Excerpt(first.source, first.document, line, first.digest) for line in shown.splitlines())
            parts.append(Provenance(excerpts=frozenset(lines)))
        if self.entry and not self.statement.evidence:
            parts.append(Provenance.of_path(self.entry))
        return Provenance.combined(parts)


class Edit(Struct, frozen=True, array_like=True):
    """Words that said one thing and now say another. An addition has no `old`, and a removal has no `new`."""

    old: str
    new: str


class Difference(Struct, frozen=True):
    """The result of comparing what was heard with its source. It has no edits if the facts are the same."""

    edits: tuple[Edit, ...]
    now: Heard
    """What the person will have heard once they are told."""
