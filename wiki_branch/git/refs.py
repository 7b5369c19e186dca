"""Finds a repository and reads its refs straight from its files, which is a hundred times quicker than asking git."""

import os
import re
from pathlib import Path

from freshwiki.errors import ConfigError

FETCHED = "refs/freshwiki-fetched/"


def _read(path: str | Path) -> str:
    try:
        with open(path, "rb", buffering=0) as file:
            return os.fsdecode(file.read()).strip()
    except (FileNotFoundError, NotADirectoryError, IsADirectoryError):
        return ""


class Names:
    """The names of every ref that we use. `remote` is a name that git knows, or a URL or path."""

    def __init__(self, branch: str, remote: str | None) -> None:
        if not re.fullmatch(r"\w[\w-]*(?:[./]\w[\w-]*)*", branch) or branch.endswith(".lock") or branch == "HEAD":
            raise ConfigError(f"{branch!r} cannot be the wiki's branch. Set [wiki] branch to a plain name.")
        self.branch, self.remote = branch, remote
        self.remote_is_named = bool(re.fullmatch(r"\w[\w.-]*", remote or "origin"))
        # For a remote given as a URL, freshwiki itself used to fetch into refs/remotes/freshwiki/.
        self._persons = f"refs/remotes/{remote or 'origin'}/" if self.remote_is_named else "refs/remotes/freshwiki/"
        self.local = f"refs/heads/{branch}"
        self.tracking = self.tracked(branch)
        self.states = f"refs/freshwiki/{branch}/review/"
        self.rescued = f"refs/freshwiki/{branch}/rescued/"

    def tracked(self, name: str) -> str:
        """Where our fetch keeps the remote's ref, or branch, of this name."""
        if name.startswith("refs/freshwiki/"):
            return FETCHED + name.removeprefix("refs/freshwiki/")
        return f"{FETCHED}heads/{name.removeprefix('refs/heads/')}"

    def persons(self, name: str) -> str:
        """Where the person's own clone or fetch keeps the remote's branch. We read it and never write it."""
        return self._persons + name.removeprefix("refs/heads/")

    def proposal(self, category: str) -> str:
        return f"{self.local}-proposals/{_ref_name(category)}"

    def state(self, category: str) -> str:
        return self.states + _ref_name(category)


def _ref_name(category: str) -> str:
    return re.sub(r"[^\w-]", "-", category) or "_wiki"


def locate(folder: Path, *, search_up: bool) -> "Refs | None":
    """Finds the repository in a folder or, with `search_up`, in a folder above it.

    An absent or empty folder is no part of the checkout around it, because a new repository will go there.
    """
    if not folder.is_dir():
        return None
    folder = folder.resolve()
    places = [folder]
    if search_up and any(folder.iterdir()):
        places += folder.parents
    for place in places:
        link = _read(place / ".git").removeprefix("gitdir:").strip()
        for candidate in (place / (link or ".git"), place):
            common = candidate / _read(candidate / "commondir")
            if (candidate / "HEAD").is_file() and (common / "objects").is_dir():
                return Refs(common.resolve())
    return None


class Refs:
    """Reads one repository's refs from its files. That works only if `are_files`, and not for a reftable."""

    def __init__(self, git_dir: Path) -> None:
        self.git_dir = git_dir
        """The folder that all of the repository's work trees share."""
        self.are_files = not (git_dir / "reftable").is_dir()
        self._prefix = f"{git_dir}/"
        self._packed: tuple[object, dict[str, str]] = (None, {})

    def read(self, name: str) -> str | None:
        value = _read(self._prefix + name)
        if value.startswith("ref: "):
            name = value.removeprefix("ref: ")
            value = _read(self._prefix + name)
        return value or self._packed_refs().get(name)

    def _packed_refs(self) -> dict[str, str]:
        path = self._prefix + "packed-refs"
        try:
            stat = os.stat(path)
        except FileNotFoundError:
            return {}
        signature = (stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns)
        known, refs = self._packed
        if known != signature:
            refs = {name: commit for commit, name in re.findall(r"(?m)^([0-9a-f]+) (refs/(?!tags/).+)$", _read(path))}
            self._packed = signature, refs
        return refs

    def _trees(self) -> list[Path]:
        return [self.git_dir, *self.git_dir.glob("worktrees/*")]

    def is_a_head(self, name: str) -> bool:
        """Whether the HEAD of any work tree points to this branch."""
        return any(_read(tree / "HEAD") == f"ref: {name}" for tree in self._trees())

    def is_being_rewritten(self, name: str) -> bool:
        """Whether a work tree is in the middle of rebasing or bisecting the branch, when its HEAD is detached."""
        markers = ("rebase-merge/head-name", "rebase-apply/head-name", "BISECT_START")
        names = (name, name.removeprefix("refs/heads/"))
        return any(_read(tree / marker) in names for tree in self._trees() for marker in markers)
