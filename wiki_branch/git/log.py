"""Reads the entries that a branch's commits changed."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ..format.model import Entry
from ..format.paths import is_entry_path
from .plumbing import decode
from .snapshot import Objects

_COMMIT_OR_FILE = re.compile(rb"(\d+)\0|:(\d+) (\d+) (\w+) (\w+) \w+\0([^\0]*)\0")


class EntryChanges(NamedTuple):
    """The valid entries that one commit changed, as they were before and after it."""

    at: float
    before: list[Entry]
    after: list[Entry]


def entry_changes(objects: Objects, tip: str, since: float, limit: int) -> Iterator[EntryChanges]:
    """Yields the commits since a time, newest first."""
    selection = ("--first-parent", "-m", "--root", f"--max-age={max(0, int(since))}", f"--max-count={limit}")
    layout = ("--format=%ct", "--raw", "-z", "--no-renames", "--no-abbrev", "--no-color", "--no-show-signature")
    commit = None
    for found in _COMMIT_OR_FILE.finditer(objects.git.run("log", *selection, *layout, tip, "--") or b""):
        at, old_mode, new_mode, old_id, new_id, name = found.groups()
        if at:
            if commit:
                yield commit
            commit = EntryChanges(float(at), [], [])
        elif commit and is_entry_path(path := decode(name)):
            for entries, mode, id in ((commit.before, old_mode, old_id), (commit.after, new_mode, new_id)):
                if mode.startswith(b"100") and (entry := objects.entry(path, id.decode())):
                    entries.append(entry)
    if commit:
        yield commit
