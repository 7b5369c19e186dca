"""The wiki's files at one commit, and with changes that are not committed yet."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import lru_cache

from freshwiki.errors import ConfigError

from ..format.model import MAX_FILE_BYTES, Entry
from ..format.paths import INDEX, ancestors, is_entry_path, join, parent
from .plumbing import Content, Git, GitError, Item, decode

CACHED_TREES = 256
CACHED_ENTRIES = 2048
FORMAT = 1
FORMAT_PATH = ".freshwiki/format"

_CODE_BRANCHES = frozenset({"main", "master", "trunk", "develop"})
_PROJECT_FILES = frozenset(
    {"freshwiki.toml", "pyproject.toml", "setup.py", "package.json", "Cargo.toml", "go.mod", "pom.xml"}
    | {"build.gradle", "CMakeLists.txt", "Makefile", "Gemfile", "composer.json", "Dockerfile"}
)


def _parse(path: str, data: bytes | None) -> Entry | None:
    from ..format.entry import InvalidEntry, parse_entry

    with suppress(InvalidEntry):
        return None if data is None else parse_entry(path, data)
    return None


class Objects:
    """Reads objects by id. They never change, so snapshots share what has been parsed."""

    def __init__(self, git: Git) -> None:
        self.git = git
        self.tree = lru_cache(CACHED_TREES)(self._tree)
        self.entry = lru_cache(CACHED_ENTRIES)(self._entry)

    def read(self, name: str, limit: int = MAX_FILE_BYTES) -> bytes:
        if (found := self.git.object(name, limit)) is None:
            raise GitError(f"The wiki's repository lacks the object {name}. Run `git fsck` in it.")
        return found[1]

    def _tree(self, oid: str) -> Mapping[str, Item]:
        members = re.findall(rb"(?s)(\d+) ([^\0]*)\0(.{%d})" % (len(oid) // 2), self.read(f"{oid}^{{tree}}"))
        plain = (member for member in members if member[0].startswith((b"100", b"40000")))  # No links or submodules.
        return {decode(name): Item(mode.decode(), child.hex()) for mode, name, child in plain}

    def _entry(self, path: str, oid: str) -> Entry | None:
        return _parse(path, self.read(oid))


class Snapshot:
    """The wiki's files at one commit. Paths start from the wiki's root, which is the folder ""."""

    def __init__(self, objects: Objects | None, commit: str | None) -> None:
        self.objects = objects
        self.commit = commit

    def _members(self, folder: str) -> Mapping[str, Item]:
        if self.objects is None or self.commit is None:
            return {}
        members = self.objects.tree(self.commit)
        for step in filter(None, folder.split("/")):
            if (item := members.get(step)) is None or not item.is_folder:
                return {}
            members = self.objects.tree(item.oid)
        return members

    def content(self, path: str) -> Content:
        """What to commit in order to copy the file, without reading it."""
        folder, _, name = path.rpartition("/")
        item = self._members(folder).get(name)
        return item if item and not item.is_folder else None

    def read(self, path: str, limit: int = MAX_FILE_BYTES) -> bytes | None:
        """Returns None if there is no such file. A file over the limit is cut off one byte past it."""
        content = self.content(path)
        if isinstance(content, Item):
            return self.objects.read(content.oid, limit) if self.objects else None
        return content

    def entry(self, path: str) -> Entry | None:
        """Returns None if the entry is absent or invalid."""
        content = self.content(path) if is_entry_path(path) else None
        if isinstance(content, Item):
            return self.objects.entry(path, content.oid) if self.objects else None
        return _parse(path, content)

    def exists(self, path: str) -> bool:
        """Whether there is such a file or folder."""
        return self.content(path) is not None or bool(self.listing(path))

    def taken(self, path: str) -> bool:
        """Whether a file here would clash with another on a file system that ignores case."""
        folders = [""]
        for step in path.casefold().split("/"):
            folders = [
                join(above, name) for above in folders for name in self.listing(above) if name.casefold() == step
            ]
        return bool(folders)

    def listing(self, folder: str) -> dict[str, bool]:
        """Each name in the folder, and whether it is a folder itself."""
        return {name: item.is_folder for name, item in self._members(folder).items()}

    def paths(self, folder: str = "") -> Iterator[str]:
        """Every file in and beneath a folder."""
        waiting = [folder]
        while waiting:
            folder = waiting.pop()
            listing = self.listing(folder)
            yield from (join(folder, name) for name, is_folder in listing.items() if not is_folder)
            waiting += [join(folder, name) for name in reversed(listing) if listing[name]]


class DraftSnapshot(Snapshot):
    """A snapshot with changes laid over it. It keeps only those that differ from the snapshot."""

    def __init__(self, base: Snapshot) -> None:
        super().__init__(base.objects, base.commit)
        self.base = base
        self.files: dict[str, Content] = {}
        self._touched: dict[str, set[str]] = {}

    def put(self, path: str, content: Content) -> None:
        old = self.base.read(path, len(content)) if isinstance(content, bytes) else self.base.content(path)
        if content == old:
            self.files.pop(path, None)
            return
        self.files[path] = content
        for step in (path, *ancestors(path)[:-1]):
            self._touched.setdefault(parent(step), set()).add(step.rpartition("/")[2])

    def content(self, path: str) -> Content:
        return self.files[path] if path in self.files else self.base.content(path)

    def listing(self, folder: str) -> dict[str, bool]:
        listing = self.base.listing(folder)
        for name in sorted(self._touched.get(folder, ())):
            path = join(folder, name)
            if self.content(path) is not None:
                listing[name] = False
            elif self.listing(path):
                listing[name] = True
            else:
                listing.pop(name, None)
        return listing


def check_is_wiki(snapshot: Snapshot, branch: str) -> Snapshot:
    """Refuses a branch of code, and a wiki in a format that we do not know."""
    version = (snapshot.read(FORMAT_PATH) or b"").decode("utf-8-sig", errors="replace").strip()
    if version and version not in map(str, range(1, FORMAT + 1)):
        raise ConfigError(
            f"The wiki has format {version[:20]!r} and this freshwiki reads {FORMAT}. Please upgrade freshwiki."
        )
    names = set(snapshot.listing(""))
    project_files = sorted(names & _PROJECT_FILES)
    is_code_branch = bool(names) and branch in _CODE_BRANCHES and INDEX not in names
    if not version and (project_files or is_code_branch):
        sign = f"it holds {project_files[0]}" if project_files else f"it has no {INDEX}"
        raise ConfigError(
            f"The branch {branch} looks like the project's own ({sign}). Set [wiki] branch to one for the wiki alone."
        )
    return snapshot
