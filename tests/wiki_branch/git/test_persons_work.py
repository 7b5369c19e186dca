"""The wiki shares a repository with a person, and leaves their refs, work trees and locks alone."""

import os
import subprocess
from contextlib import contextmanager

import pytest

from freshwiki.wiki_branch.store import Deferred
from tests.wiki_branch.kit import by_hand, claims, entry_text, git, init, learn, store


def persons_state(repo):
    refs = git(repo, "for-each-ref", "refs/remotes", "refs/tags")
    files = [repo / ".git/config", *repo.glob(".git/FETCH_HEAD"), *repo.glob(".git/logs/refs/remotes/*/*")]
    return refs, {file: file.read_bytes() for file in files if file.is_file()}


@pytest.mark.parametrize("review", ["none", "pull-request"])
@pytest.mark.parametrize("by_name", [True, False])
def test_fetches_and_pushes_change_none_of_the_persons_refs_or_settings(replica, remote, review, by_name):
    repo = replica().repo
    wiki = store(repo, remote="origin" if by_name else str(remote), review=review)
    for branch in ("wiki-docs", "wiki-old"):
        by_hand(remote, {"a.md": "A"}, branch)
    git(repo, "fetch", "-q")
    git(repo, "tag", "mine", "origin/wiki-docs")
    for setting in ("fetch.pruneTags", "push.followTags", "push.autoSetupRemote"):
        git(repo, "config", setting, "true")
    before = persons_state(repo)
    git(remote, "tag", "theirs", by_hand(remote, {"a.md": "A colleague's"}, "wiki-docs"))
    git(remote, "branch", "-D", "wiki-old")
    assert learn(wiki, "One.").commit
    wiki.sync()
    assert persons_state(repo) == before


def test_a_push_goes_by_the_remotes_own_settings(replica, remote, tmp_path):
    wiki, other = replica(), init(tmp_path / "other.git", "--bare")
    git(wiki.repo, "config", "remote.origin.pushurl", other)
    git(wiki.repo, "config", "remote.origin.receivepack", f"touch {tmp_path}/used; git receive-pack")
    assert learn(wiki, "One.").commit == git(other, "rev-parse", "wiki")
    assert (tmp_path / "used").exists()


def test_a_fresh_clone_is_read_before_its_first_fetch(replica, remote, tmp_path):
    learn(replica(), "One.")
    learn(replica("reviewed", review="pull-request"), "Two.")
    git(tmp_path, "clone", "-q", remote, "clone")
    wiki = store(tmp_path / "clone", remote="origin", review="pull-request")
    assert (claims(wiki), claims(wiki, "wiki-proposals/people")) == (["One."], ["One.", "Two."])


def test_a_branch_name_means_the_newer_of_the_persons_fetch_and_our_own(replica, remote):
    wiki, proposal = replica(review="pull-request"), "wiki-proposals/people"
    learn(wiki, "One.")
    pushed = by_hand(remote, {"people/a.md": entry_text("A")}, proposal)
    git(wiki.repo, "fetch", "-q")
    assert wiki.snapshot(proposal).commit == pushed
    assert learn(wiki, "Two.").commit == wiki.snapshot(proposal).commit


def test_the_branch_is_not_moved_under_a_work_tree_that_was_moved(tmp_path):
    wiki = store(init(tmp_path / "repo"))
    first = learn(wiki, "One.").commit
    git(wiki.repo, "worktree", "add", "-q", tmp_path / "tree", "wiki")
    moved = (tmp_path / "tree").rename(tmp_path / "moved")
    with pytest.raises(Deferred, match="git worktree prune"):
        learn(wiki, "Two.")
    assert (git(moved, "rev-parse", "HEAD"), git(moved, "status", "--porcelain")) == (first, "")
    git(wiki.repo, "worktree", "prune")
    assert learn(wiki, "Two.").status == "committed"


@contextmanager
def slow_git(repo, command):
    """A live git that has held its locks for a long time, and finishes when the block ends."""
    arguments = ["git", "-C", repo, "update-ref", "--stdin"]
    with subprocess.Popen(arguments, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        print("start", command, "prepare", sep="\n", file=process.stdin, flush=True)
        assert [process.stdout.readline() for _ in range(2)] == ["start: ok\n", "prepare: ok\n"]
        locks = list(repo.glob(".git/**/*.lock"))
        for lock in locks:
            os.utime(lock, (0, 0))
        yield
        assert locks and all(lock.exists() for lock in locks)
        process.communicate("commit\n")
    assert process.returncode == 0


def test_a_live_gits_lock_on_packed_refs_is_left_alone(replica):
    wiki = replica()
    git(wiki.repo, "tag", "old", learn(wiki, "One.").commit)
    git(wiki.repo, "pack-refs", "--all")
    with slow_git(wiki.repo, "delete refs/tags/old"):
        wiki.sync()
        assert learn(wiki, "Two.").status == "committed"


def test_a_write_waits_for_a_live_gits_lock_on_the_branch(tmp_path):
    wiki = store(init(tmp_path / "repo"))
    first = learn(wiki, "One.").commit
    learn(wiki, "Two.")
    with slow_git(wiki.repo, f"update refs/heads/wiki {first}"):
        for _ in range(2):
            with pytest.raises(Deferred, match=r"wiki\.lock"):
                learn(wiki, "Three.")
    learn(wiki, "Three.")
    assert claims(wiki) == ["One.", "Three."]
