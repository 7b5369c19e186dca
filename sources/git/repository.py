"""Reads a git source's objects, from a repository on this machine or from our shallow copy of a remote one."""

import os
import re
import shutil
from base64 import b64encode
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from freshwiki.config.state import make_folder
from freshwiki.retries import RetryPolicy

from ..files.git_command import GitFailure, GitTimeout, SourceGit, without_credentials
from ..files.unread import LINK, SUBMODULE

FETCH_DEADLINE = 300
HISTORY = 50  # This many commits of a remote are kept, to follow renames through.
_MAX_RENAMES = 10  # A file is followed through this many renames.
_RETRIES = RetryPolicy(attempts=2, first_wait=0.5)  # The wait is fixed, since git does not pass on Retry-After.
_COPIED = "refs/source/tip"


class Tip(NamedTuple):
    """The commit that a source's ref points to."""

    commit: str
    name: str  # The full name of the branch or tag, or "" if the ref is a commit.


class Blob(NamedTuple):
    """The id and size of a file's content in git."""

    id: str
    size: int
    special: str = ""  # It says what a link or a submodule is, and is empty for a regular file.


class SourceRepository:
    """A repository on this machine, read where it is. Every method raises GitFailure."""

    def __init__(self, folder: Path, ref: str) -> None:
        self.ref = ref
        self._folder = folder

    @property
    def git(self) -> SourceGit:
        # A folder that is no repository must not be taken for the one around it.
        return SourceGit(self._folder, {"GIT_CEILING_DIRECTORIES": str(self._folder.resolve().parent)})

    def tip(self) -> Tip:
        try:
            lines = self.git.text("rev-parse", f"{self.ref}^{{commit}}", "--symbolic-full-name", self.ref, "--")
        except GitFailure as error:
            if "bad revision" in str(error):
                raise self._no_such_ref() from error
            raise
        commit, name, *_ = lines.split("\n")
        return Tip(commit, name.removeprefix("--"))

    def obtain(self, tip: Tip) -> str:
        """Makes the tip readable, and gives its commit, which may by now be a newer one."""
        return tip.commit

    def discard(self) -> None:
        """Drops our copy of the repository, if we have one, in case it is damaged."""

    def web_remote(self) -> str:
        return self.git.ask("config", "--get", "remote.origin.url") or ""

    def files(self, commit: str, under: Sequence[str]) -> Iterator[tuple[str, Blob]]:
        """Yields the path and blob of each file, link and submodule."""
        for row in self.git.text("--literal-pathspecs", "ls-tree", "-rlz", commit, "--", *under).split("\0")[:-1]:
            details, _, path = row.partition("\t")
            mode, _, id, size = details.split()
            if mode == "160000":
                yield path, Blob(id, 0, SUBMODULE)
            elif size.isdigit():
                yield path, Blob(id, int(size), "" if mode.startswith("100") else LINK)
            else:
                raise GitFailure(f"the object {id} is missing")

    def read(self, blobs: Sequence[Blob]) -> list[bytes]:
        output = self.git.run("cat-file", "--batch", stdin="".join(f"{blob.id}\n" for blob in blobs).encode())
        contents, offset = [], 0
        for blob in blobs:
            header = f"{blob.id} blob {blob.size}\n".encode()
            if not output.startswith(header, offset):
                raise GitFailure(f"the object {blob.id} is missing")
            start = offset + len(header)
            contents.append(output[start : start + blob.size])
            offset = start + blob.size + 1  # A line break follows each object.
        return contents

    def later_names(self, commit: str, path: str) -> Iterator[str]:
        """Yields each name that a file was later renamed to, in order, whether or not it was also edited."""
        for _ in range(_MAX_RENAMES):
            # The last commit to touch the path is the one that removed it.
            removal = self.git.text("--literal-pathspecs", "rev-list", "-1", commit, "--", path)
            if not removal:
                return
            renames = ("-M", "--diff-filter=R", "--name-status", "--no-commit-id")
            fields = self.git.text("diff-tree", "-r", "-m", "-z", *renames, removal).split("\0")
            new_names = dict(zip(fields[1::3], fields[2::3], strict=True))
            if path not in new_names:
                return
            path = new_names[path]
            yield path

    def _no_such_ref(self) -> GitFailure:
        return GitFailure(f"it has no branch, tag or commit {self.ref!r}")


class RemoteRepository(SourceRepository):
    """A repository on a server, read through a shallow copy in the cache. Every method raises GitFailure."""

    def __init__(self, url: str, ref: str, cache: Path, token_env: str | None, deadline: float) -> None:
        super().__init__(cache / "copy.git", ref)
        self._url = url
        self._token_env = token_env
        self._deadline = deadline

    def tip(self) -> Tip:
        if is_commit := re.fullmatch(r"[0-9a-f]{40}", self.ref):
            names = ["HEAD"]  # A commit cannot move, but we may have lost access to it.
        elif self.ref == "HEAD" or self.ref.startswith("refs/"):
            names = [self.ref]
        else:
            names = [f"refs/heads/{self.ref}", f"refs/tags/{self.ref}"]
        # For an annotated tag, NAME^{} is its commit, so that comes before the ref itself.
        patterns = [pattern for name in names for pattern in (f"{name}^{{}}", name)]
        listed = self._call("ls-remote", "--symref", "--", self._url, *patterns, deadline=self._deadline)
        if is_commit:
            return Tip(self.ref, "")
        commits = {name: commit for commit, name in re.findall(r"(?m)^([0-9a-f]+)\t(.+)$", listed)}
        targets = {name: target for target, name in re.findall(r"(?m)^ref: (\S+)\t(.+)$", listed)}
        for pattern in patterns:
            if pattern in commits:
                return Tip(commits[pattern], targets.get(pattern, pattern.removesuffix("^{}")))
        raise self._no_such_ref()

    def obtain(self, tip: Tip) -> str:
        from filelock import FileLock

        try:
            make_folder(self._folder.parent)
            with FileLock(self._folder.with_suffix(".lock"), timeout=FETCH_DEADLINE):
                return self._obtain(tip)
        except OSError as error:
            raise GitFailure(f"it cannot be copied into the cache ({error.strerror or 'busy'})") from error

    def discard(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)

    def web_remote(self) -> str:
        return self._url

    def _obtain(self, tip: Tip) -> str:
        if self._folder.exists():
            try:
                return tip.commit if self._copied() == tip.commit else self._fetch(tip)
            except GitTimeout:
                raise
            except GitFailure:
                self.discard()  # The copy is damaged, or locked by a git that was killed.
        self._folder.mkdir(exist_ok=True)
        self.git.run("init", "-q", "--bare", "--template=")
        return self._fetch(tip)

    def _fetch(self, tip: Tip) -> str:
        options = ("-q", f"--depth={HISTORY}", "--no-tags", "--no-recurse-submodules")
        refspec = f"+{tip.name or tip.commit}:{_COPIED}"
        self._call("-c", "gc.autoDetach=false", "fetch", *options, "--", self._url, refspec, deadline=FETCH_DEADLINE)
        return self._copied()

    def _copied(self) -> str:
        return self.git.text("rev-parse", "--verify", f"{_COPIED}^{{commit}}")

    def _call(self, *arguments: str, deadline: float) -> str:
        # With a repository named, git reads no config from one around the cache. A listing must not need our copy,
        # which may be damaged.
        git_dir = os.devnull if arguments[0] == "ls-remote" else str(self._folder)
        git = SourceGit(Path(self._folder.anchor), {"GIT_DIR": git_dir, **self._credential()})
        return _RETRIES.run(lambda: git.text(*arguments, deadline=deadline), retry_if=_is_throttling)

    def _credential(self) -> dict[str, str]:
        """The variables that give git the token for this URL alone. So it is in no command line and no file."""
        if self._token_env is None:
            return {}
        if not (token := os.environ.get(self._token_env, "").strip()):
            raise GitFailure(f"{self._token_env} is not set")
        user = re.match(r"\w+://([^/]*)@", self._url)
        basic = b64encode(f"{user[1] if user else 'x-access-token'}:{token}".encode()).decode()
        config = {
            f"http.{without_credentials(self._url)}.extraHeader": f"Authorization: Basic {basic}",
            "http.followRedirects": "false",
            "credential.helper": "",
        }
        first = int(os.environ.get("GIT_CONFIG_COUNT") or 0)
        env = {"GIT_CONFIG_COUNT": str(first + len(config))}
        for number, (key, value) in enumerate(config.items(), first):
            env |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
        return env


def _is_throttling(error: BaseException) -> bool:
    return isinstance(error, GitFailure) and re.search(r"(?:error:|HTTP) 429", str(error)) is not None
