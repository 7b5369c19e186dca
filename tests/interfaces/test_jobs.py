"""Background work, with real processes that share one ledger."""

import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from datetime import UTC, datetime
from subprocess import TimeoutExpired

import pytest
import time_machine
from dbos import DBOS

from freshwiki import jobs
from freshwiki.concurrency import MAX_NEW_QUESTIONS
from tests.interfaces.servers import Server, eventually, held_model, hold_a_write_and_a_question
from tests.project import ILL, LEAVE, ROLLBACK, Project


@pytest.fixture
def project(tmp_path):
    with Project(tmp_path) as project:
        yield project


def test_a_rating_outlives_the_process_that_was_writing_it(project):
    with held_model(project) as model, Server(project) as doomed:
        model.hold("distil")
        answer = doomed.http.ask()
        assert doomed.http.rate(answer).json()["status"] == "pending"
        eventually(lambda: model.waiting)
        doomed.process.kill()
        doomed.process.wait()
        model.release()
        with Server(project) as survivor:
            assert survivor.http.outcome(answer)["status"] == "committed"
            assert eventually(lambda: survivor.events("write"))[0]["commit"] == project.tip()
    assert project.git("log", "--oneline", "-S", "25 days", "wiki").count("\n") == 0


def test_shutdown_finishes_the_question_and_the_write_in_hand(project):
    with held_model(project) as model, Server(project) as server, ThreadPoolExecutor() as pool:
        asking = hold_a_write_and_a_question(server, model, pool)
        server.process.terminate()
        eventually(lambda: not server.is_listening())
        model.release("answer")
        assert "shipit" in asking.result()["text"]
        with pytest.raises(TimeoutExpired):
            server.process.wait(1)
        model.release("distil")
        assert server.process.wait(30) == 0
        assert "25 days" in project.text()
        assert '"error"' not in server.log


@pytest.mark.capped(4000, seconds=120)
def test_known_questions_are_answered_while_new_ones_take_every_research_slot(project):
    with held_model(project) as model, Server(project) as server, ThreadPoolExecutor(MAX_NEW_QUESTIONS) as pool:
        server.http.learn()
        model.hold("answer")
        slow = [pool.submit(server.http.ask, ROLLBACK, category="engineering") for _ in range(MAX_NEW_QUESTIONS)]
        eventually(lambda: model.waiting == MAX_NEW_QUESTIONS)
        refused = server.http.post("/api/ask", json={"question": ROLLBACK})
        assert (refused.status_code, refused.headers["Retry-After"]) == (503, "5")
        assert server.http.ask()["origin"] == "wiki"
        assert server.http.get("/wiki/people/").status_code == 200
        model.release()
        assert all("shipit" in asking.result()["text"] for asking in slow)
        assert server.http.ask(ILL)["status"] == "answered"


def test_replicas_share_ratings_and_run_each_scheduled_lint_once(project):
    project.configure('[lint]\nschedule = "*/2 * * * * *"\n')
    with ExitStack() as stack:
        first, second = (stack.enter_context(Server(project)) for _ in range(2))
        answer = first.http.ask()
        second.http.rate(answer)
        assert first.http.outcome(answer)["status"] == "committed"
        first.http.rate(answer)
        assert second.http.outcome(answer)["commit"] is None

        project.write("hr/leave.md", LEAVE.replace("25 days", "28 days"))
        eventually(lambda: "28 days" in project.text())  # nobody has asked, so this is the lint's doing
        eventually(lambda: len(first.events("lint") + second.events("lint")) >= 3)
        due = [run["due"] for run in first.events("lint") + second.events("lint")]
        assert len(due) == len(set(due))


def test_one_lint_makes_up_for_all_that_were_missed_even_if_none_has_ever_run(project):
    project.learn()
    project.write("hr/leave.md", LEAVE.replace("25 days", "28 days"))
    with time_machine.travel(datetime(2030, 1, 1, tzinfo=UTC)), jobs.running(project.config):
        assert not DBOS.list_workflows(name=jobs.LINT)
    with time_machine.travel(datetime(2030, 6, 1, tzinfo=UTC)), jobs.running(project.config):
        eventually(lambda: "28 days" in project.text())
        (run,) = DBOS.list_workflows(name=jobs.LINT)
        assert run.input["args"][0] == datetime(2030, 5, 27, 6, tzinfo=UTC)


def test_sources_are_read_and_embedded_unasked(project):
    for number in range(300):
        project.write(f"hr/note-{number}.md", f"# Note {number}\n\nDesk {number} is by the window.\n")
    with Server(project) as server:
        eventually(lambda: server.http.get("/api/stats").json()["sources"][0]["documents"] == 302)
        eventually(lambda: "X-Degraded" not in server.http.get("/api/search?q=receipts&within=sources").headers)


@pytest.mark.parametrize("lost", [".freshwiki", ".freshwiki/ledger.db"])
def test_a_server_whose_ledger_is_deleted_starts_a_new_one_with_new_queues(project, lost):
    with Server(project) as server:
        assert server.http.learn()["status"] == "committed"
        forgotten = server.http.ask(ILL)
        path = (project.root / lost).rename(project.root.parent / f"{project.root.name}-deleted")
        shutil.rmtree(path) if path.is_dir() else path.unlink()
        assert server.http.rate(forgotten).status_code == 404
        assert server.http.learn(ILL)["status"] == "committed"
        eventually(lambda: server.events(jobs.QUEUES_RESTARTED))
        assert server.http.learn(ROLLBACK)["status"] == "committed"
        assert server.log.count("The ledger was deleted") == 1
        with closing(sqlite3.connect(project.root / ".freshwiki/ledger.db")) as ledger:
            assert ledger.execute("select count(*) from ratings").fetchone() == (2,)
            assert ledger.execute("select count(*) from workflow_status").fetchone() >= (1,)
            assert ledger.execute("select schedule_name from workflow_schedules").fetchall() == [(jobs.LINT,)]
        server.process.terminate()
        assert server.process.wait(30) == 0
