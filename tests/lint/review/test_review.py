import shutil

import pytest

from freshwiki.errors import UsageError
from tests.lint.kit import BOARD, DANA, claim, entry_with_document, generated_entry, show
from tests.project import LEAVE, by_hand

SENTENCE = "Full-time staff get 25 days of paid holiday a year."
RECEIPTS = "Send receipts to finance within two weeks."


@pytest.fixture
def path(project):
    return project.learn().entries[0]


def reviewed(project, files, **options):
    project.git("branch", "-f", "change", "wiki")
    project.commit(files, "change")
    return project.wiki.review("wiki", "change", **options)


def verdicts(review):
    return [(row.change, row.verdict) for row in review.claims]


def test_each_kind_of_change_is_listed_beside_its_live_quote(project, path):
    project.commit({"people/gone.md": entry_with_document(project, "bays.md", "Parking", "Bays are free.")})
    old = show(project, path)
    project.write("hr/leave.md", LEAVE.replace("25", "28"))
    files = {
        path: old.replace("25 days", "28 days") + "\n\nAsk first.\n",
        "people/gone.md": None,
        "people/receipts.md": by_hand("Receipts", RECEIPTS, "expenses.md"),
    }
    review = reviewed(project, files)
    assert verdicts(review) == [("withdrawn", ""), ("changed", "passes"), ("added", "passes")]
    assert (review.claims[1].before, review.claims[2].quote, review.other_files) == (SENTENCE, RECEIPTS, (path,))
    assert (review.claims[0].quote, review.claims[0].url) == ("Bays are free.", "hr/bays.md")
    assert review.verdict == "passes"


def test_a_kept_fingerprint_does_not_vouch_for_an_edit(project, path):
    review = reviewed(project, {path: show(project, path).replace("25 days", "45 days")})
    assert verdicts(review) == [("changed", "fails")] and review.claims[0].quote == SENTENCE


@pytest.mark.parametrize("words", ["Full-time staff get 45 days of paid holiday a year.", "Staff get paid holiday."])
def test_a_forged_fingerprint_vouches_for_nothing(project, path, words):
    from freshwiki.wiki_branch.format.model import seal

    forged = show(project, path).replace(f"- {SENTENCE}", f"- {words}")
    review = reviewed(project, {path: forged.replace(seal(SENTENCE, SENTENCE), f"{seal(words, SENTENCE)}")})
    assert review.verdict == "fails"


def test_a_new_fingerprint_on_old_words_is_checked(project, path):
    (old,) = claim(project, "hr", "leave.md", SENTENCE).cites
    project.write("hr/leave.md", LEAVE.replace("25", "28"))
    (new,) = claim(project, "hr", "leave.md", SENTENCE.replace("25", "28")).cites
    review = reviewed(project, {path: show(project, path).replace(old.fingerprint.section, new.fingerprint.section)})
    assert verdicts(review) == [("refreshed", "fails")]


def test_a_review_leaves_nothing_for_answers_to_believe(project, path):
    files = {"people/receipts.md": by_hand("Receipts", RECEIPTS, "expenses.md")}
    assert [reviewed(project, files).usage.judgements for _ in range(2)] == [1, 0]
    project.commit(files)
    assert project.wiki.lint().usage.judgements == 1


def test_a_true_claim_fails_if_it_contradicts_one_that_stands(project, path):
    files = {"people/new.md": entry_with_document(project, "new.md", "Holiday", SENTENCE.replace("25", "30"))}
    (row,) = reviewed(project, files).claims
    assert row.verdict == "fails" and path in row.reason
    project.write("hr/leave.md", LEAVE.replace("25", "30"))
    assert reviewed(project, files).verdict == "passes"


def test_a_source_outside_the_category_fails_and_is_not_quoted(project, path):
    project.write("minutes/pay.md", "# Pay\n\nThe bonus is 12 percent.\n")
    project.configure(BOARD + '[categories.mixed]\nsources = ["hr", "minutes"]\n')
    files = {
        f"{category}/pay.md": by_hand("Pay", "The bonus is 1 percent.", "pay.md", "minutes")
        for category in ("people", "mixed", "board")
    }
    review = reviewed(project, files, asker=DANA)
    assert verdicts(review) == [("added", "fails")] * 3 and "12 percent" not in repr(review)
    with pytest.raises(UsageError):
        project.wiki.review("wiki", "wiki", category="board")


def test_a_claim_may_lack_a_source_but_not_lose_one(project, path):
    files = {path: f"---\ntype: Fact\n---\n\n- {SENTENCE}\n", "people/z.md": "---\ntype: Fact\n---\n\n- Doors shut.\n"}
    assert verdicts(reviewed(project, files)) == [("refreshed", "fails"), ("added", "unverified")]


def test_a_mistyped_footnote_does_not_spare_a_claim_its_check(project, path):
    text = show(project, path).replace(f"- {SENTENCE}[^holiday]", "- Take 99 off.[^holliday]")
    assert verdicts(reviewed(project, {path: text})) == [("added", "fails"), ("withdrawn", "")]


def test_a_file_is_named_when_its_notes_change_and_only_then(project, path):
    added = show(project, path).replace("year.[^holiday]", "year.[^holiday]\n- Plan ahead.")
    assert reviewed(project, {path: added}).other_files == ()
    noted = show(project, path).replace(f"- {SENTENCE}[^holiday]", "- Staff get 25 days.[^holiday]\n  - Really 99.")
    assert reviewed(project, {path: noted}).other_files == (path,)
    project.commit({path: noted})
    assert reviewed(project, {path: None}).other_files == (path,)


def test_a_moved_entry_and_an_unparseable_one(project, path):
    review = reviewed(project, {path: None, "people/days.md": show(project, path), "people/x.md": "No front matter"})
    assert verdicts(review) == [("invalid", "fails"), ("moved", "passes")]


def test_an_outage_is_neither_a_pass_nor_a_failure(project, path):
    files = {"people/receipts.md": generated_entry("Receipts", [claim(project, "hr", "expenses.md", RECEIPTS)])}
    shutil.rmtree(project.root / "hr")
    assert reviewed(project, files).verdict == "unchecked"


@pytest.mark.parametrize("name", ["nowhere", "--output=x", ""])
def test_a_name_that_is_no_commit_is_refused(project, path, name):
    with pytest.raises(UsageError):
        project.wiki.review("wiki", name)
