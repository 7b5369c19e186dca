"""Keeps `git clean -xdf` from deleting the state folder.

Git does not clean a folder that is a repository of its own, so the state folder gets a `.git` file that points to an
empty one. But `git add -A` fails on such a folder unless the checkout ignores the folder itself, which the ignore file
inside it cannot bring about. So the folder is also listed in the checkout's `info/exclude`.

The empty repository is kept in the checkout's git folder, as that list is. If the checkout's repository is deleted, or
the project is copied without it, both are gone and git sees an ordinary folder again.
"""

import os
from pathlib import Path

from freshwiki.sources.files.git_command import GitFailure, SourceGit
from freshwiki.wiki_branch.git.refs import locate

from ..logs import get_logger

_EMPTY_REPOSITORY = "freshwiki-keep"
_COMMENT = b"# freshwiki's ledger and cache"

log = get_logger(__name__)


def protect(state: Path) -> None:
    """Protects the state folder. Nothing is done outside a checkout, or in one that we may not write to."""
    if state.is_symlink():
        return  # Git cleans only the link.
    state = state.resolve()
    pointer = state / ".git"
    try:
        if pointer.exists() and not _is_ours(pointer):
            return  # Git already leaves the folder alone.
        repository = locate(state.parent, search_up=True)
        if repository:
            _exclude(repository.git_dir, state.name)
        if repository and _is_ignored(state, repository.git_dir):
            _point_to_empty_repository(pointer, repository.git_dir / _EMPTY_REPOSITORY)
        else:
            pointer.unlink(missing_ok=True)
    except (GitFailure, OSError) as error:
        log.debug("%s is not protected from `git clean`: %s", state, error)


def _is_ours(pointer: Path) -> bool:
    return pointer.is_file() and os.path.basename(os.fsdecode(pointer.read_bytes().strip())) in (_EMPTY_REPOSITORY, "")


def _exclude(git_folder: Path, name: str) -> None:
    """The pattern names no parent folder, so that it still holds when the project is moved within the checkout."""
    exclude, pattern = git_folder / "info/exclude", os.fsencode(name) + b"/"
    listed = exclude.read_bytes() if exclude.exists() else b""
    if pattern not in listed.splitlines():
        exclude.parent.mkdir(exist_ok=True)
        with exclude.open("ab") as file:
            if listed and not listed.endswith(b"\n"):
                file.write(b"\n")
            file.write(_COMMENT + b"\n" + pattern + b"\n")


def _is_ignored(state: Path, git_folder: Path) -> bool:
    """A rule such as `!*/` may outrank ours. Git is asked only if there is such a negation, to keep starts quick."""
    files = [git_folder / "info/exclude", *(above / ".gitignore" for above in state.parents)]
    if not any(b"!" in file.read_bytes() for file in files if os.path.isfile(file)):
        return True
    return SourceGit(state.parent).ask("check-ignore", "--no-index", "--", state.name) is not None


def _point_to_empty_repository(pointer: Path, repository: Path) -> None:
    """The repository is written by hand, as two runs of `git init` at once would fail on each other's locks."""
    for name in ("objects", "refs"):
        (repository / name).mkdir(parents=True, exist_ok=True)
    # The repository is bare, so that no git command takes the state folder for a work tree.
    _write(repository / "config", b"[core]\n\tbare = true\n")
    _write(repository / "HEAD", b"ref: refs/heads/main\n")
    _write(pointer, b"gitdir: " + os.fsencode(os.path.relpath(repository, pointer.parent)) + b"\n")


def _write(file: Path, content: bytes) -> None:
    if not file.exists() or file.read_bytes() != content:
        file.write_bytes(content)
