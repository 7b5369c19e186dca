"""One person's updates: those that are stored, and the changes that they have not been told yet."""

import time
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import msgspec
import sqlalchemy as sa

from ..freshness.evidence import key_of
from ..ledger.database import Database
from ..ledger.tables import followed, updates
from ..privacy.provenance import Provenance
from ..privacy.visibility import Visibility
from ..results import Update
from .followed import Followed, Following, encoded, oldest_kept
from .wording import untold


class Notice(NamedTuple):
    """An update, and what has become of it."""

    key: str
    update: Update
    provenance: Provenance
    asked_at: float
    seen: bool = False
    sent: bool = False

    def row(self, person: str) -> dict[str, object]:
        stored = {"content": encoded(self.update), "provenance": encoded(self.provenance), "at": self.update.at}
        state = {"asked_at": self.asked_at, "seen": self.seen, "sent": self.sent}
        return {"person": person, "key": self.key, **stored, **state}


def store(database: Database, person: str, notice: Notice) -> None:
    """Stores an update, unless the person already has one with its key."""
    database.rows(database.upsert(updates, replace=False), notice.row(person))


def remove(database: Database, person: str, keys: Iterable[str]) -> None:
    for key in keys:
        database.rows(updates.delete().filter_by(person=person, key=key))


def keep_only(database: Database, person: str, keys: Collection[str]) -> None:
    held = database.rows(sa.select(updates.c.key).filter_by(person=person))
    remove(database, person, [key for (key,) in held if key not in keys])


def stored(database: Database, person: str, visibility: Visibility) -> list[Notice]:
    """The person's stored updates that they may see now."""
    rows = database.rows(updates.select().where(updates.c.person == person, updates.c.asked_at > oldest_kept()))
    notices = [
        Notice(
            key=row.key,
            update=msgspec.json.decode(row.content, type=Update),
            provenance=msgspec.json.decode(row.provenance, type=Provenance),
            asked_at=row.asked_at,
            seen=row.seen,
            sent=row.sent,
        )
        for row in rows
    ]
    visibility.prefetch(notice.provenance for notice in notices)
    return [notice for notice in notices if visibility.allows(notice.provenance)]


@dataclass(frozen=True)
class Mailbox:
    """A person's updates at one moment, as they may see them.

    A change becomes a stored update only when it is told. Until then it follows its source, so it can be reverted.
    """

    database: Database
    person: str
    stored: Sequence[Notice]
    changes: Sequence[tuple[Followed, Notice | None]]

    @classmethod
    def read(cls, following: Following, person: str, visibility: Visibility) -> "Mailbox":
        database = following.ledger.database
        # The changes are read last, so that one which is being told just now is not met twice.
        notices = stored(database, person, visibility)
        statements = following.of_person(person) if following.with_news(person) else []
        changes = []
        for given, update, provenance in untold(statements, visibility.allows):
            key = key_of([given.id, str(given.found_at)])
            changes.append((given, Notice(key, update, provenance, given.asked_at) if update else None))
        return cls(database, person, notices, changes)

    @property
    def notices(self) -> list[Notice]:
        """All of them, newest first."""
        notices = [*self.stored, *(notice for _, notice in self.changes if notice)]
        return sorted(notices, key=lambda notice: -notice.update.at)

    def mark(self, *, seen: bool) -> list[Notice]:
        """Records that the person has seen all this, or is being sent it.

        Returns the notices that they had neither seen nor been sent, by this process or by any other.
        """
        state = {"seen": True} if seen else {"sent": True}
        own = updates.c.person == self.person
        with self.database.transaction() as connection:
            for given, notice in sorted(self.changes, key=lambda change: change[0].id):
                assert given.difference
                told = {"heard": encoded(given.difference.now), "heard_at": time.time()}
                is_first = connection.execute(given.update().values(difference=None, found_at=None, **told)).rowcount
                if is_first and notice:
                    connection.execute(self.database.upsert(updates, replace=False), notice.row(self.person))
            shown = updates.update().where(own, updates.c.key.in_([notice.key for notice in self.notices]))
            fresh = shown.where(~updates.c.seen, ~updates.c.sent).values(state).returning(updates.c.key)
            keys = set(connection.scalars(fresh))
            if seen:
                connection.execute(shown.where(~updates.c.seen).values(state))
        return [notice for notice in self.notices if notice.key in keys]

    def unmark(self, unsent: Sequence[Notice]) -> None:
        """Undoes `mark` after a message could not be sent."""
        keys = [notice.key for notice in unsent]
        of_changes = [notice.key for _, notice in self.changes if notice and notice.key in keys]
        own: sa.ColumnElement[bool] = updates.c.person == self.person
        with self.database.transaction() as connection:
            connection.execute(updates.update().where(own, updates.c.key.in_(keys)).values(sent=False))
            connection.execute(updates.delete().where(own, updates.c.key.in_(of_changes)))
            for given, notice in self.changes:
                if not notice or notice.key in keys:
                    connection.execute(followed.update().filter_by(id=given.id).values(given.row._asdict()))
