"""The files that a page includes, in a folder and in a repository."""

import shutil
from contextlib import ExitStack, closing

import pytest

from freshwiki.config.settings import Config, Settings, SourceSettings
from freshwiki.sources.folder import stamps
from freshwiki.sources.registry import open_source
from tests.fakes.git_host import Checkout, write

PAGE = '# Leave\n\n--8<-- "parts/note.md"\n'
KEY = "-----BEGIN PRIVATE KEY-----\n" + "A" * 64


class Handbook:
    """A checkout whose folder `docs` is read by one kind of source."""

    def __init__(self, root, kind, stack):
        self.root, self.kind, self.stack = root, kind, stack
        self.checkout = Checkout(root / "repo")
        self.commit({"leave.md": PAGE, "parts/note.md": "Ask HR."})

    def commit(self, files):
        """A text of None deletes the file."""
        for path in (path for path, text in files.items() if text is None):
            (self.checkout.folder / "docs" / path).unlink()
        self.checkout.commit({f"docs/{path}": text for path, text in files.items() if text is not None})

    def open(self, restricted=None, **options):
        def table(path, audience, **options):
            place = {"path": f"repo/{path}"} if self.kind == "folder" else {"repo": "repo", "path": path}
            return SourceSettings(self.kind, audience, options=place | options)

        sources = {"docs": table("docs", "team", **options)}
        if restricted:
            sources["hr"] = table(f"docs/{restricted}", ("hr",))
        config = Config(self.root / "freshwiki.toml", Settings(sources, groups={"hr": ("dana@example.com",)}))
        return self.stack.enter_context(closing(open_source("docs", config)))


@pytest.fixture(params=["folder", "git"])
def handbook(request, tmp_path, monkeypatch):
    monkeypatch.setattr(stamps, "SETTLE_NS", -(10**9))
    with ExitStack() as stack:
        yield Handbook(tmp_path, request.param, stack)


def tokens(source, id="leave.md"):
    """Returns the token that a check gives and the one that a listing gives."""
    checked = source.revisions({id: None})[id]
    return {checked, *(batch.tokens[id] for batch in source.changes(None) if id in batch.tokens)}


@pytest.mark.parametrize(
    ("edit", "text"),
    [
        ({"parts/note.md": "Ask your manager."}, "Ask your manager."),
        ({"parts/note.md": None}, ""),
        ({"parts/note.md": '--8<-- "more.inc"', "more.inc": "Ask Dana."}, "Ask Dana."),
    ],
)
def test_the_token_follows_what_is_included(handbook, edit, text):
    source = handbook.open()
    before = source.fetch("leave.md")
    assert before.text == "# Leave\n\nAsk HR.\n" and before.token
    handbook.commit({"other.md": "Other."})
    assert tokens(source) == {before.token}

    handbook.commit(edit)
    assert before.token not in tokens(source)
    after = source.fetch("leave.md")
    assert after.text == f"# Leave\n\n{text}\n" and tokens(source) == {after.token}


@pytest.mark.parametrize("include", ['--8<-- "new/Later.md"', "![[Later]]"])
def test_a_file_that_appears_later_is_noticed(handbook, include):
    handbook.commit({"leave.md": include})
    source = handbook.open()
    before = source.fetch("leave.md")
    handbook.commit({"new/Later.md": "Now here."})
    list(source.changes(None))
    assert source.fetch("leave.md").text == "Now here." and before.token not in tokens(source)


def test_the_next_process_knows_the_token_and_trusts_none_without_its_cache(handbook):
    source = handbook.open()
    token = source.fetch("leave.md").token
    source.close()
    assert tokens(handbook.open()) == {token}
    shutil.rmtree(handbook.root / ".freshwiki", ignore_errors=True)
    handbook.commit({"parts/note.md": "Changed."})
    assert token not in tokens(handbook.open())


@pytest.mark.parametrize(
    ("page", "include"),
    [("a.md", '--8<-- "{}"'), ("a.rst", ".. literalinclude:: {}"), ("a.adoc", "include::{}[]")],
)
def test_only_the_sources_own_files_are_included(handbook, page, include):
    refused = ["drafts/a.md", "hr/pay.md", "hr/pay.inc", ".env", ".token", "secrets.yaml", "id_rsa", ".ssh/config"]
    files = dict.fromkeys([*refused, "../outside.md"], "Private") | {"key.md": f"Private\n{KEY}", "open.inc": "Open"}
    (handbook.checkout.folder / "docs/link.md").symlink_to("../outside.md")
    (handbook.checkout.folder / "docs/up").symlink_to("..")
    targets = [*files, "link.md", "up/outside.md", "parts/../../outside.md", handbook.checkout.folder / "outside.md"]
    handbook.commit(files | {page: "\n\n".join(map(include.format, targets)) + "\n\n![[pay]]"})
    text = handbook.open(restricted="hr", exclude=["drafts/"]).fetch(page).text
    assert "Open" in text and "Private" not in text


def test_restricting_an_included_file_changes_the_token(handbook):
    source = handbook.open()
    token = source.fetch("leave.md").token
    source.close()
    assert token not in tokens(handbook.open(restricted="parts"))


@pytest.mark.parametrize("handbook", ["folder"], indirect=True)
def test_an_ignored_file_is_not_included(handbook):
    write(handbook.checkout.folder, {".gitignore": "parts/\n"})
    assert handbook.open().fetch("leave.md").text == "# Leave\n\n\n"


def test_a_page_is_a_draft_if_an_included_file_is(handbook):
    source = handbook.open()
    source.fetch("leave.md")
    assert source.unpublished("leave.md") is None
    handbook.checkout.git("switch", "-qc", "idea")
    handbook.commit({"parts/note.md": "An idea."})
    source.fetch("leave.md")
    assert "parts/note.md has changes" in source.unpublished("leave.md")


@pytest.mark.parametrize("handbook", ["git"], indirect=True)
def test_a_link_names_lines_only_while_they_are_the_files_own(handbook):
    handbook.checkout.git("remote", "add", "origin", "https://github.com/acme/handbook.git")
    handbook.commit({"parts/note.md": "One.\n\nTwo.", "a.rst": "Two.", "b.md": "{{ site.a }}Two."})
    source = handbook.open()
    links = [source.link(source.fetch(id).url, "Two.", 1, 1) for id in ("leave.md", "a.rst", "b.md")]
    assert [link.rpartition("/")[2] for link in links] == [
        "leave.md#:~:text=Two.",
        "a.rst#:~:text=Two.",
        "b.md?plain=1#L1-L1",
    ]
