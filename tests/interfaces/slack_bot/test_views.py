"""Whatever an answer holds, its messages fit Slack, and only our own links are links."""

from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from freshwiki.compiler.results import Answer, Change, Citation, Conflict, Usage
from freshwiki.slack_bot.rich_text import link
from freshwiki.slack_bot.views import answer_view, change_view
from tests.fakes.slack_socket import MAX_RESPONSES, check_message, links, nodes, shown
from tests.interfaces.answers import GREETING, KEY, PASSAGE, PORTAL, UNKNOWN

URL = "https://docs.example.com/leave#:~:text=25"
LEAVE = Citation("hr", "leave.md", "Leave", URL, "Staff get 25 days.", None, "token", 1_800_000_000)
ANSWER = Answer("a1", "How long?", "people", "answered", "wiki", "Staff get 25 days. [1]", (LEAVE,), (), (), Usage())
OUR_TYPES = {"text", "link", "date", "plain_text", "button", "actions", "context"}
MARKUP = [
    "<!here>",
    "<@U1>",
    "<https://other.example|x>",
    "[1]",
    "\n1. ",
    "\n   - ",
    "`",
    "```\n",
    "\n",
    "&",
    '"',
    "😀",
    "日",
    " ",
    "\ud800",
]
texts = st.builds(
    lambda parts, times: "".join(parts) * times,
    st.lists(st.sampled_from(MARKUP) | st.text(max_size=8), max_size=8),
    st.sampled_from([1, 1, 30, 1500]),
)
citations = st.builds(lambda title, quote, tail: replace(LEAVE, title=title, quote=quote, url=URL + tail), *[texts] * 3)


def messages(**fields):
    return [{"text": post.text, "blocks": post.blocks} for post in answer_view(replace(ANSWER, **fields)).posts]


@settings(max_examples=60)
@given(texts, st.lists(citations, max_size=3), texts, st.sampled_from([1, 20]))
def test_any_answer_fits_and_stays_text(text, cited, remark, times):
    cited = tuple(cited) * times
    related = (replace(UNKNOWN.related[0], title=remark, path=remark, url=URL),) * 3
    remarks = {"notices": (remark,), "read_as": remark, "unanswered": remark, "related": related}
    sent = messages(text=f"So {text}", citations=cited, conflicts=(Conflict(remark, cited[:2]),), **remarks)
    assert len(sent) <= MAX_RESPONSES
    for message in sent:
        check_message(message)
        assert not set("<>") & set(message["text"])
        assert {
            node["type"] for node in nodes(message) if "rich_text" not in node.get("type", "rich_text")
        } <= OUR_TYPES
    for node in nodes(sent, "link"):
        shows_its_address = node["url"] == f"mailto:{node['text']}" if "text" in node else True
        assert (node["url"].startswith(URL.partition("#")[0]) or shows_its_address) and not set("<>| ") & set(
            node["url"]
        )


def test_steps_are_lists_with_their_authors_numbers():
    (post,) = answer_view(PASSAGE).posts
    sent = {"text": post.text, "blocks": post.blocks}
    check_message(sent)
    lists = [(it["style"], it["indent"], it.get("offset"), len(it["elements"])) for it in nodes(sent, "rich_text_list")]
    assert lists == [("ordered", 0, 2, 2), ("bullet", 1, None, 1), ("ordered", 0, 4, 1), ("bullet", 0, None, 2)]
    assert {"type": "text", "text": KEY, "style": {"bold": True}} in nodes(sent) and shown(sent).count(KEY) == 1
    assert {PORTAL, "mailto:hr@example.com", PASSAGE.related[0].url} <= set(links(sent))
    parts = [f"Read as: {PASSAGE.read_as}", "documents: contractors", "rated down", KEY, "Related pages", "hr: pay.md"]
    assert sorted(parts, key=shown(sent).index) == parts
    assert all(part in post.text for part in parts[:-1])


def test_a_procedure_of_six_hundred_words_is_whole_and_can_be_rated():
    step = f"Open `page` at {PORTAL}/{'a' * 60} and then press the green button."
    sent = messages(text="\n".join(f"{number}. {step}" for number in range(1, 61)))
    for message in sent:
        check_message(message)
    assert shown(*sent).count("the green button.") == 60 and list(nodes(sent, "button"))
    numbers = [it["offset"] + n for it in nodes(sent, "rich_text_list") for n, _ in enumerate(it["elements"], 1)]
    assert numbers == list(range(1, 61))


def test_no_answer_offers_pages_and_a_greeting_offers_nothing():
    (declined,), (greeted,) = (answer_view(answer).posts for answer in (UNKNOWN, GREETING))
    assert "Closest pagesSickness\nTell your manager." in shown({"blocks": declined.blocks})
    assert shown({"blocks": greeted.blocks}) == greeted.text == GREETING.text


@pytest.mark.capped
def test_the_largest_answer_keeps_its_warnings_and_sources_and_cannot_be_rated():
    wide = "😀" * 50_000
    cited = (replace(LEAVE, title=wide, url=URL + "a" * 1950),) * 50
    sent = messages(text=wide, notices=("It changed.", wide), citations=cited)
    assert len(sent) <= MAX_RESPONSES and not list(nodes(sent, "button"))
    assert all(part in shown(*sent) for part in ("too long for Slack", "It changed.", "[1] 😀", "More sources"))


def test_marks_are_links_except_in_code():
    (sent,) = messages(text="Run `a[1]` *now* [1][2]\n````sh\nb[1]\n```\n````\nDone.")
    (block,) = nodes(sent, "rich_text_preformatted")
    assert shown({"blocks": block}) == "b[1]\n```" and "Run a[1] *now* [1][2]" in shown(sent)
    assert [node["text"] for node in nodes(sent, "link")] == ["[1]", "Leave"]


def test_a_conflict_links_both_sides_and_the_unverified_is_not_called_checked():
    other = replace(LEAVE, title="Memo", url="https://docs.example.com/memo")
    (sent,) = messages(conflicts=(Conflict("Memo says 30", (LEAVE, other)),))
    assert "Sources disagree. Memo says 30" in shown(sent) and other.url in links(sent)
    (sent,) = messages(citations=(replace(LEAVE, check="unverified"),))
    assert "not verified, last confirmed" in shown(sent) and "checked" not in shown(sent)


@pytest.mark.parametrize(
    "url", ["file:///a.md", "javascript:x", "slack://open", "https://a:b@example.com", "", "!here"]
)
def test_only_the_web_is_linked(url):
    assert link("Leave", url) == [{"type": "text", "text": "Leave"}]


def test_a_proposal_is_answered_with_its_pull_request():
    post = change_view(Change("proposed", "c0", ("people/a.md",), "https://git.example.com/pull/7"), {})
    assert links({"blocks": post.blocks}) == ["https://git.example.com/pull/7"]


def test_a_citation_gives_its_position():
    assert "Leave, page 3" in shown(*messages(citations=(replace(LEAVE, position="page 3"),)))
