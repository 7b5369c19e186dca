"""A write that meets a bug of ours, or a config that has changed since the answer."""

import logging
import sqlite3
import subprocess
import sys
from datetime import timedelta

import pytest
import time_machine

from freshwiki import Wiki
from freshwiki.compiler.engines.local.engine import LocalEngine
from freshwiki.compiler.learn.failing_writes import MAX_FAULTS
from tests.faults.kit import bullets
from tests.faults.processes import Running
from tests.interfaces.servers import Server
from tests.project import DANA, HANDBOOK, HOLIDAY, Project, for_managers

RENAMED = HANDBOOK.replace("categories.people", "categories.staff")
PAY = for_managers("pay")


class Bug:
    """Makes distilling raise an error that quotes the question and the source."""

    def __init__(self, monkeypatch):
        self.calls, self.kind, self.fix = 0, KeyError, monkeypatch.undo
        monkeypatch.setattr(LocalEngine, "distil", self)

    def __call__(self, question, statements, *_):
        self.calls += 1
        raise self.kind(f"{question} {statements[0].text}")


@pytest.fixture
def bug(monkeypatch):
    return Bug(monkeypatch)


def sync_hourly(wiki, hours, **options):
    for hour in range(hours):
        with time_machine.travel(timedelta(hours=hour + 1)):
            wiki.sync(embed=False, **options)


def ledger_findings(project):
    return [found for found in project.wiki.doctor() if found.subject == "ledger" and found.level != "ok"]


@pytest.mark.parametrize("kind", [KeyError, sqlite3.IntegrityError])
def test_a_bug_is_logged_with_its_traceback_and_told_plainly(project, bug, caplog, kind):
    bug.kind = kind
    caplog.set_level(logging.DEBUG, "freshwiki")
    change = project.learn()
    assert change.status == "pending" and "a fault in freshwiki" in change.message
    assert kind.__name__ not in change.message
    (record,) = [record for record in caplog.records if record.levelno == logging.ERROR]
    assert record.exc_info[0] is kind and "in plan" in caplog.text and kind.__name__ in caplog.text
    assert "holiday" not in caplog.text + change.message


def test_retries_stop_and_an_explicit_sync_still_makes_the_write(project, bug):
    answer = project.ask()
    project.wiki.rate(answer.id, "up")
    sync_hourly(project.wiki, MAX_FAULTS + 3, force=False)
    assert bug.calls == MAX_FAULTS and "`freshwiki sync`" in project.wiki.outcome(answer.id).message
    assert [found.level for found in ledger_findings(project)] == ["warning", "problem"]
    bug.fix()
    assert (project.wiki.sync(embed=False).pending, bullets(project), ledger_findings(project)) == (0, 1, [])


def test_a_servers_full_sync_leaves_a_stopped_write_to_a_new_release(project, bug, monkeypatch):
    project.learn()
    queue = []
    with Wiki.open(project.config, defer=queue.append) as server:
        sync_hourly(server, MAX_FAULTS + 3)
        sync_hourly(server, 12, force=False)
        assert (bug.calls, queue) == (MAX_FAULTS, [])
        bug.fix()
        monkeypatch.setattr("freshwiki.compiler.learn.failing_writes.VERSION", "99.0")
        sync_hourly(server, 1, force=False)
        assert [server.run_write(id).status for id in queue] == ["committed"]


def test_doctor_and_health_show_a_failing_write_and_nothing_that_it_holds(project, bug):
    project.learn()
    sync_hourly(project.wiki, MAX_FAULTS, force=False)
    told = str(ledger_findings(project))
    with Server(project) as server:
        page = server.http.get("/health").text
    for shown in (told, page):
        assert "KeyError" in shown and "holiday" not in shown


def test_doctor_does_not_repeat_why_a_write_waits(project):
    project.write("pay/layoffs.md", "# Bonuses\n\nThe largest bonus is 9,000 euros.\n")
    project.configure(PAY + '[categories.bonuses]\ndescription = "Bonuses"\nsources = ["pay"]\nrepo = "apart"\n')
    answer = project.ask("What is the largest bonus?", asker=DANA)
    (project.root / "pay").rename(project.root / "away")
    assert "pay" in project.wiki.rate(answer.id, "up", asker=DANA).message
    for _ in range(3):
        project.wiki.sync(embed=False)
    told = str(ledger_findings(project))
    assert "4 times" in told and "pay" not in told and "layoffs" not in told


def break_distilling():
    Bug(pytest.MonkeyPatch())


def test_the_command_line_shows_the_log_only_when_asked(project):
    answer = project.ask()
    quiet = Running(project, "rate", answer.id, "up", fault=(break_distilling,)).wait()
    verbose = Running(project, "--verbose", "sync", "--no-embed", fault=(break_distilling,)).wait()
    assert quiet.err == "" and "KeyError" in verbose.err and "compiler.learn.distil:" in verbose.err
    assert "holiday" not in verbose.err


def test_the_library_is_quiet(project):
    project.ledger.add_write("translate:1", '{"type": "Translate"}')
    program = "import freshwiki; print(freshwiki.Wiki.open().sync(embed=False).pending)"
    done = subprocess.run([sys.executable, "-c", program], cwd=project.root, capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("1\n", "")


def reconfigure(project, config):
    project.write("freshwiki.toml", config)
    project.restart()


def test_a_rating_follows_its_renamed_category(project):
    answer = project.ask()
    reconfigure(project, RENAMED)
    change = project.wiki.rate(answer.id, "up")
    assert change.status == "committed" and change.entries[0].startswith("staff/")


@pytest.mark.parametrize(
    "config",
    [
        RENAMED + '[categories.payroll]\nsources = ["hr"]\n',
        RENAMED.replace('sources = ["hr"]', 'sources = ["runbooks"]'),
    ],
    ids=["two fit", "none fits"],
)
def test_a_rating_waits_until_one_category_fits(project, config):
    answer = project.ask()
    reconfigure(project, config)
    change = project.wiki.rate(answer.id, "up")
    assert change.status == "pending" and "[categories.people]" in change.message
    reconfigure(project, HANDBOOK)
    assert (project.wiki.sync(embed=False).pending, bullets(project)) == (0, 1)


def test_a_rating_does_not_move_to_a_category_that_more_people_read(tmp_path):
    own = HANDBOOK.replace('sources = ["hr"]', 'sources = ["hr", "pay"]\nrepo = "apart"') + PAY
    with Project(tmp_path, own) as project:
        project.write("pay/bonus.md", "# Bonuses\n\nThe largest bonus is 9,000 euros.\n")
        answer = project.ask(HOLIDAY, asker=DANA)
        reconfigure(project, RENAMED + PAY)
        assert project.wiki.rate(answer.id, "up", asker=DANA).status == "pending" and not project.tip()
        reconfigure(project, own.replace("categories.people", "categories.staff"))
        assert project.wiki.sync(embed=False).pending == 0 and not project.tip()
        assert project.ask(HOLIDAY, asker=DANA).origin == "wiki"


def test_a_correction_waits_while_its_source_has_another_name(project):
    answer = project.ask()
    with Wiki.open(project.config, defer=lambda _: None) as server:
        server.rate(answer.id, "down", "It is 28 days.")
    project.write("hr/leave.md", (project.root / "hr/leave.md").read_text().replace("25", "28"))
    reconfigure(project, HANDBOOK.replace("sources.hr", "sources.staff").replace('["hr"]', '["staff"]'))
    assert project.wiki.sync(embed=False).pending == 1
    reconfigure(project, HANDBOOK)
    assert (project.wiki.sync(embed=False).pending, bullets(project, "28 days")) == (0, 1)
