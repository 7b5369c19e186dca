"""Sends people their news and channels their digest, and lets people turn their news off."""

from functools import partial

from freshwiki.compiler.results import Update

from ..wiki import Wiki
from .access import SlackAccess
from .api import Place, Slack, SlackError
from .controls import buttons
from .home import Outcomes
from .news_views import digest_message, news_listing, news_message, news_switch
from .rich_text import Post, notice
from .tasks import log_failure

LISTED_DAYS = 30


class NewsHandler:
    """`Wiki.news` decides who is due a message, and sees to it that none is sent twice."""

    def __init__(self, wiki: Wiki, slack: Slack, access: SlackAccess, outcomes: Outcomes) -> None:
        self._wiki, self._slack, self._access, self._outcomes = wiki, slack, access, outcomes

    def deliver(self) -> None:
        self._wiki.news.deliver_replies(self._send_replies)
        self._wiki.news.deliver(self._send_to_person)
        for channel in self._wiki.config.settings.slack.digest_channels:
            self._wiki.news.deliver_digest(f"slack:{channel}", partial(self._send_to_channel, channel))

    def show(self, id: str, place: Place) -> None:
        def send(email: str) -> None:
            updates = self._wiki.changes(LISTED_DAYS, asker=email, mine=True)
            for post in news_listing(updates, LISTED_DAYS, is_on=self._wiki.news.is_on(email)):
                self._slack.reply_privately(place, post)
            self._wiki.news.mark_seen(email)

        self._outcomes.start(id, place, send)

    def turn(self, id: str, place: Place, *, on: bool) -> None:
        def switch(email: str) -> None:
            self._wiki.news.turn(email, on)
            post = notice("I will tell you when an answer changes." if on else "I will send you no more news.")
            undo = [] if place.is_home else [buttons(news_switch(is_on=on))]
            self._outcomes.tell(place, Post(post.text, [*post.blocks, *undo]))

        self._outcomes.start(id, place, switch)

    def _send_replies(self, email: str, updates: list[Update]) -> bool:
        try:
            self._send_to_person(email, updates)
        except SlackError as error:
            log_failure(error)
            return False
        return True

    def _send_to_person(self, email: str, updates: list[Update]) -> None:
        """Someone who is not a member in Slack still finds their news in the web app."""
        if user := self._access.find_member(email):
            self._post(user, news_message(updates))

    def _send_to_channel(self, channel: str, updates: list[Update]) -> None:
        if category := self._wiki.config.settings.slack.channels.get(channel):
            updates = [update for update in updates if (update.entry or "").startswith(f"{category}/")]
        try:
            self._access.require_team_only(channel)
            if updates:
                self._post(channel, digest_message(updates))
        except SlackError as error:
            log_failure(SlackError(f"The digest for {channel} was not sent. {error}"))
            raise

    def _post(self, channel: str, post: Post) -> None:
        """Raises only if the message surely did not go out, because it is then sent again."""
        try:
            self._slack.post(channel, None, post)
        except SlackError as error:
            if error.is_refusal:
                raise
            log_failure(error)
