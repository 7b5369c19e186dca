"""A PostgreSQL connection that gives up on a silent server. libpq would wait for ever, and so would every question."""

from typing import Any, TypeVar

import psycopg
from psycopg.abc import PQGen

CONNECT_SECONDS = 5
REPLY_SECONDS = 20

T = TypeVar("T")


class _ConnectionWithDeadline(psycopg.Connection[Any]):
    def wait(self, gen: PQGen[T], interval: float = 0.1, timeout: float | None = None) -> T:
        try:
            return super().wait(gen, interval, timeout or REPLY_SECONDS)
        except psycopg.OperationalError as error:
            if self.pgconn.transaction_status != psycopg.pq.TransactionStatus.ACTIVE:
                raise
            self.close()  # A late reply could be mistaken for the reply to the next statement.
            raise psycopg.OperationalError(f"the server gave no reply in {REPLY_SECONDS} s") from error


def connect(
    _dialect: object, _record: object, arguments: list[Any], options: dict[str, Any]
) -> _ConnectionWithDeadline:
    """Opens a connection. This is a handler for SQLAlchemy's `do_connect` event."""
    return _ConnectionWithDeadline.connect(*arguments, **{"connect_timeout": CONNECT_SECONDS, **options})
