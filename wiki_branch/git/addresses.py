"""Tells whether two paths or URLs lead to one git repository. Nothing here uses the network."""

import os
import re
import subprocess
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from urllib.parse import unquote

from .plumbing import Git, decode, run
from .refs import locate

SSH_CONFIG_SECONDS = 5
_URL = re.compile(r"(?P<scheme>[\w+.-]+)://(?:[^/]*@)?(?P<host>\[.*?\]|[^/:]*)(?::\d*)?(?P<path>.*)")
_SCP_FORM = re.compile(r"(?:[^/:]*@)?(?P<host>\[.*?\]|[^/:]+):(?P<path>.*)")


@dataclass(frozen=True, slots=True)
class Hosted:
    """A repository on a server. The user and the port are left out, since they differ from protocol to protocol."""

    host: str
    path: tuple[str, ...]
    uses_ssh: bool

    def is_same(self, other: "Hosted") -> bool:
        # A server may put a prefix before OWNER/NAME for one protocol, and serve another from a subdomain.
        shorter, longer = sorted((self.path, other.path), key=len)
        if shorter != longer and (len(shorter) < 2 or longer[-len(shorter) :] != shorter):
            return False
        return self.host == other.host or any(
            f".{name}".endswith(f".{other_name}") or other_name.endswith(f".{name}")
            for name in self._host_names()
            for other_name in other._host_names()
        )

    def _host_names(self) -> set[str]:
        return {self.host, _ssh_host_name(self.host)} if self.uses_ssh else {self.host}


Address = Path | Hosted
"""Where a repository is. A path leads to its git folder, and has no symbolic link in it."""


def overlap(first: Iterable[Address], second: Iterable[Address]) -> bool:
    """Whether some repository is in both collections."""
    others = list(second)
    return any(
        address.is_same(other) if isinstance(address, Hosted) and isinstance(other, Hosted) else address == other
        for address in first
        for other in others
    )


class RepositoryRemotes:
    """A local repository, which need not exist yet, with what git's config says about its remotes."""

    def __init__(self, folder: Path, *, search_up: bool) -> None:
        refs = locate(folder, search_up=search_up)
        self.git_dir = refs.git_dir if refs else folder / ".git"
        self._folder = Git(refs).folder if refs else folder
        # Without a repository, the user's own config still rewrites URLs.
        where = f"--git-dir={self.git_dir if refs else os.devnull}"
        wanted = r"^(remote\..*\.(push)?url|url\..*\.(push)?insteadof)$"
        listed = run(Path(folder.anchor), where, "config", "--null", "--get-regexp", wanted, allow=[1]) or b""
        self._urls: dict[str, list[str]] = {}
        self._rewrites: list[tuple[str, str]] = []
        for setting in filter(None, decode(listed).split("\0")):
            key, _, value = setting.partition("\n")
            section, _, name = key.rpartition(".")[0].partition(".")
            if section == "remote":
                self._urls.setdefault(name, []).append(value)
            else:
                self._rewrites.append((value, name))

    def addresses(self, *remotes: str | None) -> set[Address]:
        """The addresses of this repository, of each remote in its config, and of `remotes` (names or URLs)."""
        named = filter(None, (*self._urls, *remotes))
        return {self.git_dir, *(address for remote in named for address in self._addresses_of_remote(remote))}

    def names_of(self, remote: str) -> list[str]:
        """The remotes in its config that lead to the same repository as this name or URL."""
        wanted = self._addresses_of_remote(remote)
        return [name for name in self._urls if overlap(self._addresses_of_remote(name), wanted)]

    def _addresses_of_remote(self, remote: str) -> set[Address]:
        return {address for url in self._urls.get(remote, [remote]) for address in self.addresses_of(url)}

    def addresses_of(self, url: str) -> set[Address]:
        """Every address to which a fetch from this URL, or a push to it, may go."""
        rewritten = [base + url.removeprefix(prefix) for prefix, base in self._rewrites if url.startswith(prefix)]
        return {address for spelling in (url, *rewritten) for address in _parse(spelling, self._folder)}


def _parse(url: str, folder: Path) -> set[Address]:
    url = re.sub(r"^\w+::", "", url)  # This drops the name of a remote helper.
    match = _URL.fullmatch(url) or _SCP_FORM.fullmatch(url)
    if match is None:
        return _git_dirs(folder / os.path.expanduser(url))
    scheme, path = match.groupdict().get("scheme", "ssh").lower(), unquote(match["path"])
    if scheme == "file":
        return _git_dirs(folder / path)
    path = os.path.normpath(f"/{path.casefold()}").removesuffix(".git")
    # Azure Repos has "_git" in the middle of an https URL only.
    parts = tuple(part for part in path.split("/") if part not in ("", "~", "_git"))
    return {Hosted(match["host"].lower().rstrip("."), parts, "ssh" in scheme)}


def _git_dirs(path: Path) -> set[Address]:
    """Git tries a path as it is and then with ".git". If neither is a repository yet, either may become one."""
    path = Path(os.path.realpath(path))
    for candidate in (path, Path(f"{path}.git")):
        if refs := locate(candidate, search_up=False):
            return {refs.git_dir}
    return {path, path / ".git", Path(f"{path}.git")}


@cache
def _ssh_host_name(alias: str) -> str:
    """The host that ssh's config puts behind a name. `ssh -G` prints its settings and does not connect."""
    try:
        settings = subprocess.check_output(
            ["ssh", "-G", "--", alias], stdin=subprocess.DEVNULL, stderr=subprocess.DEVNULL, timeout=SSH_CONFIG_SECONDS
        )
    except (OSError, subprocess.SubprocessError):
        return alias
    match = re.search(r"(?m)^hostname (\S+)", decode(settings))
    return match[1].lower() if match else alias
