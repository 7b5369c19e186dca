"""The entries that release 0.1.0 wrote come through today's conversion of each format."""

import re
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
import yaml

from freshwiki.sources.folder import stamps
from tests.fakes.scripted_model import KEY, scripted_model
from tests.faults.released.documents import HIDDEN, QUESTIONS, documents
from tests.project import SOURCE_CHANGED, Project

SOURCES = {"git": 'kind = "git"\nrepo = "."\npath = "docs"', "folder": 'kind = "folder"\npath = "docs"'}
CONFIG = '[sources.docs]\n{}\n[categories.all]\ndescription = "Everything"\nsources = ["docs"]\n'
EDITS = [(old, new) for _, old, new in QUESTIONS.values()]
STALE_RULES = ("stale", "fingerprint")
CITED = re.compile(r"(?s)document: (\S+).*?token: '?(\w+)'?, digest: '(.*?)'")


class Upgraded(Project):
    """The documents, with the wiki that the release wrote from them with one of its engines."""

    def __init__(self, root, source, *, written_by="local", edits=()):
        super().__init__(root, CONFIG.format(SOURCES[source]))
        (root / "docs").mkdir()
        for name, data in documents(edits).items():
            (root / "docs" / name).write_bytes(data)
        self.git("add", "docs")
        self.git("commit", "-m", "Add the documents")
        recorded = (Path(__file__).parent / "released" / f"{written_by}.yaml").read_text(encoding="utf-8")
        self.cited = CITED.findall(recorded)
        if source == "folder":
            recorded = re.sub(r"token: '?\w+'?, ", "", recorded)
        elif not edits:  # An archive holds the time when it was made, so it never gets the same blob id again.
            for name, token, _ in set(self.cited):
                recorded = recorded.replace(token, self.git("rev-parse", f"main:docs/{name}"))
        files = yaml.safe_load(recorded)
        self.commit({".freshwiki/format": files[".freshwiki/format"]})
        self.commit(files)
        self.questions = [question for question in QUESTIONS if f"- {question}" in recorded]

    def with_the_releases_cache(self):
        (folder := self.root / ".freshwiki/cache/v1").mkdir(parents=True)
        stamp = stamps.Stamps().of
        rows = [(name, stamp((self.root / "docs" / name).stat()), digest) for name, _, digest in self.cited]
        with closing(sqlite3.connect(folder / "cache.db")) as db, db:
            db.execute("create table documents (source text, id text, token text, digest text)")
            db.executemany("insert into documents values ('docs', ?, ?, ?)", rows)

    def with_claude(self):
        api = self.enter_context(scripted_model())
        self.configure(f'[engine]\nkind = "claude"\nbase_url = "{api.url}"\n')
        return api


@pytest.fixture(autouse=True)
def environment(monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)
    monkeypatch.setattr(stamps, "SETTLE_NS", 0)


def announces_a_change(answer):
    return any(notice.startswith(SOURCE_CHANGED) or "withheld" in notice for notice in answer.notices)


def quotes_hidden_text(text):
    return any(words in text for words in HIDDEN.values())


@pytest.mark.parametrize(
    ("source", "has_cache", "engine", "written_by"),
    [
        ("git", False, "claude", "claude"),
        ("folder", True, "claude", "local"),
        ("folder", False, "local", "local"),
    ],
)
def test_every_claim_holds_unless_it_quotes_hidden_text(tmp_path, source, has_cache, engine, written_by):
    with Upgraded(tmp_path, source, written_by=written_by) as project:
        if has_cache:
            project.with_the_releases_cache()
        api = project.with_claude() if engine == "claude" else None
        tip, faults = project.tip(), []
        assert len(project.questions) > 28
        for question in project.questions:
            answer = project.ask(question)
            has_its_words = written_by == "claude" or QUESTIONS[question][0] in answer.text
            has_markup = any(mark in answer.text for mark in ("{%", "{{", ".. ", ":::"))
            if answer.origin != "wiki" or answer.notices or has_markup or not has_its_words:
                faults.append((question, answer.notices, answer.text))
        assert faults == []
        assert project.tip() == tip and not (api and api.tasks)

        assert quotes_hidden_text(project.text())
        assert [question for question in HIDDEN if quotes_hidden_text(project.ask(question).text)] == []
        findings = [finding for finding in project.wiki.lint(fix=True).findings if finding.rule in STALE_RULES]
        assert all(quotes_hidden_text(finding.exhibits[0].text) for finding in findings)
        assert not quotes_hidden_text(project.text())
        assert "conversion:" not in project.text()  # No other claim was rewritten.
        assert not (api and "judge" in api.tasks)


@pytest.mark.parametrize("source", SOURCES)
def test_an_edit_that_was_made_with_the_upgrade_is_announced(tmp_path, source):
    with Upgraded(tmp_path, source, edits=EDITS) as project:
        assert [question for question in project.questions if not announces_a_change(project.ask(question))] == []


def test_claude_reads_a_page_that_was_edited_around_the_claim(tmp_path):
    edit = ("Invitations go out by email.", "This is no longer planned.")
    with Upgraded(tmp_path, "folder", written_by="claude", edits=[edit]) as project:
        api = project.with_claude()
        project.ask("When is the fridge emptied?")
        project.ask("How long are backups kept?")
        assert not api.tasks  # The bytes of a text file show that it is unedited.
        project.ask("When does the beta programme start?")
        assert "judge" in api.tasks


def test_a_claim_that_came_through_is_still_checked(tmp_path):
    with Upgraded(tmp_path, "folder") as project:
        question = "How long are backups kept?"
        assert not project.ask(question).notices
        project.write("docs/backups.rst", documents([("14 days", "21 days")])["backups.rst"].decode())
        answer = project.ask(question)
        assert announces_a_change(answer) and "21 days" in answer.text


def test_a_proposal_that_the_release_left_open_passes_its_review(tmp_path):
    with Upgraded(tmp_path, "git") as project:
        rows = project.wiki.review("wiki~1", "wiki").claims
        assert [
            (row.text, row.reason) for row in rows if (row.verdict == "passes") == quotes_hidden_text(row.text)
        ] == []
