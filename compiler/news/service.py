"""Gives people their updates, in a list or in a message. Access is decided here, each time that one is shown."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace

from freshwiki.errors import UsageError

from ..access import Access
from ..ledger.ledger import DAY
from ..logs import get_logger
from ..privacy.provenance import Provenance
from ..privacy.visibility import Privacy
from ..results import Update
from . import mailbox
from .followed import Following
from .heard import TEAM, person_of
from .history import MAX_LISTED, wiki_changes
from .mailbox import Mailbox, Notice
from .recipients import Recipients
from .watcher import Watcher

MAX_DAYS = 3650
DIGEST_DAYS = 7

log = get_logger(__name__)


@dataclass(frozen=True)
class NewsService:
    """An `asker` is an address, None for the local user, or empty for an anonymous caller, who has no news."""

    following: Following
    watcher: Watcher
    recipients: Recipients
    privacy: Privacy

    def tell(
        self, person: str | None, update: Update, provenance: Provenance, *, key: str, asked_at: float | None = None
    ) -> None:
        """Stores one update for one person, once for each key.

        `asked_at` is when its question was asked, so that the update leaves the ledger when that wording does.
        """
        if name := person_of(person):
            notice = Notice(key, update, provenance, update.at if asked_at is None else asked_at)
            mailbox.store(self.recipients.database, name, notice)

    def of_person(self, asker: str | None, days: float) -> list[Update]:
        """What has changed in the answers that this person was given, newest first."""
        since = _start_of(days)
        return [notice.update for notice in self._checked_mailbox(asker).notices if notice.update.at >= since]

    def of_wiki(self, access: Access, days: float) -> list[Update]:
        """What has changed in the wiki, newest first."""
        since, visibility = _start_of(days), self.privacy.for_lists(access)
        # A claim that has left its source is withheld at once, though only the lint takes it off the branch.
        withheld = [
            notice.update
            for notice in mailbox.stored(self.recipients.database, TEAM, visibility)
            if notice.update.at >= since and self.privacy.catalog.holding(notice.key, visibility.filter())
        ]
        updates = sorted([*withheld, *wiki_changes(self.privacy, visibility, since)], key=lambda update: -update.at)
        return list(map(self._with_link, updates[:MAX_LISTED]))

    def unseen(self, asker: str | None) -> int:
        return sum(not notice.seen for notice in self._mailbox(asker).notices) if self.is_on(asker) else 0

    def mark_seen(self, asker: str | None) -> None:
        self._mailbox(asker).mark(seen=True)

    def is_on(self, asker: str | None) -> bool:
        person = person_of(asker)
        return bool(person) and self.recipients.is_on(person)

    def turn(self, asker: str | None, on: bool) -> None:
        if not (person := person_of(asker)):
            raise UsageError("Only someone who is signed in gets news of changes. Sign in first.")
        self.recipients.turn(person, on)

    def deliver(self, send: Callable[[str, list[Update]], object]) -> int:
        return sum(self._deliver_to(address, send) for address in self.recipients.with_news_due(DAY))

    def deliver_digest(self, key: str, send: Callable[[list[Update]], object]) -> bool:
        name, period = f"(digest) {key}", DIGEST_DAYS * DAY
        if not self.recipients.is_due(name, period):
            return False
        updates = self.of_wiki(self.privacy.audiences.team, DIGEST_DAYS)
        if not (updates and self.recipients.take_turn(name, period)):
            return False
        return self._try_to_send(name, lambda: send(updates))

    def _deliver_to(self, address: str, send: Callable[[str, list[Update]], object]) -> bool:
        box = self._checked_mailbox(address)
        if all(notice.seen or notice.sent for notice in box.notices):
            box.mark(seen=False)  # What the person already knew need not be looked at again.
            return False
        if not (self.recipients.take_turn(address, DAY) and (unsent := box.mark(seen=False))):
            return False
        is_sent = self._try_to_send(address, lambda: send(address, [notice.update for notice in unsent]))
        if not is_sent:
            box.unmark(unsent)
        return is_sent

    def _try_to_send(self, name: str, send: Callable[[], object]) -> bool:
        try:
            send()
        except Exception as error:  # One recipient who cannot be reached must not hold up the others.
            log.warning("A message of news could not be sent (%s). It will be tried again", type(error).__name__)
            self.recipients.retry_later(name)
            return False
        return True

    def _mailbox(self, asker: str | None) -> Mailbox:
        """The person's updates as the last sync left them, which asks no model."""
        self.following.read_new_answers()
        return Mailbox.read(self.following, person_of(asker), self.privacy.for_lists(self.privacy.audiences.of(asker)))

    def _checked_mailbox(self, asker: str | None) -> Mailbox:
        """The person's updates, once each has been checked against its live source."""
        person, session = person_of(asker), self.watcher.session()
        self.following.read_new_answers()
        self.watcher.check_person(person, session)
        return Mailbox.read(self.following, person, self.privacy.for_reader(self.privacy.audiences.of(asker), session))

    def _with_link(self, update: Update) -> Update:
        state = self.privacy.fetcher.mirror.state(update.source, update.document)
        return replace(update, url=state.url) if state else update


def _start_of(days: float) -> float:
    if isinstance(days, bool) or not isinstance(days, int | float) or not 0 < days <= MAX_DAYS:
        raise UsageError(f"The number of days must be from 1 to {MAX_DAYS:,}, not {days!r:.40}.")
    return time.time() - days * DAY
