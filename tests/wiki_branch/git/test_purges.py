"""What a force-push took off the remote is not pushed back, and what a clone never pushed is not lost."""

import pytest

from freshwiki.wiki_branch.store import Deferred
from tests.wiki_branch.kit import by_hand, claims, entry_text, git, learn, store

PEOPLE, SECRET, MINE = "wiki-proposals/people", "ops/secret.md", "ops/mine.md"


def start_again(remote, commit):
    root = git(remote, "commit-tree", "-m", "Start again", f"{commit}^{{tree}}")
    git(remote, "update-ref", "refs/heads/wiki", root)


def rewind(remote, commit):
    git(remote, "update-ref", "refs/heads/wiki", commit)


either_purge = pytest.mark.parametrize("purge", [start_again, rewind])


def history(remote):
    return git(remote, "log", "--all", "--patch").lower()


def forget(repo):
    """Removes every local record of what the remote held."""
    for name in git(repo, "for-each-ref", "--format=%(refname)").split():
        if not name.startswith("refs/heads/"):
            git(repo, "update-ref", "--no-deref", "-d", name)
    git(repo, "reflog", "expire", "--expire=now", "--all")


def cloned(wiki, remote):
    by_hand(remote, {SECRET: entry_text("Secret", "Secret.")})
    git(remote.parent, "clone", "-q", remote, "clone")
    git(remote.parent / "clone", "branch", "wiki", "origin/wiki")
    return store(remote.parent / "clone", remote=str(remote))


def pushed_by_hand(wiki, remote):
    by_hand(wiki.repo, {SECRET: entry_text("Secret", "Secret.")})
    git(wiki.repo, "push", "-q", "origin", "wiki")
    return wiki


def fetched(wiki, remote):
    by_hand(remote, {SECRET: entry_text("Secret", "Secret.")})
    wiki.sync()
    return wiki


def learned_and_forgotten(wiki, remote):
    learn(wiki, "Secret.", path=SECRET)
    forget(wiki.repo)
    return wiki


@either_purge
@pytest.mark.parametrize("has_own_entry", [False, True])
@pytest.mark.parametrize("obtain", [cloned, pushed_by_hand, fetched, learned_and_forgotten])
def test_a_clone_pushes_only_its_own_entries(replica, remote, purge, obtain, has_own_entry):
    wiki = replica()
    clean = learn(wiki, "One.").commit
    wiki = obtain(wiki, remote)
    if has_own_entry:
        learn(store(wiki.repo), "Mine.", path=MINE)
    purge(remote, clean)
    learn(wiki, "Two.")
    assert "secret" not in history(remote)
    assert (claims(wiki), claims(wiki, path=SECRET)) == (["One.", "Two."], [])
    assert claims(store(remote), path=MINE) == (["Mine."] if has_own_entry else [])


@either_purge
def test_a_person_who_merges_the_new_history_does_not_get_the_old_one_pushed(replica, remote, purge):
    wiki = replica()
    clean = learn(wiki, "One.").commit
    fetched(wiki, remote)
    purge(remote, clean)
    by_hand(remote, {"people/new.md": entry_text("New")})
    git(wiki.repo, "switch", "-q", "wiki")
    git(wiki.repo, "pull", "-q", "--no-rebase", "--no-edit", "--allow-unrelated-histories", "origin", "wiki")
    wiki.sync()
    assert "secret" not in history(remote) and claims(wiki, path=SECRET) == []
    git(wiki.repo, "switch", "-q", "--detach")
    by_hand(wiki.repo, {MINE: entry_text("Mine", "Mine.")})
    wiki.sync()
    assert "secret" not in history(remote) and claims(store(remote), path=MINE) == ["Mine."]


def test_a_wiki_that_was_begun_apart_brings_its_entries_and_not_its_history(replica, remote):
    learn(replica("other"), "One.")
    wiki = replica()
    by_hand(wiki.repo, {SECRET: entry_text("Secret")})
    by_hand(wiki.repo, {SECRET: None})
    learn(store(wiki.repo), "Mine.", path=MINE)
    wiki.sync()
    assert (claims(wiki), claims(store(remote), path=MINE)) == (["One."], ["Mine."])
    assert "secret" not in history(remote)


def test_commits_pushed_to_another_remote_still_count_as_the_clones_own(replica, remote, tmp_path):
    wiki = replica()
    learn(wiki, "One.")
    git(tmp_path, "init", "-q", "--bare", "backup.git")
    git(wiki.repo, "remote", "add", "backup", "../backup.git")
    mine = by_hand(wiki.repo, {MINE: entry_text("Mine")})
    git(wiki.repo, "push", "-q", "backup", "wiki")
    assert (wiki.sync(), git(remote, "rev-parse", "wiki")) == ([], mine)


@pytest.fixture
def proposing(replica, remote):
    """A replica whose proposal is built on the secret, and the wiki's last commit without it."""
    wiki = replica(review="pull-request")
    learn(wiki, "One.")
    clean = wiki.tip()
    return fetched(wiki, remote), clean


@either_purge
@pytest.mark.parametrize("deleted", [f"refs/heads/{PEOPLE}", "refs/freshwiki/wiki/review/people"])
def test_a_proposal_keeps_nothing_purged_whichever_of_its_refs_was_deleted(proposing, remote, purge, deleted):
    wiki, clean = proposing
    purge(remote, clean)
    git(remote, "update-ref", "-d", deleted)
    learn(wiki, "Two.")
    assert "secret" not in history(remote) and "Two." in claims(wiki, PEOPLE)


@either_purge
def test_nothing_is_added_to_a_reviewed_proposal_until_it_is_rebased(proposing, remote, purge, tmp_path):
    wiki, clean = proposing
    old, reviewed = wiki.tip(), by_hand(remote, {"people/note.md": entry_text("Note")}, PEOPLE)
    purge(remote, clean)
    with pytest.raises(Deferred, match="force-pushed"):
        learn(wiki, "Two.")
    assert git(remote, "rev-parse", PEOPLE) == reviewed
    git(remote, "worktree", "add", "-q", tmp_path / "tree", PEOPLE)
    git(tmp_path / "tree", "rebase", "-q", "--onto", "wiki", old)
    git(remote, "worktree", "remove", tmp_path / "tree")
    learn(wiki, "Two.")
    assert "secret" not in history(remote) and claims(wiki, PEOPLE) == ["One.", "Two."]
