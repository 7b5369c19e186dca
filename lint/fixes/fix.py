"""An edit that solves a problem which a rule found."""

from collections.abc import Callable, Collection
from dataclasses import dataclass

from .editor import FixEditor


@dataclass(frozen=True, slots=True)
class FixKind:
    """Fixes of one kind go in one commit."""

    subject: str
    """With `{}` for how many things were mended."""
    nouns: tuple[str, str]
    reason: str


@dataclass(frozen=True, slots=True, eq=False)
class Fix:
    kind: FixKind
    category: str
    apply: Callable[[FixEditor], bool]
    """False if what it mends is not in this commit. It may raise Deferred before its first edit."""
    sources: Collection[str] = ()
    """Those whose words it writes."""
