"""Who wants messages, and when each person or channel may next be sent one."""

import time
from dataclasses import dataclass

import sqlalchemy as sa

from ..ledger.database import Database
from ..ledger.tables import followed, recipients, updates
from .heard import LOCAL_USER, TEAM

RETRY_SECONDS = 3600
"""After a message could not be sent, its recipient is not tried again for this long."""


@dataclass(frozen=True)
class Recipients:
    """Replicas agree through the ledger on which of them sends a message."""

    database: Database

    def is_on(self, name: str) -> bool:
        return all(is_on for (is_on,) in self.database.rows(sa.select(recipients.c.is_on).filter_by(name=name)))

    def turn(self, name: str, on: bool) -> None:
        self._add(name)
        self.database.rows(recipients.update().filter_by(name=name).values(is_on=on))

    def with_news_due(self, period: float) -> list[str]:
        """The addresses of those who may be sent a message now, and for whom something may be waiting."""
        changed = sa.select(followed.c.person).where(followed.c.found_at.is_not(None))
        unsent = sa.select(updates.c.person).where(~updates.c.seen, ~updates.c.sent)
        waiting = {person for (person,) in self.database.rows(changed.union(unsent))} - {LOCAL_USER, TEAM}
        not_due = sa.select(recipients.c.name).where(~_is_due(period))
        return sorted(waiting - {name for (name,) in self.database.rows(not_due)})

    def is_due(self, name: str, period: float) -> bool:
        return not self.database.rows(sa.select(recipients.c.name).filter_by(name=name).where(~_is_due(period)))

    def take_turn(self, name: str, period: float) -> bool:
        """The result is True for one caller in each period. It is taken before sending, so a crash repeats nothing."""
        self._add(name)
        take = recipients.update().filter_by(name=name).where(_is_due(period)).values(due=time.time() + period)
        return bool(self.database.rows(take.returning(recipients.c.name)))

    def retry_later(self, name: str) -> None:
        self.database.rows(recipients.update().filter_by(name=name).values(due=time.time() + RETRY_SECONDS))

    def _add(self, name: str) -> None:
        self.database.rows(self.database.upsert(recipients, replace=False), {"name": name, "is_on": True, "due": 0})


def _is_due(period: float) -> sa.ColumnElement[bool]:
    """A time that is more than two periods off was set before the clock went back."""
    now = time.time()
    return recipients.c.is_on & ((recipients.c.due <= now) | (recipients.c.due > now + 2 * period))
