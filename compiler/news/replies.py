"""Sends people the outcomes of their own requests at once. They are waiting, so these skip the day's one message."""

from collections.abc import Callable

import sqlalchemy as sa

from ..ledger.tables import updates
from ..results import Update
from .heard import LOCAL_USER, TEAM
from .mailbox import Mailbox, stored
from .service import NewsService

_REPLIES = ("answered", "dismissed")


def deliver_replies(news: NewsService, send: Callable[[str, list[Update]], bool]) -> None:
    """`send` returns False if its message did not go out. That is then sent by a later call."""
    database = news.recipients.database
    unsent = sa.select(updates.c.person).where(~updates.c.seen, ~updates.c.sent).distinct()
    people = {person for (person,) in database.rows(unsent)} - {LOCAL_USER, TEAM}
    for person in filter(news.is_on, sorted(people)):
        notices = stored(database, person, news.privacy.for_lists(news.privacy.audiences.of(person)))
        box = Mailbox(database, person, [notice for notice in notices if notice.update.kind in _REPLIES], ())
        # They are marked before they are sent, so that neither a crash nor another replica repeats them.
        if (taken := box.mark(seen=False)) and not send(person, [notice.update for notice in taken]):
            box.unmark(taken)
