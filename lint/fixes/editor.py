"""The edits that only the lint makes."""

from dataclasses import replace

import msgspec

from freshwiki.compiler.learn.editor import Editor
from freshwiki.wiki_branch.format import edits
from freshwiki.wiki_branch.format.model import Claim, Entry
from freshwiki.wiki_branch.store import Edit, Snapshot


class FixEditor(Editor):
    def __init__(self, snapshot: Snapshot) -> None:
        super().__init__(snapshot)
        self._reindexed: list[str] = []
        self._split: list[str] = []

    def create(self, entry: Entry) -> None:
        """Of claims that only move, so it keeps their date."""
        assert entry.generated_at
        self._put(entry.path, edits.new_entry(entry, entry.generated_at))

    def withdraw_because(self, path: str, claim: Claim, reason: str) -> None:
        """Tells the reviewer why, and where the claim came from."""
        self.withdraw(path, claim)
        cited = claim.cites[0]
        self._claims[-1] = replace(self._claims[-1], quote=cited.excerpt, url=cited.resource, reason=reason)

    def record(self, path: str, value: msgspec.Struct | None) -> bool:
        """Keeps a value as a JSON file, or removes the file. Gives whether that changes anything."""
        data = None if value is None else msgspec.json.format(msgspec.json.encode(value)) + b"\n"
        if differs := data != self.snapshot.read(path):
            self._files[path] = data.decode() if data else None
        return differs

    def reindex(self, folder: str) -> bool:
        self._reindexed.append(folder)
        return True

    def split(self, folder: str) -> bool:
        self._split.append(folder)
        return True

    def edit(self, subject: str, reason: str = "") -> Edit | None:
        edit = super().edit(subject, reason)
        if self._reindexed or self._split:
            return replace(edit or Edit({}, subject, (), reason), reindex=self._reindexed, split=self._split)
        return edit
