"""Inboxes and news fit Slack's limits, and their words stay text, whatever they hold."""

import random

import pytest

from freshwiki.compiler.results import Exhibit, Item, Update
from freshwiki.slack_bot.inbox_views import ACCEPT, home_view, inbox_messages, waiting_notice
from freshwiki.slack_bot.news_views import digest_message, news_listing, news_message
from freshwiki.slack_bot.rich_text import MAX_REPLIES
from tests.fakes.slack_socket import check_message, check_view, nodes, shown

PIECES = ["<!channel> ", "`a` ", "😀", "語", '"\\', "\n", "word ", "\x00", "```"]


def item(text, **fields):
    defaults = {"kind": "suggestion", "category": "people", "count": 2, "at": 1e9, "accept": "Keep this answer"}
    return Item(**{"id": "a1", "question": "Why?", "detail": text} | defaults | fields)


@pytest.mark.parametrize("seed", range(12))
def test_any_inbox_and_any_news_fit(seed):
    chance = random.Random(seed)
    pieces = chance.sample(PIECES, chance.choice([1, 2, len(PIECES)]))

    def text():
        return "".join(chance.choices(pieces, k=chance.choice([0, 3, 300, 2000])))

    url = f"https://example.com/{'a' * 1900}"
    items = [item(text(), question=text(), exhibits=(Exhibit("note", text(), text(), url),)) for _ in range(22)]
    updates = [Update("changed", text(), text(), text(), "hr", text(), None, 1e9, url) for _ in range(40)]
    listing = news_listing(updates, 30, is_on=True)
    inbox = inbox_messages(items)
    assert len(listing) <= MAX_REPLIES and len(inbox) <= MAX_REPLIES
    for post in [*inbox, *listing, waiting_notice(items), news_message(updates), digest_message(updates)]:
        check_message({"text": post.text, "blocks": post.blocks})
        assert not list(nodes(post.blocks, "mrkdwn")) and "<" not in post.text
    assert "Changed: " in shown({"blocks": news_message(updates).blocks})
    check_view(home_view(items, True, None))


def test_words_that_were_cut_cannot_be_accepted():
    def can_accept(text):
        return ACCEPT in [button["action_id"] for button in nodes(home_view([item(text)], True, None), "button")]

    assert can_accept("word " * 1000) and not can_accept("word " * 2000)
