"""Who wrote a Slack message, whether it was our own bot, and the names of the people and channels in it."""

import threading
from collections.abc import Sequence
from typing import NamedTuple

from ..net.http import at_once
from .api import Identity, Refusal, SlackApi
from .thread import SPOKEN, Message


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
        return [] if all(us.ids.intersection(message.people) for message in said) else said

    def names(self, messages: Sequence[Message]) -> dict[str, str]:
        ids = {id for message in messages for id in (*message.people, *message.channels)}
        at_once(self._learn, ids - self._names.keys())
        return {id: self._names[id] for id in ids}

    def diagnose(self) -> None:
        self._reader.name(self._reader.identity().user_id)
        self.meet()

    def close(self) -> None:
        self._bot.close()

    def _learn(self, id: str) -> None:
        with self._asking.setdefault(id, threading.Lock()):
            if id not in self._names:
                self._names[id] = self._channel_name(id) if id[0] in "CG" else self._person_name(id)

    def _person_name(self, id: str) -> str:
        try:
            return self._reader.name(id)
        except Refusal as refusal:
            if refusal.code not in ("user_not_found", "user_not_visible"):
                raise
            return ""

    def _channel_name(self, id: str) -> str:
        """Slack shows a private channel's name only to its members."""
        try:
            channel = self._reader.channel(id)
        except Refusal:  # the thread is worth reading without it
            return ""
        return channel.name if channel.is_public else ""
