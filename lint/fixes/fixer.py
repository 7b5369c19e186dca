"""Applies fixes: one commit a kind and category, by the same path as any other change."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

from freshwiki.compiler.results import Change
from freshwiki.errors import ServiceError
from freshwiki.wiki_branch.format.entry import InvalidEntry
from freshwiki.wiki_branch.store import Deferred, Edit, Refused, Snapshot
from freshwiki.words import counted

from ..checked_wiki import CheckedWiki
from .editor import FixEditor
from .fix import Fix, FixKind

TURNED_DOWN = "A reviewer turned its fix down. Mend it by hand, or dismiss this."


class Outcome(NamedTuple):
    status: Literal["fixed", "proposed", "open"]
    why_not: str = ""


class Fixer:
    def __init__(self, wiki: CheckedWiki) -> None:
        self._wiki = wiki
        self.outcomes: dict[Fix, Outcome] = {}
        self.changes: list[tuple[str, Change]] = []
        self.failures: list[tuple[str, str]] = []
        """Like the changes, each comes after its category."""

    def apply(self, fixes: Iterable[Fix]) -> None:
        groups: dict[tuple[FixKind, str], list[Fix]] = defaultdict(list)
        for fix in fixes:
            groups[fix.kind, fix.category].append(fix)
        for (kind, category), group in groups.items():
            try:
                self._commit(_Batch(kind, group), category)
            except (ServiceError, Refused) as error:
                self.failures.append((category, str(error)))
        self._wiki.follow()

    def _commit(self, batch: "_Batch", category: str) -> None:
        workspace = self._wiki.workspace
        change = workspace.committer.write(category, {name for fix in batch.fixes for name in fix.sources}, batch.build)
        self.changes.append((category, change))
        # A fix that found nothing to mend was forestalled: by the open proposal, or by another writer.
        is_reviewed = self._wiki.is_reviewed(category)
        self.outcomes |= dict.fromkeys(batch.fixes, Outcome("proposed" if is_reviewed else "fixed"))
        if is_reviewed:
            store = workspace.stores.of(category)
            head = store.snapshot(change.commit or batch.built_on)
            left = [fix for fix in batch.applied if head.commit == store.tip() or _would_edit(fix, head)]
            self.outcomes |= dict.fromkeys(left, Outcome("open", TURNED_DOWN))
        self.outcomes |= {fix: Outcome("open", why) for fix, why in batch.failed.items()}


def _would_edit(fix: Fix, snapshot: Snapshot) -> bool:
    edit = _Batch(fix.kind, [fix]).build(snapshot)
    return bool(edit and edit.files)


class _Batch:
    def __init__(self, kind: FixKind, fixes: Sequence[Fix]) -> None:
        self._kind, self.fixes = kind, fixes
        self.applied: list[Fix] = []
        self.failed: dict[Fix, str] = {}
        self.built_on: str | None = None

    def build(self, snapshot: Snapshot) -> Edit | None:
        self.built_on = snapshot.commit
        while (editor := self._attempt(snapshot)) is None:
            pass
        return editor.edit(self._kind.subject.format(counted(len(self.applied), *self._kind.nouns)), self._kind.reason)

    def _attempt(self, snapshot: Snapshot) -> FixEditor | None:
        """None if a fix failed halfway. The next attempt leaves it out."""
        editor, self.applied = FixEditor(snapshot), []
        for fix in self.fixes:
            try:
                if fix not in self.failed and fix.apply(editor):
                    self.applied.append(fix)
            except Deferred as error:
                self.failed[fix] = str(error)
            except InvalidEntry as error:
                self.failed[fix] = str(error)
                return None
        return editor
