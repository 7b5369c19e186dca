"""A person's words are served beside the documents, and never hide one."""

import time

import pytest

from freshwiki.compiler.answer import notices
from tests.compiler.learn.test_teaching import teach
from tests.fakes.anthropic_api import KEY
from tests.fakes.scripted_model import scripted_model
from tests.project import DANA, HOLIDAY, LEAVE, checks, for_managers

PARKING, BAYS = "Where can visitors park?", "Visitors park in bays 7 to 9 behind the building."
THIRTY = "Full-time staff get 30 days of paid holiday a year."
ASK_FIRST = "Ask the office, because the allowance is being renegotiated."


def note(title, words, question=None):
    """An entry that a person wrote, with no source."""
    questions = f"questions: ['{question}']\n" if question else ""
    return f"---\ntype: Fact\ntitle: {title}\ndescription: About {title}.\n{questions}---\n\n- {words}\n"


def test_a_document_that_contradicts_is_the_answer_and_the_words_are_a_conflict(project):
    project.commit({"people/holiday.md": note("Holiday", THIRTY, HOLIDAY)})
    answer = project.ask()
    assert "25 days" in answer.text and "30 days" not in answer.text
    (conflict,) = answer.conflicts
    document, words = conflict.citations
    assert (document.document, words.entry, words.quote) == ("leave.md", "people/holiday.md", THIRTY)


def test_the_document_may_belong_to_another_category(project):
    project.commit({"engineering/holiday.md": note("Holiday", THIRTY, HOLIDAY)})
    assert "25 days" in project.ask().text


def test_the_conflict_outlives_an_up_rating_of_the_documents_answer(project):
    project.commit({"people/holiday.md": note("Holiday", THIRTY, HOLIDAY)})
    project.learn()
    answer = project.ask()
    assert "30 days" not in answer.text and len(answer.conflicts) == 1


def test_a_document_that_says_the_same_takes_over(project):
    project.commit({"people/holiday.md": note("Holiday", THIRTY.replace("30", "25"), HOLIDAY)})
    answer = project.ask()
    assert checks(answer) == {"live"} and not answer.conflicts and not answer.notices


def test_a_document_that_says_only_a_part_does_not_take_over(project):
    project.commit({"people/holiday.md": note("Holiday", THIRTY.replace("30", "25") + " Book it early.", HOLIDAY)})
    assert "Book it early" in project.ask().text


def test_both_are_given_when_no_contradiction_is_found(project):
    project.commit({"people/holiday.md": note("Holiday", ASK_FIRST, HOLIDAY)})
    answer = project.ask()
    assert ASK_FIRST in answer.text and "25 days" in answer.text
    assert notices.WORDS_AND_DOCUMENTS in answer.notices and answer.origin == "mixed"


def test_a_known_question_is_not_researched_again_until_a_document_is_new(project):
    project.commit({"people/parking.md": note("Parking", BAYS, PARKING)})
    assert checks(project.ask(PARKING)) == {"unverified"}
    again = project.ask(PARKING)
    assert {step.stage for step in again.steps} == {"recall", "check"} and again.usage.judgements == 0

    project.write("hr/parking.md", "# Parking\n\nVisitors park in bays 1 to 3 in front of the building.\n")
    assert "bays 1" in project.ask(PARKING).text
    (project.root / "hr/parking.md").unlink()
    assert "bays 1" not in repr(project.ask(PARKING))


def test_a_conflict_never_reveals_a_restricted_document(project):
    project.write("hr/leave.md", "# Leave\n\nTell your manager when you are ill.\n")
    project.write("secret/leave.md", LEAVE)
    project.configure(for_managers("secret") + '[categories.managers]\ndescription = "Pay"\nsources = ["secret"]\n')
    project.commit({"people/holiday.md": note("Holiday", THIRTY, HOLIDAY)})
    managers = project.ask(asker=DANA)
    assert managers.conflicts and managers.restricted
    for answer in (project.ask(asker="sam@example.com"), project.ask(asker=DANA, viewers=["sam@example.com"])):
        assert THIRTY in answer.text and "25 days" not in repr(answer) and not answer.conflicts
    assert "25 days" not in repr(project.wiki.lint())


def test_a_statement_is_given_line_by_line_with_its_author_and_time(project):
    steps = "Visitors park behind the building.\n1. Ring reception.\n2. Take bay 7."
    teach(project, PARKING, steps)
    answer = project.ask(PARKING)
    (citation,) = answer.citations
    assert answer.text.replace(" [1]", "") == steps and not answer.notices
    assert (citation.check, citation.title) == ("attested", DANA) and abs(citation.checked_at - time.time()) < 600

    (claim,) = project.wiki.show(citation.entry).claims
    assert (claim.state, claim.citations) == ("attested", (citation,))
    assert {counted.check: counted.count for counted in project.wiki.stats().rungs}["attested"] == 1


def test_an_overdue_statement_is_given_with_a_notice(project):
    teach(project, PARKING, BAYS, at=time.time() - 200 * 24 * 3600)
    answer = project.ask(PARKING)
    (notice,) = answer.notices
    assert BAYS in answer.text and DANA in notice and "may no longer be true" in notice


def test_an_overruled_passage_is_a_related_page_until_it_is_edited(project):
    teach(project, HOLIDAY, ASK_FIRST)
    for answer in (project.ask(), project.ask()):
        assert checks(answer) == {"attested"} and answer.related[0].path == "leave.md"
    project.write("hr/leave.md", LEAVE.replace("25 days", "28 days"))
    assert "28 days" in project.ask().text


@pytest.mark.parametrize("words", ["30", "30 days a year.", "None."])
def test_words_that_are_too_few_to_compare_overrule_nothing(project, words):
    teach(project, HOLIDAY, words)
    answer = project.ask()
    assert "25 days" in answer.text
    assert answer.conflicts or (words in answer.text and notices.WORDS_AND_DOCUMENTS in answer.notices)


@pytest.mark.parametrize("wording", ["own", "private"])
def test_a_contradiction_cannot_be_overruled(project, wording):
    assert "leave.md" in teach(project, HOLIDAY, THIRTY, wording=wording).message
    answer = project.ask()
    assert "25 days" in answer.text and answer.conflicts[0].citations[1].check == "attested"


def test_a_title_that_is_wider_than_the_documents_section_hides_no_contradiction(project):
    project.commit({"people/holiday.md": note("Leave", THIRTY, HOLIDAY)})
    assert project.ask().conflicts


@pytest.mark.parametrize("is_listed", [True, False])
def test_words_are_found_by_other_wordings_and_not_by_look_alikes(project, is_listed):
    words = "The cleaner comes on Thursdays."
    if is_listed:
        teach(project, "When does the cleaner come?", words)
    else:
        project.commit({"people/cleaning.md": note("Office", words)})
    for question in ("What day does the cleaner come?", "Does the cleaner come on Thursday?"):
        assert words in project.ask(question).text
    for question in ("When does the gardener come?", "When does the window cleaner come?", "Who is the cleaner?"):
        assert project.ask(question).status == "unknown"


def test_a_document_that_was_rated_down_still_contradicts_but_is_marked(project):
    project.commit({"people/holiday.md": note("Holiday", THIRTY, HOLIDAY)})
    project.wiki.rate(project.ask().id, "down")
    answer = project.ask()
    assert answer.conflicts and notices.RATED_DOWN in answer.notices


def test_with_claude_a_known_question_costs_no_call_and_an_outage_hides_no_document(project, monkeypatch):
    api = project.enter_context(scripted_model())
    monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)
    project.configure(f'[engine]\nkind = "claude"\nbase_url = "{api.url}"\n')
    project.commit({"people/holiday.md": note("Holiday", THIRTY, HOLIDAY)})
    first, second = project.ask(), project.ask()
    assert first.conflicts and "25 days" in first.text and first.usage.model_calls
    assert second.text == first.text and second.conflicts and not second.usage.model_calls

    api.fail(401)
    project.write("hr/leave.md", LEAVE.replace("25 days", "28 days"))
    answer = project.ask()
    assert answer.conflicts and "28 days" in answer.text
