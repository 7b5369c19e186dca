"""Which files a folder or git source covers, under each address that another source could reach them by.

A file has an address on this machine, and one in each repository that its checkout is a copy of. The ref is no part
of an address, because whoever may read one branch of a repository may read them all.
"""

import os
import re
import sys
from collections.abc import Collection, Mapping, Sequence
from functools import cache, lru_cache
from pathlib import Path
from urllib.parse import unquote, urlsplit

from freshwiki.errors import SourceError

from ..notes import Notes
from ..protocol import Context, Missing
from .forges import REMOTE_URL
from .git_command import GitFailure, SourceGit
from .selection import Selection

# Bitbucket Server and Azure DevOps put these into only one of a repository's two URLs.
_PROTOCOL_SEGMENTS = re.compile(r"^(?:scm|v3)/(?=.+/)|(?<=/)_git/")


class FileCoverage:
    """The coverage of a folder or git source.

    `location` is a path from the config's folder or a repository's URL, and `prefix` is a folder inside it.
    """

    system = "files"

    def __init__(self, location: str, prefix: str, selection: Selection, context: Context, *, on_disk: bool) -> None:
        """With `on_disk` the files are read from a work tree, which may hold checkouts of other repositories."""
        self._folder = location if on_disk else _local_path(location, str(context.root))
        self._location, self._prefix, self._selection, self._on_disk = location, prefix, selection, on_disk
        self._notes = Notes(context.cache / "coverage", list[str])
        self._saved_addresses: list[str] = []

    def roots(self) -> Collection[str]:
        return self._top_addresses() if self._selection.matches("") else ()

    def addresses(self, ids: Collection[str]) -> Mapping[str, Sequence[str]]:
        roots = self._top_addresses()
        top = os.path.realpath(self._folder) if self._folder and self._on_disk else None

        @cache
        def of_folder(path: str) -> list[str]:
            if not path:
                return roots
            above, _, name = path.rpartition("/")
            inherited = [f"{address}{name}/" for address in of_folder(above)]
            return inherited + (_repository_addresses(f"{top}/{path}") if top else [])

        selection = self._selection
        paths = {id: id.rpartition("/") for id in ids if selection.format(id) or selection.may_include(id)}
        return {id: [address + name for address in of_folder(folder)] for id, (folder, _, name) in paths.items()}

    def depths(self, addresses: Collection[str]) -> Mapping[str, int | Missing]:
        """Only the patterns count. A file that is ignored, uncommitted or of an unknown format is covered too."""
        depths = {}
        for root in map(_comparable, self._remembered(self._top_addresses())):
            for address in addresses:
                if _comparable(address).startswith(root) and self._selection.matches(path := address[len(root) :]):
                    depths[address] = path.count("/")
        return depths

    def _top_addresses(self) -> list[str]:
        if self._folder is None:
            return [_remote_address(self._location) + self._prefix]
        return [address + self._prefix for address in _folder_addresses(os.path.realpath(self._folder))]

    def _remembered(self, addresses: list[str]) -> list[str]:
        """A checkout that is missing cannot say what it is a copy of, so the addresses that it last had are added."""
        if self._folder is None:
            return addresses
        if not os.path.isdir(self._folder):
            return addresses + (self._notes.get(self._folder + self._prefix) or [])
        if addresses != self._saved_addresses:
            self._notes.put(self._folder + self._prefix, addresses)
            self._saved_addresses = addresses
        return addresses


def _comparable(address: str) -> str:
    """Lowers the case on macOS and Windows, whose file systems ignore it."""
    return address.lower() if sys.platform in ("darwin", "win32") else address


def _folder_addresses(folder: str) -> list[str]:
    """Returns the addresses of a folder, given its real path. Each ends in a slash."""
    addresses = [f"file:{Path(folder).as_posix().rstrip('/')}/"]
    subpath = ""
    while True:
        addresses += [address + subpath for address in _repository_addresses(folder)]
        folder, name = os.path.split(folder)
        if not name:
            return addresses
        subpath = f"{name}/{subpath}"


def _repository_addresses(folder: str, visited: frozenset[str] = frozenset()) -> list[str]:
    """Returns the addresses of the repository whose top is this folder, and of its remotes. Raises SourceError."""
    try:
        git_folder = _git_folder(folder)
        if git_folder is None or git_folder in visited:
            return []
        stat = os.stat(f"{git_folder}/config")
        remotes = _remotes(f"{git_folder}/config", (stat.st_ino, stat.st_size, stat.st_ctime_ns))
    except (FileNotFoundError, NotADirectoryError):
        return []
    except (OSError, GitFailure) as error:
        raise SourceError(
            f"The git settings of {folder} cannot be read: {error}. Make `git status` work there."
        ) from error
    addresses = [f"git:{git_folder}:"]
    for remote in remotes:
        if (path := _local_path(remote, folder)) is None:
            addresses.append(_remote_address(remote))
        else:
            addresses += _repository_addresses(path, visited | {git_folder}) or [f"git:{os.path.realpath(path)}:"]
    return addresses


def _git_folder(folder: str) -> str | None:
    """Returns the folder that all work trees of a repository share, or None if this is not a repository's top."""
    git = f"{folder}/.git"
    if not os.path.exists(git):
        is_bare = os.path.isfile(f"{folder}/HEAD") and os.path.isdir(f"{folder}/objects")
        return os.path.realpath(folder) if is_bare else None
    if os.path.isfile(git):  # It is a linked work tree or a submodule.
        git = os.path.join(folder, os.fsdecode(Path(git).read_bytes()).removeprefix("gitdir:").strip())
        if os.path.isfile(common := f"{git}/commondir"):
            git = os.path.join(git, os.fsdecode(Path(common).read_bytes()).strip())
    return os.path.realpath(git)


@lru_cache(maxsize=256)
def _remotes(config: str, stamp: tuple[int, ...]) -> tuple[str, ...]:
    """Returns the URLs in a repository's config. `stamp` makes the cache miss once that file has changed."""
    git = SourceGit(Path(Path(config).anchor))
    found = git.ask("config", "--file", config, "-z", "--get-regexp", r"^remote\..*\.(push)?url$") or ""
    return tuple(url for line in found.split("\0") if (url := line.partition("\n")[2]))


def _local_path(repo: str, base: str) -> str | None:
    if repo.startswith("file://"):
        return unquote(urlsplit(repo).path)
    return None if REMOTE_URL.fullmatch(repo) else os.path.join(base, os.path.expanduser(repo))


def _remote_address(url: str) -> str:
    """An owner and a name identify a repository without the host, which has aliases, SSH names and mirrors."""
    parts = REMOTE_URL.fullmatch(url)
    assert parts
    path = _PROTOCOL_SEGMENTS.sub("", unquote(parts["path"]).lower().strip("/").removesuffix(".git"))
    host = "" if "/" in path else (parts["host"] or parts["ssh_host"]).lower()
    return f"remote:{host}/{path}:"
