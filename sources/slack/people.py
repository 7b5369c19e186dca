"""Who wrote a Slack message, whether it was our own bot, and the names of the people and channels in it."""

import threading
from collections.abc import Sequence
from typing import NamedTuple

from ..net.concurrency import at_once
from .api import SlackApi, SlackRefusal, TokenIdentity
from .thread import SPOKEN, SlackMessage


class _OwnIdentity(NamedTuple):
    reader: TokenIdentity
    ids: frozenset[str]
    """The user and bot ids under which our bots post."""
    knows_chat_bot: bool


class People:
    """Looks up names, and tells our own bot's messages from those of people. Its methods may raise HttpError.

    `reader` holds the token that reads channels, and `bot` holds the token of our chat bot.
    """

    def __init__(self, reader: SlackApi, bot: SlackApi) -> None:
        self._reader, self._bot = reader, bot
        self._own: _OwnIdentity | None = None
        self._names: dict[str, str] = {}
        self._lookup_locks: dict[str, threading.Lock] = {}

    def own_identity(self) -> _OwnIdentity:
        """Asks Slack whom our tokens belong to, and remembers the answer."""
        if not self._own:
            has_second_token = self._bot.token_env != self._reader.token_env and self._bot.has_token
            identities = at_once(SlackApi.identity, [self._reader, self._bot] if has_second_token else [self._reader])
            ids = frozenset(
                id for identity in identities if identity.bot_id for id in (identity.bot_id, identity.user_id)
            )
            knows_chat_bot = self._bot.has_token and bool(identities[-1].bot_id)
            self._own = _OwnIdentity(reader=identities[0], ids=ids, knows_chat_bot=knows_chat_bot)
        return self._own

    @property
    def workspace(self) -> str:
        return self.own_identity().reader.url.rstrip("/")

    def evidence(self, thread: Sequence[SlackMessage]) -> list[SlackMessage]:
        """Leaves out notices and our own answers, which must never come back as a source."""
        own = self.own_identity()

        def may_be_our_bot(message: SlackMessage) -> bool:
            return bool(own.ids & {message.bot_id, message.user}) or bool(message.bot_id and not own.knows_chat_bot)

        spoken = [message for message in thread if message.subtype in SPOKEN and message.mrkdwn.strip()]
        spoken = [message for message in spoken if not may_be_our_bot(message)]
        # A question that was put to us would otherwise be the best match for itself.
        return [] if all(own.ids.intersection(message.people) for message in spoken) else spoken

    def names(self, messages: Sequence[SlackMessage]) -> dict[str, str]:
        ids = {id for message in messages for id in (*message.people, *message.channels)}
        at_once(self._look_up_name, ids - self._names.keys())
        return {id: self._names[id] for id in ids}

    def diagnose(self) -> None:
        self._reader.name(self._reader.identity().user_id)
        self.own_identity()

    def close(self) -> None:
        self._bot.close()

    def _look_up_name(self, id: str) -> None:
        with self._lookup_locks.setdefault(id, threading.Lock()):
            if id not in self._names:
                self._names[id] = self._channel_name(id) if id[0] in "CG" else self._person_name(id)

    def _person_name(self, id: str) -> str:
        try:
            return self._reader.name(id)
        except SlackRefusal as refusal:
            if refusal.code not in ("user_not_found", "user_not_visible"):
                raise
            return ""

    def _channel_name(self, id: str) -> str:
        """Returns a public channel's name, or "", because Slack shows a private channel's name only to its members."""
        try:
            channel = self._reader.channel(id)
        except SlackRefusal:  # The thread is worth reading without the name.
            return ""
        return channel.name if channel.is_public else ""
