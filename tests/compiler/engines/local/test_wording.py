from dataclasses import replace
from types import SimpleNamespace

import pytest

from freshwiki.compiler.engines.local import wording
from freshwiki.compiler.engines.local.engine import LocalEngine
from freshwiki.compiler.engines.protocol import Confirmation, Passage, Remembered
from freshwiki.compiler.models import Models
from freshwiki.compiler.usage import Meter
from freshwiki.sources.page.page import Page
from freshwiki.sources.protocol import Document
from tests.compiler.small_models import no_models, real_models

ELSEWHERE = "Another section"


def remembered(question, text, title):
    return Remembered(text, title, (question,), title)


CLAIMS = {
    "2fa": remembered(
        "How do I enable two-factor authentication?", "Switch on two-factor authentication in Settings.", "Security"
    ),
    "stipend": remembered("How much is the tech stipend in the US?", "The amount is $1027.", "US tech stipend"),
    "holiday": remembered(
        "How many days of paid holiday do full-time staff get?",
        "Full-time staff get 25 days of paid holiday a year.",
        "Holiday",
    ),
    "port": remembered(
        "Which port does the payroll service listen on?",
        "The payroll service listens on port 4100.",
        "The payroll service",
    ),
    "import": remembered(
        "How do I import contacts from a CSV file?", "Choose Contacts, then Import, and pick your CSV file.", "Contacts"
    ),
    "tag": remembered(
        "How do I convert a branch to a tag?", "Run `repo freeze` to turn a branch into a tag.", "Repositories"
    ),
    "approval": remembered(
        "Who approves expenses over $500?", "The head of finance approves expenses over $500.", "Expenses"
    ),
}


def finding(place):
    """A search whose best passage is in this section."""
    (quote,) = Page("hr", Document("a.md", place, "Some text.", "", None, "")).passages()
    return SimpleNamespace(search=lambda _: [Passage(quote, 5)])


NO_SEARCH = SimpleNamespace(search=lambda _: pytest.fail("The wording alone should have decided."))


def answering(question, searcher=NO_SEARCH, claims=CLAIMS, models=None):
    confirmed = LocalEngine(models or real_models()).confirm(question, list(claims.values()), searcher, Meter())
    assert confirmed.complete == bool(confirmed.chosen)
    return [list(claims)[position] for position in confirmed.chosen]


REWORDINGS = {
    "What are the steps to set up two-factor login?": "2fa",
    "how to enable two factor authentication": "2fa",
    "What do American employees get as a technology allowance?": "stipend",
    "How much paid vacation do full-time employees have?": "holiday",
    "How many days of paid holiday do full-time staff receive?": "holiday",
    "Quick one: which port does the payroll service listen on?": "port",
    "US tech stipend amount?": "stipend",
    "Whose sign-off do I need for an expense above $500?": "approval",
}
LOOK_ALIKES = [
    "How do I disable two-factor authentication?",
    "How much is the tech stipend in Canada?",
    "How much is the tech stipend in Norway?",
    "How many days of paid holiday do part-time staff get?",
    "Which port does the billing service listen on?",
    "How do I convert a tag to a branch?",
    "Who approves expenses over $5000?",
    "Which port does the payroll_v2 service listen on?",
    "What is for lunch?",
    "?",
]
DOUBTFUL = [
    "Why do I have to enable two-factor authentication?",
    "When is the tech stipend paid in the US?",
    "How many days of paid holiday do full-time staff get in Canada?",
    "What port is billing on?",
    "How do I export contacts to a CSV file?",
]


@pytest.mark.parametrize(("question", "claim"), REWORDINGS.items())
def test_a_new_wording_finds_its_claim_and_no_other_with_no_search(question, claim):
    assert answering(question) == [claim]


@pytest.mark.parametrize("question", LOOK_ALIKES)
def test_a_look_alike_finds_nothing_with_no_search(question):
    assert answering(question) == []


@pytest.mark.parametrize("question", DOUBTFUL)
def test_a_doubtful_question_finds_nothing_if_another_section_answers_it_best(question):
    assert answering(question, finding(ELSEWHERE)) == []


def test_a_doubtful_rewording_is_served_only_if_search_leads_to_the_claims_section():
    question = "What's the port number of the payroll service?"
    assert answering(question, finding("The payroll service")) == ["port"]
    assert answering(question, finding(ELSEWHERE)) == []
    assert answering(question, SimpleNamespace(search=lambda _: [])) == []


@pytest.mark.parametrize("signal", wording.Signals._fields)
def test_each_weight_is_needed_for_these_questions(signal, monkeypatch):
    monkeypatch.setattr(wording, "WEIGHTS", wording.WEIGHTS._replace(**{signal: 0}))
    wanted = {question: [claim] for question, claim in REWORDINGS.items()} | {question: [] for question in DOUBTFUL}
    assert any(answering(question, finding(ELSEWHERE)) != claims for question, claims in wanted.items())


def test_the_claims_of_one_answer_are_served_together():
    second = replace(CLAIMS["holiday"], text="Five of those days can be carried over.")
    question = "How much paid vacation do full-time employees have?"
    assert answering(question, claims=CLAIMS | {"carry": second}) == ["holiday", "carry"]


@pytest.mark.parametrize(
    ("question", "claims"),
    [
        ("How much paid holiday do full-time staff get?", ["holiday"]),
        ("How long is the paid holiday of full-time staff?", ["holiday"]),
        ("How much paid holiday do part-time staff get?", []),
        ("?", []),
    ],
)
def test_a_claim_with_no_questions_answers_if_it_has_the_words_asked(question, claims):
    assert answering(question, claims={name: replace(claim, questions=()) for name, claim in CLAIMS.items()}) == claims


@pytest.mark.parametrize(
    ("known", "question", "is_same"),
    [
        ("How much is the tech stipend in the US?", "how much is a TECH stipend in the US", True),
        ("Which port does payroll listen on?", "What's the port number of payroll?", False),
        ("Which C++ compiler do we use?", "Which C# compiler do we use?", False),
        ("?", "!", False),
    ],
)
def test_without_models_only_the_same_words_pass(known, question, is_same):
    confirmed = LocalEngine(no_models()).confirm(question, [remembered(known, "It is so.", "Page")], NO_SEARCH, Meter())
    assert confirmed == (Confirmation((0,), complete=True) if is_same else Confirmation())


def test_a_clear_rewording_is_answered_without_the_reranker(project, monkeypatch):
    (path,) = project.learn().entries
    reranked, rerank = [], Models.rerank
    monkeypatch.setattr(Models, "rerank", lambda *arguments: reranked.extend(arguments[2]) or rerank(*arguments))
    answer = project.ask("What is the yearly holiday allowance for full-time employees?")
    assert (answer.origin, answer.citations[0].entry, reranked) == ("wiki", path, [])
