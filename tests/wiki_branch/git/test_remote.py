import socket
from concurrent.futures import ThreadPoolExecutor

import pytest

from freshwiki.wiki_branch.git import branches
from freshwiki.wiki_branch.store import Deferred
from tests.wiki_branch.kit import HOLIDAY, by_hand, claims, entry_text, git, learn, store


def test_replicas_writing_at_once_each_land_once(replica, remote):
    replicas, texts = [replica(name) for name in "abc"], [f"Fact {number}." for number in range(6)]
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(learn, replicas * 2, texts))
    assert git(remote, "rev-list", "--count", "wiki") == "6"
    for wiki in replicas:
        wiki.sync()
        assert sorted(claims(wiki)) == texts


def test_a_remote_may_be_given_by_its_address(tmp_path, remote):
    learn(store(tmp_path / "a", remote=str(remote)), "One.")
    (other := store(tmp_path / "b", remote="../remote.git")).sync()
    assert claims(other) == ["One."]


def test_a_persons_local_commits_are_served_then_pushed(replica, remote):
    wiki, other = replica(), replica("other")
    learn(wiki, "One.")
    mine = by_hand(wiki.repo, {"ops/a.md": entry_text("A", "Mine.")})
    assert wiki.tip() == mine
    learn(other, "Two.")
    assert wiki.sync() == []
    assert wiki.tip() == git(remote, "rev-parse", "wiki")
    assert (claims(wiki), claims(wiki, path="ops/a.md")) == (["One.", "Two."], ["Mine."])
    git(remote, "merge-base", "--is-ancestor", mine, "wiki")


def test_local_commits_that_conflict_are_kept_and_reported(replica, remote):
    wiki = replica()
    learn(wiki, "One.")
    text = wiki.snapshot().read(HOLIDAY).decode()
    mine = by_hand(wiki.repo, {HOLIDAY: text.replace("One", "Mine")})
    by_hand(remote, {HOLIDAY: text.replace("One", "Theirs")})
    assert HOLIDAY in wiki.sync()[0]
    learn(wiki, "Two.")
    assert claims(wiki) == ["Theirs.", "Two."]
    assert git(wiki.repo, "rev-parse", "wiki") == mine


@pytest.mark.parametrize("has_own_commit", [False, True])
def test_a_force_push_is_followed_and_never_undone(replica, remote, has_own_commit):
    wiki = replica()
    first, purged = learn(wiki, "One.").commit, learn(wiki, "Secret.").commit
    if has_own_commit:
        by_hand(wiki.repo, {"ops/a.md": entry_text("A", "Mine.")})
    git(remote, "update-ref", "refs/heads/wiki", first)
    assert "force-pushed" in wiki.sync()[0]
    assert claims(wiki) == ["One."]
    assert purged not in git(remote, "rev-list", "wiki")
    assert purged in git(wiki.repo, "rev-list", "--glob=refs/freshwiki/wiki/rescued")
    assert claims(store(remote), path="ops/a.md") == (["Mine."] if has_own_commit else [])


def test_with_the_branch_checked_out_a_write_is_pushed_and_served(replica):
    wiki = replica()
    first = learn(wiki, "One.").commit
    git(wiki.repo, "switch", "-q", "wiki")
    learn(wiki, "Two.")
    assert claims(wiki) == ["One.", "Two."]
    assert (git(wiki.repo, "rev-parse", "HEAD"), git(wiki.repo, "status", "--porcelain")) == (first, "")


def test_a_remote_that_refuses_or_is_gone_defers(replica, remote):
    wiki = replica()
    learn(wiki, "One.")
    (hook := remote / "hooks/pre-receive").write_text("#!/bin/sh\necho protected branch\nexit 1\n")
    hook.chmod(0o755)
    with pytest.raises(Deferred, match="protected branch"):
        learn(wiki, "Two.")
    remote.rename(remote.with_name("gone"))
    with pytest.raises(Deferred):
        learn(wiki, "Two.")
    assert claims(wiki) == ["One."]
    assert "cannot be read" in wiki.diagnose()[0]


@pytest.mark.capped
def test_a_silent_remote_meets_a_deadline(tmp_path, monkeypatch):
    monkeypatch.setattr(branches, "FIRST_FETCH_SECONDS", 0.3)
    with socket.create_server(("127.0.0.1", 0)) as silent, pytest.raises(Deferred, match="did not finish"):
        store(tmp_path / "a", remote=f"git://127.0.0.1:{silent.getsockname()[1]}/wiki").sync()
