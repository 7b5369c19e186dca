"""What the lint keeps on the branch, a file each, so that a bot and a CI job need share nothing but git."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import msgspec

from freshwiki.compiler.catalog.disputes import DISPUTES, RecordedConflict
from freshwiki.compiler.mirror.fetching import FetchSession
from freshwiki.compiler.privacy.provenance import Provenance
from freshwiki.compiler.workspace import Workspace

DISMISSALS = ".freshwiki/dismissed/"


class Dismissal(msgspec.Struct, frozen=True, omit_defaults=True):
    """Its file is named after the finding's id, and the rest is for people."""

    rule: str
    entries: tuple[str, ...]
    reason: str = ""
    by: str = ""


class OnRecord(NamedTuple):
    category: str
    """That it is written through."""
    path: str
    dispute: RecordedConflict | None
    """None if the file does not parse."""


def dispute_path(finding_id: str) -> str:
    return f"{DISPUTES}{finding_id}.json"


def dismissal_path(finding_id: str) -> str:
    return f"{DISMISSALS}{finding_id}.json"


def dismissed(workspace: Workspace) -> set[str]:
    return {path.removeprefix(DISMISSALS).removesuffix(".json") for _, path in _files(workspace, DISMISSALS)}


def disputes(workspace: Workspace) -> list[OnRecord]:
    found = []
    for store, path in _files(workspace, DISPUTES):
        dispute = RecordedConflict.read(workspace.stores.by_name[store].snapshot().read(path) or b"")
        named = [side.entry for side in dispute.sides] if dispute else []
        if category := category_in(workspace, store, named):
            found.append(OnRecord(category, path, dispute))
    return found


def home(workspace: Workspace, paths: Sequence[str], provenance: Provenance, session: FetchSession) -> str | None:
    """The category whose repository may hold a record of these files. None if no one repository is private enough."""
    stores = workspace.stores
    categories = sorted((path.partition("/")[0] for path in paths), key=stores.is_shared)
    fitting = (
        name for name in categories or [""] if workspace.privacy.for_repository(name, session).allows(provenance)
    )
    return next((category_in(workspace, stores.name_of(name), paths) for name in fitting), None)


def category_in(workspace: Workspace, store: str, paths: Sequence[str]) -> str | None:
    """Of this store's categories, the first that one of the paths is in, or else its first."""
    held = [name for name in workspace.settings.categories if workspace.stores.name_of(name) == store]
    named = sorted({path.partition("/")[0] for path in paths}.intersection(held))
    return next(iter(named or held), None)


def _files(workspace: Workspace, folder: str) -> Iterator[tuple[str, str]]:
    for name, store in workspace.stores.by_name.items():
        for file, is_folder in store.snapshot().listing(folder).items():
            if not is_folder and file.endswith(".json"):
                yield name, folder + file
