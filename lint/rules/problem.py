"""What a rule yields."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from freshwiki.compiler.freshness.evidence import key_of
from freshwiki.compiler.privacy.provenance import Provenance
from freshwiki.compiler.results import Exhibit

from ..fixes.fix import Fix
from ..reports.report import Rule, Severity

ID_CHARS = 10


@dataclass(frozen=True, kw_only=True)
class Problem:
    """Something that is wrong in the wiki. It becomes a `Finding` in the report of each reader who may see it."""

    rule: Rule
    entries: tuple[str, ...]
    """The paths of the files that it is about. Only a reader who may see them all is shown the problem."""
    message: str
    identity: Sequence[str]
    """The strings from which its id is made, such as an entry's name. A dismissal lasts until they change."""
    suggestion: str = ""
    """What a person can do about it. This is shown only if there is no `fix`."""
    exhibits: tuple[Exhibit, ...] = ()
    fix: Fix | None = None
    severity: Severity | None = None
    """Set this only if it differs from the rule's severity in `SEVERITIES`."""
    provenance: Provenance | None = None
    """Set this if the problem shows any words that do not come from its `entries`. It keeps them private."""
    held_back: tuple[str, ...] = ()
    """The category of each claim that only `--withdraw-many` will withdraw."""

    @cached_property
    def id(self) -> str:
        return key_of([self.rule, *self.identity])[:ID_CHARS]


@dataclass(frozen=True)
class Unfinished:
    """Says that a rule could not do all of its work. Every reader sees the message among the report's failures."""

    message: str
