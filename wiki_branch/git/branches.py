"""Where the wiki's branches are kept: on a remote that replicas share, or in the repository itself."""

import random
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cached_property

from ..changes import Deferred
from .plumbing import Git, GitError
from .refs import FETCHED, Names

NETWORK_SECONDS = 60
FIRST_FETCH_SECONDS = 600
MAX_ATTEMPTS = 20
MAX_BLOCKED = 8
"""After this many pushes that find a ref locked and unmoved, the lock is taken for a leftover and reported."""
_PUSH_REMOTE = "freshwiki-push"
_CONNECTION_KEYS = ("url", "pushurl", "receivepack", "proxy", "proxyauthmethod", "vcs", "serveroption")

Moves = Mapping[str, tuple[str | None, str | None]]
"""Maps each ref to the commit that it must still point to, and its new commit. None stands for an absent ref."""


def attempts() -> Iterator[int]:
    """Paces a loop that ends when its compare-and-swap succeeds. Raises Deferred when the attempts run out."""
    for attempt in range(MAX_ATTEMPTS):
        yield attempt
        time.sleep(random.uniform(0, 0.02 * attempt))  # A fixed wait could keep two replicas in step.
    raise Deferred(f"Someone else changed the wiki first, {MAX_ATTEMPTS} times in a row. Try again when it is quieter.")


class LocalBranches:
    """Reads and moves the wiki's branches in a repository that has no remote."""

    def __init__(self, git: Git, names: Names) -> None:
        self.git, self.names = git, names

    def refresh(self) -> None:
        """Brings what `get` returns up to date. Local branches always are."""

    def kept_at(self, name: str) -> str:
        """The local ref that holds the value of this ref."""
        return name

    def get(self, name: str) -> str | None:
        return self.git.ref(self.kept_at(name))

    def wiki(self) -> str | None:
        """The commit at the tip of the wiki's branch."""
        return self.get(self.names.local) or self.git.ref(self.names.persons(self.names.local))

    def publish(self, moves: Moves) -> bool:
        """Moves all of the refs or none. Returns False if someone else moved one of them first."""
        for name in moves:
            if place := self.git.checkout_of(name):
                raise Deferred(
                    f"The branch {name.removeprefix('refs/heads/')} is checked out in {place}, so the change is "
                    "pending. Switch to another branch there, then run `freshwiki sync`."
                )
        return self.git.swap(moves)

    def rescue(self, commit: str) -> str:
        """Gives a ref to a commit that is about to leave its branch, and returns the name of that ref."""
        name = self.names.rescued + commit[:12]
        self.git.swap({name: (self.git.ref(name), commit)})
        return name


class RemoteBranches(LocalBranches):
    """Reads the wiki's branches as they were last fetched from the remote, and moves them by pushing."""

    def __init__(self, git: Git, names: Names, remote: str, patience: float | None = None) -> None:
        super().__init__(git, names)
        self.remote = remote
        self._patience = patience
        self._blocked_pushes = 0

    def kept_at(self, name: str) -> str:
        return self.names.tracked(name)

    def wiki(self) -> str | None:
        return self.get(self.names.local)

    def refresh(self) -> None:
        # The refs are fetched as patterns, since fetching a branch that is not there yet would be an error.
        wanted = (self.names.local, self.names.states)
        self.git.locks.clear_under(FETCHED)
        # The reflog tells later what a force-push purged. Newer gits would write the person's REMOTE/HEAD.
        config = ["core.logAllRefUpdates=always"]
        if self.names.remote_is_named:
            config.append(f"remote.{self.remote}.followRemoteHEAD=never")
        has_fetched = self.wiki() or self.git.ref(self.names.persons(self.names.local))
        self.git.run(
            *("fetch", "--quiet", "--prune", "--no-prune-tags", "--no-tags", "--no-write-fetch-head", "--no-auto-gc"),
            *("--no-recurse-submodules", "--refmap=", "--", self.remote),
            *(f"+{name}*:{self.kept_at(name)}*" for name in wanted),
            deadline=(self._patience or NETWORK_SECONDS) if has_fetched else FIRST_FETCH_SECONDS,
            config=config,
        )

    @cached_property
    def _push_config(self) -> list[str]:
        """A copy of the named remote with no fetch rule. A push to the original would move the person's refs."""
        if not self.names.remote_is_named:
            return []
        listed = self.git.text("config", "--null", "--get-regexp", r"^remote\.", allow=[1])
        copied = []
        for setting in listed.split("\0"):
            name, _, value = setting.partition("\n")
            section, _, key = name.rpartition(".")
            if section == f"remote.{self.remote}" and key in _CONNECTION_KEYS:
                copied.append(f"remote.{_PUSH_REMOTE}.{key}={value}")
        return copied

    def publish(self, moves: Moves) -> bool:
        try:
            self.git.run(
                # The project's pre-push hook is for its code, and would not find any here.
                *("push", "--quiet", "--no-verify", "--no-follow-tags", "--no-signed", "--recurse-submodules=no"),
                *(["--atomic"] if len(moves) > 1 else []),
                *(f"--force-with-lease={name}:{old or ''}" for name, (old, _) in moves.items()),
                *("--", _PUSH_REMOTE if self._push_config else self.remote),
                *(f"{new or ''}:{name}" for name, (_, new) in moves.items()),
                deadline=NETWORK_SECONDS,
                config=self._push_config,
            )
        except GitError as error:
            # Hosts word a lost race in many ways, and a push that timed out may have landed. The refs tell.
            with suppress(GitError):
                self.refresh()
            if all(self.get(name) == new for name, (_, new) in moves.items()):
                return True
            if any(self.get(name) != old for name, (old, _) in moves.items()):
                self._blocked_pushes = 0
                return False
            self._blocked_pushes += 1
            if "cannot lock ref" in str(error) and self._blocked_pushes < MAX_BLOCKED:
                return False  # The lock is held by a push that has not landed yet.
            raise
        behind = {name: new for name, (_, new) in moves.items() if self.get(name) != new}
        if behind:
            self.git.swap({self.kept_at(name): (self.get(name), new) for name, new in behind.items()})
        return True

    def urls(self) -> list[str]:
        """The remote's URLs as the person wrote them, followed by the URLs that git rewrites them to."""
        if not self.names.remote_is_named:
            return [self.remote]
        keys = (f"remote.{self.remote}.pushurl", f"remote.{self.remote}.url")
        written = [self.git.text("config", "--get-all", key, allow=[1]) for key in keys]
        rewritten = self.git.text("remote", "get-url", "--push", "--all", self.remote, allow=[2, 128])
        return "\n".join([*written, rewritten]).split()
