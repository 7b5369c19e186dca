"""Scoring retrievers: the measures against worked examples, and the files that people bring."""

import json
import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from freshwiki.compiler.ops.evaluate import Cutoff, cutoff
from freshwiki.compiler.ops.labels import MAX_QUESTIONS, LabelledQuestion, QuestionFile
from freshwiki.errors import NotFoundError, UsageError
from tests.project import HANDBOOK, HOLIDAY, ILL, ROLLBACK, Project


@pytest.fixture
def project(tmp_path):
    with Project(tmp_path) as project:
        yield project


def evaluate(project, *rows, within="sources"):
    project.write("questions.jsonl", "".join(json.dumps(row) + "\n" for row in rows))
    return project.wiki.evaluate(project.root / "questions.jsonl", within)


def recalls(evaluation):
    return {score.retriever: score.at[-1].recall for score in evaluation.scores}


def test_a_worked_example():
    rankings, golds = ["xaybz", "pq"], [[{"a"}, {"b"}], [{"c"}]]
    ndcg = (1 / math.log2(3)) / (1 + 1 / math.log2(3)) / 2
    assert cutoff(3, rankings, golds) == Cutoff(3, 0.25, 0.5, gold_missed=1, junk=2, ndcg=round(ndcg, 4))
    assert cutoff(5, rankings, golds).recall == 0.5


@given(st.lists(st.integers(0, 12), unique=True), st.lists(st.sets(st.integers(0, 12), min_size=1), min_size=1))
def test_measures_are_bounded_and_grow_with_depth(ranking, gold):
    near, far = (cutoff(k, [ranking], [gold]) for k in (3, 10))
    assert 0 <= near.recall <= far.recall <= far.hit_rate <= 1 and 0 <= near.ndcg <= 1 and near.junk <= 3


def test_documents_are_named_in_any_of_the_usual_ways(project):
    url = (project.root / "hr/leave.md").as_uri()
    names = ["leave.md", "hr/leave.md", ".\\hr\\leave.md", url, str(project.root / "hr/leave.md"), ["leave.md", url]]
    rows = [{"question": HOLIDAY, "path": name, "other": 1} for name in names]
    evaluation = evaluate(project, *rows, {"question": ROLLBACK, "paths": ["releases.md"]})
    assert recalls(evaluation) == {"grep": 0, "bm25": 1, "vector": 1, "hybrid": 1}
    assert (evaluation.questions, evaluation.notices) == (7, ())
    assert evaluation.scores[0].missed_lines == (1, 2, 3, 4, 5, 6, 7)


def test_labels_that_name_nothing_are_missed_and_reported(project):
    evaluation = evaluate(project, {"question": HOLIDAY, "path": ["leave.md", "typo.md"]})
    assert recalls(evaluation)["bm25"] == 0.5 and "typo.md (line 1)" in evaluation.notices[0]
    with pytest.raises(NotFoundError, match="No label names an entry"):
        evaluate(project, {"question": HOLIDAY, "path": "leave.md"}, within="wiki")


def test_the_rated_history_counts_what_stands_rated_up(project):
    with pytest.raises(UsageError, match="rated up"):
        project.wiki.evaluate()
    project.learn(HOLIDAY)
    project.learn(ILL, private=True)
    project.learn(ROLLBACK)
    project.wiki.rate(project.ask(ROLLBACK).id, "down")
    for within in ("wiki", "sources"):
        evaluation = project.wiki.evaluate(within=within)
        assert (evaluation.questions, recalls(evaluation)["hybrid"]) == (2, 1)
        assert ("walk" in recalls(evaluation)) == (within == "wiki")


def test_restricted_documents_are_not_searched(project):
    config = HANDBOOK.replace('path = "hr"', 'path = "hr"\naudience = ["managers"]')
    project.write("freshwiki.toml", config + '[groups]\nmanagers = ["dana@example.com"]\n')
    project.learn(asker="dana@example.com")
    with pytest.raises(NotFoundError):
        evaluate(project, {"question": HOLIDAY, "path": "leave.md"})
    with pytest.raises(UsageError, match="rated up"):
        project.wiki.evaluate(within="sources")


def test_without_the_embedder_the_rest_are_scored(project):
    (project.root / "model").mkdir()
    project.configure(f'[models]\nembedder = "{project.root / "model"}"\n')
    evaluation = evaluate(project, {"question": HOLIDAY, "path": "leave.md"})
    assert "vector" not in recalls(evaluation) and recalls(evaluation)["bm25"] == 1
    assert "embedder" in " ".join(evaluation.notices)


def test_a_file_saved_on_windows_reads_the_same(tmp_path):
    file = tmp_path / "q.jsonl"
    file.write_text('\n{"question": "休暇は\u2028何日?", "path": "café.md"}\n\n', "utf-8-sig", newline="\r\n")
    assert QuestionFile(file).for_search() == [LabelledQuestion("休暇は 何日?", ("café.md",), 2)]


@pytest.mark.parametrize(
    ("second_line", "named"),
    [
        (b"{oops", "line 2: JSON is malformed"),
        (b'{"path": "a.md"}', "line 2: .*question"),
        (b'{"question": "Why?", "path": []}', "line 2: .*no path"),
        (b'{"question": "Why?", "path": 7}', "line 2: .*path"),
        (b'{"question": "", "path": "a.md"}', "line 2: The question is empty"),
        pytest.param(b'{"x": ' + b"[" * 100_000, "line 2", id="nested"),
        pytest.param(b"{}\n" * MAX_QUESTIONS, "over 10,000", id="many"),
        (b"caf\xe9", "line 2: .*UTF-8"),
    ],
)
def test_a_bad_line_is_named(tmp_path, second_line, named):
    (tmp_path / "q.jsonl").write_bytes(b'{"question": "Why?", "path": "a.md"}\n' + second_line)
    with pytest.raises(UsageError, match=named):
        QuestionFile(tmp_path / "q.jsonl").for_search()
