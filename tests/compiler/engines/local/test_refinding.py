"""The local engine's verdict on a claim whose page was edited, as a table. None of these needs a model."""

import pytest

from freshwiki.compiler.engines.extract import verbatim
from freshwiki.compiler.engines.local.refinding import refind
from freshwiki.compiler.engines.protocol import Case
from freshwiki.sources.page.page import Page
from freshwiki.sources.protocol import Document

FACT = "Full-time staff get 25 days of paid holiday a year."
OTHER = "Part-time staff get 15 days of paid holiday a year."
QUESTION = "How many days of paid holiday do full-time staff get?"
STEPS = "Open the portal.\n2. Choose your dates.\n3. Press Submit."
ITEMS = "A receipt\n- A cost code\n- A signature"
ROW = "| Full-time staff | 25 | 10 |"
TABLE = f"| Grade | Holiday | Sick |\n|-|-|-|\n{ROW}\n| Interns | 20 | 10 |"


def page(body):
    return Page("hr", Document("leave.md", "Leave", f"# Leave\n\n{body}\n", "", None, ""))


def judged(before, excerpt, after, claim=None):
    (quote,) = page(before).locate(excerpt)
    now = page(after)
    standing = tuple(found for found in now.locate(excerpt) if found.place == quote.place)
    case = Case(claim or verbatim(quote).text, (excerpt,), quote.place, (QUESTION,), standing, (now,), not claim)
    return refind(case, models=None)


# Each row: the page, the excerpt, and the page as it is now.
REFORMATTED = {
    "a neighbour added": (FACT, FACT, f"{FACT} Book early."),
    "emphasis and code": (FACT, FACT, FACT.replace("25", "`25`").replace("paid", "**paid**")),
    "escapes no longer shown": (r"Staff get \*\*25\*\* days.", r"Staff get \*\*25\*\* days.", "Staff get **25** days."),
    "a link added": (FACT, FACT, FACT.replace("holiday", "[holiday](https://example.com)")),
    "a heading renamed": (f"## Quota\n\n{FACT}", FACT, f"## Allowance\n\n{FACT}"),
    "a bold line is now a heading": (f"**Quota**\n\n{FACT}", FACT, f"## Quota\n\n{FACT}"),
    "a label is now a heading": (f"**Holiday:**\n\n{FACT}", FACT, f"## Holiday\n\n{FACT}"),
    "a heading was part of the sentence": (f"Quota\n{FACT}", f"Quota\n{FACT}", f"## Quota\n\n{FACT}"),
    "a heading, below a similar fact": (f"{OTHER}\n\nQuota\n\n{FACT}", FACT, f"{OTHER}\n\n## Quota\n\n{FACT}"),
    "bullets are now a list": (
        "• A receipt\n• A cost code",
        "• A receipt\n• A cost code",
        "- A receipt\n- A cost code",
    ),
    "other bullets": (f"- {ITEMS}", ITEMS, f"- {ITEMS}".replace("- ", "* ")),
    "steps renumbered": (f"1. {STEPS}", STEPS, "1. " + STEPS.replace("2.", "1.").replace("3.", "1.")),
    "a table padded": (TABLE, ROW, TABLE.replace(" |", "   |")),
}


@pytest.mark.parametrize("edit", REFORMATTED.values(), ids=REFORMATTED)
def test_a_claim_holds_while_its_words_do(edit):
    assert judged(*edit).state == "holds"


# Each row: the same three, and then words that the new form must have.
CHANGED = {
    "a figure": (f"{OTHER} {FACT}", FACT, f"{OTHER} {FACT.replace('25', '28')}", "Full-time staff get 28"),
    "a symbol": ("The bonus is $25.", "The bonus is $25.", "The bonus is €25.", "€25"),
    "a decimal point": ("The bonus is 2.5%.", "The bonus is 2.5%.", "The bonus is 25%.", "25%"),
    "a sign in code": ("Run `rm *.log`.", "Run `rm *.log`.", "Run `rm .log`.", "rm .log"),
    "a negation": (FACT, FACT, FACT.replace("get", "do not get"), "do not get"),
    "a label above it": (FACT, FACT, f"Until 2025:\n\n{FACT}", "Until 2025"),
    "the columns": (TABLE, ROW, TABLE.replace("Holiday | Sick", "Sick | Holiday"), "Sick: 25"),
    "an old copy below": (FACT, FACT, f"{FACT.replace('25', '28')}\n\n## In 2020\n\n{FACT}", "28"),
    "a step added": (f"1. {STEPS}", STEPS, f"1. {STEPS}\n4. Tell your team.", "Submit. Tell your team"),
    "a step edited": (f"1. {STEPS}", STEPS, f"1. {STEPS}".replace("Submit", "Send"), "dates. Press Send"),
    "an item edited": (f"- {ITEMS}", ITEMS, f"- {ITEMS}".replace("cost", "team"), "receipt; A team code; A sig"),
    "an introduced list grown": (
        f"Bring:\n\n- {ITEMS}",
        f"Bring:\n\n- {ITEMS}",
        f"Bring:\n\n- {ITEMS}\n- A pen",
        "pen",
    ),
}


@pytest.mark.parametrize(("before", "excerpt", "after", "words"), CHANGED.values(), ids=CHANGED)
def test_changed_words_are_quoted_as_they_stand(before, excerpt, after, words):
    verdict = judged(before, excerpt, after)
    assert verdict.state == "changed" and words in verdict.statement.text


@pytest.mark.parametrize(
    "after",
    ["## Holiday\n\nAsk your team.", f"## Holiday\n\n{OTHER}", f"## Holiday\n\nAsk.\n\n## In Spain\n\n{FACT}"],
    ids=["removed", "only its neighbour is left", "only another section has it"],
)
def test_a_fact_that_has_left_its_section_is_gone(after):
    assert judged(f"## Holiday\n\n{FACT} {OTHER}", FACT, after).state == "gone"


@pytest.mark.parametrize(("days", "state"), [(25, "holds"), (45, "changed")])
def test_a_persons_words_give_way_to_the_sources(days, state):
    verdict = judged(FACT, FACT, f"{FACT} Book early.", claim=f"Full-time staff get {days} days.")
    assert (verdict.state, verdict.statement.text.removeprefix("Leave: ")) == (state, FACT)
