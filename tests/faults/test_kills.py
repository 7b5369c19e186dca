"""SIGKILL at each step of a write, and what a killed process leaves behind."""

import itertools
import shutil

import pytest

from tests.faults.kit import Remote, bullets, commits, is_sound
from tests.faults.processes import KILLED, kill_at, run
from tests.project import HOLIDAY, ILL, LEAVE


def killed_at_each_step(project, *arguments):
    """Yields after each kill. Every run starts from the files as they are now."""
    project.restart()
    folder = project.root.parent
    kept = shutil.copytree(folder, folder.with_name(f"{folder.name}-kept"))
    for step in itertools.count():
        done = run(project, *arguments, fault=(kill_at, step))
        if done.status != KILLED:
            assert (done.status, step > 5) == (0, True), done
            return
        yield done
        project.restart()
        shutil.rmtree(folder)
        shutil.copytree(kept, folder)


@pytest.mark.parametrize("is_pushed", [False, True], ids=["local", "pushed"])
def test_a_rating_killed_at_any_step_lands_once(project, tmp_path, is_pushed):
    home = project
    if is_pushed:
        home = Remote(tmp_path / "remote.git")
        home.serve(project)
    answer, resumed = project.ask(), 0
    for done in killed_at_each_step(project, "rate", answer.id, "up"):
        assert done.out == ""
        status = project.wiki.outcome(answer.id).status
        if status == "nothing":  # it was never stored, nor acknowledged, so the person rates again
            assert not project.tip()
            project.wiki.rate(answer.id, "up")
        resumed += status == "pending"
        assert project.wiki.sync(embed=False).pending == 0
        assert (bullets(home), commits(home), project.ask().origin) == (1, 1, "wiki")
        assert is_sound(home) and project.tip() == home.git("rev-parse", "wiki")
    assert resumed > 3


def test_a_recompile_killed_at_any_step_never_brings_back_the_old_fact(project):
    project.learn()
    project.write("hr/leave.md", LEAVE.replace("25", "28"))
    for _ in killed_at_each_step(project, "ask", HOLIDAY):
        answer = project.ask()
        assert "28 days" in answer.text and "25" not in answer.text
        assert project.wiki.sync(embed=False).pending == 0
        assert (bullets(project), bullets(project, "28 days"), commits(project, "28 days")) == (0, 1, 1)


def test_a_push_that_lands_though_its_git_is_killed_is_not_made_twice(project, remote):
    remote.hook("post-receive", "kill -KILL 0")  # a push has a process group of its own
    assert project.learn().status == "committed"
    assert (commits(remote), project.ask().origin) == (1, "wiki")


def test_leftover_locks_hold_nothing_up(project, remote):
    project.learn()
    project.restart()
    refs = ["refs/freshwiki-fetched/heads/wiki", "refs/remotes/origin/wiki", "packed-refs", "index", "HEAD", "config"]
    for name in refs:
        project.write(f".git/{name}.lock", "")
    own_locks = [*project.root.glob(".freshwiki/cache/**/*.lock"), project.root / ".git/freshwiki.flock"]
    for lock in own_locks:
        lock.write_text("12345\n")
    project.write("hr/new.md", "# Parking\n\nPark behind the building.\n")
    assert project.learn(ILL).status == "committed"
    assert bullets(remote, "10am") == 1 and project.tip() == remote.git("rev-parse", "wiki")
    assert [name for name in refs if not (project.root / f".git/{name}.lock").exists()] == [refs[0]]
