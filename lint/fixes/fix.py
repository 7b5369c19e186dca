"""An edit that solves a problem which a rule found."""

from collections.abc import Callable, Collection
from dataclasses import dataclass

from freshwiki.words import counted

from .editor import FixEditor


@dataclass(frozen=True, slots=True)
class FixKind:
    """The wording of a commit. The fixes of one kind in one category share a commit."""

    subject: str
    """The commit's subject, with `{}` where the count goes, as in "Merge {}"."""
    nouns: tuple[str, str]
    """The singular and the plural of what is counted."""
    reason: str
    """The commit's body."""

    def subject_for(self, count: int) -> str:
        return self.subject.format(counted(count, *self.nouns))


@dataclass(frozen=True, slots=True, eq=False)
class Fix:
    """An edit that the lint makes if it runs with `--fix`."""

    kind: FixKind
    category: str
    apply: Callable[[FixEditor], bool]
    """Makes the edit, or returns False if there is nothing to fix. It may raise Deferred before its first edit."""
    sources: Collection[str] = ()
    """The sources whose words the fix writes."""
