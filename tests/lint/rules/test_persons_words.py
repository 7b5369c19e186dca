"""The lint and a review compare a person's words with the documents, as answers do."""

from tests.compiler.answer.test_persons_words import BAYS, PARKING, THIRTY, note
from tests.compiler.learn.test_teaching import teach
from tests.lint.kit import found
from tests.project import DANA, HOLIDAY, LEAVE, for_managers


def review_of(project, text, **options):
    project.commit({"people/parking.md": note("Parking", BAYS, PARKING)})
    project.git("branch", "change", "wiki")
    project.commit({"people/holiday.md": text}, branch="change")
    return project.wiki.review("wiki", "change", **options)


def test_words_that_a_document_contradicts_are_reported_until_dismissed(project):
    project.commit({"people/holiday.md": note("Holiday", THIRTY), "people/parking.md": note("Parking", BAYS, PARKING)})
    (finding,) = found(project.wiki.lint(), "contradiction")
    words, document = finding.exhibits
    assert words.text == THIRTY and "25 days" in document.text and "leave.md" in document.url
    project.wiki.dismiss(finding.id, "The handbook is being rewritten.")
    assert not found(project.wiki.lint(), "contradiction")


def test_it_is_reported_once_if_the_wiki_has_the_documents_claim_too(project):
    project.learn()
    project.commit({"people/more.md": note("Holiday", THIRTY, HOLIDAY)})
    assert len(found(project.wiki.lint(), "contradiction")) == 1


def test_hand_written_words_that_a_document_repeats_are_not_changed_without_review(project):
    project.commit({"people/holiday.md": note("Holiday", THIRTY.replace("30", "25"), HOLIDAY)})
    (finding,) = found(project.wiki.lint(fix=True), "documented")
    assert not finding.fixable and not finding.fixed


def test_a_review_fails_words_that_a_document_contradicts(project):
    (row,) = review_of(project, note("Holiday", THIRTY, HOLIDAY)).claims
    assert row.verdict == "fails" and "25 days" in row.reason


def test_a_review_of_the_teams_wiki_quotes_no_restricted_document(project):
    project.write("hr/leave.md", "# Leave\n\nTell your manager when you are ill.\n")
    project.write("secret/leave.md", LEAVE)
    project.configure(for_managers("secret") + '[categories.managers]\ndescription = "Pay"\nsources = ["secret"]\n')
    review = review_of(project, note("Holiday", THIRTY, HOLIDAY), asker=DANA)
    assert review.verdict == "passes" and "25 days" not in repr(review)


def test_a_statement_is_no_finding_until_a_document_says_it_and_is_then_cited(project):
    teach(project, PARKING, BAYS)
    assert not project.wiki.lint().findings

    project.write("hr/parking.md", f"# Parking\n\n{BAYS}\n")
    (finding,) = found(project.wiki.lint(fix=True), "documented")
    (citation,) = project.ask(PARKING).citations
    assert finding.fixed and (citation.document, citation.entry) == ("parking.md", finding.entries[0])
    assert "stale_after" not in project.text() and not project.wiki.lint().findings
