import os
import shutil
import tempfile
import time
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from freshwiki.errors import ConfigError, SourceError
from freshwiki.sources.protocol import Document, Missing
from tests.fakes.git_host import Checkout, write
from tests.sources.worlds.base import open_table
from tests.sources.worlds.folder import settle

PAGE = "# Leave\n\nStaff get 25 days.\n"


def folder(root, path="docs", **options):
    return open_table(root, "folder", path=path, **options)


def listed(source):
    return {id for listing in source.changes(None) for id in listing.tokens}


def revision(source, id):
    return source.revisions({id: None})[id]


def assert_scope(source, inside, outside):
    """Asserts that listing, checking and fetching agree on which files are documents."""
    for id in outside:
        assert revision(source, id).reason == source.fetch(id).reason == "gone", id
    for id in inside:
        assert not isinstance(revision(source, id), Missing) and isinstance(source.fetch(id), Document), id
    assert listed(source) == set(inside)


def pages(root, names):
    write(root, dict.fromkeys(names, PAGE))


def test_secrets_binaries_and_our_own_files_are_no_documents(tmp_path):
    inside = ["a b/休暇\u3000é.md", "README", "secrets.md", "src/credentials.py", ".github/CONTRIBUTING.md", "LOUD.MD"]
    outside = [".env", ".env.json", "prod.env", "id_rsa.txt", "tls.key", "k8s/db-secret.yaml", "Passwords.xlsx"]
    outside += ["logo.png", "freshwiki.toml", ".freshwiki/x.md", "a/.GIT/x.md", "node_modules/p/README.md", "._a.md"]
    pages(tmp_path, inside + outside)
    assert_scope(folder(tmp_path, "."), inside, [*outside, "./README", "a b//x.md", "src", str(tmp_path / "README")])


def test_no_link_is_followed_and_no_pipe_is_opened(tmp_path):
    pages(tmp_path, ["docs/a.md", "docs/.env", "private/b.md"])
    docs = tmp_path / "docs"
    for name, target in {"out.md": "../private/b.md", "out": "../private", "env.md": ".env", "loop": "."}.items():
        (docs / name).symlink_to(target)
    os.mkfifo(docs / "pipe.md")
    (tmp_path / "current").symlink_to("docs")
    assert_scope(folder(tmp_path, "current"), ["a.md"], ["out.md", "out/b.md", "env.md", "loop/a.md", "pipe.md"])


def test_include_and_exclude(tmp_path):
    inside = ["a.md", "old/keep.md", "jobs/pay.cbl"]
    outside = ["b.txt", "old/c.md", "Drafts/d.md", "x/e.draft.md", "jobs/pay.bin"]
    pages(tmp_path / "docs", inside + outside)
    source = folder(
        tmp_path, include=["*.md", "*.cbl", "jobs/", "!drafts/"], exclude=["./old", "!old/keep.md", "*.draft.md"]
    )
    assert_scope(source, inside, outside)


def test_an_invalid_pattern_is_a_config_error(tmp_path):
    with pytest.raises(ConfigError, match=r"invalid pattern '\[z-a\]'"):
        folder(tmp_path, exclude=["[z-a]"])


FILES = [f"{folder}{name}" for folder in ("", "a/", "b/", "a/b/", "a/b/a/") for name in ("x.md", "y.txt")]
SEGMENTS = st.sampled_from(["a", "b", "docs", "*", "**", "x.md", "*.md", "*.txt", "?", "[ax]*"])
LINES = st.builds(
    lambda start, segments, end: start + "/".join(segments) + end,
    st.sampled_from(["", "", "/", "!", "!", "!/"]),
    st.lists(SEGMENTS, min_size=1, max_size=3),
    st.sampled_from(["", "", "/", " "]),
)
IGNORE_FILES = st.sampled_from([".gitignore", "docs/.gitignore", "docs/a/.gitignore", ".git/info/exclude"])


@settings(max_examples=100)
@given(st.dictionaries(IGNORE_FILES, st.lists(LINES, min_size=1, max_size=4).map("\r\n".join), min_size=1))
def test_ignore_files_mean_what_they_mean_to_git(ignore_files):
    with tempfile.TemporaryDirectory() as scratch:
        checkout = Checkout(Path(scratch))
        pages(checkout.folder / "docs", FILES)
        write(checkout.folder, ignore_files)
        kept = set(checkout.git("ls-files", "-o", "--exclude-standard").split("\n"))
        everything = {f"docs/{name}" for name in FILES}
        assert_scope(folder(checkout.folder, "."), everything & kept, everything - kept)
        if inside := {name for name in FILES if f"docs/{name}" in kept}:
            assert_scope(folder(checkout.folder), inside, set(FILES) - inside)


@pytest.mark.parametrize("line", ["docs/", "/build", "*", "build/**"])
def test_a_root_that_is_itself_ignored_still_works(tmp_path, line):
    Checkout(tmp_path)
    pages(tmp_path / "build/docs", ["a.md", "b.md"])
    write(tmp_path, {".gitignore": line, "build/docs/.gitignore": "b.md"})
    assert_scope(folder(tmp_path, "build/docs"), ["a.md"], ["b.md"])


def test_an_edited_ignore_file_takes_effect_at_once(tmp_path, monkeypatch):
    Checkout(tmp_path)
    pages(tmp_path / "docs", ["a.md", "b.md"])
    write(tmp_path, {".gitignore": "b.md"})
    settle(monkeypatch)
    source = folder(tmp_path)
    assert_scope(source, ["a.md"], ["b.md"])
    write(tmp_path, {".gitignore": "a.md"})
    assert_scope(source, ["b.md"], ["a.md"])


def test_the_wiki_is_never_a_source(tmp_path):
    checkout = Checkout(tmp_path)
    checkout.commit({"a.md": PAGE})
    checkout.git("worktree", "add", "-q", "-b", "wiki", "tree")
    pages(tmp_path, ["export/people/b.md", "export/.freshwiki/format"])
    assert_scope(folder(tmp_path, "."), ["a.md"], ["tree/a.md", "export/people/b.md"])
    for path, id in {"tree": "a.md", "export/people": "b.md"}.items():
        missing = folder(tmp_path, path).fetch(id)
        assert missing.reason == "unreachable" and "holds the wiki" in missing.detail


def test_a_token_is_trusted_only_once_the_file_has_settled(tmp_path, monkeypatch):
    pages(tmp_path, ["docs/a.md"])
    source, page = folder(tmp_path), tmp_path / "docs/a.md"
    monkeypatch.setattr(time, "time_ns", lambda: page.stat().st_ctime_ns + 10**9)
    assert revision(source, "a.md") is source.fetch("a.md").token is None
    settle(monkeypatch)
    token, before = revision(source, "a.md"), page.stat()
    page.write_text(PAGE.replace("25", "28"))
    os.utime(page, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert token and revision(source, "a.md") not in (token, None)


def test_after_the_clock_jumps_back_a_token_is_trusted_once_it_stays_the_same(tmp_path, monkeypatch):
    pages(tmp_path, ["docs/a.md"])
    source = folder(tmp_path)
    monkeypatch.setattr(time, "time_ns", lambda: int((time.time() - 3600) * 1e9))
    assert revision(source, "a.md") is None
    monkeypatch.setattr(time, "monotonic_ns", lambda: int((time.monotonic() + 3) * 1e9))
    assert revision(source, "a.md") is not None


def test_the_last_page_of_a_folder_can_be_deleted(tmp_path):
    pages(tmp_path, ["docs/a.md"])
    source = folder(tmp_path)
    source.fetch("a.md")
    (tmp_path / "docs/a.md").unlink()
    assert_scope(source, [], ["a.md"])
    assert_scope(folder(tmp_path), [], ["a.md"])
    assert "holds no documents" in source.diagnose()[0]


def test_an_empty_folder_that_was_never_seen_full_proves_nothing_gone(tmp_path):
    write(tmp_path, {"docs/.gitkeep": ""})
    assert listed(folder(tmp_path)) == set()
    assert folder(tmp_path).fetch("a.md").reason == "unreachable"


def test_a_missing_root_is_unreachable_until_it_is_back(tmp_path):
    pages(tmp_path, ["docs/a.md"])
    source = folder(tmp_path)
    listed(source)
    shutil.rmtree(tmp_path / "docs")
    assert revision(source, "a.md").reason == "unreachable"
    with pytest.raises(SourceError, match="The folder docs cannot be read"):
        listed(source)
    pages(tmp_path, ["docs/b.md"])
    assert_scope(source, ["b.md"], ["a.md"])


def test_a_file_that_cannot_be_read_is_listed_so_that_it_is_reported(tmp_path):
    write(tmp_path / "docs", {"huge.md": "x" * 5_000_001, "binary.md": b"\0\1"})
    source = folder(tmp_path)
    assert listed(source) == {"huge.md", "binary.md"}
    assert revision(source, "huge.md").reason == source.fetch("binary.md").reason == "unreadable"
    assert "limit of 5 MB. Split it" in source.fetch("huge.md").detail


def test_names_for_readers(tmp_path):
    write(tmp_path, {"docs/a b.txt": "Plain.", "project/docs/run.py": "# Not a title\n"})
    project = tmp_path / "project"
    document = folder(project, "../docs").fetch("a b.txt")
    assert (document.title, document.resource) == ("a b", "../docs/a b.txt")
    assert document.url == (tmp_path / "docs/a b.txt").as_uri()
    assert folder(project, str(project)).fetch("docs/run.py").resource == "docs/run.py"
    assert str(tmp_path) not in folder(project, str(tmp_path)).fetch("docs/a b.txt").resource
    assert folder(project).fetch("run.py").title == "run.py"


def test_drafts_in_a_checkout_are_unpublished(tmp_path):
    origin, clone = Checkout(tmp_path / "origin"), Checkout(tmp_path / "clone")
    origin.commit({"docs/a.md": PAGE, "docs/b.md": PAGE})
    clone.git("remote", "add", "origin", str(origin.folder))
    clone.git("pull", "-q", "origin", "main")
    source = folder(clone.folder)
    assert source.unpublished("a.md") is None
    write(clone.folder, {"docs/a.md": "Edited.", "docs/new.md": PAGE})
    assert "uncommitted" in source.unpublished("a.md") and "uncommitted" in source.unpublished("new.md")
    clone.git("switch", "-qc", "side")
    clone.commit()
    assert "not on origin/main" in source.unpublished("a.md")
    assert source.unpublished("b.md") is None
    origin.commit({"docs/b.md": "Newer."})
    clone.git("fetch", "-q")
    assert "older here" in source.unpublished("b.md")
    (clone.folder / "docs/b.md").unlink()
    assert "uncommitted" in source.unpublished("b.md")


def test_a_folder_that_git_does_not_keep_has_no_drafts(tmp_path):
    pages(tmp_path, ["docs/a.md"])
    assert folder(tmp_path).unpublished("a.md") is None
    checkout = Checkout(tmp_path)
    assert folder(tmp_path).unpublished("a.md") is None
    checkout.commit({".gitignore": "docs/"})
    assert folder(tmp_path).unpublished("a.md") is None
