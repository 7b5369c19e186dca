"""Who is signed in to the web app."""

import secrets
import time
from hashlib import sha256

import sqlalchemy as sa

from .database import Database
from .tables import sessions

_EMAIL = sa.select(sessions.c.email).where(
    sessions.c.key == sa.bindparam("key"), sessions.c.expires > sa.bindparam("now")
)


class Sessions:
    """The sessions that have begun and not ended. They are in the ledger, so every replica agrees on them."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def begin(self, email: str, seconds: float) -> str:
        """Begins a session, and returns the token that identifies it."""
        token = secrets.token_urlsafe(32)
        self._database.rows(sessions.insert(), {"key": _key(token), "email": email, "expires": time.time() + seconds})
        return token

    def email_of(self, token: str) -> str | None:
        """The address of the person who is signed in, or None if the session has ended or expired."""
        rows = self._database.quickly(_EMAIL, {"key": _key(token), "now": time.time()})
        return rows[0].email if rows else None

    def end(self, token: str) -> None:
        self._database.rows(sessions.delete().where(sessions.c.key == _key(token)))


def _key(token: str) -> str:
    """Only a hash is stored, so a copy of the ledger signs nobody in."""
    return sha256(token.encode()).hexdigest()
