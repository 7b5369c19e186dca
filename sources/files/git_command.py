"""The limits on the git commands that sources run, and how their failures are reported."""

import re
import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from freshwiki.git_runner import URL_CREDENTIALS, GitRunner

LOCAL_DEADLINE = 30
# A source only reads, so it takes no lock that it can do without, and it runs no remote helper.
_ENVIRONMENT = {"GIT_ALLOW_PROTOCOL": "file:git:http:https:ssh", "GIT_OPTIONAL_LOCKS": "0"}


class GitFailure(Exception):
    """A git command failed. The message is git's own reason, and callers add what was being done and how to fix it."""

    def __init__(self, reason: str, status: int | None = None) -> None:
        super().__init__(reason)
        self.status = status


class GitTimeout(GitFailure):
    """A git command did not finish by its deadline."""


@dataclass(frozen=True, slots=True)
class SourceGit:
    """Runs a source's git commands in one folder. Every method raises GitFailure."""

    folder: Path
    env: Mapping[str, str] = field(default_factory=dict, repr=False)

    def run(self, *arguments: str, stdin: bytes = b"", deadline: float = LOCAL_DEADLINE) -> bytes:
        runner = GitRunner(self.folder, env={**_ENVIRONMENT, **self.env})
        try:
            result = runner.run(*arguments, stdin=stdin, deadline=deadline)
        except subprocess.TimeoutExpired as error:
            raise GitTimeout(f"no answer within {deadline:g} s") from error
        except OSError as error:
            raise GitFailure(f"git cannot be run ({error.strerror})") from error
        if result.status:
            raise GitFailure(_reason(result.error_lines), result.status)
        return result.output

    def text(self, *arguments: str, deadline: float = LOCAL_DEADLINE) -> str:
        return self.run(*arguments, deadline=deadline).decode(errors="surrogateescape").removesuffix("\n")

    def ask(self, *arguments: str) -> str | None:
        """Runs a command whose exit status 1 means "no", and returns None in that case."""
        try:
            return self.text(*arguments)
        except GitFailure as error:
            if error.status == 1:
                return None
            raise


def without_credentials(url: str) -> str:
    return URL_CREDENTIALS.sub("", url)


def _reason(error_lines: Sequence[str]) -> str:
    """What the server says is left out, since it may repeat what it was sent."""
    reason = next((line for line in error_lines if not line.startswith(("remote:", "warn"))), "")
    return re.sub(r"^(?:fatal|error): ", "", reason).rstrip(". ")[:300] or "git failed"
