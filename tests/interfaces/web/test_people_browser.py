"""An asker and an owner, each signed in to a real Chromium, close a gap and hear of changes."""

import pytest
from playwright.sync_api import expect

from tests.interfaces.guarded import guarded_server
from tests.interfaces.servers import eventually
from tests.interfaces.web.browsing import ask, watched_page
from tests.project import HOLIDAY, LEAVE

OWNER, ASKER = "dana@example.com", "kim@example.com"
PARKING, BAYS = "Where can my cousin Zebedee park?", "Visitors park in bays 7 to 9 behind the building."


@pytest.fixture(scope="module")
def server(chromium, tmp_path_factory):
    with guarded_server(tmp_path_factory.mktemp("people")) as server:
        yield server


def signed_in(chromium, server, address):
    server.provider.email = address
    return watched_page(chromium, server)


@pytest.fixture
def owner(chromium, server):
    with signed_in(chromium, server, OWNER) as page:
        yield page


@pytest.fixture
def asker(chromium, server):
    with signed_in(chromium, server, ASKER) as page:
        yield page


def link(page, name):
    return page.get_by_role("navigation", name="Main").get_by_role("link", name=name)


def item_about(owner, text):
    owner.goto("/inbox")
    return owner.get_by_role("article").filter(has_text=text)


def fits_a_phone(page):
    page.set_viewport_size({"width": 340, "height": 700})
    return page.evaluate("document.documentElement.scrollWidth") <= 340


def test_a_question_reaches_its_owner_and_the_answer_comes_back(server, owner, asker):
    expect(link(asker, "Inbox")).to_have_count(0)
    turn = ask(asker, PARKING)
    turn.get_by_role("button", name="Ask a person").click()
    expect(turn.locator(".escalation")).to_contain_text("will be seen by")
    asker.keyboard.type("He comes on <b>Monday</b>.\n")
    expect(turn.get_by_role("status")).to_contain_text("Your question is sent")

    owner.reload()
    expect(link(owner, "Inbox")).to_have_text("Inbox 1")
    item = item_about(owner, PARKING)
    expect(item).to_contain_text("He comes on <b>Monday</b>.")
    assert fits_a_phone(owner)
    wording, answer = item.get_by_label("in your own words"), item.get_by_label("Your answer")
    expect(wording).to_be_empty()
    wording.fill("Where can visitors park?")
    answer.fill(secret := "The gate's token is ghp_" + "a1B2" * 9)
    item.get_by_role("button", name="Save answer").click()
    expect(item.get_by_role("status")).to_contain_text("credential")
    expect(answer).to_have_value(secret)
    owner.errors.clear()
    answer.fill(BAYS)
    item.get_by_role("button", name="Save answer").click()
    expect(answer).to_be_hidden()
    expect(link(owner, "Inbox").locator(".count")).to_be_hidden()

    eventually(lambda: asker.request.get("/api/news").json()["unseen"])
    asker.reload()
    expect(link(asker, "What changed")).to_have_text("What changed 1")
    cited = ask(asker, "Where can visitors park?").locator(".citation summary")
    expect(cited).to_contain_text(OWNER)
    expect(cited).to_contain_text(server.project.git("log", "-1", "--format=%as", "wiki"))
    with asker.expect_response("**/api/news/seen"):
        link(asker, "What changed").click()
    expect(asker.get_by_role("region", name="Your answers")).to_contain_text(BAYS)
    assert asker.request.get("/counts").json() == {"inbox": 0, "news": 0}
    history = server.project.history()
    assert "Where can visitors park?" in history
    assert not [private for private in ("Zebedee", ASKER, "ghp_") if private in history]


def test_who_was_told_the_old_figure_sees_the_new_one_and_can_turn_news_off(server, asker):
    expect(ask(asker, HOLIDAY)).to_contain_text("25 days")
    server.project.write("hr/leave.md", LEAVE.replace("25 days", "28 days"))
    server.project.wiki.sync()
    eventually(lambda: "28 days" in asker.request.get("/api/changes?mine=true").text())
    link(asker, "What changed").click()
    update = asker.get_by_role("region", name="Your answers").get_by_role("article").filter(has_text=HOLIDAY)
    expect(update.locator("del")).to_have_text("25")
    expect(update.locator("ins")).to_have_text("28")
    assert fits_a_phone(asker)
    asker.get_by_label("Tell me when").uncheck()
    expect(asker.get_by_role("status")).to_contain_text("News is off")
    asker.reload()
    expect(asker.get_by_label("Tell me when")).not_to_be_checked()


def test_a_correction_says_who_sees_it_and_can_be_dismissed(owner, asker):
    turn = ask(asker, "When must I send receipts to finance?")
    expect(turn.get_by_role("button", name="Wrong")).to_be_visible()
    expect(turn.get_by_role("button", name="Ask a person")).to_be_hidden()
    turn.get_by_role("button", name="Wrong").click()
    expect(turn.locator(".correction")).to_contain_text("will be seen by")
    expect(turn.get_by_role("button", name="Ask a person")).to_be_visible()
    asker.keyboard.type("Zebras have ninety days.\n")
    eventually(lambda: "ninety days" in owner.request.get("/api/inbox").text())
    item = item_about(owner, "Zebras have ninety days.")
    expect(item).to_contain_text("within two weeks")
    item.get_by_role("button", name="Dismiss").click()
    expect(item.get_by_role("button", name="Dismiss")).to_be_hidden()
    expect(item_about(owner, "Zebras have ninety days.")).to_have_count(0)


def test_a_suggestion_waits_and_the_second_owner_to_answer_keeps_their_text(server, owner, asker):
    link(asker, "Teach").click()
    asker.get_by_label("Question").fill("When does the cleaner come?")
    asker.get_by_label("Answer").fill(suggested := "The cleaner comes on Thursdays.")
    asker.context.set_offline(True)
    asker.get_by_role("button", name="Send suggestion").click()
    expect(asker.get_by_role("status")).to_contain_text("Could not reach the server")
    asker.context.set_offline(False)
    asker.errors.clear()
    asker.get_by_role("button", name="Send suggestion").click()
    expect(asker.get_by_role("status")).to_contain_text("suggestion")

    late = item_about(owner.context.new_page(), suggested)
    late.get_by_text("Write an answer instead").click()
    late.get_by_label("Your answer").fill("On Fridays.")
    assert suggested not in server.project.text()
    item_about(owner, suggested).locator("[data-action=accept] button").click()
    eventually(lambda: suggested in server.project.text())
    late.get_by_role("button", name="Save answer").click()
    expect(late.get_by_role("status")).to_contain_text("already")
    expect(late.get_by_role("button", name="Save answer")).to_be_hidden()
    expect(late.get_by_label("Your answer")).to_be_visible()
    expect(late.get_by_label("Your answer")).to_have_value("On Fridays.")


def test_the_count_of_an_owners_inbox_follows_their_own_question(server, owner):
    turn = ask(owner, "Which plumber do we call?")
    turn.get_by_role("button", name="Ask a person").click()
    expect(turn.locator(".escalation")).to_contain_text("will be seen by")
    before = link(owner, "Inbox").inner_text()
    turn.get_by_role("button", name="Send question").click()
    expect(link(owner, "Inbox")).not_to_have_text(before, use_inner_text=True)


def test_an_owner_can_reword_a_question_that_was_not_private(server, owner):
    server.project.wiki.ask("wheres teh umbrella stand lol")
    item = item_about(owner, "umbrella")
    item.get_by_label("in your own words").fill(wording := "Where can I leave an umbrella?")
    item.get_by_label("Your answer").fill("Umbrellas go in the stand by reception.")
    item.get_by_role("button", name="Save answer").click()
    eventually(lambda: wording in server.project.text())


def test_seeded_answers_are_approved_in_bulk(server, owner):
    answers = {
        "Who waters the plants?": "Reception waters the plants.",
        "Where is the bicycle shed?": "The bicycle shed is by gate 4.",
        "Which floor has showers?": "The showers are on floor 2.",
    }
    server.project.write("faq.csv", "question,answer\n" + "".join(f"{q},{a}\n" for q, a in answers.items()))
    server.project.wiki.seed(server.project.root / "faq.csv")
    left_out = item_about(owner, "showers")
    owner.get_by_label("Select every seeded answer").check()
    left_out.get_by_label("Select").uncheck()
    owner.get_by_role("button", name="Approve 2 selected").click()
    expect(owner.locator("#bulk")).to_contain_text("2 of 2 done.")
    eventually(lambda: [answer in server.project.text() for answer in answers.values()] == [True, True, False])
