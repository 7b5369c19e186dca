import pytest

from freshwiki.errors import UsageError
from tests.fakes.anthropic_api import KEY
from tests.fakes.scripted_model import scripted_model
from tests.project import HOLIDAY, ILL, ROLLBACK

PARKING, BAYS = "Where can visitors park?", "Visitors park in bays 7 to 9."
CUP = "Who won the 1998 World Cup?"


def seed(project, *lines, **options):
    project.write("faq.csv", "\n".join(["question,answer,category", *lines]))
    return project.wiki.seed(project.root / "faq.csv", **options)


def outcomes(seeded):
    return [question.outcome for question in seeded.questions]


@pytest.fixture
def api(project, monkeypatch):
    api = project.enter_context(scripted_model())
    monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)
    project.configure(f'[engine]\nkind = "claude"\nbase_url = "{api.url}"\n')
    return api


def test_answers_wait_for_approval_and_nothing_is_done_twice(project):
    project.learn(ILL)
    tip, lines = project.tip(), [HOLIDAY, f"{PARKING},{BAYS},People", CUP, HOLIDAY.upper(), ILL]
    seeded = seed(project, *lines)
    assert outcomes(seeded) == ["suggested", "suggested", "unanswered", "repeated", "known"]
    assert project.tip() == tip
    waiting = {item.question: (item.kind, item.seeded) for item in project.wiki.inbox()}
    assert waiting == {HOLIDAY: ("suggestion", True), PARKING: ("suggestion", True), CUP: ("question", False)}

    project.wiki.resolve(seeded.questions[0].item)
    project.wiki.dismiss(seeded.questions[1].item)
    assert outcomes(seed(project, *lines)) == ["known", "repeated", "repeated", "known", "known"]
    assert [(item.question, item.count) for item in project.wiki.inbox()] == [(CUP, 1)]

    (edited,) = seed(project, f"{PARKING},They park in bay 1.").questions
    project.wiki.resolve(edited.item)
    assert "bay 1" in project.ask(PARKING).text


def test_a_bad_line_is_left_out_and_the_rest_are_done(project):
    secret = "ghp_" + "aB3dE5fG7h" * 3 + "J9kL1m"
    lines = [f"Is {secret} valid?", f"Which token?,Use {secret}", ",An answer", "Why?,,peple", "x" * 2001, "Hello"]
    seeded = seed(project, *lines, f"{PARKING},{BAYS}")
    assert outcomes(seeded) == ["refused"] * 6 + ["suggested"]
    assert "people" in seeded.questions[3].message
    assert secret not in repr(seeded) + repr(project.wiki.inbox())
    with pytest.raises(UsageError, match="no category 'nope'"):
        seed(project, HOLIDAY, category="nope")
    with pytest.raises(UsageError, match="budget"):
        seed(project, HOLIDAY, budget=float("nan"))


def test_it_estimates_before_it_spends_and_stops_at_the_budget(project, api):
    lines = [HOLIDAY, ROLLBACK, f"{PARKING},{BAYS}"]
    planned = seed(project, *lines, confirm=lambda _: False)
    assert (planned.estimate.to_ask, planned.estimate.with_answers, planned.estimate.budget) == (2, 1, 5)
    assert planned.estimate.usd > 0
    assert not project.wiki.inbox()

    stopped = seed(project, *lines, budget=0.0001)
    assert outcomes(stopped) == ["waiting", "waiting", "suggested"]
    assert "budget of $0.0001" in stopped.stopped
    assert stopped.usd <= 0.0001

    finished = seed(project, *lines)
    assert (outcomes(finished), finished.stopped) == (["suggested", "suggested", "repeated"], "")
    assert seed(project, ILL, confirm=lambda _: False).estimate.usd == pytest.approx(finished.usd / 2, abs=1e-4)


def test_without_the_model_it_stops_and_leaves_nothing_in_the_inbox(project, api, monkeypatch):
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    seeded = seed(project, HOLIDAY, ROLLBACK, ILL, CUP)
    assert outcomes(seeded) == ["failed", "failed", "failed", "waiting"]
    assert "ANTHROPIC_API_KEY" in seeded.questions[0].message
    assert not project.wiki.inbox()


def test_a_question_is_not_called_unanswered_while_a_source_is_away(project):
    (project.root / "runbooks").rename(project.root / "away")
    assert outcomes(seed(project, ROLLBACK)) == ["failed"]
    assert not project.wiki.inbox()
    (project.root / "away").rename(project.root / "runbooks")
    assert outcomes(seed(project, ROLLBACK)) == ["suggested"]
