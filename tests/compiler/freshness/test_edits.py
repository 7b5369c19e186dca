"""Edits that authors really make, after or in the middle of learning an answer."""

import re

import pytest

from tests.project import LEAVE, SOURCE_CHANGED

FACT = "Full-time staff get 25 days of paid holiday a year."
BOOKING = "How do I book holiday?"
TWO_PARTS = "# Leave\n\n## Booking holiday\n\nBook holiday in the HR portal. Book holiday 2 weeks ahead.\n"


def test_an_answer_whose_key_sentence_changed_before_its_rating_is_not_kept(project):
    answer = project.ask()
    project.write("hr/leave.md", LEAVE.replace("25 days", "28 days"))
    change = project.wiki.rate(answer.id, "up")
    assert change.status == "nothing" and "Ask again" in change.message
    assert "28 days" in project.ask().text


def test_a_changed_part_of_a_down_rated_answer_is_not_served_as_the_whole(project):
    project.write("hr/leave.md", TWO_PARTS)
    project.learn(BOOKING)
    project.wiki.rate(project.ask(BOOKING).id, "down")
    project.write("hr/leave.md", TWO_PARTS.replace("2 weeks", "3 weeks"))
    for _ in range(2):
        text = project.ask(BOOKING).text
        assert "3 weeks" in text and "HR portal" in text


def test_a_rival_section_that_stops_being_outdated_is_new(project):
    project.learn()
    rival = "# News\n\n## Plans\n\n{}\n\n### Holiday\n\n" + FACT.replace("25", "28")
    project.write("hr/news.md", rival.format("This section is outdated."))
    assert not project.ask().conflicts
    project.write("hr/news.md", rival.format("These are agreed."))
    assert project.ask().conflicts


def test_a_fact_that_is_struck_out_is_withheld_until_it_is_restored(project):
    project.learn()
    project.write("hr/leave.md", LEAVE.replace(FACT, f"~~Book early. {FACT} Ask HR.~~"))
    answer = project.ask()
    assert "25" not in answer.text and any("withheld" in notice for notice in answer.notices)
    project.write("hr/leave.md", LEAVE)
    assert project.ask().origin == "wiki"


def test_an_exception_in_a_footnote_is_given_and_followed(project):
    project.learn()
    for days in (20, 15):
        project.write("hr/leave.md", LEAVE.replace(FACT, f"{FACT}[^1]") + f"\n[^1]: {days} during probation.\n")
        answer = project.ask()
        assert answer.text == f"Leave, Holiday [1]\n{FACT} ({days} during probation.)"
        assert answer.notices[0].startswith(SOURCE_CHANGED) and f"{days} during probation" in project.text()


@pytest.mark.parametrize(
    ("before", "after", "now"),
    [
        (FACT, f"Until 2025: {FACT}", "Until 2025"),
        ("| Grade | Holiday | Sick |", "| Grade | Sick | Holiday |", "Sick: 25; Holiday: 10"),
    ],
)
def test_the_same_words_in_a_new_frame_are_a_change_and_reach_the_wiki(project, before, after, now):
    page = f"# Leave\n\n{before}\n" + ("|-|-|-|\n| Full-time staff | 25 | 10 |\n" if "|" in before else "")
    project.write("hr/leave.md", page)
    project.learn()
    project.write("hr/leave.md", page.replace(before, after))
    answer = project.ask()
    assert now in answer.text and answer.notices[0].startswith(SOURCE_CHANGED) and now in project.text()


STEPS = ["Open the HR portal.\n\n   ```\n   open hr\n   ```\n", "Choose your dates.", "Press Submit."]


def publish(project, steps):
    project.write(
        "hr/leave.md",
        "# Leave\n\n## How to book holiday\n\n" + "".join(f"{n}. {step}\n" for n, step in enumerate(steps, 1)),
    )


def gives(answer, steps):
    """Whether the answer gives each of these steps once, in order, and no other step."""
    return re.findall(r"(?:Open|Choose|Press|Tell|Ask) \w+", answer.text) == [re.match(r"\w+ \w+", s)[0] for s in steps]


def test_a_numbered_procedure_is_given_whole_and_follows_its_edits(project):
    publish(project, STEPS[:2])
    project.learn(BOOKING)
    for steps in (STEPS, [*STEPS, "Tell your team."], ["Ask HR.", *STEPS], [STEPS[0], STEPS[2], STEPS[1]], STEPS[::2]):
        publish(project, steps)
        answer = project.ask(BOOKING)
        assert answer.origin == "wiki" and gives(answer, steps) and answer.notices[0].startswith(SOURCE_CHANGED)
        assert gives(project.ask(BOOKING, use_wiki=False), steps)


@pytest.mark.parametrize("order", [(0, 3, 1, 2), (0, 2, 1), (0, 3, 2)])
def test_a_procedure_that_is_remembered_step_by_step_is_not_served_with_a_gap_or_out_of_order(project, order):
    steps = ["Open the HR portal.", "Choose your dates.", "Press Submit.", "Tell your team."]
    cited = "".join(
        f"  - {{id: s{index}, resource: x, source: hr, document: leave.md, excerpt: {steps[index]}}}\n"
        for index in range(3)
    )
    claims = "".join(f"- {steps[index]}[^s{index}]\n" for index in range(3))
    publish(project, steps[:3])
    project.commit({"people/book.md": f"---\ntype: Fact\nquestions: ['{BOOKING}']\nsources:\n{cited}---\n{claims}"})
    assert project.ask(BOOKING).origin == "wiki"
    now = [steps[index] for index in order]
    publish(project, now)
    for _ in range(2):
        answer = project.ask(BOOKING)
        assert gives(answer, now)
    project.wiki.rate(answer.id, "up")
    answer = project.ask(BOOKING)
    assert answer.origin == "wiki" and gives(answer, now)


def test_a_list_that_is_remembered_item_by_item_gains_its_new_item(project):
    question = "What do I need to claim expenses?"
    page = "# Expenses\n\n## What you need to claim expenses\n\n- A receipt\n- A cost code\n"
    project.write("hr/expenses.md", page)
    project.learn(question)
    project.write("hr/expenses.md", f"{page}- Your manager's signature\n")
    assert all(word in project.ask(question).text for word in ("receipt", "cost code", "signature"))


def test_questions_that_share_a_claim_each_look_at_a_new_page(project):
    whether, how_long = "Is parental leave available?", "How long is parental leave?"
    project.write("hr/leave.md", f"{LEAVE}\n## Parents\n\nParental leave is available; ask HR for details.\n")
    project.learn(how_long)
    project.learn(whether)
    project.write("hr/parents.md", "# Parental leave\n\nParental leave lasts 26 weeks.\n")
    project.ask(whether)
    assert "26 weeks" in " ".join(project.ask(how_long).notices)


def test_a_section_whose_heading_is_struck_out_is_outdated(project):
    project.learn()
    project.write("hr/leave.md", LEAVE.replace("## Holiday", "## ~~Holiday~~"))
    assert any("outdated" in notice for notice in project.ask().notices)
