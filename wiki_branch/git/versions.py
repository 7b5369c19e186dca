"""The versions of an entry that a revision of it shows."""

import re

from ..changes import Revision
from ..format.model import Entry
from .snapshot import Snapshot

_BLOB_IDS = re.compile(r"(?m)^index ([0-9a-f]+)\.\.([0-9a-f]+)")


def versions(snapshot: Snapshot, path: str, revision: Revision) -> list[Entry | None]:
    """The entry before and after the revision, with None for a version that does not parse.

    A creation or a deletion has one version, and a move that changes nothing has none.
    """
    ids = [id for pair in _BLOB_IDS.findall(revision.diff) for id in pair if id.strip("0")]
    return [snapshot.objects.entry(path, id) if snapshot.objects else None for id in ids]
