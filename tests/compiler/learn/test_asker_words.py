"""A wording enters git only if it says nothing that the cited page does not."""

import pytest

from tests.fakes import scripted_model as scripts
from tests.fakes.anthropic_api import KEY
from tests.project import HOLIDAY

PERSONAL = "With my epilepsy, how many days of paid holiday do full-time staff get?"


@pytest.mark.parametrize(
    ("question", "is_committed"),
    [
        (HOLIDAY, True),
        ("How many paid holidays do I get?", True),
        ("How long is the paid holiday of full-time staff?", True),
        (PERSONAL, False),
        ("How many days of paid holiday do full-time staff get, and how Priya gets them?", False),
        ("how many days of paid holiday do full-time staff get when pregnant", False),
        ("How many days of paid holiday does Priya get?", False),
        ("How many days of paid holiday do full-time staff get after 14 years?", False),
        ("How many days of paid holiday do full-time staff get? 🤰", False),
        ("How many days of paid holiday do full-time staff get? 癲癇", False),
        (f"How many days of paid holiday do full-time staff get? {'x' * 90}", False),
    ],
)
def test_the_local_engine_commits_only_the_pages_own_words(project, question, is_committed):
    assert project.learn(question).status == "committed"
    assert (question in project.history()) == is_committed
    assert ("questions:" in project.history()) == is_committed
    tip = project.tip()
    again = project.ask(question)
    assert again.origin == "wiki" and again.steps[0].detail == "A known question"
    assert project.wiki.rate(again.id, "up").status == "nothing" and project.tip() == tip


@pytest.fixture
def distilling(project, monkeypatch):
    """A dict whose items override those of the model's reply when it is asked to distil."""
    keys = {}
    monkeypatch.setitem(scripts.TASKS, "distil", lambda call: scripts.distil(call) | keys)
    monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)
    project.api = project.enter_context(scripts.scripted_model())
    project.configure(f'[engine]\nkind = "claude"\nbase_url = "{project.api.url}"\n')
    return keys


def test_a_models_impersonal_rewrite_may_differ_from_the_askers_words(project, distilling, monkeypatch):
    asked = "Epilepsy clinic visits exhaust me, my neurologist suggests resting abroad, so what holiday is there?"
    distilling["question"] = HOLIDAY
    monkeypatch.setattr(scripts, "asked", lambda call: HOLIDAY)  # the scripted model only matches words
    assert project.learn(asked).status == "committed"
    assert HOLIDAY in project.text() and "epilepsy" not in project.history().lower()
    assert [project.ask(question).usage.model_calls for question in (asked, HOLIDAY)] == [0, 0]


@pytest.mark.parametrize(
    "keys",
    [
        {"question": PERSONAL},
        {"question": "How much paid holiday do staff with a seizure disorder get?"},
        {"title": "Holiday with epilepsy"},
        {"description": "Paid holiday for staff with epilepsy."},
        {"folder": "epilepsy"},
        {"tags": ["epilepsy"], "read_when": ["staff have epilepsy"]},
        {"type": "Fix", "symptom": "Staff with epilepsy need holiday."},
        {"claims": [{"statements": [1], "text": "Full-time staff with epilepsy get 25 days of paid holiday a year."}]},
    ],
    ids=lambda keys: next(iter(keys)),
)
def test_a_model_cannot_carry_the_askers_words_into_git(project, distilling, keys):
    distilling.update({"question": None} | keys)
    assert project.learn(PERSONAL).status == "committed" and "25 days" in project.text()
    assert not any(word in project.history().lower() for word in ("epilepsy", "seizure"))


def test_a_wording_that_stays_out_of_git_still_helps_to_recognise_its_rewordings(project):
    project.learn("What is the annual vacation entitlement of full-time staff?")
    assert "vacation" not in project.history()
    answer = project.ask("what's the annual vacation entitlement for full-time staff")
    assert answer.origin == "wiki" and "vacation" not in repr((answer.text, answer.steps, answer.notices))
