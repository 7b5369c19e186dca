import time

from tests.lint.kit import BOARD, DANA, found
from tests.project import HOLIDAY, ILL, LEAVE

CORRECTION = "It is 31 days since the merger."


def test_a_claim_that_was_rated_down_is_reported(project):
    (path,) = project.learn().entries
    project.wiki.rate(project.ask().id, "down")
    assert found(project.wiki.lint(), "rated-down")[0].entries == (path,)


def test_a_correction_without_support_goes_to_a_person_attributed(project):
    project.wiki.rate(project.ask().id, "down", CORRECTION, asker=DANA)
    (finding,) = found(project.wiki.lint(fix=True), "correction")
    assert DANA in finding.message and [finding.exhibits[index].text for index in (0, -1)] == [HOLIDAY, CORRECTION]
    project.wiki.dismiss(finding.id)
    assert not project.wiki.lint().findings and "merger" not in project.history()


def test_a_correction_that_a_source_supports_needs_nobody(project):
    answer = project.ask()
    project.write("hr/leave.md", LEAVE.replace("25 days", "31 days"))
    project.wiki.rate(answer.id, "down", "It is 31 days.")
    assert not found(project.wiki.lint(), "correction")


def test_private_wordings_and_restricted_answers_stay_out(project):
    project.write("minutes/pay.md", "# Pay\n\nThe director's bonus is 12 percent.\n")
    project.configure(BOARD)
    project.wiki.rate(project.ask(private=True, asker=DANA).id, "down", CORRECTION, asker=DANA)
    bonus = project.ask("What is the director's bonus?", category="board", asker=DANA)
    project.wiki.rate(bonus.id, "down", "It is 40 percent.", asker=DANA)
    assert "40 percent" in repr(project.wiki.lint(asker=DANA))
    report = repr(project.wiki.lint())
    assert "In private, someone corrected" in report
    assert not any(secret in report for secret in (CORRECTION, HOLIDAY, DANA, "percent"))
    assert CORRECTION not in repr(project.wiki.lint(asker=DANA))


def test_the_used_come_first_unless_another_is_new(project, monkeypatch):
    (holiday,), (ill,) = project.learn().entries, project.learn(ILL).entries
    project.ask(ILL), project.ask(ILL)
    project.write("hr/leave.md", LEAVE.replace("25 days", "28 days").replace("10am", "9am"))
    assert [(finding.entries, finding.uses) for finding in project.wiki.lint().findings] == [
        ((ill,), 2),
        ((holiday,), 0),
    ]
    monkeypatch.setattr(time, "time", lambda now=time.time: now() + 7 * 24 * 3600)
    project.write("hr/leave.md", LEAVE.replace("25 days", "29 days").replace("10am", "9am"))
    assert [(finding.entries, finding.new) for finding in project.wiki.lint().findings] == [
        ((holiday,), True),
        ((ill,), False),
    ]
