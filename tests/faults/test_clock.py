"""The wall clock jumps, either way."""

from datetime import timedelta
from functools import partial

import pytest
import time_machine

from freshwiki import jobs
from tests.faults.kit import bullets, commits
from tests.interfaces.servers import eventually
from tests.project import HANDBOOK, ILL, LEAVE, Project, by_hand, checks

YEAR = timedelta(days=400)
either_way = pytest.mark.parametrize("jump", [YEAR, -YEAR], ids=["forward", "back"])


@either_way
def test_an_edit_is_noticed_across_a_jump_and_its_undoing(project, jump):
    project.learn()
    with time_machine.travel(jump):
        assert project.ask().origin == "wiki"
        project.write("hr/leave.md", LEAVE.replace("25", "28"))
        assert "28 days" in project.ask().text
        assert project.learn(ILL).status == "committed"
    project.write("hr/leave.md", LEAVE.replace("25", "30"))
    assert "30 days" in project.ask().text and project.ask(ILL).origin == "wiki"
    assert (bullets(project, "paid holiday"), bullets(project, "30 days")) == (1, 1)


@either_way
def test_a_jump_does_not_stretch_max_age(tmp_path, jump):
    with Project(tmp_path, HANDBOOK.replace("poll = 0", "poll = 3600\nmax_age = 3600")) as project:
        project.learn()
        project.write("hr/leave.md", LEAVE.replace("25", "28"))
        assert "25 days" in project.ask().text  # as the team asked
        with time_machine.travel(jump):
            assert "28 days" in project.ask().text


@either_way
def test_a_jump_does_not_stretch_the_week_for_which_an_unreachable_claim_is_shown(project, jump):
    project.learn()
    (project.root / "hr").rename(project.root / "unmounted")
    assert checks(project.ask()) == {"unverified"}
    with time_machine.travel(jump):
        assert "25 days" not in project.ask().text


@either_way
def test_a_pending_write_and_the_next_fetch_are_not_put_off(project, remote, jump):
    project.write("freshwiki.toml", project.config.read_text().replace('"origin"\npoll = 0', '"origin"\npoll = 3600'))
    hook = remote.hook("pre-receive", "exit 1")
    assert project.learn().status == "pending"
    hook.unlink()
    project.commit({"people/receipts.md": by_hand("Receipts", "Send receipts.", "expenses.md")}, "colleague")
    project.git("push", "origin", "colleague:wiki")
    project.git("update-ref", "-d", "refs/remotes/origin/wiki")
    with time_machine.travel(jump):
        project.wiki.sync(embed=False, force=False)
        assert commits(remote) == 1 and project.wiki.show("people/receipts.md")


def test_the_scheduled_lint_goes_on_after_the_clock_is_put_back(project):
    project.configure('[lint]\nschedule = "* * * * * *"\n')
    project.learn()
    with time_machine.travel(YEAR), jobs.running(project.config):
        project.write("hr/leave.md", LEAVE.replace("25", "28"))
        eventually(lambda: bullets(project, "28 days"))
    with jobs.running(project.config):
        for days in ("30 days", "31 days", "32 days"):  # a run that was queued before may do the first
            project.write("hr/leave.md", LEAVE.replace("25 days", days))
            eventually(partial(bullets, project, days), seconds=20)
