"""Who is told of a change, when, and at what cost."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from freshwiki import Wiki
from freshwiki.compiler.ledger.ledger import DAY
from freshwiki.jobs import running
from tests.fakes.anthropic_api import KEY
from tests.fakes.scripted_model import scripted_model
from tests.project import DANA, HOLIDAY, ILL, LEAVE, ROLLBACK, for_managers

SAM = "sam@example.com"
OLD, NEW = (f"Full-time staff get {days} days of paid holiday a year." for days in (25, 28))
BONUS = "How large is the yearly bonus for managers?"


def messages(wiki):
    """Syncs as a server does, and returns the updates that are then sent to each person."""
    sent = {}
    wiki.sync(embed=False, force=False)
    wiki.news.deliver(sent.__setitem__)
    return sent


def edit(project, text=NEW):
    project.write("hr/leave.md", LEAVE.replace(OLD, text))


@pytest.fixture
def next_day(monkeypatch):
    def move_the_clock():
        clock = time.time
        monkeypatch.setattr(time, "time", lambda: clock() + DAY + 1)

    return move_the_clock


@pytest.fixture
def claude(project, monkeypatch):
    api = project.enter_context(scripted_model())
    monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)
    project.configure(f'[engine]\nkind = "claude"\nbase_url = "{api.url}"\n')


def test_everyone_who_was_given_the_answer_is_told_once_whether_or_not_they_rated_it(project, next_day):
    project.ask(asker=SAM)
    project.learn(asker=DANA)
    project.ask(ROLLBACK, asker="kim@example.com")
    assert not messages(project.wiki)
    edit(project)
    sent = messages(project.wiki)
    assert sent.keys() == {SAM, DANA}
    for (update,) in sent.values():
        assert (update.kind, update.question, update.old, update.new) == ("changed", HOLIDAY, OLD, NEW)
        assert "leave.md" in update.url
    assert NEW in project.text() and project.wiki.changes()[0].new == NEW
    project.restart()
    next_day()
    assert not messages(project.wiki)
    assert project.wiki.changes(asker=SAM, mine=True) == sent[SAM]


def test_replicas_send_one_message_between_them(project):
    project.ask(asker=SAM)
    edit(project)
    replicas = [project.wiki, project.enter_context(Wiki.open(project.config))]
    with ThreadPoolExecutor() as pool:
        assert sorted(map(list, pool.map(messages, replicas))) == [[], [SAM]]


def test_a_days_changes_are_one_message_and_a_later_one_starts_from_what_was_told(project, next_day):
    for question in (HOLIDAY, ILL):
        project.ask(question, asker=SAM)
    project.write("hr/leave.md", LEAVE.replace("25", "28").replace("10am", "9am"))
    assert {update.question for update in messages(project.wiki)[SAM]} == {HOLIDAY, ILL}
    project.write("hr/leave.md", LEAVE.replace("25", "30").replace("10am", "9am"))
    assert not messages(project.wiki)
    next_day()
    assert [(update.old, update.new) for update in messages(project.wiki)[SAM]] == [(NEW, NEW.replace("28", "30"))]


@pytest.mark.parametrize(
    "meanwhile",
    [
        pytest.param(lambda project: edit(project, OLD), id="reverted"),
        pytest.param(lambda project: project.ask(asker=SAM), id="asked again"),
        pytest.param(lambda project: project.wiki.news.mark_seen(SAM), id="seen in the web app"),
        pytest.param(lambda project: project.wiki.news.turn(SAM, False), id="turned off"),
    ],
)
def test_a_change_that_was_found_is_not_always_sent(project, meanwhile):
    project.ask(asker=SAM)
    edit(project)
    project.wiki.sync(embed=False)
    assert project.wiki.news.unseen(SAM) == 1
    meanwhile(project)
    assert not messages(project.wiki)


def test_a_message_that_failed_is_sent_later(project, next_day):
    def fail(*_):
        raise OSError

    project.ask(asker=SAM)
    edit(project)
    project.wiki.sync(embed=False)
    assert project.wiki.news.deliver(fail) == 0
    next_day()
    assert messages(project.wiki)[SAM][0].new == NEW


@pytest.mark.parametrize(("manager", "told"), [(DANA, [DANA]), (SAM, [])])
def test_access_is_checked_at_the_time_of_telling(project, manager, told):
    page = "# Bonus\n\nThe yearly bonus for managers is 10% of salary.\n"
    project.write("pay/bonus.md", page)
    project.configure(f'{for_managers("pay")}[categories.pay]\nsources = ["pay"]\n')
    assert "10%" in project.ask(BONUS, asker=DANA).text
    project.write("pay/bonus.md", page.replace("10", "15"))
    project.wiki.sync(embed=False)
    project.write("freshwiki.toml", project.config.read_text().replace(DANA, manager))
    project.restart()
    assert list(messages(project.wiki)) == told
    assert len(project.wiki.changes(asker=DANA, mine=True)) == len(told)


def test_a_change_to_an_owners_statement_is_told(project):
    question = "Can I bring my dog to the office?"
    project.wiki.teach(question, "Dogs are welcome on Fridays.", "people")
    assert "Fridays" in project.ask(question, asker=SAM).text
    project.wiki.teach(question, "Dogs are welcome on Mondays.", "people")
    (update,) = messages(project.wiki)[SAM]
    assert (update.old, update.new) == ("Dogs are welcome on Fridays.", "Dogs are welcome on Mondays.")


def test_a_servers_own_sync_finds_the_change(project, monkeypatch):
    monkeypatch.setattr("freshwiki.jobs.SYNC_SECONDS", 0.05)
    with running(project.config) as wiki:
        wiki.ask(HOLIDAY, asker=SAM)
        edit(project)
        deadline = time.monotonic() + 20
        while not wiki.news.unseen(SAM) and time.monotonic() < deadline:
            time.sleep(0.05)
        assert wiki.news.unseen(SAM) == 1


def test_the_model_is_asked_once_for_everybody_and_only_about_what_changed(project, claude):
    people = {f"person{number}@example.com" for number in range(3)}
    for person in people:
        project.ask(asker=person)
    project.ask(ROLLBACK, asker=SAM)
    project.ask(ILL, asker=SAM)
    assert project.wiki.sync(embed=False).usage.model_calls == 0
    edit(project)
    usage = project.wiki.sync(embed=False).usage
    assert (usage.judgements, usage.model_calls) == (1, 1)
    assert messages(project.wiki).keys() == people
    assert project.wiki.sync(embed=False).usage.model_calls == 0


def test_what_the_budget_cannot_pay_for_waits_for_a_later_sync(project, claude):
    project.ask(asker=SAM)
    config = project.config.read_text()
    project.configure("daily_budget = 0.000001\n")
    edit(project)
    synced = project.wiki.sync(embed=False)
    assert synced.usage.model_calls == 0 and "1 statement could not be checked" in " ".join(synced.notices)
    assert not messages(project.wiki)
    project.write("freshwiki.toml", config)
    project.restart()
    assert "28 days" in messages(project.wiki)[SAM][0].new
