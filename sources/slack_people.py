"""Who wrote a Slack message: their name, and whether it was our own bot."""

import threading
from collections.abc import Sequence
from typing import NamedTuple

from freshwiki.sources.http import at_once
from freshwiki.sources.slack_api import Identity, Refusal, SlackApi
from freshwiki.sources.slack_thread import SPOKEN, Message


class _Us(NamedTuple):
    reader: Identity
    ids: frozenset[str]
    """Those under which our bots post."""
    knows_chat_bot: bool


class People:
    """`reader` holds the token that reads channels, and `bot` that of our chat bot. Methods raise HttpError."""

    def __init__(self, reader: SlackApi, bot: SlackApi) -> None:
        self._reader, self._bot = reader, bot
        self._us: _Us | None = None
        self._names: dict[str, str] = {}
        self._asking: dict[str, threading.Lock] = {}

    def meet(self) -> _Us:
        """Learns who we are, once."""
        if not self._us:
            other = self._bot.token_env != self._reader.token_env and self._bot.has_token
            identities = at_once(SlackApi.identity, [self._reader, self._bot] if other else [self._reader])
            ids = frozenset(id for it in identities if it.bot_id for id in (it.bot_id, it.user_id))
            self._us = _Us(identities[0], ids, self._bot.has_token and bool(identities[-1].bot_id))
        return self._us

    @property
    def workspace(self) -> str:
        return self.meet().reader.url.rstrip("/")

    def evidence(self, thread: Sequence[Message]) -> list[Message]:
        """Leaves out notices and our own answers, which must never come back as a source."""
        us = self.meet()

        def may_be_ours(message: Message) -> bool:
            return bool(us.ids & {message.bot_id, message.user}) or bool(message.bot_id and not us.knows_chat_bot)

        said = [message for message in thread if message.subtype in SPOKEN and message.mrkdwn.strip()]
        said = [message for message in said if not may_be_ours(message)]
        # A question that was put to us would otherwise be the best match for itself.
        return [] if len(said) == 1 and us.ids.intersection(said[0].people) else said

    def names(self, messages: Sequence[Message]) -> dict[str, str]:
        people = {person for message in messages for person in message.people}
        at_once(self._learn, people - self._names.keys())
        return {person: self._names[person] for person in people}

    def diagnose(self) -> None:
        self._reader.name(self._reader.identity().user_id)
        self.meet()

    def close(self) -> None:
        self._bot.close()

    def _learn(self, person: str) -> None:
        with self._asking.setdefault(person, threading.Lock()):
            if person not in self._names:
                try:
                    self._names[person] = self._reader.name(person)
                except Refusal as refusal:
                    if refusal.code not in ("user_not_found", "user_not_visible"):
                        raise
                    self._names[person] = ""
