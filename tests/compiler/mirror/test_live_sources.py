"""The whole loop on each service's fake: an edit, a lost credential, and a document that becomes restricted."""

import json

import pytest

from freshwiki.errors import NotFoundError
from tests.project import checks
from tests.sources.worlds import confluence, drive, notion, slack

QUESTION = "How large is the retention bonus for senior engineers?"
FACT = "The retention bonus for senior engineers is 9,000 dollars."


@pytest.fixture(params=[notion.NotionWorld, drive.DriveFolderWorld, slack.SlackWorld, confluence.ConfluenceWorld])
def world(request, project, monkeypatch):
    world = request.param(project.root, project, monkeypatch)
    world.start()
    world.put("heron", FACT)
    world.put("lunch", "Lunch is served at noon.")
    for name, value in world.env().items():
        monkeypatch.setenv(name, value)
    table = "".join(f"{key} = {json.dumps(value)}\n" for key, value in world.table().items())
    project.configure(f'[sources.service]\nkind = "{world.kind}"\naudience = "team"\n{table}')
    project.configure('[categories.pay]\ndescription = "Bonuses"\nsources = ["service"]\n')
    (world.entry,) = project.learn(QUESTION).entries
    return world


def test_an_edit_shows_in_the_next_answer_and_a_lost_credential_deletes_nothing(project, world):
    assert checks(project.ask(QUESTION)) == {"token"}
    world.put("heron", FACT.replace("9,000", "7,000"))
    assert "7,000" in project.ask(QUESTION).text and "9,000" not in project.text()
    world.expire_credential()
    project.restart()
    answer = project.ask(QUESTION)
    assert "7,000" in answer.text and checks(answer) == {"unverified"}
    project.wiki.lint(fix=True)
    assert "7,000" in project.text()


def test_a_document_that_becomes_restricted_is_shown_nowhere_and_leaves_the_tip(project, world):
    learned = project.tip()
    world.forbid("heron")
    wiki = project.wiki
    assert not wiki.search("retention bonus") and not wiki.search("retention bonus", "sources", "bm25")
    with pytest.raises(NotFoundError):
        wiki.show(world.entry)
    shown = [
        project.ask("What retention bonus do senior engineers receive?"),
        project.ask(QUESTION),
        wiki.lint(fix=True),
    ]
    assert "9,000" not in f"{shown} {project.text()} {project.git('log', '--format=%B', f'{learned}..wiki')}"
