"""What the lint keeps on the branch, a file each, so that a bot and a CI job need share nothing but git."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import msgspec

from freshwiki.compiler.catalog.disputes import DISPUTES, Dispute
from freshwiki.compiler.mirror.fetching import Reading
from freshwiki.compiler.privacy.provenance import Provenance
from freshwiki.compiler.privacy.visibility import Visibility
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
    dispute: Dispute | None
    """None if the file does not parse."""


def dispute_path(finding_id: str) -> str:
    return f"{DISPUTES}{finding_id}.json"


def dismissal_path(finding_id: str) -> str:
    return f"{DISMISSALS}{finding_id}.json"


def dismissed(space: Workspace) -> set[str]:
    return {path.removeprefix(DISMISSALS).removesuffix(".json") for _, path in _files(space, DISMISSALS)}


def disputes(space: Workspace) -> list[OnRecord]:
    found = []
    for store, path in _files(space, DISPUTES):
        dispute = Dispute.read(space.stores.by_name[store].snapshot().read(path) or b"")
        named = [side.entry for side in dispute.sides] if dispute else []
        if category := category_in(space, store, named):
            found.append(OnRecord(category, path, dispute))
    return found


def home(space: Workspace, paths: Sequence[str], provenance: Provenance, reading: Reading) -> str | None:
    """The category whose repository may hold a record of these files. None if no one repository is private enough."""
    stores = space.stores
    categories = sorted((path.partition("/")[0] for path in paths), key=stores.is_shared)
    fitting = (name for name in categories or [""] if Visibility.of_repository(space, name, reading).allows(provenance))
    return next((category_in(space, stores.name_of(name), paths) for name in fitting), None)


def category_in(space: Workspace, store: str, paths: Sequence[str]) -> str | None:
    """Of this store's categories, the first that one of the paths is in, or else its first."""
    held = [name for name in space.settings.categories if space.stores.name_of(name) == store]
    named = sorted({path.partition("/")[0] for path in paths}.intersection(held))
    return next(iter(named or held), None)


def _files(space: Workspace, folder: str) -> Iterator[tuple[str, str]]:
    for name, store in space.stores.by_name.items():
        for file, is_folder in store.snapshot().listing(folder).items():
            if not is_folder and file.endswith(".json"):
                yield name, folder + file
