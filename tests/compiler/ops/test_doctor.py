"""Each fault of a set-up is found, with its fix, and hides no other."""

import shutil
from collections import defaultdict

import pytest

from tests.fakes.anthropic_api import KEY, anthropic_api
from tests.fakes.scripted_model import cooperate
from tests.project import HANDBOOK, HOLIDAY, Project


@pytest.fixture
def project(tmp_path):
    with Project(tmp_path) as project:
        yield project


def faults(project):
    """The warnings and problems of each subject, as one text."""
    found = defaultdict(str)
    for diagnosis in project.wiki.doctor():
        if diagnosis.level != "ok":
            found[diagnosis.subject] += f"{diagnosis.level}: {diagnosis.message}\n"
    return dict(found)


def test_a_sound_set_up_has_every_part_checked(project):
    diagnoses = project.wiki.doctor()
    parts = "config, git, wiki, source hr, source runbooks, entries, embedder, reranker, entailment, engine, ledger"
    assert ", ".join(diagnosis.subject for diagnosis in diagnoses) == parts
    assert {diagnosis.level for diagnosis in diagnoses} == {"ok"} and not project.tip()


def test_several_faults_are_all_reported(project):
    project.commit({"people/bad.md": "---\ntitle: [\n---\n"})
    project.write("runbooks/scan.pdf", "not a PDF")
    shutil.rmtree(project.root / "hr")
    (project.root / "model").mkdir()
    project.git("remote", "add", "origin", str(project.root / "absent.git"))
    project.configure(
        '[sources.spare]\nkind = "notion"\nroots = ["0123456789abcdef0123456789abcdef"]\naudience = "team"\n'
    )
    project.configure(f'[models]\nreranker = "{project.root / "model"}"\n[wiki]\nremote = "origin"\n')
    found = faults(project)
    expected = {
        "config": "warning: No category uses the source spare",
        "wiki": "problem",
        "entries": "people/bad.md",
        "source hr": "problem: The folder hr cannot be read",
        "source runbooks": "warning: scan.pdf",
        "source spare": "NOTION_TOKEN",
        "reranker": "models.reranker",
    }
    assert found.keys() == expected.keys()
    for subject, words in expected.items():
        assert words in found[subject]


def test_a_restricted_source_needs_a_repo_and_its_files_are_not_named(project):
    config = HANDBOOK.replace('path = "hr"', 'path = "hr"\naudience = ["managers"]')
    project.write("freshwiki.toml", config + '[groups]\nmanagers = ["dana@example.com"]\n')
    project.write("hr/layoffs.pdf", "not a PDF")
    found = faults(project)
    assert "Give [categories.people] a repo" in found["config"]
    assert "1 file not read (1 .pdf)" in found["source hr"] and "layoffs" not in str(found)


def test_pending_writes_are_reported_with_their_cause(project):
    answer = project.ask(HOLIDAY)
    (project.root / "hr").rename(project.root / "away")
    assert project.wiki.rate(answer.id, "up").status == "pending"
    (project.root / "away").rename(project.root / "hr")
    assert "waiting for 1 write." in faults(project)["ledger"]
    project.wiki.sync(embed=False)
    assert not faults(project)


def test_the_claude_engine_is_tried(project, monkeypatch):
    with anthropic_api(cooperate) as api:
        project.configure(f'[engine]\nkind = "claude"\nbase_url = "{api.url}"\n')
        assert "ANTHROPIC_API_KEY" in faults(project)["engine"]
        monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)
        project.restart()
        assert not faults(project)
