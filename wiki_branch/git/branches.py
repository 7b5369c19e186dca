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
"""By ref: the commit that it must still point to, and the one it is to point to. None is an absent ref."""


def attempts() -> Iterator[int]:
    """For a loop that leaves when its compare-and-swap wins."""
    for attempt in range(MAX_ATTEMPTS):
        yield attempt
        time.sleep(random.uniform(0, 0.02 * attempt))  # or two replicas could stay in step
    raise Deferred(f"The wiki changed under us {MAX_ATTEMPTS} times in a row: try again when it is quieter.")


class LocalBranches:
    def __init__(self, git: Git, names: Names) -> None:
        self.git, self.names = git, names

    def refresh(self) -> None:
        """Makes `get` current."""

    def kept_at(self, name: str) -> str:
        return name

    def get(self, name: str) -> str | None:
        return self.git.ref(self.kept_at(name))

    def wiki(self) -> str | None:
        return self.get(self.names.local) or self.git.ref(self.names.persons(self.names.local))

    def publish(self, moves: Moves) -> bool:
        """All or none. False if someone else moved one of the refs first."""
        for name in moves:
            if place := self.git.checkout_of(name):
                raise Deferred(
                    f"The branch {name.removeprefix('refs/heads/')} is checked out in {place}, so the change is "
                    "pending: switch to another branch there, then run `freshwiki sync`."
                )
        return self.git.swap(moves)

    def rescue(self, commit: str) -> str:
        """Keeps a commit that is about to leave its branch."""
        name = self.names.rescued + commit[:12]
        self.git.swap({name: (self.git.ref(name), commit)})
        return name


class RemoteBranches(LocalBranches):
    def __init__(self, git: Git, names: Names, remote: str, patience: float | None = None) -> None:
        super().__init__(git, names)
        self.remote = remote
        self._patience = patience
        self._blocked = 0

    def kept_at(self, name: str) -> str:
        return self.names.tracked(name)

    def wiki(self) -> str | None:
        return self.get(self.names.local)

    def refresh(self) -> None:
        # As patterns, since fetching a branch that is not there yet would be an error.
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
                self._blocked = 0
                return False
            self._blocked += 1
            if "cannot lock ref" in str(error) and self._blocked < MAX_BLOCKED:
                return False  # by a push that has not landed yet
            raise
        behind = {name: new for name, (_, new) in moves.items() if self.get(name) != new}
        if behind:
            self.git.swap({self.kept_at(name): (self.get(name), new) for name, new in behind.items()})
        return True

    def urls(self) -> list[str]:
        """As the person wrote them, then as git rewrites them."""
        if not self.names.remote_is_named:
            return [self.remote]
        keys = (f"remote.{self.remote}.pushurl", f"remote.{self.remote}.url")
        written = [self.git.text("config", "--get-all", key, allow=[1]) for key in keys]
        rewritten = self.git.text("remote", "get-url", "--push", "--all", self.remote, allow=[2, 128])
        return "\n".join([*written, rewritten]).split()
