"""What a rule hands back: something wrong, and the edit that mends it if there is one."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

from freshwiki.compiler.evidence import key_of
from freshwiki.compiler.provenance import Provenance
from freshwiki.lint.editor import FixEditor
from freshwiki.lint.report import Exhibit, Rule, Severity
from freshwiki.wiki_branch.model import Entry

ID_CHARS = 10


@dataclass(frozen=True, slots=True)
class Kind:
    """Fixes of one kind go in one commit."""

    subject: str
    """With `{}` for how many things were mended."""
    nouns: tuple[str, str]
    reason: str


@dataclass(frozen=True, slots=True, eq=False)
class Fix:
    kind: Kind
    category: str
    apply: Callable[[FixEditor], bool]
    """False if what it mends is not in this commit. It may raise Deferred before its first edit."""
    sources: Collection[str] = ()
    """Those whose words it writes."""


@dataclass(frozen=True)
class Problem:
    rule: Rule
    entries: tuple[str, ...]
    message: str
    basis: Sequence[str]
    """What it is about. A dismissal lasts until this changes."""
    suggestion: str = ""
    exhibits: tuple[Exhibit, ...] = ()
    fix: Fix | None = None
    severity: Severity | None = None
    """If not its rule's."""
    provenance: Provenance | None = None
    """Of whatever it shows that does not come from its `entries`."""

    @cached_property
    def id(self) -> str:
        return key_of([self.rule, *self.basis])[:ID_CHARS]


def name_of(entry: Entry) -> str:
    """What still names it after a move, if anything does."""
    return entry.id or entry.path
