"""These tests use the Claude engine, against a fake of its API."""

import pytest

from freshwiki.errors import UsageError
from tests.fakes.anthropic_api import KEY
from tests.fakes.scripted_model import scripted_model
from tests.lint.kit import entry_with_document, found
from tests.project import by_hand


@pytest.mark.capped
def test_a_run_that_is_out_of_budget_says_so_and_the_next_resumes(project, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)
    entries = {
        f"people/{n}.md": entry_with_document(project, f"{n}.md", "Backups", f"Backups are kept for {n} days.")
        for n in (30, 90)
    }
    project.commit(entries | {"people/r.md": by_hand("R", "Send receipts to finance within two weeks.", "expenses.md")})
    with scripted_model() as api:
        project.configure(f'[engine]\nkind = "claude"\nbase_url = "{api.url}"\n')
        report = project.wiki.lint(fix=True, budget=0)
        assert len(report.failures) == 2 and "budget" in report.failures[0] and not api.requests
        assert not found(report, "stale") and "receipts" in project.text()
        report = project.wiki.lint()
        assert not report.failures and found(report, "contradiction") and report.usage.usd > 0
        assert project.wiki.lint(budget=0).failures == ()


@pytest.mark.parametrize("budget", [-1, float("nan")])
def test_a_budget_is_dollars(project, budget):
    with pytest.raises(UsageError):
        project.wiki.lint(budget=budget)
