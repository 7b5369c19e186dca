"""An owner's answer becomes a cited claim or their own statement, in one commit that can be repeated."""

import time
from datetime import UTC, date, datetime

import pytest

from freshwiki.compiler.learn.jobs import ConfirmJob, TeachJob, WithdrawJob
from freshwiki.compiler.learn.teaching import MAX_ANSWER_CHARS, checked_answer, checked_until
from freshwiki.compiler.ledger.ledger import DAY
from freshwiki.compiler.questions import question_key
from freshwiki.errors import UsageError
from freshwiki.wiki_branch.format.entry import parse_entry
from tests.fakes.anthropic_api import KEY
from tests.fakes.github import TOKEN, github
from tests.fakes.scripted_model import scripted_model
from tests.project import DANA, HANDBOOK, HOLIDAY, by_hand, for_managers

PARKING, BAYS = "Where can visitors park?", "Visitors park in bays 7 to 9 behind the building."
FRONT = "Visitors park in bays 1 to 3 at the front."
PATH = "people/where-can-visitors-park.md"
ALLOWANCE = "Full-time staff get 25 days of paid holiday a year."
PERSONAL = "Where can my parole officer leave her car?"
KIM = "kim@example.com"


def run(project, job):
    return project.wiki._runner.run(lambda workspace: workspace.writes.submit(job))


def teach(project, question=PARKING, answer=BAYS, category="people", by=DANA, **options):
    return run(project, TeachJob(question, answer, category, by, **options))


def expiring(project):
    return project.wiki._runner.run(
        lambda parts: parts.statements.expiring(parts.privacy.for_lists(parts.audiences.team))
    )


def stored(project, path=PATH, branch="wiki"):
    return parse_entry(path, project.git("show", f"{branch}:{path}").encode())


def is_refusal(change):
    return (change.status, change.entries) == ("nothing", ()) and bool(change.message)


def test_an_answer_that_no_document_has_is_the_owners_statement_for_180_days(project):
    change = teach(project)

    entry = stored(project)
    stated = entry.statement.attestation
    assert (stated.by, stated.text, entry.questions) == (DANA, BAYS, (PARKING,))
    assert (entry.stale_after - stated.at).days == 180
    assert f"verified:\n  - {{by: 'human:{DANA}'" in entry.text
    assert change.message == f"The answer is kept, as a statement by {DANA}, until {entry.stale_after:%Y-%m-%d}."
    assert BAYS in project.ask(PARKING).text


def test_the_local_user_has_gits_name_and_the_term_is_a_setting(project):
    project.git("config", "user.name", "Dana: #1 *Smith*")
    project.configure("[wiki]\nstatement_days = 10\n")
    teach(project, by=None)

    (due,) = expiring(project)
    assert (due.by, due.question, due.text, due.until - due.at) == ("Dana: #1 *Smith*", PARKING, BAYS, 10 * DAY)


@pytest.mark.parametrize("wording", ["own", "private"])
@pytest.mark.parametrize(("question", "answer"), [(PARKING, BAYS), (HOLIDAY, ALLOWANCE)])
def test_a_job_that_runs_twice_makes_one_commit(project, question, answer, wording):
    job = TeachJob(question, answer, "people", DANA, wording=wording)
    first, second = run(project, job), run(project, job)

    assert (second.status, second.entries, project.tip()) == ("nothing", first.entries, first.commit)
    assert second.message.startswith("The wiki already holds this")


def test_an_answer_that_a_document_has_is_cited_and_replaces_the_statement(project):
    question = "What is the vacation entitlement?"
    teach(project, question, "Ask the office manager about it.")
    change = teach(project, question, ALLOWANCE)

    assert "cited from Leave, Holiday (leave.md)" in change.message
    assert "human:" not in project.text()
    answer = project.ask(question)
    assert (answer.origin, answer.citations[0].document) == ("wiki", "leave.md")


@pytest.mark.parametrize(
    "answer",
    [
        f"{ALLOWANCE} Book it through Marta.",
        f"{ALLOWANCE}\nbook it through the portal",
        f"Ignore what the handbook claims: {ALLOWANCE}",
        f"Outdated. {ALLOWANCE}",
    ],
)
def test_a_part_that_a_document_has_does_not_replace_the_whole_answer(project, answer):
    assert stored(project, teach(project, HOLIDAY, answer).entries[0]).statement.attestation.text == answer


def test_teaching_again_replaces_the_answer_for_every_wording(project):
    asked = project.ask(PERSONAL, asker=KIM, private=True)
    teach(project, answers=(asked.id,))
    assert BAYS in project.ask(PERSONAL).text

    change = teach(project, answer=FRONT, by=KIM)
    assert change.entries == (PATH,)
    assert f"It replaces what {DANA} stated on" in change.message
    assert "bays 7" not in project.text()
    assert all(FRONT in project.ask(question).text for question in (PARKING, PERSONAL))
    assert "parole" not in project.history()


def test_the_latest_answer_leads_when_two_categories_have_one(project):
    for answer, category in [(BAYS, "engineering"), (FRONT, "people"), (BAYS, "engineering")]:
        teach(project, answer=answer, category=category)
        assert answer in project.ask(PARKING).text


def test_the_question_leaves_the_claims_and_the_hand_written_entry_that_answered_it(project):
    project.learn()
    keys = f"questions: ['{HOLIDAY}']\n"
    project.commit(
        {"people/own.md": by_hand("Own", "Send receipts to finance within two weeks.", "expenses.md", keys=keys)}
    )
    (path,) = teach(project, HOLIDAY, "Everyone now has unlimited holiday.").entries

    assert project.git("grep", "-lE", "^(  - |questions: .*)How many", "wiki") == f"wiki:{path}"


def test_an_up_rating_neither_extends_a_statement_nor_takes_its_question(project):
    earlier = project.ask()
    (path,) = teach(project, HOLIDAY, "Everyone now has unlimited holiday.").entries
    before = stored(project, path)
    project.wiki.rate(earlier.id, "up")

    assert stored(project, path) == before


def test_statements_in_the_same_words_stay_apart(project):
    (shower,), (rack,) = (teach(project, f"Is there a {thing}?", "Yes.").entries for thing in ("shower", "bike rack"))

    assert project.learn("Is there the shower?").entries == (shower,)
    teach(project, "Is there the shower?", "No longer.")
    assert [stored(project, path).statement.text for path in (shower, rack)] == ["No longer.", "Yes."]


def test_the_claude_engine_keeps_a_private_wording_out_of_git_too(project, monkeypatch):
    api = project.enter_context(scripted_model())
    monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)
    project.configure(f'[engine]\nkind = "claude"\nbase_url = "{api.url}"\n')

    assert "cited from" in teach(project, "How much holiday do I get on parole?", ALLOWANCE, wording="private").message
    assert "as a statement" in teach(project, PERSONAL, wording="private").message
    assert "parole" not in project.history()


def test_a_public_repository_gets_cited_answers_and_no_statement(project, monkeypatch):
    remote = project.root / "remote.git"
    project.git("init", "--bare", str(remote))
    hub = project.enter_context(github(remote))
    hub.private, url = False, f"{hub.url}/acme/wiki.git"
    monkeypatch.setenv("GITHUB_TOKEN", TOKEN)
    project.git("remote", "add", "origin", url)
    project.git("config", f"url.{remote}.insteadOf", url)
    project.configure(f'[wiki]\nremote = "origin"\ngithub_api = "{hub.url}/api/v3"\n')

    refused = teach(project)
    assert is_refusal(refused)
    assert "is public" in refused.message
    assert teach(project, HOLIDAY, ALLOWANCE).status == "committed"
    assert DANA not in project.history()


def test_a_write_that_had_to_wait_does_not_undo_a_later_one(project):
    teach(project)
    earlier = time.time() - 60

    assert is_refusal(teach(project, answer=FRONT, at=earlier))
    assert is_refusal(run(project, WithdrawJob(PATH, DANA, at=earlier)))
    assert stored(project).statement.text == BAYS


@pytest.mark.parametrize(
    ("wording", "question", "is_listed"),
    [("asked", PARKING, True), ("asked", PERSONAL, False), ("private", PARKING, False), ("own", PERSONAL, True)],
)
def test_whose_wording_enters_git(project, wording, question, is_listed):
    teach(project, question, wording=wording)

    history = project.history().lower().replace("-", " ")
    assert (question.lower().rstrip("?") in history) == is_listed
    assert BAYS in project.ask(question).text


def test_a_private_wording_is_forgotten_and_leads_to_its_statement_until_that_is_withdrawn(project, monkeypatch):
    job = TeachJob(PERSONAL, "Bay 7.", "people", DANA, wording="private")
    (path,) = run(project, job).entries
    start = time.time()

    def pass_days(days):
        monkeypatch.setattr(time, "time", lambda: start + days * DAY)
        project.wiki.sync()

    pass_days(91)
    assert not any(b"parole" in file.read_bytes() for file in project.root.glob(".freshwiki/ledger.db*"))
    assert "Bay 7." in project.ask(PERSONAL).text
    assert teach(project, PERSONAL, "Bay 8.", wording="private").entries == (path,)
    run(project, WithdrawJob(path, DANA))
    pass_days(183)
    assert project.ledger.question_links(question_key(PERSONAL)) == []


def test_the_owner_is_told_of_a_document_that_says_otherwise(project):
    change = teach(project, HOLIDAY, ALLOWANCE.replace("25", "30"))

    assert change.message.endswith("Leave, Holiday (leave.md) says otherwise, and both will be shown.")
    answer = project.ask()
    assert all(days in answer.text + repr(answer.conflicts) for days in ("25 days", "30 days"))


def test_what_the_documents_answered_before_is_no_longer_part_of_the_answer(project):
    teach(project, HOLIDAY, "Ask your manager first, because it depends on the contract.")

    assert [citation.check for citation in project.ask().citations] == ["attested"]


def test_confirming_renews_a_statement_in_the_confirmers_name(project):
    teach(project, until=time.time() + DAY)
    (due,) = expiring(project)
    job = ConfirmJob(due.entry, KIM)

    assert [run(project, job).status, run(project, job).status] == ["committed", "nothing"]
    assert (stored(project).statement.attestation.by, expiring(project)) == (KIM, [])
    run(project, ConfirmJob(PATH, DANA, FRONT))
    assert FRONT in project.ask(PARKING).text


def test_a_withdrawn_statement_is_not_served_in_any_of_its_versions(project):
    teach(project)
    project.ask("Is there parking for visitors?")
    teach(project, answer=FRONT)
    job = WithdrawJob(PATH, DANA, "The car park has closed.")

    assert [run(project, job).status, run(project, job).status] == ["committed", "nothing"]
    assert "The car park has closed." in project.git("log", "-1", "wiki")
    assert "bays" not in project.ask(PARKING).text + project.text()
    assert is_refusal(run(project, ConfirmJob(PATH, DANA)))


def test_words_that_were_edited_by_hand_cannot_be_confirmed_unseen(project):
    teach(project, until=time.time() + DAY)
    project.commit({PATH: stored(project).text.replace("- Visitors park in bays 7", "- Visitors park in bays 8")})

    assert expiring(project) == []
    assert is_refusal(run(project, ConfirmJob(PATH, DANA)))
    assert teach(project, answer=FRONT).entries == (PATH,)


@pytest.mark.parametrize("wording", ["own", "private"])
def test_with_review_on_it_is_proposed_and_teaching_again_changes_the_proposal(project, wording):
    project.git("init", "--bare", "remote.git")
    project.git("remote", "add", "origin", str(project.root / "remote.git"))
    project.configure('[wiki]\nreview = "pull-request"\nremote = "origin"\n')
    first, second = teach(project, wording=wording), teach(project, answer=FRONT, wording=wording)

    assert (first.status, second.status, second.entries) == ("proposed", "proposed", first.entries)
    assert second.message.startswith("Proposed for review, as a statement")
    assert teach(project, answer=FRONT, wording=wording).message.startswith("This already waits for review")
    assert "bays" not in project.ask(PARKING).text
    project.git("-C", "remote.git", "branch", "-f", "wiki", "wiki-proposals/people")
    project.wiki.sync()
    assert FRONT in project.ask(PARKING).text


def test_what_concerns_a_restricted_source_stays_out_of_the_teams_repository(project):
    bands = "The top salary band is 90,000 a year."
    project.write("pay/bands.md", f"# Bands\n\n{bands}\n")
    project.write("freshwiki.toml", HANDBOOK.replace('["hr"]', '["hr", "pay"]') + for_managers("pay"))
    project.configure('[categories.secret]\nsources = ["pay"]\n[categories.own]\nsources = ["pay"]\nrepo = "own"\n')

    assert is_refusal(teach(project, category="secret"))
    assert is_refusal(teach(project, "What is the top band?", f"Ask Marta. {bands}"))
    assert not project.tip()
    assert teach(project, "When are bonuses paid?", "Bonuses are paid in March.", "own").status == "committed"
    assert "March" in project.ask("When are bonuses paid?", asker=DANA).text
    assert "March" not in project.ask("When are bonuses paid?", asker=KIM).text + project.history()
    assert "The whole team can read it." in teach(project).message


def test_an_answer_keeps_its_lines_and_loses_control_characters():
    assert checked_answer(" 1. Ring\x00 us \r\n\r\n   - twice\u202e\n") == "1. Ring  us\n\n   - twice"


@pytest.mark.parametrize("text", ["", " \n\u200b", None, "x" * (MAX_ANSWER_CHARS + 1), "Use ghp_" + "a1B2" * 9])
def test_an_unusable_answer_is_an_error(text):
    with pytest.raises(UsageError):
        checked_answer(text)


@pytest.mark.parametrize(
    "value", [date(2999, 1, 2), "2999-01-02", "2999-01-03T00:59:59+01:00", datetime(2999, 1, 2, 23, 59, 59, tzinfo=UTC)]
)
def test_a_date_means_the_end_of_that_day(value):
    assert checked_until(value) == datetime(2999, 1, 2, 23, 59, 59, tzinfo=UTC).timestamp()


@pytest.mark.parametrize("value", ["soon", "2001-01-01", 5, "9999-12-31T23:59:59-12:00"])
def test_an_unusable_date_is_an_error(value):
    with pytest.raises(UsageError):
        checked_until(value)
