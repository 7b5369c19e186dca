"""Entries as freshwiki itself would have written them, without asking and rating each."""

from datetime import UTC, datetime

from freshwiki.compiler.questions import NO_QUESTION, question_key
from freshwiki.sources.page import Page
from freshwiki.sources.protocol import Document
from freshwiki.wiki_branch.edits import new_entry
from freshwiki.wiki_branch.model import Cited, Claim, Entry, Fingerprint, seal
from tests.project import Project

WRITTEN = datetime(2026, 3, 1, tzinfo=UTC)
BOARD = """
[groups]
board = ["dana@example.com"]

[sources.minutes]
kind = "folder"
path = "minutes"
audience = ["board"]

[categories.board]
description = "Board matters"
sources = ["minutes"]
repo = "../board-wiki"
"""
DANA = "dana@example.com"


def claim(project, source, document, sentence, question=None):
    text = (project.root / source / document).read_text(encoding="utf-8")
    title = text.partition("\n")[0].removeprefix("# ")
    page = Page(source, Document(document, title, text, "", None, f"{source}/{document}"))
    (quote,) = page.locate(sentence)
    fingerprint = Fingerprint(seal(sentence, sentence), page.digest, quote.fingerprint)
    answers = (question_key(question) if question else NO_QUESTION,)
    cited = Cited("s", f"{source}/{document}", source, document, sentence, quote.place, fingerprint, answers)
    return Claim(sentence, (cited,))


def ours(title, claims, questions=(), **keys):
    entry = Entry("x.md", "Fact", title, f"The rules on {title}.", claims=tuple(claims), questions=questions, **keys)
    return new_entry(entry, WRITTEN)


def stated(project, document, title, sentence, question=None, source="hr", **keys):
    """Writes a document of one sentence, and gives the entry that quotes it."""
    project.write(f"{source}/{document}", f"# {title}\n\n{sentence}\n")
    return ours(title, [claim(project, source, document, sentence, question)], (question,) if question else (), **keys)


def share(project, tmp_path, review="none"):
    """Commits the documents, pushes them and the wiki to a new bare remote, and gives that."""
    project.git("add", "hr", "runbooks")
    project.git("commit", "-m", "Add the handbook")
    remote = Project(tmp_path / "remote")
    remote.git("config", "core.bare", "true")
    project.git("remote", "add", "origin", str(remote.root))
    project.git("push", "origin", "main", "wiki")
    project.configure(f'[wiki]\nreview = "{review}"\nremote = "origin"\n')
    return remote


def found(report, rule):
    return [finding for finding in report.findings if finding.rule == rule]


def files(project, folder=""):
    return project.git("ls-tree", "-r", "--name-only", "wiki", folder or ".").splitlines()


def show(project, path):
    return project.git("show", f"wiki:{path}")
