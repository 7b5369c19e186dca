"""The limits on how long things are believed and remembered."""

import time
from datetime import timedelta

import pytest
import time_machine

from freshwiki.compiler.ledger.tables import answers, ratings, writes
from freshwiki.compiler.ops import sync
from tests.faults.kit import Remote
from tests.limits.kit import add_source, refused
from tests.lint.kit import found
from tests.project import HOLIDAY, ILL, checks
from tests.sources.worlds import confluence, drive, folder, git, notion, slack, web

pytestmark = pytest.mark.capped


HOUR, DAY = timedelta(hours=1), timedelta(days=1)


@pytest.mark.parametrize(
    ("kind", "period"),
    [
        (folder.WORLDS[0], DAY),
        (web.SitemapWorld, DAY),
        (drive.DriveFolderWorld, DAY),
        (confluence.ConfluenceWorld, DAY),
        (notion.NotionWorld, 6 * HOUR),
        (slack.SlackWorld, 7 * DAY),
        (git.LocalGitWorld, 30 * DAY),
    ],
)
def test_believing_a_token(project, start, kind, period):
    question, world = "How large is the retention bonus?", start(kind)
    world.put("heron", "The retention bonus is 9,000 dollars.")
    add_source(world)

    def reads():
        answer = project.ask(question)
        assert answer.origin == "wiki"
        return answer.usage.fetches

    with time_machine.travel(timedelta(seconds=10)):  # By now the file's token can be trusted.
        project.learn(question, category="pay")
        with time_machine.travel(period - HOUR):
            assert reads() == 0
        with time_machine.travel(period + HOUR):
            assert (reads(), reads()) == (1, 0)


def test_overdue_documents_are_rehashed_over_several_syncs(project, start, monkeypatch):
    monkeypatch.setattr(sync, "REHASHED_A_RUN", 2)
    world = start(web.SitemapWorld)
    for name in "abc":
        world.put(name, "Lunch is at noon.")
    add_source(world)

    def pages_read():
        world.site.forget()
        project.wiki.sync(embed=False)
        return sum(path.startswith("/docs/") for path in world.site.bodies)

    assert pages_read() == 3
    with time_machine.travel(DAY + HOUR):
        assert [pages_read() for _ in range(3)] == [2, 1, 0]


def test_showing_a_claim_whose_source_is_unreachable(project):
    project.learn()
    (project.root / "hr").rename(project.root / "unmounted")
    with time_machine.travel(7 * DAY - HOUR):
        assert checks(project.ask()) == {"unverified"}
    with time_machine.travel(7 * DAY + HOUR):
        assert "25 days" not in project.ask().text


def test_remembering_a_private_wording(project):
    project.learn(private=True)
    ledger = project.ledger
    (row,) = ledger.database.rows(answers.select())

    def remembered(later):
        with time_machine.travel(later):
            project.wiki.sync(embed=False, force=False)
            kept = ledger.answer(row.id)
            return kept and kept.question, len(ledger.question_links(row.question_key))

    assert remembered(89 * DAY - HOUR) == (HOLIDAY, 1)
    assert remembered(90 * DAY + HOUR) == (None, 0) and "25 days" in project.text()


def test_the_wait_between_attempts_at_a_write(project, tmp_path):
    (remote := Remote(tmp_path / "remote.git")).serve(project)
    hook = remote.hook("pre-receive", "exit 1")
    assert project.learn().status == "pending"
    project.ledger.database.rows(writes.update().values(attempts=10_000))
    with time_machine.travel(time.time(), tick=False) as clock:
        assert project.wiki.sync(embed=False).pending == 1
        hook.unlink()
        clock.shift(3599)
        assert project.wiki.sync(embed=False, force=False).pending == 1
        clock.shift(2)
        assert project.wiki.sync(embed=False, force=False).pending == 0


def test_the_answers_and_corrections_that_a_lint_considers(project):
    project.learn()
    used = project.ask()
    project.wiki.rate(project.ask(ILL).id, "down", "It is by carrier pigeon.")
    project.write("hr/leave.md", (project.root / "hr/leave.md").read_text().replace("25", "28"))

    def considered(later):
        with time_machine.travel(later):
            report = project.wiki.lint()
        return found(report, "stale")[0].uses, len(found(report, "correction"))

    assert (considered(90 * DAY - HOUR), considered(90 * DAY + HOUR)) == ((1, 1), (0, 0))
    ledger = project.ledger
    with ledger.database.transaction() as connection:
        row = ledger.answer(used.id)._asdict()
        connection.execute(answers.insert(), [row | {"id": f"later{n}"} for n in range(25_000)])
    assert considered(HOUR)[0] == 20_000


def test_the_ratings_that_an_evaluation_uses(project):
    answer, ledger = project.ask(), project.ledger
    row = ledger.answer(answer.id)._asdict()
    rating = {"rater": "", "subject": "", "rating": "down"}

    def rate(numbers, **more):
        with ledger.database.transaction() as connection:
            connection.execute(answers.insert(), [row | {"id": f"a{n}", "question_key": f"q{n}"} for n in numbers])
            connection.execute(ratings.insert(), [rating | {"answer": f"a{n}", "at": n} | more for n in numbers])

    rate([0], rating="up")
    rate(range(1, 1000))
    assert project.wiki.evaluate(within="sources").questions == 1
    rate([1000])
    refused("No answer has been rated up", project.wiki.evaluate, within="sources")
