"""The dismissals and contradictions that the lint keeps on the wiki branch.

Each has a file of its own, so a bot and a CI job need to share nothing but git.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import msgspec

from freshwiki.compiler.catalog.conflicts import CONFLICTS_FOLDER, RecordedConflict
from freshwiki.compiler.catalog.stores import Stores
from freshwiki.compiler.mirror.fetching import FetchSession
from freshwiki.compiler.privacy.provenance import Provenance
from freshwiki.compiler.privacy.visibility import Privacy

DISMISSALS = ".freshwiki/dismissed/"


class Dismissal(msgspec.Struct, frozen=True, omit_defaults=True):
    """The content of a dismissal's file, which is only for people. The lint reads just the id in the file's name."""

    rule: str
    entries: tuple[str, ...]
    reason: str = ""
    by: str = ""


class ConflictFile(NamedTuple):
    """A file that records a contradiction."""

    category: str
    """The category through which the file is written."""
    path: str
    conflict: RecordedConflict | None
    """This is None if the file does not parse."""


def conflict_path(finding_id: str) -> str:
    return f"{CONFLICTS_FOLDER}{finding_id}.json"


def dismissal_path(finding_id: str) -> str:
    return f"{DISMISSALS}{finding_id}.json"


def category_of(path: str) -> str:
    return path.partition("/")[0]


def category_to_write(stores: Stores, categories: Collection[str], store: str, paths: Sequence[str]) -> str | None:
    """Every write belongs to a category. This picks one of the store's, and prefers one that holds one of the paths."""
    in_store = [category for category in categories if stores.name_of(category) == store]
    with_a_path = sorted(set(map(category_of, paths)).intersection(in_store))
    return next(iter(with_a_path or in_store), None)


@dataclass(frozen=True)
class Records:
    """Reads the lint's files from every repository, and decides which repository may hold a new one."""

    stores: Stores
    categories: Collection[str]
    privacy: Privacy

    def dismissed_ids(self) -> set[str]:
        return {path.removeprefix(DISMISSALS).removesuffix(".json") for _, path in self._files(DISMISSALS)}

    def conflict_files(self) -> list[ConflictFile]:
        files = []
        for store, path in self._files(CONFLICTS_FOLDER):
            conflict = RecordedConflict.read(self.stores.by_name[store].snapshot().read(path) or b"")
            entries = [side.entry for side in conflict.sides] if conflict else []
            if category := category_to_write(self.stores, self.categories, store, entries):
                files.append(ConflictFile(category, path, conflict))
        return files

    def category_for(self, paths: Sequence[str], provenance: Provenance, session: FetchSession) -> str | None:
        """The category whose repository may hold a record of these files, or None if none is private enough."""
        private_first = sorted(map(category_of, paths), key=self.stores.is_shared)
        for category in private_first or [""]:  # A finding about no file belongs in the team's repository.
            if self.privacy.for_repository(category, session).allows(provenance):
                return category_to_write(self.stores, self.categories, self.stores.name_of(category), paths)
        return None

    def _files(self, folder: str) -> Iterator[tuple[str, str]]:
        """Yields the store's name and the path of each JSON file in this folder of any store."""
        for name, store in self.stores.by_name.items():
            for file, is_folder in store.snapshot().listing(folder).items():
                if not is_folder and file.endswith(".json"):
                    yield name, folder + file
