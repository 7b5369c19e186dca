import shutil
import threading
from types import SimpleNamespace

import pytest

from freshwiki.errors import ConfigError
from freshwiki.sources.protocol import Document
from tests.fakes.git_host import Checkout, GitHost, write
from tests.fakes.loopback import Reply, serve
from tests.sources.worlds.base import open_table

PAGE = "# Leave\n\n" + "".join(f"Rule {number} covers everyone on the payroll.\n" for number in range(20))


@pytest.fixture
def origin(tmp_path):
    checkout = Checkout(tmp_path / "handbook")
    checkout.commit({"docs/leave.md": PAGE, "README.md": "# Handbook\n"})
    return checkout


@pytest.fixture(params=["local", "remote"])
def repo(request, origin):
    return "handbook" if request.param == "local" else origin.folder.as_uri()


@pytest.fixture
def git(tmp_path):
    return lambda repo="handbook", **options: open_table(tmp_path, "git", repo=repo, **options)


def listing(source, cursor=None):
    batches = list(source.changes(cursor))
    return SimpleNamespace(
        ids={id for batch in batches for id in batch.tokens},
        read={id for batch in batches for id in batch.documents},
        cursor=batches[-1].cursor,
    )


def test_it_reads_the_commit_and_its_token_is_the_blob(origin, repo, git):
    write(origin.folder, {"docs/leave.md": "Not committed."})
    document = git(repo, path="./docs/").fetch("leave.md")
    assert (document.text, document.token) == (PAGE, origin.git("rev-parse", "HEAD:docs/leave.md"))


def test_a_ref_is_a_branch_a_tag_or_a_commit(origin, repo, git):
    first = origin.git("rev-parse", "HEAD")
    origin.git("tag", "-am", "First", "v1")
    origin.git("branch", "release/1")
    origin.commit({"docs/leave.md": "Later."})
    for ref in ("v1", "release/1", "refs/tags/v1", first):
        assert git(repo, ref=ref).fetch("docs/leave.md").text == PAGE
    assert git(repo).fetch("docs/leave.md").text == "Later."


@pytest.mark.parametrize(("options", "cause"), [({"ref": "nope"}, "no branch"), ({"path": "nope"}, "no folder")])
def test_a_missing_ref_or_folder_is_unreachable(repo, git, options, cause):
    missing = git(repo, **options).fetch("leave.md")
    assert missing.reason == "unreachable" and cause in missing.detail


def test_a_folder_is_not_taken_for_the_repository_around_it(origin, git):
    assert git("handbook/docs").fetch("leave.md").reason == "unreachable"


def test_renames_are_followed_through_edits_with_no_cache(origin, repo, git):
    for old, new in (("leave", "holiday"), ("holiday", "time off é")):
        (origin.folder / f"docs/{old}.md").unlink()
        origin.commit({f"docs/{new}.md": f"{PAGE}Now called {new}.\n"})
    assert git(repo, path="docs").fetch("leave.md").moved_to == "time off é.md"
    assert git(repo, path="docs", exclude=["time*"]).fetch("leave.md").moved_to is None


def test_a_rename_is_found_by_its_blob_when_history_was_rewritten(origin, repo, git):
    source = git(repo)
    token = source.fetch("docs/leave.md").token
    origin.git("mv", "docs/leave.md", "moved.md")
    origin.git("commit", "-q", "--amend", "-m", "Start again")
    assert source.revisions({"docs/leave.md": token})["docs/leave.md"].moved_to == "moved.md"


def test_it_selects_files_as_a_folder_does(origin, repo, git):
    (origin.folder / "link.md").symlink_to("docs/leave.md")
    skipped = ["secrets.yaml", "freshwiki.toml", "export/a.md", "export/.freshwiki/format", "old/a.md"]
    origin.commit(dict.fromkeys(skipped, "Text.") | {"big.pdf": "version https://git-lfs.github.com/spec/v1\n"})
    source = git(repo, exclude=["old/"])
    assert listing(source).ids == {"README.md", "docs/leave.md", "big.pdf"}
    assert {source.fetch(id).reason for id in (*skipped, "link.md", ":(glob)*.md")} == {"gone"}
    assert "Git LFS" in source.fetch("big.pdf").detail


def test_a_listing_carries_only_the_text_that_is_new(origin, repo, git):
    first = listing(git(repo))
    assert first.read == first.ids
    assert listing(git(repo), first.cursor).read == set()
    origin.commit({"README.md": "Edited."})
    second = listing(git(repo), first.cursor)
    assert (second.ids, second.read) == (first.ids, {"README.md"})


def test_the_wiki_is_never_a_source(origin, repo, git):
    with pytest.raises(ConfigError, match="wiki branch"):
        git(repo, ref="wiki")
    origin.git("switch", "-qc", "wiki")
    assert "holds the wiki" in git(repo).fetch("README.md").detail
    origin.git("switch", "-qc", "proposal")
    origin.commit({".freshwiki/format": "1"})
    assert "holds the wiki" in git(repo, path="docs").fetch("leave.md").detail


@pytest.mark.parametrize("damage", ["deleted", "emptied", "locked"])
def test_a_damaged_copy_is_made_again(origin, git, tmp_path, damage):
    source = git(origin.folder.as_uri())
    source.fetch("README.md")
    copy = tmp_path / ".freshwiki/cache/sources/docs/copy.git"
    if damage == "locked":
        write(copy, {"shallow.lock": "", "refs/source/tip.lock": ""})
        origin.commit()
    else:
        shutil.rmtree(tmp_path / ".freshwiki" if damage == "deleted" else copy / "objects")
    assert source.fetch("docs/leave.md").text == PAGE


@pytest.mark.parametrize(
    ("remote", "page", "lines"),
    [
        ("git@github.com:acme/book.git", "https://github.com/acme/book/blob", "?plain=1#L3-L5"),
        ("https://me:hunter2@gitlab.example.com/a/b/c.git", "https://gitlab.example.com/a/b/c/-/blob", "?plain=1#L3-5"),
        ("ssh://git@codeberg.org:22/acme/book", "https://codeberg.org/acme/book/src/commit", "?display=source#L3-L5"),
        ("https://bitbucket.org/acme/book", "https://bitbucket.org/acme/book/src", "#lines-3:5"),
    ],
)
def test_permalinks_point_at_lines(origin, git, remote, page, lines):
    origin.git("remote", "add", "origin", remote)
    commit = origin.commit({"a #1.md": PAGE, "b.csv": "a,b\n"})
    source = git(ref="main")
    document, table = source.fetch("a #1.md"), source.fetch("b.csv")
    assert source.link(document.url, "", 3, 5) == f"{page}/{commit}/a%20%231.md{lines}"
    assert document.resource.endswith("/main/a%20%231.md")
    assert source.link(table.url, "", 3, 5) == table.url


@pytest.mark.parametrize(
    "options",
    [
        {"repo": "--upload-pack=x"},
        {"repo": "ext::x"},
        {"repo": "ssh://-oProxyCommand=x/y"},
        {"repo": "https://me:hunter2@example.com/book.git"},
        {"repo": "http://example.com/book.git", "token_env": "TOKEN"},
        {"ref": "--output=x"},
        {"ref": "main:refs/heads/x"},
        {"ref": "main..side"},
        {"path": "../x"},
    ],
)
def test_settings_that_git_would_misread_are_refused(git, options):
    with pytest.raises(ConfigError) as caught:
        git(**options)
    assert "hunter2" not in str(caught.value)


def test_the_token_stays_out_of_the_cache_and_of_messages(origin, git, tmp_path, monkeypatch):
    with serve(host := GitHost(tmp_path, "not-a-token")) as url:
        source = git(f"{url}/handbook", token_env="BOOK_TOKEN")
        assert source.traits.credential and not git(f"{url}/handbook").traits.credential
        assert "BOOK_TOKEN is not set" in source.diagnose()[0]
        assert "token_env" in git(f"{url}/handbook").diagnose()[0]  # Nobody is asked for a password.
        monkeypatch.setenv("BOOK_TOKEN", "not-a-token")
        assert isinstance(source.fetch("README.md"), Document)
        host.token = "rotated"
        assert "Basic" not in source.diagnose()[0]
    files = [file for file in (tmp_path / ".freshwiki").rglob("*") if file.is_file()]
    assert files and not any(b"Basic" in file.read_bytes() or b"not-a-token" in file.read_bytes() for file in files)


def test_the_token_does_not_follow_a_redirect(origin, git, tmp_path, monkeypatch):
    monkeypatch.setenv("BOOK_TOKEN", "not-a-token")
    with serve(other := GitHost(tmp_path, "not-a-token")) as other_url:
        moved = Reply("", 302, {"Location": f"{other_url}/handbook/info/refs?service=git-upload-pack"})
        with serve(lambda _: moved) as url:
            assert git(f"{url}/handbook", token_env="BOOK_TOKEN").fetch("README.md").reason == "unreachable"
    assert other.requests == 0


@pytest.mark.capped
def test_a_silent_host_costs_one_deadline(git):
    asked, release = [], threading.Event()

    def silent(request):
        asked.append(request)
        release.wait(10)
        return Reply("", 503)

    with serve(silent) as url:
        source = git(f"{url}/handbook", timeout=0.3)
        details = [source.fetch("README.md").detail for _ in range(3)]
        release.set()
    assert all("no answer within 0.3 s" in detail for detail in details) and len(asked) <= 1


def test_a_side_branch_that_is_checked_out_is_unpublished(origin, git):
    origin.git("switch", "-qc", "side")
    origin.commit({"docs/leave.md": "Draft."})
    assert "not on main" in git(path="docs").unpublished("leave.md")
    assert git().unpublished("README.md") is git(ref="side").unpublished("docs/leave.md") is None
