"""Who is speaking, who is listening, and whether the bot may answer. What Slack cannot tell us counts as no."""

import threading
import time
from dataclasses import dataclass

from msgspec import Struct

from ..config.slack import SlackSettings
from ..errors import UsageError
from .api import Place, Slack, SlackError

REMEMBER_SECONDS = 600
"""How long we trust what we know of a channel's other members. Whoever asks or rates is looked up each time."""
SINGLE_LOOKUPS = 20
"""For more people than this, the workspace's whole list costs fewer calls."""


class Refused(UsageError):
    """The message is for the person who was turned away."""


class Identity(Struct, frozen=True):
    team_id: str
    user_id: str
    bot_id: str | None = None
    enterprise_id: str | None = None


class _Profile(Struct, frozen=True):
    email: str | None = None


class _Enterprise(Struct, frozen=True):
    enterprise_id: str = ""


class _User(Struct, frozen=True):
    id: str
    team_id: str = ""
    real_name: str = ""
    profile: _Profile = _Profile()
    enterprise_user: _Enterprise = _Enterprise()
    deleted: bool = False
    is_bot: bool = False
    is_stranger: bool = False
    is_restricted: bool = False
    is_ultra_restricted: bool = False

    @property
    def is_guest(self) -> bool:
        return self.is_restricted or self.is_ultra_restricted


class _Channel(Struct, frozen=True):
    is_private: bool = True
    is_mpim: bool = False
    is_ext_shared: bool = False
    is_pending_ext_shared: bool = False


@dataclass(frozen=True, slots=True)
class Pass:
    email: str | None
    """None for someone of another organisation, which is free to give them any address."""
    is_private: bool
    """Whether what is said here must stay out of git."""


class Gate:
    def __init__(self, slack: Slack, us: Identity, settings: SlackSettings) -> None:
        self._slack, self._us, self._settings = slack, us, settings
        self._known: dict[str, tuple[float, _User]] = {}
        self._listed_at = float("-inf")
        self._listing = threading.Lock()

    def admit(self, place: Place) -> Pass:
        """Raises Refused."""
        try:
            user, channel = self._look_up(place.user), self._channel(place)
        except SlackError as error:
            raise Refused(f"I cannot tell who is asking, or where, so I must not answer. {error}") from error
        is_external = channel.is_ext_shared or channel.is_pending_ext_shared
        is_opened = place.channel in self._settings.external_channels
        if is_external and not is_opened:
            raise Refused("I do not answer where another organisation can read. Send me a direct message.")
        if not self._is_ours(user):
            if not is_opened:
                raise Refused("I answer only the members of the workspace that I belong to.")
            return Pass(None, is_private=True)
        if user.deleted or user.is_bot or (user.is_guest and not self._settings.allow_guests):
            raise Refused("I answer only full members of this workspace. Ask one of them.")
        if not user.profile.email:
            raise Refused("Slack does not tell me your e-mail address. The app needs the scope users:read.email.")
        is_unseen = bool(place.response_url)  # Slack shows a command to nobody else, even in a public channel
        return Pass(user.profile.email, is_unseen or channel.is_private or channel.is_mpim or is_external)

    def may_all_read(self, channel: str) -> bool:
        """Whether everyone in a channel may be told what the team knows."""
        if self._settings.allow_guests:
            return True
        try:
            members = set(self._slack.read_all("conversations.members", str, "members", channel=channel))
            if len(self._unknown(members)) > SINGLE_LOOKUPS:
                self._list_everyone()
            if len(unknown := self._unknown(members)) > SINGLE_LOOKUPS:
                # The list leaves out only people of other organisations, for whom this channel may have been opened.
                if channel not in self._settings.external_channels:
                    return False
                members -= unknown
            users = [self._recall(member) for member in members]
        except SlackError:
            return False
        return not any(user.is_guest and self._is_ours(user) and not user.deleted for user in users)

    def name(self, person: str) -> str:
        try:
            return self._recall(person).real_name or "someone"
        except SlackError:
            return "someone"

    def _channel(self, place: Place) -> _Channel:
        try:
            return self._slack.read("conversations.info", _Channel, "channel", channel=place.channel)
        except SlackError as error:
            # A command can come from a conversation that we are not in. Nobody else there sees our reply.
            if place.response_url and error.code == "channel_not_found":
                return _Channel()
            raise

    def _is_ours(self, user: _User) -> bool:
        same_enterprise = bool(self._us.enterprise_id) and user.enterprise_user.enterprise_id == self._us.enterprise_id
        return not user.is_stranger and (user.team_id == self._us.team_id or same_enterprise)

    def _look_up(self, person: str) -> _User:
        user = self._slack.read("users.info", _User, "user", user=person)
        self._known[person] = time.monotonic(), user
        return user

    def _recall(self, person: str) -> _User:
        return self._look_up(person) if self._unknown({person}) else self._known[person][1]

    def _unknown(self, people: set[str]) -> set[str]:
        oldest = time.monotonic() - REMEMBER_SECONDS
        return {person for person in people if person not in self._known or self._known[person][0] < oldest}

    def _list_everyone(self) -> None:
        with self._listing:
            if (now := time.monotonic()) - self._listed_at > REMEMBER_SECONDS:
                self._known |= {user.id: (now, user) for user in self._slack.read_all("users.list", _User, "members")}
                self._listed_at = now
