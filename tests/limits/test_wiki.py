"""The limits on the wiki, its review and its lint."""

import os
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from filelock import FileLock

from freshwiki.wiki_branch import store as stores
from freshwiki.wiki_branch.commits.messages import claim_table, pull_description
from freshwiki.wiki_branch.format.entry import parse_entry
from freshwiki.wiki_branch.format.paths import entry_path
from freshwiki.wiki_branch.git import branches, locks, plumbing
from freshwiki.wiki_branch.proposals import github
from freshwiki.wiki_branch.proposals.review_state import ReviewState
from freshwiki.wiki_branch.store import ClaimChange, Edit
from tests.caps import MB
from tests.fakes.loopback import Reply
from tests.limits.kit import ENTRY, Clock, refused
from tests.lint.kit import entry_with_document, found
from tests.wiki_branch import kit
from tests.wiki_branch.kit import entry_text, git, init, learn, lock_of_a_killed_write, store

pytestmark = pytest.mark.capped


@pytest.mark.capped(300)
def test_entries_their_front_matter_and_their_nesting():
    def parse(keys="", body=""):
        return parse_entry("people/a.md", (ENTRY.replace("sources:", f"{keys}\nsources:", 1) + f"\n{body}").encode())

    assert parse(body="word " * 104_000).title == "Holiday"
    refused("over 512 KiB", parse, body="word " * 4 * MB)
    assert parse("deep: " + "[" * 19 + "]" * 19).title == "Holiday"
    refused("nested more than 20 deep", parse, "deep: " + "[" * 21 + "]" * 21)
    refused("nest(ed|ing)", parse, "deep: " + "[" * 200_000 + "]" * 200_000)
    assert parse(f"many: [{'a,' * 49_000}]").title == "Holiday"
    aliases = "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(15))
    refused("more than 50,000 values", parse, f"a0: &a0 x\n{aliases}")
    assert parse(body=">" * 48 + " Deep").title == "Holiday"
    for marker in (">", "- "):
        refused("nested more than 50 deep", parse, body=marker * 100_000 + " Deep")


@pytest.fixture
def repo(tmp_path):
    return init(tmp_path / "repo")


@pytest.mark.capped(600)
def test_an_index_file(repo):
    kit.by_hand(repo, {"people/index.md": f"* [{'x' * 10 * MB}\n".ljust(32 * 2**20 - 1000, "x")})
    assert learn(store(repo), "One.").status == "committed"
    kit.by_hand(repo, {"people/index.md": "x" * (32 * 2**20 + 1)})
    refused("over 32 MiB", learn, store(repo), "Two.")
    kit.by_hand(repo, {"people/index.md": None})
    assert learn(store(repo), "Two.").status == "committed"


@pytest.mark.parametrize(("length", "shown"), [(400, "x" * 400), (100_000, "x" * 399 + "…")], ids=["at", "past"])
def test_a_description_in_an_index(repo, length, shown):
    store(repo).write("people", lambda _: Edit({"people/a.md": entry_text("A", description="x" * length)}, "Learn"))
    assert git(repo, "show", "wiki:people/index.md").endswith(f" - {shown}")


def test_a_generated_name():
    longest = entry_path("people", "a/" * 4, "x" * 60, lambda _: False)
    assert longest == f"people/a/a/a/a/{'x' * 60}.md" == entry_path("people", "a/" * 10_000, "x" * MB, lambda _: False)


def test_a_fetch_and_a_push(replica, silent, monkeypatch):
    learn(wiki := replica(), "One.")

    def hang_the_push(snapshot):
        git(wiki.repo, "remote", "set-url", "origin", f"git://{silent}/wiki")
        monkeypatch.setattr(branches, "NETWORK_SECONDS", 0.1)
        return Edit({"people/a.md": entry_text("A")}, "Learn")

    refused("git push did not finish within 0.1 s", wiki.write, "people", hang_the_push)
    refused("git fetch did not finish within 0.1 s", wiki.sync)


def test_a_local_git_command(repo, monkeypatch):
    monkeypatch.setattr(plumbing, "LOCAL_SECONDS", 0.1)
    os.mkfifo(repo / ".git/packed-refs")  # git waits to read it, as on a hung network disk
    refused("did not finish within 0.1 s", plumbing.run, repo, "for-each-ref")


def test_waiting_for_another_process(repo, monkeypatch):
    monkeypatch.setattr(stores, "LOCK_SECONDS", 0.05)
    with FileLock(repo / ".git/freshwiki.flock"):
        refused("writing for 0.05 s", learn, store(repo), "One.")
    assert learn(store(repo), "One.").status == "committed"


def test_waiting_for_another_thread(replica, monkeypatch):
    wiki, is_writing, go_on = replica(), threading.Event(), threading.Event()

    def hold(snapshot):
        is_writing.set()
        go_on.wait(20)

    with ThreadPoolExecutor() as pool:
        pool.submit(wiki.write, "people", hold)
        assert is_writing.wait(60)
        monkeypatch.setattr(stores, "LOCK_SECONDS", 0.05)
        try:
            refused("writing for 0.01 s", wiki.sync, patience=0.01)  # as a question does
            refused("writing for 0.05 s", learn, wiki, "One.")
        finally:
            go_on.set()
    assert learn(wiki, "One.").status == "committed"


def test_attempts_at_a_contended_branch(repo, monkeypatch):
    monkeypatch.setattr(branches, "time", Clock())

    def write(losses):
        rivals = list(range(losses))

        def build(snapshot):
            if rivals:
                kit.by_hand(repo, {"notes.txt": str(rivals.pop())})
            return Edit({f"people/{losses}.md": entry_text("A")}, "Learn")

        return store(repo).write("people", build)

    learn(store(repo), "One.")
    assert write(19).status == "committed"
    refused("20 times in a row", write, 20)


def test_a_ref_lock_is_given_three_seconds(repo, monkeypatch):
    lock = lock_of_a_killed_write(repo)
    monkeypatch.setattr(locks, "time", clock := Clock())
    for file in (repo / ".git/freshwiki.moving", lock):
        os.utime(file, (clock.now, clock.now))
    assert learn(store(repo), "One.").status == "committed"
    assert clock.now - clock.began == pytest.approx(3, abs=0.1)


def test_a_github_call(site, monkeypatch):
    hub, over = github.GitHub(site.url, "acme", "wiki", "GITHUB_TOKEN"), threading.Event()
    site.put("/repos/acme/wiki", '{"private": false}'.ljust(8 * 2**20))
    assert hub.is_public()
    site.put("/repos/acme/wiki", '{"private": false}'.ljust(8 * 2**20 + 1))
    refused("too long", hub.is_public)
    site.files["/repos/acme/wiki"] = lambda _: over.wait(60) and Reply()
    monkeypatch.setattr(github, "API_SECONDS", 0.05)
    refused("Timeout", hub.is_public)
    over.set()


def test_a_pull_requests_table():
    at_limit, past_limit = (ClaimChange("added", "people/a.md", "x" * length) for length in (500, MB))
    assert f" {'x' * 500} " in claim_table([at_limit]) and f" {'x' * 499}… " in claim_table([past_limit])
    rows = [line for line in pull_description([at_limit] * 5000, []).splitlines(keepends=True) if line.startswith("|")]
    assert 55_000 - len(rows[-1]) < len("".join(rows)) <= 55_000


@pytest.mark.parametrize("claims", [50, 51, 10_000])
def test_the_claims_in_a_commit_message(repo, claims):
    changes = [ClaimChange("added", "people/a.md", f"Claim {number}.") for number in range(claims)]
    store(repo).write("people", lambda _: Edit({"people/a.md": entry_text("A")}, "Learn", changes))
    message = git(repo, "log", "--format=%B", "wiki")
    assert message.count("Added: ") == 50 and (f"And {claims - 50:,} more" in message) == (claims > 50)


def test_the_claims_remembered_as_turned_down():
    keys = tuple(map(str, range(20_001)))
    full = ReviewState("people").declining(keys[:-1])
    assert (full.declined, full.declining(keys[-1:]).declined) == (keys[:-1], keys[1:])


def test_an_entrys_length(project):
    project.commit({f"people/{n}.md": ENTRY + "\n" * (n - ENTRY.count("\n")) for n in (100, 101)})
    assert [finding.entries for finding in found(project.wiki.lint(), "oversized")] == [("people/101.md",)]


def test_the_claims_withdrawn_in_a_run(project):
    rooms = {n: entry_with_document(project, f"{n}.md", f"Room {n}", f"Room {n} is open.") for n in range(23)}
    project.commit({f"people/{n}.md": entry for n, entry in rooms.items()})
    for number in range(10):
        (project.root / f"hr/{number}.md").unlink()
    assert project.wiki.lint().held_back == 0
    (project.root / "hr/10.md").unlink()
    assert project.wiki.lint(fix=True).held_back == 11
