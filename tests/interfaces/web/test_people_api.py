"""Who may do what with the inbox, teaching, news and documents over HTTP."""

import msgspec
import pytest

from freshwiki.config.settings import Settings
from freshwiki.errors import ConfigError
from freshwiki.web.policy import Policy
from tests.interfaces.guarded import DANA, ROBOT, SAM, SECRET
from tests.interfaces.servers import BROWSER, eventually
from tests.project import by_hand


def escalated(caller, question):
    answer = caller.ask(question, category="people", private=True)
    return caller.post(f"/api/answers/{answer['id']}/escalate", json={}).raise_for_status().json()


def open_ids(caller):
    return [item["id"] for item in caller.get("/api/inbox").json()]


@pytest.mark.parametrize("token", [SAM, ROBOT], ids=["a person", "a token without an address"])
def test_only_an_owner_sees_or_settles_an_item(guarded, token):
    dana, other = guarded.caller(DANA), guarded.caller(token)
    item = escalated(other, question := f"Who feeds the office {'llama' if token == SAM else 'parrot'}?")
    assert open_ids(other) == []
    assert question not in other.get("/inbox").text
    for action, body in (("resolve", {"answer": "I do."}), ("dismiss", {})):
        assert other.post(f"/api/inbox/{item['id']}/{action}", json=body).status_code == 404
    assert item["id"] in open_ids(dana)
    dana.post(f"/api/inbox/{item['id']}/dismiss", json={"reason": "We have none."}).raise_for_status()
    assert item["id"] not in open_ids(dana)


def test_what_a_token_without_an_address_teaches_is_a_suggestion(guarded):
    lesson = {"question": "Who tunes the piano?", "answer": "Facilities tune the piano.", "category": "people"}
    guarded.caller(ROBOT).post("/api/teach", json=lesson).raise_for_status()
    kinds = {item["question"]: item["kind"] for item in guarded.caller(DANA).get("/api/inbox").json()}
    assert kinds[lesson["question"]] == "suggestion"
    assert "piano" not in guarded.project.text()


def test_a_refused_answer_leaves_the_item_open_and_a_second_one_changes_nothing(guarded):
    dana, sam = guarded.caller(DANA), guarded.caller(SAM)
    item = escalated(sam, "Where is the umbrella stand?")
    path, good = f"/api/inbox/{item['id']}/resolve", {"answer": "The umbrella stand is by the lift."}
    for body in ({}, {"answer": " "}, {"answer": "word " * 40_000}, good | {"until": "soon"}):
        assert dana.post(path, json=body).status_code == 400
    assert dana.post(path, json=good | {"asker": "sam@example.com"}).status_code == 422
    assert dana.post("/api/inbox/unknown/resolve", json=good).status_code == 404
    assert dana.post(path, json=good).json()["status"] in ("pending", "committed")
    assert dana.post(path, json={"answer": "It is in the cellar."}).json()["status"] == "nothing"
    eventually(lambda: "by the lift" in sam.get("/api/changes", params={"mine": True}).text)
    assert sam.get("/api/news").json()["unseen"] > 0
    assert sam.post("/api/news/seen").json() == {"on": True, "unseen": 0}


def test_only_the_asker_may_hand_over_a_private_question(guarded):
    answer = guarded.caller(SAM).ask("Is there a quiet room for naps?", private=True)
    dana, path = guarded.caller(DANA), f"/api/answers/{answer['id']}"
    assert dana.post(f"{path}/escalate", json={}).status_code == dana.get(f"{path}/who_sees").status_code == 404
    assert "naps" not in dana.get("/api/inbox").text


def test_only_an_owner_may_dismiss_a_finding(guarded):
    dana, project = guarded.caller(DANA), guarded.project
    project.commit({"people/lunch.md": by_hand("Lunch", "Lunch is free on Mondays.", "missing.md")})
    project.wiki.lint()
    finding = next(item for item in dana.get("/api/inbox").json() if item["kind"] == "finding")
    path = f"/api/inbox/{finding['id']}/dismiss"
    assert [guarded.caller(token).post(path, json={}).status_code for token in (SAM, ROBOT)] == [404, 404]
    assert finding["id"] in dana.get("/inbox?tab=finding").text
    dana.post(path, json={"reason": "The page is on its way."}).raise_for_status()
    assert finding["id"] not in open_ids(dana)


def test_a_token_without_an_address_cannot_be_made_an_owner():
    server = {"admins": ["robots"], "tokens": {"robot": {"token_env": "TOKEN"}}}
    settings = msgspec.convert({"groups": {"robots": ["token:robot"]}, "server": server}, Settings)
    with pytest.raises(ConfigError, match="has no address"):
        Policy(settings, "127.0.0.1", {"TOKEN": ROBOT})


def test_a_restricted_document_is_read_only_by_its_readers(guarded):
    document = {"source": "pay", "path": "bonus.md"}
    assert SECRET in guarded.caller(DANA).get("/api/read", params=document).json()["text"]
    assert guarded.caller(SAM).get("/api/read", params=document).status_code == 404


def test_a_visitor_who_has_not_signed_in_is_not_taken_for_the_local_user(guarded):
    visitor = guarded.caller()
    assert [visitor.get(path).status_code for path in ("/api/inbox", "/counts", "/api/changes")] == [401] * 3
    assert 'href="/inbox"' not in visitor.get("/static/missing", headers=BROWSER).text
