"""`init`, `sync` and `doctor` count the files that are not read, in every source of files."""

import json
import os
import time
from pathlib import Path

import pytest

from freshwiki.sources.convert.code import definitions, grammars
from freshwiki.sources.files.unread import file_type
from tests.fakes.drive import DANA, DOMAIN, USER, FakeDrive
from tests.fakes.loopback import serve
from tests.fakes.site import Site
from tests.interfaces.cli.test_init import write
from tests.project import LEAVE, SETTLE_NS, git

FILES = {"leave.md": LEAVE, "old/pay.DOC": "x", "broken.pdf": "x"} | {f"img/{n}.png": "x" for n in range(50)}
EXPECTED = [("warning", {".doc": 1}), ("warning", {".pdf": 1}), ("ok", {".png": 50})]


def counts(report):
    return [(files["level"], files["types"]) for files in report["unread"]]


def synced(run):
    return run("sync", "--no-embed", "--json").json()


def configure(kind, **options):
    keys = "".join(f"{key} = {json.dumps(value)}\n" for key, value in options.items())
    table = f'[sources.docs]\nkind = "{kind}"\naudience = "team"\n{keys}'
    write({"freshwiki.toml": f'{table}[categories.all]\nsources = ["docs"]\n'})


def assert_reported(run):
    assert counts(synced(run)) == counts(synced(run)) == EXPECTED
    for done in (run("sync", "--no-embed"), run("doctor"), run("doctor", "--json")):
        text = " ".join((done.out + done.err).split())
        assert "1 file not read (1 .doc). Save each as .docx." in text and "(1 .pdf)" in text
        assert text.count(".png") == 1 and "broken" in text


@pytest.mark.parametrize("kind", ["folder", "git"])
def test_folders_and_repositories(run, tmp_path, kind):
    quiet = {".gitignore": "*.log\n", "run.log": "x", "node_modules/a.doc": "x", "~$pay.doc": "x", ".env": "x"}
    write({f"docs/{path}": text for path, text in (FILES | quiet).items()})
    for arguments in (["init", "-q"], ["add", "."], ["commit", "-qm", "Add"]):
        git(tmp_path / "docs", *arguments)
    location = "docs" if kind == "folder" else (tmp_path / "docs").as_uri()
    assert "(1 .doc)" in run("init", location, "--config", "other.toml").out
    assert counts(run("init", location, "--json").json()) == EXPECTED
    assert_reported(run)

    Path("docs/old/pay.DOC").unlink()
    Path("docs/linked.md").symlink_to("leave.md")
    git(tmp_path / "docs", "add", "-A")
    git(tmp_path / "docs", "commit", "-qm", "Change")
    assert counts(synced(run)) == [("warning", {"behind a symbolic link": 1}), *EXPECTED[1:]]


def test_a_site(run):
    site = Site()
    with serve(site) as site.url:
        links = [*FILES.keys() - {"leave.md"}, "/outside.png"]
        site.put("/docs/", "<h1>Home</h1>" + "".join(f'<p><a href="{link}">A file</a></p>' for link in links))
        site.put("/docs/old/pay.DOC", "x", "application/msword")
        site.put("/docs/broken.pdf", "x", "application/pdf")
        configure("web", crawl=f"{site.url}/docs/", rate=1000)
        assert_reported(run)


def test_drive(run, monkeypatch):
    monkeypatch.setenv("GOOGLE_DRIVE_CREDENTIALS", json.dumps(USER))
    with FakeDrive().serving() as drive:
        top = drive.folder(grants=[DANA, DOMAIN])
        drive.document("Leave", LEAVE, top)
        old = drive.upload("Pay", "application/msword", b"x", top)
        drive.upload("broken.pdf", "application/pdf", b"x", top)
        for n in range(50):
            drive.upload(f"{n}.png", "image/png", b"x", top)
        configure("drive", roots=[top], **drive.table())
        assert_reported(run)
        drive.change(old, trashed=True)
        assert counts(synced(run)) == EXPECTED[1:]


def test_what_is_excluded_or_belongs_to_a_narrower_source_is_not_counted(run):
    write({"docs/a.md": LEAVE, "docs/old/a.doc": "x", "docs/hr/a.md": LEAVE, "docs/hr/layoffs.xls": "x"})
    configure("folder", path="docs", exclude=["old/"])
    with open("freshwiki.toml", "a", encoding="utf-8") as config:
        config.write('[groups]\nhr = ["dana@example.com"]\n[categories.hr]\nsources = ["hr"]\n')
        config.write('[sources.hr]\nkind = "folder"\npath = "docs/hr"\naudience = ["hr"]\n')
    report = synced(run)
    assert [(files["source"], files["types"]) for files in report["unread"]] == [("hr", {".xls": 1})]
    assert "layoffs" not in str(report)


def test_a_sphinx_page_about_passwords_is_read_and_a_list_of_them_is_not(run):
    page = "Passwords\n=========\n\n.. note::\n\n   Passwords are hashed with Argon.\n"
    write({"docs/topics/passwords.txt": page, "docs/Passwords.txt": "Passwords are hashed with hunter2.\n"})
    write({"docs/index.rst": "Home\n====\n\n.. include:: Passwords.txt\n", "docs/id_rsa.txt": page})
    assert counts(run("init", "--json").json()) == [("warning", {".txt": 1}), ("ok", {"named like secrets": 1})]
    answer = run("ask", "What are passwords hashed with?", "--json").out
    assert "Argon" in answer and "hunter2" not in answer


def test_files_and_folders_without_permission_are_counted(run, monkeypatch):
    write({"docs/a.md": LEAVE, "docs/locked.md": LEAVE, "docs/locked/a.md": LEAVE})
    configure("folder", path="docs")
    real_open = os.open

    def refusing(path, *arguments, **options):  # A mode does not stop root, who may be running the tests.
        if "docs/locked" in str(path):
            raise PermissionError
        return real_open(path, *arguments, **options)

    monkeypatch.setattr(os, "open", refusing)
    assert counts(synced(run)) == counts(synced(run)) == [("warning", {"without permission": 2})]


def test_init_says_why_a_folder_holds_no_documents(run):
    write({"docs/a.doc": "x", "docs/b.rtf": "x"})
    assert "(1 .doc, 1 .rtf). Save each as .docx" in " ".join(run("init").refusal().split())


@pytest.mark.parametrize(
    ("path", "type"),
    [("a/B.Doc", ".doc"), ("a.tar.7z", ".7z"), ("a.b/c", None), ("plan.redundancies", None), ("log.2024", None)],
)
def test_a_type_is_only_a_short_suffix(path, type):
    assert file_type(path) == (type or "with no suffix")


def test_code_is_cut_again_once_its_extra_is_installed(run, monkeypatch):
    # Go stands in for a language of the extra, so that the test needs no extra.
    write({"docs/tax.go": "package tax\n\n// Refunds take nine days.\nfunc RefundDays() int {\n\treturn 9\n}\n"})
    configure("folder", path="docs")
    time.sleep(SETTLE_NS / 1e9 + 0.05)
    warning = "Without the code extra, .go files are cut by length"

    def places():
        return run("search", "refunds", "--in", "sources", "--retriever", "bm25", "--no-rerank", "--json").out

    with monkeypatch.context() as without:
        without.setattr(grammars, "find_spec", lambda name: name != "tree_sitter_go")
        without.setattr(definitions, "language_of", grammars.language_of.__wrapped__)
        assert warning in run("doctor", "--json").out and warning in " ".join(synced(run)["notices"])
        uncut = places()
    assert synced(run)["notices"] == [] and warning not in run("doctor", "--json").out
    assert "package tax" in uncut and "RefundDays" in places() and "package tax" not in places()
    assert synced(run)["usage"]["fetches"] == 0


def test_init_counts_the_documents_that_sync_does(run):
    write({f"docs/{path}": text for path, text in FILES.items()})
    assert "(folder, 1 document)" in run("init", "docs").out
    assert synced(run)["sources"][0]["documents"] == 1


def test_a_file_managers_files_are_not_counted_and_no_binary_type_is_offered_as_text(run):
    litter = dict.fromkeys(("Thumbs.db", "a/Desktop.ini", "$RECYCLE.BIN/old.doc", "stock.db", "setup.exe"), "x")
    write({f"docs/{path}": text for path, text in (litter | {"leave.md": LEAVE}).items()})
    configure("folder", path="docs")
    report = synced(run)
    assert counts(report) == [("ok", {".db": 1}), ("ok", {".exe": 1})] and report["sources"][0]["documents"] == 1
    assert "include" not in str(report["unread"])
