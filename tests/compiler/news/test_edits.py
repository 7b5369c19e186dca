"""Which edits of a document are news to somebody who was shown its section."""

import pytest

QUESTION = "How do I claim travel expenses?"
PAGE = """# Expenses

## Claiming travel expenses

You must claim travel expenses within 30 days. Claims are paid by the finance team.

1. Photograph each receipt.
2. Fill in the travel form.
3. Send the form to your manager.

## Equipment

Laptops are replaced every three years.
"""
LIMIT, PAID = "You must claim travel expenses within 30 days.", "Claims are paid by the finance team."
PATH = "hr/expenses.md"


def news_after(project, files):
    """A text of None deletes its file."""
    project.write(PATH, PAGE)
    assert LIMIT in project.ask(QUESTION).text
    for path, text in files.items():
        if text is None:
            (project.root / path).unlink()
        else:
            project.write(path, text)
    assert not project.wiki.sync(embed=False).notices
    return project.wiki.changes(mine=True)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("30 days", "**30 days**"),
        ("travel expenses within", "travel\nexpenses within"),
        (f"{LIMIT} {PAID}", f"- {PAID}\n- {LIMIT}"),
        (PAID, "The finance team pays claims."),
        ("You must claim", "You have to claim"),
        ("## Claiming travel expenses", "## Travel claims"),
        ("three years", "four years"),
        (PAID, f"{PAID} Thank you for your patience."),
    ],
)
def test_an_edit_that_changes_no_fact_of_the_answer_is_no_news(project, old, new):
    assert not news_after(project, {PATH: PAGE.replace(old, new)})


@pytest.mark.parametrize(
    "files",
    [
        {PATH: None, "hr/money/claims.md": PAGE},
        {PATH: None, "runbooks/expenses.md": PAGE},
        {PATH: "# Expenses\n\n" + PAGE[PAGE.index("## Equipment") :], "hr/travel.md": PAGE.split("## Equipment")[0]},
    ],
    ids=["renamed", "to another source", "split"],
)
def test_a_move_is_no_news(project, files):
    assert not news_after(project, files)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (LIMIT, LIMIT.replace("30", "60")),
        (LIMIT, LIMIT.replace("must", "should")),
        (PAID, PAID.replace("are", "are not")),
        (PAID, PAID.replace("finance", "payroll")),
        ("3. Send the form to your manager.", "3. Send the form to the director."),
        (PAID, ""),
    ],
)
def test_a_changed_fact_is_told_with_only_the_lines_that_differ(project, old, new):
    (update,) = news_after(project, {PATH: PAGE.replace(old, new)})
    assert (update.kind, update.old, update.new) == ("changed" if new else "withdrawn", old, new)


def test_steps_in_another_order_are_news(project):
    swapped = "1. Fill in the travel form.\n2. Photograph each receipt."
    steps = "1. Photograph each receipt.\n2. Fill in the travel form."
    (update,) = news_after(project, {PATH: PAGE.replace(steps, swapped)})
    assert update.new == swapped


@pytest.mark.parametrize(
    ("old", "new", "count"),
    [
        ("Attach a receipt and a ticket.", "Attach a receipt or a ticket.", 1),
        ("Use [the form](https://a.example/form).", "Use [the form](https://b.example/form).", 1),
        ("Use [the form](https://a.example/form).", "Use [the form](https://a.example/moved).", 0),
        ("\n\n```\nclaim --travel\n```", "\n\n```\nclaim --trip\n```", 1),
    ],
)
def test_small_words_code_and_the_site_of_a_link_are_facts(project, old, new, count):
    project.write(PATH, PAGE.replace(PAID, old))
    project.ask(QUESTION)
    project.write(PATH, PAGE.replace(PAID, new))
    assert len(project.wiki.changes(mine=True)) == count


def test_a_new_condition_is_news(project):
    condition = "Claims over 500 euros need a director's approval."
    (update,) = news_after(project, {PATH: PAGE.replace(PAID, f"{PAID} {condition}")})
    assert (update.old, update.new) == ("", condition)


def test_a_page_that_moves_and_changes_is_followed(project):
    (update,) = news_after(project, {PATH: None, "hr/claims.md": PAGE.replace("30", "60")})
    assert (update.document, update.new) == ("claims.md", LIMIT.replace("30", "60"))


def test_a_section_that_is_cut_as_its_page_moves_is_not_mistaken_for_a_sibling(project):
    sibling = "## Claiming meals\n\nYou must claim meal expenses within 10 days. Claims are paid by the office team.\n"
    project.write(PATH, f"{PAGE}\n{sibling}")
    assert LIMIT in project.ask(QUESTION).text
    (project.root / PATH).unlink()
    project.write("hr/claims.md", f"# Expenses\n\n{PAGE[PAGE.index('## Equipment') :]}\n{sibling}")
    assert [(update.kind, update.new) for update in project.wiki.changes(mine=True)] == [("withdrawn", "")]


@pytest.mark.parametrize("text", [None, PAGE.replace("\n", "\n\nThis page is deprecated.\n", 1)])
def test_a_page_that_is_deleted_or_outdated_withdraws_its_answer(project, text):
    (update,) = news_after(project, {PATH: text})
    assert (update.kind, update.question, update.new) == ("withdrawn", QUESTION, "")
