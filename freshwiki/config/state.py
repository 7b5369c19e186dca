"""The state folder, `.freshwiki`. It holds copies of restricted documents, so it is private and git ignores it."""

import logging
import stat
from pathlib import Path

NAME = ".freshwiki"
_IGNORE_EVERYTHING = b"*"

log = logging.getLogger(__name__)


def make_private(state: Path) -> None:
    """Makes the state folder if it is missing, and gives it mode 0700 and its ignore file."""
    state.mkdir(mode=0o700, exist_ok=True)
    if state.stat().st_mode & (stat.S_IRWXG | stat.S_IRWXO):
        try:
            state.chmod(0o700)
        except PermissionError:  # A mounted volume may be writable though it belongs to another user.
            log.warning("Other users may read %s. As its owner, give it mode 0700.", state)
    with (state / ".gitignore").open("a+b") as ignore:
        ignore.seek(0)
        rules = ignore.read()
        if _IGNORE_EVERYTHING not in rules.splitlines():
            ignore.write((b"\n" if rules else b"") + _IGNORE_EVERYTHING + b"\n")


def make_folder(folder: Path) -> None:
    """Makes a folder and its parents.

    Use this for any folder inside the state folder. That may just have been deleted, and must come back private.
    """
    if state := next((above for above in (folder, *folder.parents) if above.name == NAME), None):
        make_private(state)
    folder.mkdir(parents=True, exist_ok=True)
