import subprocess
from pathlib import Path

import pytest

from freshwiki.errors import NotSetUpError
from freshwiki.git_runner import GitRunner, git_version


def install_fake_git(folder, monkeypatch, script):
    program = folder / "git"
    program.write_text(f"#!/bin/sh\n{script}\n")
    program.chmod(0o755)
    monkeypatch.setenv("PATH", str(folder), prepend=":")


def test_the_version_is_what_git_prints():
    assert git_version() == subprocess.check_output(["git", "--version"], text=True).strip()


def test_a_git_that_is_absent_or_broken_is_not_set_up(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(NotSetUpError, match="Install it"):
        git_version()
    install_fake_git(tmp_path, monkeypatch, "exit 1")
    with pytest.raises(NotSetUpError, match="Install it"):
        git_version()


def test_a_hooks_repository_and_traces_are_not_inherited(tmp_path, monkeypatch):
    monkeypatch.setenv("GIT_DIR", str(tmp_path / "other.git"))
    monkeypatch.setenv("GIT_TRACE", "1")
    result = GitRunner(tmp_path).run("init", "--quiet", deadline=60)
    assert (result.status, result.error_lines) == (0, [])
    assert (tmp_path / ".git").is_dir() and not (tmp_path / "other.git").exists()


def test_error_lines_hold_no_hint_and_no_credential(tmp_path, monkeypatch):
    script = r"printf 'hint: Try again\n\nfatal: https://me:pass@word@example.test/a failed\n' >&2; exit 128"
    install_fake_git(tmp_path, monkeypatch, script)
    assert GitRunner(Path()).run("fetch", deadline=60) == (128, b"", ["fatal: https://example.test/a failed"])


@pytest.mark.parametrize("detached", [False, True])
def test_a_git_that_will_not_stop_is_killed(tmp_path, monkeypatch, detached):
    monkeypatch.setattr("freshwiki.git_runner._SECONDS_TO_STOP", 0.05)
    install_fake_git(tmp_path, monkeypatch, "trap '' TERM; echo ready; exec sleep 60")
    with GitRunner(Path(), detached=detached).started("fetch") as process:
        assert process.stdout.readline() == b"ready\n"
    assert process.returncode == -9
