"""Scoring whole answers: the grades, the figures, what is left behind, and the files that people bring."""

import json

import pytest

from freshwiki.compiler.ledger.tables import answers, writes
from freshwiki.compiler.ops.grading import grade
from freshwiki.compiler.ops.labels import QuestionFile
from freshwiki.errors import UsageError
from tests.fakes.anthropic_api import KEY, anthropic_api
from tests.fakes.scripted_model import cooperate
from tests.project import HANDBOOK, HOLIDAY, ILL, LEAVE, ROLLBACK, Project

ZEBRAS = "Which zebra won the chess tournament?"
GOOD = {"question": HOLIDAY, "needs": [["five weeks", "25 days"]], "documents": ["hr/leave.md"]}


@pytest.fixture
def project(tmp_path):
    with Project(tmp_path) as project:
        yield project


def evaluate(project, *rows, within="wiki"):
    project.write("questions.jsonl", "".join(json.dumps(row) + "\n" for row in rows))
    return project.wiki.evaluate(project.root / "questions.jsonl", within)


@pytest.mark.parametrize(
    ("text", "needs", "expected"),
    [
        ("Run `UV sync --frozen`.", [["uv sync frozen"]], "sufficient"),
        ("It is 25\ndays.", [["a month", "25 days"], ["it is"]], "sufficient"),
        ("年次休暇は25日です。", [["25日"]], "sufficient"),
        ("It is 25 days.", [["25 days"], ["paid"]], "partial"),
        ("It is 25 days.", [["5 days", "days 25", "25 day"]], "wrong"),
        ("It is 25 days.", [], "wrong"),
        (None, [["25 days"]], "declined"),
    ],
)
def test_grades(text, needs, expected):
    assert grade(text, needs)[0] == expected


def test_each_grade_is_counted_and_each_failure_says_what_is_missing(project):
    evaluation = evaluate(
        project,
        GOOD | {"style": "plain"},
        {"id": "ill", "style": "plain", "question": ILL, "needs": ["10am", "a note"], "documents": "leave.md"},
        {"question": ROLLBACK, "needs": [["undo"]], "documents": ["typo.md"]},
        {"question": ZEBRAS, "needs": [["Zed"]]},
        {"question": ZEBRAS, "needs": []},
        {"question": ROLLBACK, "needs": []},
    )
    overall, failures = evaluation.answers.overall, evaluation.answers.failures
    counts = (overall.sufficient, overall.partial, overall.wrong, overall.declined, overall.rightly_declined)
    assert (evaluation.questions, evaluation.scores, overall.covered, counts) == (6, (), 4, (1, 1, 2, 1, 1))
    assert (overall.sufficient_share, overall.wrong_share, overall.right_page_share) == (0.25, 0.5, 0.6667)
    assert {style: tally.sufficient_share for style, tally in evaluation.answers.by_style.items()} == {"plain": 0.5}
    assert [(failure.line, failure.grade, failure.missing, failure.page) for failure in failures] == [
        (2, "partial", (("a note",),), "cited"),
        (3, "wrong", (("undo",),), "missed"),
        (4, "declined", (("Zed",),), None),
        (6, "wrong", (), None),
    ]
    assert "typo.md (line 3)" in evaluation.notices[0] and evaluation.answers.follow_ups.sufficient_share is None


def test_a_follow_up_is_asked_after_its_history(project):
    project.write("hr/leave.md", LEAVE + "\n## Part time\n\nPart-time staff get 12 days of paid holiday a year.\n")
    row = {"question": "And part-time staff?", "history": [HOLIDAY], "needs": ["12 days", "absent"]}
    scores = evaluate(project, GOOD, row).answers
    assert (scores.follow_ups.questions, scores.follow_ups.partial, scores.failures[0].history) == (1, 1, (HOLIDAY,))


def test_it_leaves_no_trace_in_the_ledger_or_the_wiki(project):
    project.learn()
    project.write("hr/leave.md", LEAVE.replace("25", "28"))

    def state():
        return project.tip(), project.wiki.stats(), [project.wiki.database.rows(t.select()) for t in (answers, writes)]

    before = state()
    (remembered,) = evaluate(project, GOOD, {"question": ZEBRAS, "needs": []}).answers.failures
    (fresh,) = evaluate(project, GOOD, within="sources").answers.failures
    assert remembered.notices and not fresh.notices and "28 days" in fresh.text
    assert state() == before


def test_a_models_cost_counts_as_spend_and_its_absence_is_reported(project, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)
    with anthropic_api(cooperate) as api:
        project.configure(f'[engine]\nkind = "claude"\nbase_url = "{api.url}"\n')
        paid = evaluate(project, GOOD)
        assert paid.answers.usd == pytest.approx(project.wiki.stats().usd, abs=1e-4) and paid.answers.usd > 0
        project.configure("daily_budget = 0.000001\n")
        unpaid = evaluate(project, {"question": ROLLBACK, "needs": ["shipit revert"]})
    assert not paid.notices and "failed on 1 of the questions" in unpaid.notices[0]


def test_restricted_documents_are_not_used(project):
    config = HANDBOOK.replace('path = "hr"', 'path = "hr"\naudience = ["managers"]')
    project.write("freshwiki.toml", config + '[groups]\nmanagers = ["dana@example.com"]\n')
    (failure,) = evaluate(project, GOOD).answers.failures
    assert "25" not in failure.text and "leave.md" not in failure.cited + failure.related


def test_a_file_with_paths_is_for_search_whatever_else_it_has(project):
    evaluation = evaluate(project, {"question": HOLIDAY, "path": "leave.md", "needs": "review"}, within="sources")
    assert evaluation.scores and evaluation.answers is None and "`documents`" in evaluation.notices[0]


@pytest.mark.parametrize(
    ("fields", "named"),
    [
        ({"needs": None}, "needs"),
        ({"needs": "25 days"}, "Expected `array`.*needs"),
        ({"needs": [[25]]}, r"needs\[0\]\[0\]"),
        ({"needs": [[]]}, "must have a phrase"),
        ({"needs": [["25 days", "%"]]}, "letter or digit"),
        ({"history": [{"role": "user"}]}, "history"),
        ({"history": [" "]}, "`history` is empty"),
        ({"question": ""}, "question is empty"),
    ],
)
def test_a_bad_line_is_named(tmp_path, fields, named):
    (tmp_path / "q.jsonl").write_text(f"{json.dumps(GOOD)}\n\n{json.dumps(GOOD | fields)}\n", encoding="utf-8")
    with pytest.raises(UsageError, match=f"q.jsonl, line 3: .*{named}"):
        QuestionFile(tmp_path / "q.jsonl").for_answers()
