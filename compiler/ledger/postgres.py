"""A PostgreSQL connection that gives up on a silent server. libpq would wait for ever, as would every question."""

from typing import Any, TypeVar

import psycopg
from psycopg.abc import PQGen

CONNECT_SECONDS = 5
REPLY_SECONDS = 20

T = TypeVar("T")


class _Impatient(psycopg.Connection[Any]):
    def wait(self, gen: PQGen[T], interval: float = 0.1, timeout: float | None = None) -> T:
        try:
            return super().wait(gen, interval, timeout or REPLY_SECONDS)
        except psycopg.OperationalError as error:
            if self.pgconn.transaction_status != psycopg.pq.TransactionStatus.ACTIVE:
                raise
            self.close()  # the reply may yet come, and be taken for the next statement's
            raise psycopg.OperationalError(f"the server gave no reply in {REPLY_SECONDS} s") from error


def connect(_dialect: object, _record: object, arguments: list[Any], options: dict[str, Any]) -> _Impatient:
    """For SQLAlchemy's `do_connect` event."""
    return _Impatient.connect(*arguments, **{"connect_timeout": CONNECT_SECONDS, **options})
