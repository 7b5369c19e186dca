"""A remote that refuses, vanishes or is rewritten, and writes that wait for it."""

import socket
from concurrent.futures import ThreadPoolExecutor

import pytest

from freshwiki import Wiki
from freshwiki.wiki_branch.git.snapshot import FORMAT_PATH
from tests.faults.kit import bullets, commits
from tests.faults.processes import run
from tests.interfaces.servers import eventually
from tests.project import HOLIDAY, ILL, LEAVE, ROLLBACK, by_hand, checks


def test_a_rejected_push_stays_pending_and_says_why(project, remote):
    hook = remote.hook("pre-receive", "echo 'The branch is protected.' >&2; exit 1")
    done = run(project, "rate", project.ask().id, "up", "--json")
    assert (done.status, done.json()["status"]) == (0, "pending") and "protected" in done.json()["message"]
    assert project.ask().origin == "sources"
    hook.unlink()
    assert run(project, "sync", "--no-embed").status == 0
    assert (commits(remote), project.ask().origin) == (1, "wiki")


def test_a_lock_left_on_the_remote_is_named(project, remote):
    lock = remote.root / "refs/heads/wiki.lock"
    lock.touch()
    change = project.learn()
    assert change.status == "pending" and "wiki.lock" in change.message
    lock.unlink()
    assert (project.wiki.sync(embed=False).pending, commits(remote)) == (0, 1)


def test_with_the_remote_down_answers_stay_current_and_writes_wait(project, remote):
    project.learn()
    away = remote.root.rename(remote.root.with_name("away"))
    project.write("hr/leave.md", LEAVE.replace("25", "28"))
    answer = project.ask()
    assert "28 days" in answer.text and any("behind its remote" in notice for notice in answer.notices)
    assert project.learn(ILL).status == "pending"
    done = run(project, "sync", "--no-embed", "--json")
    assert (done.status, done.json()["pending"], "Traceback" in done.err) == (4, 2, False)
    away.rename(remote.root)
    assert project.wiki.sync(embed=False).pending == 0
    assert (bullets(remote), bullets(remote, "28 days"), bullets(remote, "10am")) == (0, 1, 1)


@pytest.mark.capped
def test_a_silent_remote_holds_up_a_question_only_briefly(project, remote, monkeypatch):
    project.learn()
    monkeypatch.setattr("freshwiki.compiler.catalog.remotes.PATIENCE_SECONDS", 0.5)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        project.git("remote", "set-url", "origin", f"git://127.0.0.1:{silent.getsockname()[1]}/wiki.git")
        answer = project.ask()
    assert answer.origin == "wiki" and any("within 0.5 s" in notice for notice in answer.notices)


def test_what_a_person_pushes_or_fetches_is_served_without_waiting_for_the_poll(project, remote):
    project.write("freshwiki.toml", project.config.read_text().replace('"origin"\npoll = 0', '"origin"\npoll = 3600'))
    first = project.learn().commit
    project.learn(ROLLBACK)
    remote.git("update-ref", "refs/heads/wiki", first)
    assert project.ask(ROLLBACK).origin == "wiki"
    project.git("fetch", "origin")
    assert project.ask(ROLLBACK).origin == "sources"


def test_a_force_push_is_followed_and_what_it_purged_stays_out(project, remote):
    first = project.learn().commit
    purged = project.learn(ROLLBACK).commit
    remote.git("update-ref", "refs/heads/wiki", first)
    assert project.ask(ROLLBACK).origin == "sources"
    assert project.learn(ILL).status == "committed"
    assert (commits(remote, "shipit"), bullets(remote), bullets(remote, "10am")) == (0, 1, 1)
    assert purged in project.git("for-each-ref", "refs/freshwiki")


def test_a_force_push_that_brings_back_an_old_fact_does_not_get_it_served(project, remote):
    old = project.learn().commit
    project.write("hr/leave.md", LEAVE.replace("25", "28"))
    project.ask()
    remote.git("update-ref", "refs/heads/wiki", old)
    answer = project.ask()
    assert "28 days" in answer.text and "25" not in answer.text and "unverified" not in checks(answer)
    project.wiki.sync(embed=False)
    assert (bullets(remote), bullets(remote, "28 days")) == (0, 1)


def test_a_history_that_is_replaced_and_pruned_is_read_afresh(project):
    project.learn()
    project.restart()
    claim = "Send receipts to finance within two weeks."
    project.commit({"people/receipts.md": by_hand("Receipts", claim, "expenses.md")}, "other")
    project.git("branch", "-M", "other", "wiki")
    project.git("reflog", "expire", "--expire=now", "--all")
    project.git("gc", "--prune=now")
    assert project.ask(HOLIDAY).origin == "sources"
    assert [hit.path for hit in project.wiki.search("receipts holiday", retriever="bm25")] == ["people/receipts.md"]


def test_a_rating_waits_for_a_set_up_that_is_wrong(project):
    sound = project.learn().commit
    answer = project.ask(ILL)
    project.commit({FORMAT_PATH: "99\n"})  # as by a replica that was upgraded first
    change = project.wiki.rate(answer.id, "up")
    assert change.status == "pending" and "upgrade" in change.message
    project.git("update-ref", "refs/heads/wiki", sound)
    assert (project.wiki.sync(embed=False).pending, bullets(project, "10am")) == (0, 1)


def test_a_write_that_only_a_newer_release_understands_waits_and_holds_up_no_other(project, remote):
    project.ledger.add_write("translate:1", '{"type": "Translate"}')
    hook = remote.hook("pre-receive", "exit 1")
    project.learn()
    hook.unlink()
    assert (project.wiki.sync(embed=False).pending, bullets(remote)) == (1, 1)


def test_a_correction_given_while_the_last_is_being_written_is_not_taken_for_done(project, remote):
    project.learn()
    answer, queued = project.ask(), []
    project.write("hr/leave.md", LEAVE.replace("25", "28"))
    remote.hook("pre-receive", "touch pushing; while [ -e pushing ]; do sleep 0.05; done")
    with Wiki.open(project.config, defer=queued.append) as wiki, ThreadPoolExecutor() as pool:
        wiki.rate(answer.id, "down", "It is 28 days.")
        first = pool.submit(wiki.run_write, queued[0])
        eventually((remote.root / "pushing").exists)
        wiki.rate(answer.id, "down", "It is 40 days.")
        (remote.root / "hooks/pre-receive").unlink()
        (remote.root / "pushing").unlink()
        first.result()
        assert bullets(remote, "28 days") == 1 and "No source supports" in wiki.outcome(answer.id).message
