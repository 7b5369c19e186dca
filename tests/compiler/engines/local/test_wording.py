from dataclasses import replace
from types import SimpleNamespace

import pytest

from freshwiki.compiler.engines.extract import as_read
from freshwiki.compiler.engines.local.engine import LocalEngine
from freshwiki.compiler.engines.protocol import Passage, Remembered
from freshwiki.compiler.retrieval.relevance import Relevance
from freshwiki.compiler.usage import Meter
from freshwiki.sources.page.page import Page
from freshwiki.sources.protocol import Document
from tests.compiler.small_models import no_models, real_models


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


def answering(question, models, claims=CLAIMS):
    """The sources hold nothing but the claims, so no better sentence is there to give a look-alike away."""
    quotes = [Page("hr", Document("a.md", c.title, c.text, "", None, "")).locate(c.text)[0] for c in claims.values()]
    scores = Relevance(models).scores(question, [as_read(quote) for quote in quotes])
    passages = sorted(map(Passage, quotes, scores), key=lambda passage: -passage.score)
    confirmed = LocalEngine(models).confirm(
        question, list(claims.values()), SimpleNamespace(search=lambda _: passages), Meter()
    )
    return [list(claims)[position] for position in confirmed.chosen]


@pytest.mark.parametrize(
    ("question", "claim"),
    [
        ("What are the steps to set up two-factor login?", "2fa"),
        ("how to enable two factor authentication", "2fa"),
        ("What do American employees get as a technology allowance?", "stipend"),
        ("How much paid vacation do full-time employees have?", "holiday"),
        ("What's the port number of the payroll service?", "port"),
        ("How many days of paid holiday do full-time staff receive?", "holiday"),
        ("Quick one: which port does the payroll service listen on?", "port"),
        ("US tech stipend amount?", "stipend"),
        ("Whose sign-off do I need for an expense above $500?", "approval"),
    ],
)
def test_a_new_wording_finds_its_claim_and_no_other(question, claim):
    assert answering(question, real_models()) == [claim]


@pytest.mark.parametrize(
    "question",
    [
        "How do I disable two-factor authentication?",
        "Why do I have to enable two-factor authentication?",
        "How much is the tech stipend in Canada?",
        "When is the tech stipend paid in the US?",
        "How many days of paid holiday do part-time staff get?",
        "How many days of paid holiday do full-time staff get in Canada?",
        "Which port does the billing service listen on?",
        "What port is billing on?",
        "How do I export contacts to a CSV file?",
        "How do I convert a tag to a branch?",
        "Who approves expenses over $5000?",
        "?",
    ],
)
def test_a_look_alike_finds_nothing(question):
    assert answering(question, real_models()) == []


def test_a_claim_with_no_questions_speaks_for_itself():
    written = {name: replace(claim, questions=()) for name, claim in CLAIMS.items()}
    assert answering("How much paid holiday do full-time staff get?", real_models(), written) == ["holiday"]
    assert answering("How much paid holiday do part-time staff get?", real_models(), written) == []


def test_without_models_only_the_same_words_pass():
    assert answering("how much is a TECH stipend in the US", no_models()) == ["stipend"]
    assert answering("What's the port number of the payroll service?", no_models()) == []


def test_confirming_and_then_answering_reranks_each_sentence_once(monkeypatch):
    question, models, meter = "What's the port number of the payroll service?", real_models(), Meter()
    document = Document("ports.md", "Ports", f"# Ports\n\n{CLAIMS['port'].text} It restarts daily.\n", "", "1", "")
    passages = [Passage(quote, 5) for quote in Page("docs", document).passages()]
    searcher = SimpleNamespace(search=lambda _: passages)
    reranked, rerank = [], models.rerank

    def recording_rerank(query, texts):
        reranked.extend((query, text) for text in texts)
        return rerank(query, texts)

    monkeypatch.setattr(models, "rerank", recording_rerank)
    engine = LocalEngine(models)
    engine.confirm(question, [CLAIMS["port"]], searcher, meter)
    assert any("restarts" in text for _, text in reranked)
    draft = engine.answer(question, searcher, meter)
    assert len(reranked) == len(set(reranked))
    assert draft == engine.answer(question, searcher, Meter())
