"""Runs git with a deadline, with no prompts, and with no credential in what it reports."""

import os
import re
import signal
import subprocess
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

LOCAL_DEADLINE = 30
_FIXED = {
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_ASKPASS": "",
    "SSH_ASKPASS_REQUIRE": "never",
    "GCM_INTERACTIVE": "never",
    "GIT_ALLOW_PROTOCOL": "file:git:http:https:ssh",
    "GIT_OPTIONAL_LOCKS": "0",
    "LC_ALL": "C",
}
# Under a hook these point at another repository, and traces print headers.
_DROPPED = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_", "GIT_TRACE", "GIT_CURL_")


class GitFailure(Exception):
    """The message is git's own reason. Callers add what was being done, and the mend."""

    def __init__(self, reason: str, status: int | None = None) -> None:
        super().__init__(reason)
        self.status = status


class GitTimeout(GitFailure):
    pass


@dataclass(frozen=True, slots=True)
class Git:
    folder: Path
    env: Mapping[str, str] = field(default_factory=dict, repr=False)

    def run(self, *arguments: str, stdin: bytes = b"", deadline: float = LOCAL_DEADLINE) -> bytes:
        env = {name: value for name, value in os.environ.items() if not name.startswith(_DROPPED)}
        try:
            # In a session of its own, ssh has no terminal to ask on, and git's helpers can be ended with it.
            process = subprocess.Popen(
                ["git", "-C", str(self.folder), *arguments],
                env={**env, **_FIXED, **self.env},
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                start_new_session=True,
            )
        except OSError as error:
            raise GitFailure(f"git cannot be run ({error.strerror})") from error
        with process:
            try:
                output, errors = process.communicate(stdin, timeout=deadline)
            except subprocess.TimeoutExpired as error:
                raise GitTimeout(f"no answer within {deadline:g} s") from error
            finally:
                _end(process)
        if process.returncode:
            raise GitFailure(_reason(errors), process.returncode)
        return output

    def text(self, *arguments: str, deadline: float = LOCAL_DEADLINE) -> str:
        return self.run(*arguments, deadline=deadline).decode(errors="surrogateescape").removesuffix("\n")

    def ask(self, *arguments: str) -> str | None:
        """For a command whose exit status 1 means "no", which is given as None."""
        try:
            return self.text(*arguments)
        except GitFailure as error:
            if error.status == 1:
                return None
            raise


def without_credentials(text: str) -> str:
    return re.sub(r"(?<=://)[^/\s]*@", "", text)


def _end(process: subprocess.Popen[bytes]) -> None:
    if process.poll() is None:
        with suppress(AttributeError, ProcessLookupError):  # Windows has no process groups
            os.killpg(process.pid, signal.SIGKILL)
        process.kill()


def _reason(errors: bytes) -> str:
    """Leaves out what the server says, since it may repeat what it was sent."""
    lines = errors.decode(errors="replace").splitlines()
    reason = next((line for line in lines if line.strip() and not line.startswith(("remote:", "hint:", "warn"))), "")
    return without_credentials(re.sub(r"^(?:fatal|error): ", "", reason)).rstrip(". ")[:300] or "git failed"
