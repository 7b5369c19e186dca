"""The wiki of one repository: the front door of this package."""

import re
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import datetime
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from freshwiki.config.settings import WikiSettings
from freshwiki.config.state import make_folder
from freshwiki.errors import ConfigError, FreshwikiError, UsageError

from .changes import ClaimChange, Deferred, Edit, Refused, Revision, UnknownCommit, Written
from .format.model import MAX_FILE_BYTES, Claim, Entry
from .format.paths import is_safe_path
from .git.plumbing import Git, GitError, run
from .git.refs import Names, locate
from .git.snapshot import Objects, Snapshot, check_is_wiki

if TYPE_CHECKING:
    from .writer import BranchWriter

__all__ = ["ClaimChange", "Deferred", "Edit", "Refused", "Revision", "Snapshot", "Store", "UnknownCommit", "Written"]

LOCK_SECONDS = 120


class Store:
    """Safe to share between threads and processes.

    `categories` maps each name to its description. With `own_repo`, `repo` is never taken for a subfolder of the
    checkout around it: pass that for a category's private repository. `check_setup` is called before each write and
    sync, and stops it by raising.
    """

    def __init__(
        self,
        repo: Path,
        settings: WikiSettings,
        categories: Mapping[str, str],
        *,
        own_repo: bool = False,
        check_setup: Callable[[], None] = lambda: None,
    ) -> None:
        self.repo = repo
        self.settings = settings
        self.categories = dict(categories)
        self._own_repo = own_repo
        self._check_setup = check_setup
        self._names = Names(settings.branch, settings.remote)
        self._objects: Objects | None = None
        self._writing = threading.Lock()
        self._choose = lru_cache(1)(self._choose_tip)

    def _open(self) -> Objects | None:
        if self._objects is None and (refs := locate(self.repo, search_up=not self._own_repo)):
            self._objects = Objects(Git(refs))
        return self._objects

    def tip(self) -> str | None:
        """The commit that is served as the wiki."""
        if (objects := self._open()) is None:
            return None
        local = objects.git.ref(self._names.local)
        if local and not self.settings.remote:
            return local
        fetched = self._fetched(objects.git, self._names.local)
        return self._choose(objects.git, local, fetched) if local and fetched and local != fetched else local or fetched

    def _fetched(self, git: Git, name: str) -> str | None:
        """The remote's branch as we last saw it. Until our first fetch, a clone has only the person's copy."""
        ours = git.ref(self._names.tracked(name)) if self.settings.remote else None
        return ours or git.ref(self._names.persons(name))

    def _choose_tip(self, git: Git, local: str, fetched: str) -> str:
        """The local branch only if it is the remote's plus a person's commits."""
        from .git.forks import find_fork

        return local if find_fork(git, self._names, local, fetched).commit == fetched else fetched

    def persons_tip(self) -> str | None:
        """The remote's wiki as the person's own last fetch or push saw it."""
        objects = self._open()
        return objects.git.ref(self._names.persons(self._names.local)) if objects else None

    def _resolve(self, git: Git, ref: str) -> str | None:
        """A branch that only the remote has is taken from our fetch, unless the person's has got further."""
        if commit := git.commit_id(ref):
            return commit
        ours, theirs = git.commit_id(self._names.tracked(ref)), git.commit_id(self._names.persons(ref))
        return theirs if ours is None or (theirs and git.is_ancestor(ours, theirs)) else ours

    def snapshot(self, ref: str | None = None) -> Snapshot:
        objects = self._open()
        if ref is None:
            return check_is_wiki(Snapshot(objects, self.tip()), self.settings.branch)
        commit = self._resolve(objects.git, ref) if objects else None
        if commit is None:
            raise UsageError(f"{ref!r} is no commit of {self.repo}: check the name, or fetch it first.")
        return Snapshot(objects, commit)

    def changed(self, old: str | None, new: str) -> Iterator[tuple[str, bytes | None]]:
        """Each file that differs, with its content, or None if it was deleted.

        A file over the size limit is cut off one byte past it, which `parse_entry` reports.
        """
        objects = self._open()
        for commit in filter(None, (old, new)):
            if objects is None or objects.git.commit_id(commit) is None:
                raise UnknownCommit(f"{self.repo} no longer holds the commit {commit}: read the wiki afresh.")
        assert objects
        check_is_wiki(Snapshot(objects, new), self.settings.branch)
        return self._contents(objects, old, new)

    @staticmethod
    def _contents(objects: Objects, old: str | None, new: str) -> Iterator[tuple[str, bytes | None]]:
        files = objects.git.diff(old, new)
        yield from ((path, None) for path, item in files.items() if item is None)
        oids = {path: item.oid for path, item in files.items() if item}
        contents = objects.git.blobs(list(oids.values())) if len(oids) > 50 else map(objects.read, oids.values())
        yield from zip(oids, contents, strict=True)

    def proposed(self, category: str) -> Iterator[tuple[Entry, Claim]]:
        """The claims that the category's open proposal brings, as it stood at the last fetch."""
        objects, tip, name = self._open(), self.tip(), self._names.proposal(category)
        head = objects and objects.git.ref(self._names.tracked(name) if self.settings.remote else name)
        if not (objects and tip and head):
            return
        old, new = Snapshot(objects, objects.git.merge_base(tip, head)), Snapshot(objects, head)
        for entry in filter(None, map(new.entry, objects.git.diff(old.commit, head))):
            held = {claim.key for claim in before.claims} if (before := old.entry(entry.path)) else ()
            yield from ((entry, claim) for claim in entry.claims if claim.key not in held)

    def history(self, path: str, limit: int = 20) -> Sequence[Revision]:
        """Newest first, following moves."""
        objects, tip = self._open(), self.tip()
        if objects is None or tip is None or not is_safe_path(path):
            return []
        layout = "--format=%x00%H%x00%an%x00%aI%x00%s%x00"
        options = ("--follow", "--patch", "--no-color", "--no-ext-diff", "--no-textconv", f"--max-count={limit}")
        log = objects.git.run("log", layout, *options, tip, "--", path) or b""
        records = re.findall(r"\0([0-9a-f]{40,})\0(.*?)\0(.*?)\0(.*?)\0([^\0]*)", log.decode(errors="replace"))
        return [
            Revision(commit, author, datetime.fromisoformat(at), subject, diff.strip("\n")[:MAX_FILE_BYTES])
            for commit, author, at, subject, diff in records
        ]

    def write(
        self, category: str, build: Callable[[Snapshot], Edit | None], *, private_claims: bool = False
    ) -> Written:
        """Makes one commit of what `build` returns. It is called again whenever someone else got there first.

        Raises Deferred when the write must stay pending, and Refused for private claims and a public repository.
        """
        if self._open() is None and not self.settings.remote and build(Snapshot(None, None)) is None:
            return Written("nothing")
        with self._writer() as writer:
            return writer.write(category, build, private=private_claims)

    def sync(self, patience: float | None = None) -> list[str]:
        """Follows the remote and brings proposals up to date. Gives what a person should know. Raises Deferred.

        `patience` shortens the wait, in seconds, for another writer and for any fetch but the first.
        """
        if self._open() is None and not self.settings.remote:
            return []
        with self._writer(patience) as writer:
            return writer.sync()

    @contextmanager
    def _writer(self, patience: float | None = None) -> Iterator["BranchWriter"]:
        """The lock only spares local writers from racing. What keeps the branch safe is the compare-and-swap."""
        from filelock import FileLock, Timeout

        from .writer import BranchWriter

        seconds = patience or LOCK_SECONDS
        busy = f"Another freshwiki has been writing for {seconds:g} s: try again later."
        ends = time.monotonic() + seconds
        if not self._writing.acquire(timeout=seconds):
            raise Deferred(busy)
        try:
            objects, left = self._open() or self._create(), max(0, ends - time.monotonic())
            self._check_setup()
            with FileLock(objects.git.refs.git_dir / "freshwiki.flock", timeout=left, poll_interval=0.01):
                yield BranchWriter(objects, self.settings, self.categories, patience)
        except Timeout as error:
            raise Deferred(busy) from error
        except (GitError, OSError) as error:
            cause = str(error).rstrip(".")
            raise Deferred(f"The wiki cannot be updated now: {cause}. Fix that, then run `freshwiki sync`.") from error
        finally:
            self._writing.release()

    def _create(self) -> Objects:
        from filelock import FileLock

        git_dir = self.repo / ".git"
        make_folder(git_dir)
        with FileLock(git_dir / "freshwiki.flock", timeout=LOCK_SECONDS):
            first = "main" if self.settings.branch != "main" else "work"  # the wiki must not be checked out
            run(self.repo, "init", "--quiet", f"--initial-branch={first}")
        if (objects := self._open()) is None:
            raise ConfigError(f"No git repository could be made in {self.repo}: check [wiki] repo.")
        return objects

    def export(self, folder: Path) -> None:
        """Writes the tip as plain files into a folder that is empty or absent."""
        if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
            raise UsageError(f"{folder} is not an empty folder: export into a new one.")
        snapshot = self.snapshot()
        try:
            folder.mkdir(parents=True, exist_ok=True)
            if snapshot.objects is None or snapshot.commit is None:
                return
            git = snapshot.objects.git
            oids = {
                path: item.oid for path, item in git.diff(None, snapshot.commit).items() if item and is_safe_path(path)
            }
            for path, data in zip(oids, git.blobs(list(oids.values())), strict=True):
                (folder / path).parent.mkdir(parents=True, exist_ok=True)
                if len(data) > MAX_FILE_BYTES:
                    git.copy_blob(oids[path], folder / path)
                else:
                    (folder / path).write_bytes(data)
        except OSError as error:
            raise GitError(f"The wiki could not be exported ({error}): choose another folder.") from error

    def diagnose(self) -> list[str]:
        """What is wrong with the set-up, a sentence each. Changes nothing."""
        from .writer import BranchWriter

        try:
            objects = self._open()
            self.snapshot()
            return BranchWriter(objects, self.settings, self.categories).diagnose() if objects else []
        except FreshwikiError as error:
            return [str(error)]

    def close(self) -> None:
        if self._objects:
            self._objects.git.close()
