"""Runs the git program: without prompts, within a deadline, and on no repository but the one that is named."""

import os
import re
import signal
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from .errors import NotSetUpError

URL_CREDENTIALS = re.compile(r"(?<=://)[^/\s]*@")
"""Matches the user and password of a URL, either of which may be a token."""

_VERSION_SECONDS = 30
_SECONDS_TO_STOP = 2
_NOT_INHERITED = re.compile(
    # A git hook sets these, and they would point our git at the hook's repository.
    "GIT_(DIR|WORK_TREE|IMPLICIT_WORK_TREE|COMMON_DIR|INDEX_FILE|OBJECT_DIRECTORY|ALTERNATE_OBJECT_DIRECTORIES"
    "|QUARANTINE_PATH|NAMESPACE|PREFIX|GRAFT_FILE|SHALLOW_FILE|REPLACE_REF_BASE|CONFIG"
    "|(NO)?GLOB_PATHSPECS|ICASE_PATHSPECS"
    # Traces print request headers, which hold credentials.
    "|TRACE.*|CURL_.*)"
)
_ENVIRONMENT = {
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_ASKPASS": "",
    "GCM_INTERACTIVE": "never",
    "SSH_ASKPASS_REQUIRE": "never",
    "LC_ALL": "C",  # Callers match some of git's messages.
}


class GitResult(NamedTuple):
    """How a git command ended."""

    status: int
    output: bytes
    error_lines: list[str]
    """What git wrote to standard error, without its hints, blank lines or the credentials in any URL."""


@dataclass(frozen=True, slots=True)
class GitRunner:
    """Starts git in one folder. Each caller turns a failure into an error of its own."""

    folder: Path
    env: Mapping[str, str] = field(default_factory=dict, repr=False)
    config: Sequence[str] = field(default=(), repr=False)
    """Git settings for these commands only, each as KEY=VALUE."""
    detached: bool = True
    """A detached git has no terminal on which ssh could prompt, and its helper processes are stopped with it."""

    def run(self, *arguments: str, deadline: float, stdin: bytes = b"") -> GitResult:
        """Raises subprocess.TimeoutExpired after `deadline` seconds, and OSError if git cannot be started."""
        with self.started(*arguments) as process:
            output, errors = process.communicate(stdin, deadline)
        lines = URL_CREDENTIALS.sub("", errors.decode(errors="replace")).splitlines()
        error_lines = [line.strip() for line in lines if line.strip() and not line.startswith("hint:")]
        return GitResult(process.returncode, output, error_lines)

    @contextmanager
    def started(self, *arguments: str) -> Iterator[subprocess.Popen[bytes]]:
        """A running git whose pipes the caller uses. It is stopped on the way out. Raises OSError."""
        inherited = {name: value for name, value in os.environ.items() if not _NOT_INHERITED.fullmatch(name)}
        options = [word for setting in self.config for word in ("-c", setting)]
        process = subprocess.Popen(
            ["git", "-C", str(self.folder), *options, *arguments],
            env={**inherited, **_ENVIRONMENT, **self.env},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            start_new_session=self.detached,
        )
        try:
            yield process
        finally:
            self._stop(process)

    def _stop(self, process: subprocess.Popen[bytes]) -> None:
        """Git is first asked to stop, which lets it remove its lock files."""
        self._signal(process, signal.SIGTERM)
        for pipe in filter(None, (process.stdin, process.stdout, process.stderr)):
            with suppress(OSError):
                pipe.close()
        try:
            process.wait(_SECONDS_TO_STOP)
        except subprocess.TimeoutExpired:
            self._signal(process, signal.SIGKILL)
            process.wait()

    def _signal(self, process: subprocess.Popen[bytes], number: int) -> None:
        if process.poll() is not None:
            return
        if self.detached and hasattr(os, "killpg"):  # Windows has no process groups.
            with suppress(ProcessLookupError):
                os.killpg(process.pid, number)
        else:
            process.send_signal(number)


def git_version() -> str:
    """What `git --version` prints. Raises NotSetUpError if git does not run."""
    problem = "git does not run. Install it, and put it on the PATH."
    try:
        result = GitRunner(Path()).run("--version", deadline=_VERSION_SECONDS)
    except (OSError, subprocess.TimeoutExpired) as error:
        raise NotSetUpError(problem) from error
    if result.status:
        raise NotSetUpError(problem)
    return result.output.decode(errors="replace").strip()
