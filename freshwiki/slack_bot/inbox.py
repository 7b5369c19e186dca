"""Shows owners their inbox, carries out their decisions, and tells them when something new waits."""

from collections.abc import Mapping, Sequence

import msgspec
from msgspec import Struct

from freshwiki.compiler.results import Change, Item

from ..wiki import Wiki
from .access import RequestRefused, SlackAccess
from .api import Place, Slack, SlackError
from .home import Outcomes
from .inbox_views import (
    ANSWER_FIELD,
    QUESTION_FIELD,
    UNTIL_FIELD,
    ItemButton,
    answer_form,
    inbox_messages,
    waiting_notice,
)
from .tasks import log_failure


class _FormMetadata(Struct, frozen=True):
    item: str
    place: Place


class InboxHandler:
    """The inbox in Slack. `Wiki` decides, at each step, who may see and close an item."""

    def __init__(self, wiki: Wiki, slack: Slack, access: SlackAccess, outcomes: Outcomes) -> None:
        self._wiki, self._slack, self._access, self._outcomes = wiki, slack, access, outcomes

    def show(self, id: str, place: Place) -> None:
        def send(email: str) -> None:
            if not self._wiki.owned(asker=email):
                raise RequestRefused("You own no category, so you have no inbox. The config lists the owners.")
            for post in inbox_messages(self._wiki.inbox(asker=email)):
                self._slack.reply_privately(place, post)

        self._outcomes.start(id, place, send)

    def accept(self, id: str, place: Place, item: str) -> None:
        self._outcomes.write(id, place, lambda email: self._wiki.resolve(item, asker=email))

    def dismiss(self, id: str, place: Place, item: str) -> None:
        self._outcomes.write(id, place, lambda email: self._wiki.dismiss(item, asker=email))

    def open_form(self, trigger: str, place: Place, value: str) -> None:
        item = msgspec.json.decode(value, type=ItemButton)
        form = answer_form(item, msgspec.json.encode(_FormMetadata(item.id, place)).decode())
        self._outcomes.start(trigger, place, lambda _: self._slack.open_form(trigger, form))

    def answer(self, id: str, user: str, metadata: str, typed: Mapping[str, str]) -> None:
        form, text = msgspec.json.decode(metadata, type=_FormMetadata), typed.get(ANSWER_FIELD, "")

        def resolve(email: str) -> Change:
            question, until = typed.get(QUESTION_FIELD), typed.get(UNTIL_FIELD)
            return self._wiki.resolve(form.item, text, asker=email, question=question, until=until)

        self._outcomes.submit(id, msgspec.structs.replace(form.place, user=user), text, resolve)

    def tell_owners(self) -> None:
        """Sends each owner one direct message about the items that they have not yet been told of."""
        settings = self._wiki.config.settings
        owners = [name for category in settings.categories.values() for name in category.owners]
        for email in sorted(settings.people([*owners, *settings.server.admins])):
            try:
                self._tell_owner(email)
            except SlackError as error:
                log_failure(error)

    def _tell_owner(self, email: str) -> None:
        key, items = f"slack:inbox:{email}", self._wiki.inbox(asker=email)
        before = self._wiki.note(key) or ""
        told = set(before.split())
        new = [item for item in items if item.id not in told]
        if new and (user := self._access.find_member(email)):
            self._send_once(key, user, new)
        # A claim expires, and an item may wait for longer. This note does not.
        if (waiting := " ".join(sorted(item.id for item in items))) != before:
            self._wiki.put_note(key, waiting)

    def _send_once(self, key: str, user: str, items: Sequence[Item]) -> None:
        """Each item is claimed before it is sent, so that neither a crash nor another replica repeats it."""
        attempt = int(self._wiki.note(f"{key}:attempt") or 0)
        if claimed := [item for item in items if self._wiki.is_first(f"{key}:{attempt}:{item.id}")]:
            try:
                self._slack.post(user, None, waiting_notice(claimed))
            except SlackError as error:
                if error.is_refusal:  # Nothing went out, so the next attempt may claim them again.
                    self._wiki.put_note(f"{key}:attempt", str(attempt + 1))
                raise
