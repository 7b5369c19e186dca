"""A full disk and a damaged ledger."""

import os
import subprocess
from contextlib import suppress

import pytest

from freshwiki.errors import ServiceError
from tests.faults.kit import bullets, commits, is_sound
from tests.faults.processes import limit_files, run
from tests.faults.test_caches import halve, overwrite
from tests.project import HOLIDAY, LEAVE, Project


@pytest.fixture
def small_disk(tmp_path):
    mount = ["sh", "-c", 'mount -t tmpfs -o size=8m tmpfs "$0"', tmp_path]
    if (mounted := subprocess.run(mount, capture_output=True, text=True)).returncode:
        pytest.skip(f"A small disk cannot be mounted here: {mounted.stderr.strip()}")
    try:
        with Project(tmp_path / "team") as project:
            yield project
    finally:
        subprocess.run(["umount", "--lazy", tmp_path], check=True)


def fill(project, free):
    ballast = project.root.parent / "ballast"
    with suppress(OSError), ballast.open("ab", buffering=0) as file:
        while True:
            file.write(bytes(1 << 16))
    os.truncate(ballast, ballast.stat().st_size - free)
    return ballast


def was_acknowledged(done):
    if done.status:
        assert "space" in done.refusal(4)
    return done.status == 0


@pytest.mark.parametrize("free_kib", [0, 40, 72, 88, 104, 128, 400])
def test_a_rating_on_a_full_disk_is_refused_or_kept(small_disk, free_kib):
    project, answer = small_disk, small_disk.ask()
    project.restart()
    ballast = fill(project, free_kib * 1024)
    done = run(project, "rate", answer.id, "up")
    ballast.unlink()
    if not was_acknowledged(done):
        project.wiki.rate(answer.id, "up")
    assert project.wiki.sync(embed=False).pending == 0
    assert (bullets(project), commits(project), project.ask().origin) == (1, 1, "wiki") and is_sound(project)


@pytest.mark.parametrize("size", [1024, 33_000, 60_000])
def test_a_rating_under_a_limit_on_file_size_is_refused_or_kept(project, size):
    answer = project.ask()
    project.restart()
    if not was_acknowledged(run(project, "rate", answer.id, "up", fault=(limit_files, size))):
        project.wiki.rate(answer.id, "up")
    assert project.wiki.sync(embed=False).pending == 0
    assert (bullets(project), commits(project)) == (1, 1)


def test_a_running_process_serves_nothing_stale_on_a_full_disk_and_recovers(small_disk):
    project = small_disk
    project.learn()
    project.write("hr/leave.md", LEAVE.replace("25", "28"))
    for free in range(0, 160 * 1024, 16 * 1024):
        ballast = fill(project, free)
        try:
            assert "28 days" in project.ask().text
        except ServiceError as error:
            assert "space" in str(error) and "\n" not in str(error)
        ballast.unlink()
    assert "28 days" in project.ask().text and project.wiki.sync(embed=False).pending == 0
    assert (bullets(project), bullets(project, "28 days")) == (0, 1)


@pytest.mark.parametrize("damage", [overwrite, halve], ids=["overwritten", "halved"])
def test_a_damaged_ledger_is_reported_and_left_for_a_person(project, damage):
    learned = project.learn().commit
    project.restart()
    damage(ledger := project.root / ".freshwiki/ledger.db")
    damaged = ledger.read_bytes()
    told = run(project, "ask", HOLIDAY).refusal(4)
    assert str(ledger) in told and "move it away" in told and ledger.read_bytes() == damaged
    ledger.rename(ledger.with_suffix(".damaged"))
    assert (project.ask().origin, project.tip()) == ("wiki", learned)
