"""Questions about code and data files, asked through the wiki."""

import pytest

from freshwiki.compiler.retrieval.symbols import symbols_asked_for
from tests.project import checks

BILLING = '''import os


def send_invoice(customer):
    """Emails an invoice, and tries 3 times."""
    return mail(customer, tries=3)


def refund(order):
    """Refunds an order that is at most 30 days old."""
    return order.age <= 30


class PaymentGateway:
    def charge(self, card): ...
'''
REFUND = "How old may an order be to be refunded?"


@pytest.mark.parametrize(
    ("question", "name"),
    [
        ("Where is `send_file` defined?", "send_file"),
        ("wheres url_for", "url_for"),
        ("which file has Cart.add()", "add"),
        ("show me the deploy function", "deploy"),
        ("where is jsonify implemented", "jsonify"),
        ("How is churn defined?", None),
        ("How do I deploy?", None),
        ("Where is the office?", None),
        ("What does send_file do?", None),
    ],
)
def test_which_questions_ask_for_a_definition(question, name):
    names = [symbol.name for symbol in symbols_asked_for(question)]
    assert name in names if name else not names


def test_a_definition_is_found_among_its_many_uses(project):
    project.write("hr/billing.py", BILLING)
    for number in range(30):
        uses = f"def job_{number}(x):\n    # Here send_invoice is defined to be safe.\n    send_invoice(x)\n"
        project.write(f"hr/job_{number}.py", uses)
    answer = project.ask("where is send_invoice defined?")
    (citation,) = answer.citations
    assert (citation.document, citation.position) == ("billing.py", "lines 4–6")
    assert citation.quote == "\n".join(BILLING.split("\n")[3:6])
    assert f"```\n{citation.quote}\n```" in answer.text
    assert "def charge(self, card)" in project.ask("what methods does the PaymentGateway class have").text


def test_a_page_answers_a_question_that_only_sounds_like_code(project):
    project.write("hr/billing.py", "def payment(order):\n    return order.total\n")
    project.write("hr/paying.md", "# Paying\n\nOur payment method is bank transfer.\n")
    assert project.ask("What is the payment method?").citations[0].document == "paying.md"
    assert project.ask("Where is payment defined?").citations[0].document == "billing.py"


def test_a_key_is_found_by_the_words_of_its_name(project):
    project.write("hr/values.yaml", "redis:\n  maxMemory: 2gb\n  port: 6379\nlogLevel: warn\n")
    assert "logLevel: warn" in project.ask("what is the log level").text


def test_a_claim_follows_its_own_function_only(project):
    project.write("hr/billing.py", BILLING)
    project.learn(REFUND)
    edited = BILLING.replace("3 times.", "5 times.\n\n    It no longer refunds an old order.\n    ")
    project.write("hr/billing.py", edited.replace("import os", "import os, re"))
    answer = project.ask(REFUND)
    assert (checks(answer), answer.notices) == ({"section"}, ())
    assert answer.citations[0].position == "lines 12–14"
    project.write("hr/billing.py", BILLING.replace("30", "45"))
    text = project.ask(REFUND).text
    assert "45 days" in text and "30" not in text


def deployment(name, replicas):
    return f"kind: Deployment\nmetadata:\n  name: {name}\nspec:\n  replicas: {replicas}\n  paused: false\n"


def test_resources_that_look_alike_do_not_conflict(project):
    project.write("hr/search.yaml", deployment("search", 7))
    project.write("hr/mailer.yaml", deployment("mailer", 2))
    answer = project.ask("How many replicas does the search deployment have?")
    assert (answer.citations[0].document, answer.conflicts, answer.notices) == ("search.yaml", (), ())


def test_a_deleted_key_does_not_pass_its_claim_to_a_sibling(project):
    question = "How many replicas does the search deployment have?"
    project.write("hr/all.yaml", deployment("search", 7) + "---\n" + deployment("mailer", 2))
    project.learn(question)
    project.write("hr/all.yaml", deployment("mailer", 2))
    assert all(citation.check == "live" for citation in project.ask(question).citations)
