import time
from concurrent.futures import ThreadPoolExecutor

import pytest
import time_machine

from freshwiki import Wiki
from freshwiki.compiler.ledger.ledger import DAY
from freshwiki.compiler.people.replies import Replies
from freshwiki.errors import ConfigError, NotFoundError, UsageError
from tests.project import DANA, HANDBOOK, HOLIDAY, LEAVE, Project, by_hand, for_managers

OLA, SAM, KIM, ADMIN = "ola@example.com", "sam@example.com", "kim@example.com", "admin@example.com"
PARKING, WHERE = "Where can visitors park?", "Visitors park in bays 7 to 9 behind the building."
CLEANER, THURSDAYS = "When does the cleaner come?", "The cleaner comes on Thursdays."
KEY = "AKIA" + "Q3ZT7WNB5KD2XH4M"
CONFIG = (
    HANDBOOK.replace('sources = ["hr"]', f'sources = ["hr"]\nowners = ["{OLA}"]').replace(
        'sources = ["runbooks"]', f'sources = ["runbooks"]\nowners = ["{KIM}"]'
    )
    + f'[server]\nadmins = ["{ADMIN}"]\n'
)


@pytest.fixture
def team(tmp_path):
    with Project(tmp_path, CONFIG) as project:
        yield project


def escalated(team, question=PARKING, asker=SAM, note=None, private=True):
    answer = team.ask(question, category="people", asker=asker, private=private)
    return team.wiki.escalate(answer.id, note, asker=asker)


def news(team, person):
    return [(update.kind, update.new) for update in team.wiki.changes(asker=person, mine=True)]


def test_a_question_reaches_its_owners_and_their_answer_reaches_everybody(team):
    answer = team.ask(PARKING, category="people", asker=SAM, private=True)
    assert OLA in team.wiki.who_sees(answer.id, asker=SAM)
    assert team.wiki.inbox(asker=OLA) == []  # A private question does not come by itself.

    item = team.wiki.escalate(answer.id, "My mother visits on Friday.", asker=SAM)
    assert (item.kind, item.question, item.detail, item.private) == (
        "question",
        PARKING,
        "My mother visits on Friday.",
        True,
    )
    seen = {person: [one.id for one in team.wiki.inbox(asker=person)] for person in (OLA, ADMIN, None, KIM, SAM, "")}
    assert seen == {OLA: [item.id], ADMIN: [item.id], None: [item.id], KIM: [], SAM: [], "": []}

    assert team.wiki.resolve(item.id, WHERE, asker=OLA).status == "committed"
    assert "bays 7" in team.ask(PARKING, asker=KIM).text
    assert (news(team, SAM), team.wiki.inbox(asker=OLA)) == ([("answered", WHERE)], [])
    assert not any(secret in team.history() for secret in (SAM, PARKING, "mother"))


def test_a_declined_question_without_a_category_goes_to_the_owners_who_were_named(team):
    answer = team.ask("Which server runs the deployments of the mobile code?", asker=SAM, private=True)
    assert KIM in team.wiki.who_sees(answer.id, asker=SAM)
    assert team.wiki.escalate(answer.id, asker=SAM).category == "engineering"


def test_the_same_question_in_other_words_is_one_item_and_one_answer_serves_each(team):
    wordings = {SAM: PARKING, KIM: "Is there parking for visitors?", DANA: "where can visitors park"}
    team.ask("When does the plumber come?", category="people", asker=SAM)
    team.ask(CLEANER, category="people", asker=SAM)
    for person, question in [*wordings.items(), (SAM, PARKING)]:
        team.ask(question, category="people", asker=person)

    first, *others = team.wiki.inbox(asker=OLA)
    assert (first.question, first.count, [item.count for item in others]) == (PARKING, 3, [1, 1])
    assert [(shown.label, shown.text) for shown in first.exhibits] == [("also asked as", wordings[KIM])]

    team.wiki.resolve(first.id, WHERE, asker=OLA)
    for person, question in wordings.items():
        assert news(team, person) == [("answered", WHERE)]
        assert "bays 7" in team.ask(question, asker=person).text


def test_an_asker_learns_nothing_of_the_others_who_wait(team):
    escalated(team, note="For my lawyer.")
    item = escalated(team, "Is there parking for visitors?", asker=KIM)
    assert item.count == 2 and "lawyer" not in repr(item) and PARKING not in repr(item)


def test_a_correction_arrives_with_its_question_and_answer_and_is_accepted_in_one_step(team):
    correction = "Staff in Wales get one more day, for St David."
    answer = team.ask(asker=SAM, private=True)
    assert "owners" in team.wiki.rate(answer.id, "down", correction, asker=SAM).message

    [item] = team.wiki.inbox(asker=OLA)
    assert (item.kind, item.question, item.detail) == ("correction", HOLIDAY, correction)
    assert "25 days" in item.exhibits[0].text and "leave.md" in item.exhibits[0].url
    assert team.wiki.resolve(item.id, asker=OLA).status == "committed"
    assert "St David" in team.text() and ("answered", correction) in news(team, SAM)
    assert "correction" not in [finding.rule for finding in team.wiki.lint().findings]


@pytest.mark.parametrize("options", [{"asker": SAM}, {"asker": ""}, {"asker": KIM}, {"asker": OLA, "suggest": True}])
def test_what_anybody_but_an_owner_teaches_waits_as_a_suggestion(team, options):
    assert team.wiki.teach(CLEANER, THURSDAYS, "people", **options).status == "pending"
    assert team.tip() == ""
    [item] = team.wiki.inbox(asker=OLA)
    assert (item.kind, item.detail) == ("suggestion", THURSDAYS)
    team.wiki.resolve(item.id, asker=OLA)
    assert "Thursdays" in team.ask(CLEANER).text and OLA in team.text() and SAM not in team.history()


def test_teaching_closes_the_item_that_waits_for_it(team):
    escalated(team)
    team.wiki.teach("Is there parking for visitors?", WHERE, asker=OLA)
    assert (team.wiki.inbox(asker=OLA), news(team, SAM)) == ([], [("answered", WHERE)])


def test_a_dismissed_question_does_not_come_back_by_itself(team):
    item = escalated(team, private=False)
    team.wiki.dismiss(item.id, "Ask reception.", asker=OLA)
    assert news(team, SAM) == [("dismissed", "Ask reception.")]
    again = team.ask(PARKING, category="people", asker=KIM)
    assert team.wiki.inbox(asker=OLA) == []
    team.wiki.escalate(again.id, asker=KIM)
    assert [item.question for item in team.wiki.inbox(asker=OLA)] == [PARKING]


def test_a_new_document_closes_the_question_that_it_answers_and_no_other(team):
    escalated(team)
    escalated(team, CLEANER)
    escalated(team, HOLIDAY, note="That cannot be right.")
    team.write("hr/leave.md", LEAVE.replace("10am", "9am"))
    team.write("hr/parking.md", "# Parking\n\nVisitors park in bays 1 to 3 in front of the building.\n")
    team.wiki.sync()
    assert {item.question for item in team.wiki.inbox(asker=OLA)} == {CLEANER, HOLIDAY}
    [update] = team.wiki.changes(asker=SAM, mine=True)
    assert (update.kind, update.document) == ("answered", "parking.md") and "bays 1" in update.new
    assert "[1]" not in update.new


def test_an_answer_to_one_item_closes_another_that_the_wiki_now_answers(team):
    first = escalated(team, "where do vistors park??")
    escalated(team, "is there parking for guests", asker=KIM)
    escalated(team, CLEANER)
    team.wiki.sync()
    assert len(team.wiki.inbox(asker=OLA)) == 3
    team.wiki.resolve(first.id, WHERE, asker=OLA, question=PARKING)
    team.wiki.sync()
    assert [item.question for item in team.wiki.inbox(asker=OLA)] == [CLEANER]
    assert news(team, KIM) == [("answered", WHERE)]


def test_the_local_user_hears_that_their_correction_was_accepted(team):
    correction = "Staff in Wales get one more day, for St David."
    team.wiki.rate(team.ask().id, "down", correction)
    [item] = team.wiki.inbox()
    team.wiki.resolve(item.id)
    assert ("answered", correction) in news(team, None)


@pytest.mark.parametrize("answer", [None, "", " \n", "x " * 100_000, f"Use {KEY}."], ids=lambda text: repr(text)[:12])
def test_a_bad_answer_is_refused_and_the_item_stays(team, answer):
    item = escalated(team)
    with pytest.raises(UsageError):
        team.wiki.resolve(item.id, answer, asker=OLA)
    assert [one.id for one in team.wiki.inbox(asker=OLA)] == [item.id]


def test_a_credential_in_a_question_or_a_correction_is_never_shown_to_an_owner(team):
    declined = team.ask(f"Where can visitors park with {KEY}?", category="people", asker=SAM)
    with pytest.raises(UsageError, match="credential"):
        team.wiki.escalate(declined.id, asker=SAM)
    team.wiki.rate(team.ask(asker=SAM).id, "down", f"The key is {KEY}.", asker=SAM)
    [item] = team.wiki.inbox(asker=OLA)
    assert KEY not in repr(item) and not item.accept


def test_an_item_of_somebody_else_is_like_one_that_does_not_exist(team):
    item = escalated(team)
    for id, person in [(item.id, KIM), (item.id, SAM), (item.id, ""), ("0123456789ab", OLA)]:
        with pytest.raises(NotFoundError):
            team.wiki.resolve(id, WHERE, asker=person)
        with pytest.raises(NotFoundError):
            team.wiki.dismiss(id, asker=person)
    with pytest.raises(NotFoundError):
        team.wiki.escalate(team.ask(CLEANER, asker=SAM, private=True).id, asker=KIM)


def test_of_two_owners_at_once_one_is_kept_and_the_other_is_told(team):
    item = escalated(team)
    answers = {OLA: WHERE, ADMIN: "Visitors park on the roof."}
    with Wiki.open(team.config) as replica, ThreadPoolExecutor() as pool:
        wikis = {OLA: team.wiki, ADMIN: replica}
        changes = list(pool.map(lambda owner: wikis[owner].resolve(item.id, answers[owner], asker=owner), answers))
    kept, refused = sorted(changes, key=lambda change: change.status)
    assert (kept.status, refused.status) == ("committed", "nothing") and "already answered by" in refused.message
    [(_, told)] = news(team, SAM)
    assert [text for text in answers.values() if text in team.text()] == [told]


def test_people_are_told_even_if_the_process_stops_after_closing(team, monkeypatch):
    item = escalated(team)
    with monkeypatch.context() as patch:
        patch.setattr(Replies, "send", lambda *_, **__: None)
        team.wiki.resolve(item.id, WHERE, asker=OLA)
    with time_machine.travel(time.time() + 3600):
        team.wiki.sync()
        team.wiki.sync()
        assert news(team, SAM) == [("answered", WHERE)]


def test_restricted_text_reaches_only_the_owners_who_may_read_it(tmp_path):
    config = CONFIG.replace('sources = ["hr"]', 'sources = ["hr", "pay"]') + for_managers("pay")
    with Project(tmp_path, config) as team:
        team.write("pay/bonus.md", "# Bonus\n\nThe yearly bonus for directors is 40,000 euros.\n")
        team.ask("Who is made redundant in the spring?", category="people", asker=DANA)
        escalated(team, "How large is the yearly bonus for directors?", asker=DANA)
        [item] = team.wiki.inbox(asker=OLA)
        assert "bonus" in item.question and "40,000" not in repr(item)


def test_an_expiring_statement_is_confirmed_or_withdrawn(team):
    team.wiki.teach(PARKING, WHERE, asker=OLA)
    team.wiki.teach(CLEANER, THURSDAYS, asker=OLA)
    assert team.wiki.inbox(asker=OLA) == []
    with time_machine.travel(time.time() + 175 * DAY):
        items = {item.question: item for item in team.wiki.inbox(asker=OLA)}
        assert [item.kind for item in items.values()] == ["expiring"] * 2 and team.wiki.inbox(asker=KIM) == []
        team.wiki.resolve(items[PARKING].id, asker=OLA)
        team.wiki.dismiss(items[CLEANER].id, asker=OLA)
        assert team.wiki.inbox(asker=OLA) == []
    assert WHERE in team.text() and THURSDAYS not in team.text()


def test_a_finding_is_fixed_on_its_own_from_the_inbox(team):
    team.learn()
    team.learn("How do I roll back a release?")
    team.write("hr/leave.md", LEAVE.replace("25 days", "28 days"))
    team.write("runbooks/releases.md", (team.root / "runbooks/releases.md").read_text().replace("revert", "undo"))
    team.wiki.lint()
    [item] = team.wiki.inbox(asker=OLA)
    assert (item.kind, item.question) == ("finding", HOLIDAY) and "25 days" in repr(item) and "28 days" in repr(item)
    assert team.wiki.resolve(item.id, asker=OLA).status == "committed"
    assert "28 days" in team.text() and "shipit revert" in team.text()
    assert (team.wiki.inbox(asker=OLA), len(team.wiki.inbox(asker=KIM))) == ([], 1)


def test_a_finding_is_dismissed_from_the_inbox(team):
    team.commit({"people/holiday.md": by_hand("Holiday", "Staff get 30 days of paid holiday.", "leave.md")})
    team.wiki.lint()
    item = next(item for item in team.wiki.inbox(asker=OLA) if "30 days" in repr(item))
    assert team.wiki.dismiss(item.id, "Known.", asker=OLA).status == "committed"
    assert item.id not in [one.id for one in team.wiki.inbox(asker=OLA)]


def test_a_request_is_forgotten_with_its_question(team):
    escalated(team, note="My mother visits on Friday.")
    with time_machine.travel(time.time() + 91 * DAY):
        team.wiki.sync()
        assert team.wiki.inbox(asker=OLA) == []
    team.restart()
    assert b"mother" not in (team.root / ".freshwiki/ledger.db").read_bytes()


@pytest.mark.parametrize("owner", [OLA, ADMIN])
def test_an_owner_must_be_an_address_or_a_group(tmp_path, owner):
    with Project(tmp_path, CONFIG.replace(owner, "people-ops")) as team, pytest.raises(ConfigError, match="people-ops"):
        team.ask()
