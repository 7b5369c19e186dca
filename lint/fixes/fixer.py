"""Applies fixes, by the same path as any other change to the wiki."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from freshwiki.compiler.learn.committer import Committer
from freshwiki.compiler.results import Change
from freshwiki.errors import ServiceError
from freshwiki.wiki_branch.format.entry import InvalidEntry
from freshwiki.wiki_branch.store import Deferred, Edit, Snapshot, WriteRefused

from ..checked_wiki import CheckedWiki
from .editor import FixEditor
from .fix import Fix, FixKind

TURNED_DOWN = "A reviewer turned down the proposed fix. Fix it by hand, or dismiss this finding."


class FixOutcome(NamedTuple):
    """What became of one fix."""

    status: Literal["fixed", "proposed", "open"]
    why_not: str = ""
    """Why the fix was not made, if it was tried."""


@dataclass(frozen=True)
class FixResults:
    """What became of some fixes. The results of several calls can be added together."""

    outcomes: dict[Fix, FixOutcome] = field(default_factory=dict)
    changes: tuple[tuple[str, Change], ...] = ()
    """The category and the result of each write."""
    failures: tuple[tuple[str, str], ...] = ()
    """The category and the error message of each write that failed."""

    def __add__(self, later: "FixResults") -> "FixResults":
        return FixResults(self.outcomes | later.outcomes, self.changes + later.changes, self.failures + later.failures)


class _FixAttempt(NamedTuple):
    """The result of applying fixes to one commit of the wiki."""

    base: str | None
    edit: Edit | None
    applied: Sequence[Fix]
    failed: Mapping[Fix, str]
    """The fixes that could not be applied, each with the reason."""


@dataclass(frozen=True)
class Fixer:
    """Makes one commit or proposal for each kind of fix in each category, and then refreshes the checked wiki."""

    wiki: CheckedWiki
    committer: Committer

    def apply(self, fixes: Iterable[Fix]) -> FixResults:
        groups: dict[tuple[FixKind, str], list[Fix]] = defaultdict(list)
        for fix in fixes:
            groups[fix.kind, fix.category].append(fix)
        results = FixResults()
        for (kind, category), group in groups.items():
            try:
                change, attempt = self._write(kind, category, group)
                results += FixResults(changes=((category, change),))
                results += FixResults(outcomes=self._outcomes(category, group, change, attempt))
            except (ServiceError, WriteRefused) as error:
                results += FixResults(failures=((category, str(error)),))
        self.wiki.refresh()
        return results

    def _write(self, kind: FixKind, category: str, fixes: Sequence[Fix]) -> tuple[Change, _FixAttempt]:
        """Returns the attempt that counted. There are several if another writer gets there first."""
        attempt = _FixAttempt(base=None, edit=None, applied=(), failed={})

        def build(snapshot: Snapshot) -> Edit | None:
            nonlocal attempt
            attempt = _attempt(kind, fixes, snapshot, attempt.failed)
            return attempt.edit

        change = self.committer.write(category, {source for fix in fixes for source in fix.sources}, build)
        return change, attempt

    def _outcomes(
        self, category: str, fixes: Sequence[Fix], change: Change, attempt: _FixAttempt
    ) -> dict[Fix, FixOutcome]:
        # A fix that found nothing to do counts as made, because the open proposal or another writer has made it.
        if self.wiki.is_reviewed(category):
            outcomes = dict.fromkeys(fixes, FixOutcome("proposed"))
            store = self.wiki.stores.of(category)
            proposal = store.snapshot(change.commit or attempt.base)
            for fix in attempt.applied:
                if proposal.commit == store.tip() or _is_missing_from(proposal, fix):
                    outcomes[fix] = FixOutcome("open", TURNED_DOWN)
        else:
            outcomes = dict.fromkeys(fixes, FixOutcome("fixed"))
        return outcomes | {fix: FixOutcome("open", reason) for fix, reason in attempt.failed.items()}


def _is_missing_from(snapshot: Snapshot, fix: Fix) -> bool:
    edit = _attempt(fix.kind, [fix], snapshot, failed_before={}).edit
    return bool(edit and edit.files)


def _attempt(kind: FixKind, fixes: Sequence[Fix], snapshot: Snapshot, failed_before: Mapping[Fix, str]) -> _FixAttempt:
    """Applies each fix that has not failed before."""
    failed = dict(failed_before)
    while True:
        editor, applied = FixEditor(snapshot), []
        for fix in fixes:
            try:
                if fix not in failed and fix.apply(editor):
                    applied.append(fix)
            except Deferred as error:
                failed[fix] = str(error)
            except InvalidEntry as error:
                failed[fix] = str(error)
                break  # The editor holds half of this fix, so start again without it.
        else:
            edit = editor.edit(kind.subject_for(len(applied)), kind.reason)
            return _FixAttempt(snapshot.commit, edit, applied, failed)
