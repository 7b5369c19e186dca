"""Keeps `git clean -xdf` from deleting the state folder.

Git does not clean a folder that is a repository of its own, so the state folder gets a `.git` file that points to an
empty one. But `git add -A` fails on such a folder unless the checkout ignores the folder itself, which the ignore file
inside it cannot bring about. So the folder is also listed in the checkout's `info/exclude`.

The empty repository is kept in the checkout's git folder, as that list is. If the checkout's repository is deleted, or
the project is copied without it, both are gone and git sees an ordinary folder again.
"""

import os
import re
from pathlib import Path

from freshwiki.compiler.logs import get_logger
from freshwiki.sources.git_command import Git, GitFailure

_EMPTY_REPOSITORY = "freshwiki-keep"
_COMMENT = b"# freshwiki's ledger and cache"

log = get_logger(__name__)


def protect(state: Path) -> None:
    """Does nothing outside a checkout, or in one that we may not write to."""
    pointer = state / ".git"
    if state.is_symlink() or (pointer.exists() and not _is_ours(pointer)):
        return  # git cleans only the link, and it leaves a person's own repository alone
    try:
        if git_folder := _exclude(state):
            _point_to_empty_repository(pointer, git_folder / _EMPTY_REPOSITORY)
        else:
            pointer.unlink(missing_ok=True)
    except (GitFailure, OSError) as error:
        log.debug("%s is not protected from `git clean`: %s", state, error)


def _is_ours(pointer: Path) -> bool:
    return pointer.is_file() and os.path.basename(os.fsdecode(pointer.read_bytes().strip())) in (_EMPTY_REPOSITORY, "")


def _exclude(state: Path) -> Path | None:
    """Lists the folder in `info/exclude`. Gives the checkout's git folder, or None if git still does not ignore it."""
    project = state.parent.resolve()
    if not any(os.path.exists(above / ".git") for above in (project, *project.parents)):
        return None
    git = Git(project)
    places = git.text("rev-parse", "--absolute-git-dir", "--git-path", "info/exclude", "--show-prefix").split("\n")
    if len(places) != 3:
        return None  # a pattern cannot name a path that has a line break in it
    git_folder, exclude, prefix = Path(places[0]), project / places[1], places[2]
    pattern = os.fsencode("/" + re.sub(r"[\\*?\[]", r"\\\g<0>", prefix + state.name) + "/")
    listed = exclude.read_bytes() if exclude.exists() else b""
    if pattern not in listed.splitlines():
        exclude.parent.mkdir(exist_ok=True)
        with exclude.open("ab") as file:
            file.write((b"\n" if listed and not listed.endswith(b"\n") else b"") + _COMMENT + b"\n" + pattern + b"\n")
    # A .gitignore outranks that list, and may bring every folder back with `!*/`.
    return git_folder if git.ask("check-ignore", "--no-index", "--", state.name) else None


def _point_to_empty_repository(pointer: Path, repository: Path) -> None:
    """It is written by hand, as two processes that ran `git init` at once would fail on each other's locks."""
    for name in ("objects", "refs"):
        (repository / name).mkdir(parents=True, exist_ok=True)
    _write(repository / "config", b"[core]\n\tbare = true\n")  # so that no git command takes the folder for a work tree
    _write(repository / "HEAD", b"ref: refs/heads/main\n")
    _write(pointer, b"gitdir: " + os.fsencode(os.path.relpath(repository, pointer.parent.resolve())) + b"\n")


def _write(file: Path, content: bytes) -> None:
    if not file.exists() or file.read_bytes() != content:
        file.write_bytes(content)
