"""Where two sources reach one document, only the narrower audience is answered from it."""

import pytest

from freshwiki.errors import ConfigError
from tests.project import HANDBOOK

MANAGER, OTHER = "dana@example.com", "sam@example.com"
SALARY, SECRET = "What is the salary of a senior engineer?", "187,654"
BANDS = f"# Salary bands\n\nThe salary of a senior engineer is {SECRET} dollars a year.\n"
GROUPS = f'[groups]\nmanagers = ["{MANAGER}"]\nlawyers = ["lee@example.com"]\n'
PAY = '[categories.pay]\ndescription = "Salaries"\nsources = ["hr", "salaries"]\n'


def restricted(table, name="salaries", group="managers"):
    return f'[sources.{name}]\naudience = ["{group}"]\n{table}\n'


def seen_by_others(project):
    return repr([project.ask(SALARY, asker=OTHER), project.wiki.search("salary", "sources", "bm25", asker=OTHER)])


@pytest.mark.parametrize("table", ['kind = "folder"\npath = "hr/pay"', 'kind = "git"\nrepo = "."\npath = "hr/pay"'])
def test_a_restricted_source_inside_a_team_folder_answers_only_its_audience(project, table):
    project.commit({"hr/pay/bands.md": BANDS}, "main")
    project.write("hr/pay/bands.md", BANDS)
    project.configure(GROUPS + restricted(table) + PAY)
    assert SECRET not in seen_by_others(project)
    assert "25 days" in project.ask(asker=OTHER).text
    answer = project.ask(SALARY, asker=MANAGER)
    assert SECRET in answer.text and {citation.source for citation in answer.citations} == {"salaries"}
    assert not project.learn(SALARY, asker=MANAGER).entries
    assert not [found for found in project.wiki.doctor() if found.level == "problem"]


def test_a_filled_cache_drops_what_becomes_restricted_and_gets_it_back(project):
    config = HANDBOOK.replace("poll = 0", "max_age = 3600")  # Such a copy is used without asking its source.
    project.write("freshwiki.toml", config)
    project.write("hr/pay/bands.md", BANDS)
    assert SECRET in seen_by_others(project)
    project.configure(GROUPS + restricted('kind = "folder"\npath = "hr/pay"') + PAY)
    assert {source.name: source.documents for source in project.wiki.stats().sources}["hr"] == 0
    assert SECRET not in seen_by_others(project)
    project.write("freshwiki.toml", config)
    project.restart()
    assert SECRET in seen_by_others(project)


def test_a_remembered_answer_is_not_given_once_its_document_is_restricted(project):
    project.write("hr/pay/bands.md", BANDS)
    assert project.learn(SALARY).entries
    project.configure(GROUPS + restricted('kind = "folder"\npath = "hr/pay"') + PAY)
    assert SECRET not in project.ask(SALARY, asker=OTHER).text


def test_one_folder_for_two_unrelated_audiences_is_refused(project):
    table = 'kind = "folder"\npath = "hr"'
    project.configure(GROUPS + restricted(table) + restricted(table, "contracts", "lawyers") + PAY)
    with pytest.raises(ConfigError, match=r"\[sources.salaries\] and \[sources.contracts\]"):
        project.ask()
