"""A claim is as private as its source: in answers, in search, and in the repository that it is written to."""

import pytest

from freshwiki.errors import NotFoundError, UsageError
from tests.fakes.anthropic_api import KEY
from tests.fakes.scripted_model import scripted_model
from tests.project import DANA, HOLIDAY, LEAVE, for_managers, git

KIM = "kim@example.com"
BONUS = "How large is the retention bonus for senior engineers?"
SECRET = "# Project Heron\n\nThe retention bonus for senior engineers is 9,000 dollars.\n"
RESTRICTED = f"""
{for_managers("salaries")}
[categories.pay]
description = "Bonuses and salary bands"
sources = ["hr", "salaries"]
"""


@pytest.fixture
def team(project):
    project.write("salaries/heron.md", SECRET)
    project.configure(RESTRICTED)
    return project


@pytest.fixture
def layered(team):
    team.write("pay-wiki/README.txt", "A folder inside the team's checkout, and not empty.")
    team.configure('repo = "pay-wiki"\n')
    return team


def leaks(text):
    return any(word in str(text).lower() for word in ("9,000", "heron", "retention"))


@pytest.mark.parametrize(("asker", "viewers"), [(None, ()), (KIM, ()), (DANA, [KIM]), (None, [DANA])])
def test_a_restricted_source_needs_the_asker_and_every_viewer(layered, asker, viewers):
    assert layered.learn(BONUS, asker=DANA).status == "committed"
    answer = layered.ask(BONUS, asker=asker, viewers=viewers)
    assert (answer.status, answer.restricted) == ("unknown", False)
    assert not leaks((answer.text, answer.notices, answer.steps))


def test_its_claims_go_to_the_categorys_own_repository_alone(layered):
    layered.learn()
    answer = layered.ask(BONUS, asker=DANA.upper())
    assert answer.restricted and "9,000" in answer.text
    with pytest.raises(NotFoundError):
        layered.wiki.rate(answer.id, "up", asker=KIM)
    (path,) = layered.wiki.rate(answer.id, "up", asker=DANA).entries
    assert leaks(git(layered.root / "pay-wiki", "log", "--all", "--patch")) and not leaks(layered.history())
    assert layered.ask(BONUS, asker=DANA).origin == "wiki"
    assert layered.wiki.show(path, asker=DANA).claims[0].state == "holds"

    wiki = layered.wiki
    for within, retrievers in (("wiki", "grep bm25 vector walk hybrid"), ("sources", "grep bm25 vector hybrid")):
        for retriever in retrievers.split():
            assert leaks(wiki.search("retention bonus", within, retriever, asker=DANA))
            assert not leaks(wiki.search("retention bonus", within, retriever, asker=KIM))
    with pytest.raises(NotFoundError):
        wiki.show(path, asker=KIM)
    assert not leaks((wiki.browse(), wiki.browse("pay"), wiki.stats(), wiki.lint(), wiki.sync(), wiki.last_report()))


def test_without_a_repository_of_its_own_it_is_not_remembered(team):
    change = team.learn(BONUS, asker=DANA)
    assert change.status == "nothing" and "repo" in change.message
    assert not leaks(team.history())


def test_a_private_layer_also_serves_the_teams_entries(layered):
    layered.learn(category="people")
    assert layered.ask(category="pay", asker=DANA).origin == "wiki"


def test_a_restricted_page_that_disagrees_is_shown_only_to_its_readers(layered):
    layered.learn(category="pay")
    layered.write("salaries/leave.md", LEAVE.replace("25", "40"))
    layered.wiki.sync()
    seen, unseen = layered.ask(asker=DANA), layered.ask(asker=KIM)
    assert seen.conflicts and seen.restricted and not unseen.conflicts and not unseen.restricted


def test_a_category_with_nothing_readable_does_not_exist_for_others(team):
    team.configure('[categories.heron]\nsources = ["salaries"]\nrepo = "heron-wiki"\n')
    assert "heron" in team.wiki.categories(asker=DANA) and not leaks(team.wiki.categories(asker=KIM))
    with pytest.raises(UsageError) as refusal:
        team.ask(category="nonesuch", asker=KIM)
    assert not leaks(refusal.value)


def test_the_model_is_sent_nothing_that_the_asker_may_not_read(layered, monkeypatch):
    layered.learn(BONUS, asker=DANA)
    api = layered.enter_context(scripted_model())
    monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)
    layered.configure(f'[engine]\nkind = "claude"\nwalk = "always"\nbase_url = "{api.url}"\n')
    layered.ask("How large is the bonus for senior engineers?", asker=KIM)
    assert api.requests and not leaks([call.text for call in api.requests])


def test_a_private_answer_is_rated_only_by_those_who_saw_it(project):
    answer = project.ask(HOLIDAY, asker=DANA, private=True)
    with pytest.raises(NotFoundError):
        project.wiki.rate(answer.id, "up", asker=KIM)
    assert project.wiki.rate(answer.id, "up", asker=KIM, was_shown=True).status == "committed"


def test_a_credential_is_never_committed(project):
    key = "AKIA" + "QW3RTY7UIOP4ASDF"
    project.write("runbooks/keys.md", f"# Keys\n\nThe access key for the backup bucket is {key}.\n")
    change = project.learn("What is the access key for the backup bucket?")
    assert change.status == "nothing" and "credential" in change.message and key not in project.history()


def test_the_teams_index_does_not_name_a_secret_category(team):
    team.configure('[categories.heron]\ndescription = "Project Heron"\nsources = ["salaries"]\n')
    assert team.learn().status == "committed" and not leaks(team.history())


def test_narrowing_an_audience_takes_its_claims_off_the_teams_tip(team):
    closed = team.config.read_text(encoding="utf-8")
    team.write("freshwiki.toml", closed.replace('audience = ["managers"]', ""))
    assert team.learn(BONUS).status == "committed"
    team.write("freshwiki.toml", closed)
    team.restart()
    assert not leaks((team.ask(BONUS).text, team.wiki.search("bonus"), team.wiki.lint(fix=True)))
    assert not leaks(team.text())
