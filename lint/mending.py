"""Applies fixes: one commit a kind and category, by the same path as any other change."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

from freshwiki.compiler import admission
from freshwiki.compiler.results import Change
from freshwiki.errors import ServiceError
from freshwiki.lint.problem import Fix, Kind, counted
from freshwiki.lint.records import RecordEditor
from freshwiki.lint.stock import Stock
from freshwiki.wiki_branch.store import Deferred, Edit, Snapshot


class Outcome(NamedTuple):
    status: Literal["fixed", "proposed", "open"]
    why_not: str = ""


class Mender:
    def __init__(self, stock: Stock) -> None:
        self._stock = stock
        self.changes: list[Change] = []
        self.failures: list[str] = []

    def apply(self, fixes: Iterable[Fix]) -> dict[Fix, Outcome]:
        groups: dict[tuple[Kind, str], list[Fix]] = defaultdict(list)
        for fix in fixes:
            groups[fix.kind, fix.category].append(fix)
        outcomes: dict[Fix, Outcome] = {}
        for (kind, category), group in groups.items():
            try:
                outcomes |= self._commit(kind, category, group)
            except ServiceError as error:
                self.failures.append(str(error))
        return outcomes

    def _commit(self, kind: Kind, category: str, fixes: Sequence[Fix]) -> dict[Fix, Outcome]:
        applied: list[Fix] = []
        waiting: dict[Fix, Outcome] = {}

        def build(snapshot: Snapshot) -> Edit | None:
            editor = RecordEditor(snapshot)
            applied.clear()  # a write that loses a race is built again
            for fix in fixes:
                try:
                    if fix.apply(editor):
                        applied.append(fix)
                except Deferred as error:
                    waiting[fix] = Outcome("open", str(error))
            return editor.edit(kind.subject.format(counted(len(applied), *kind.nouns)), kind.reason)

        stock = self._stock
        change = admission.write(stock.space, category, {name for fix in fixes for name in fix.sources}, build)
        self.changes.append(change)
        if change.status == "committed":
            stock.retake(change.entries)
        if stock.is_reviewed(category):
            # What a fix did not find there, the proposal has mended already.
            done = dict.fromkeys(fixes, Outcome("proposed"))
        else:
            done = dict.fromkeys(applied, Outcome("fixed"))
        return done | (dict.fromkeys(applied, Outcome("open", change.message)) if not change.commit else {}) | waiting
