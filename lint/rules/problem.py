"""What a rule hands back: something wrong, and the edit that mends it if there is one."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from freshwiki.compiler.freshness.evidence import key_of
from freshwiki.compiler.privacy.provenance import Provenance

from ..fixes.fix import Fix
from ..reports.report import Exhibit, Rule, Severity

ID_CHARS = 10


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
