"""Connections to the ledger's database, SQLite or PostgreSQL, with its schema up to date."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from sqlalchemy.exc import ArgumentError, DBAPIError, TimeoutError

from freshwiki.compiler.cache import use_wal
from freshwiki.compiler.ledger import tables
from freshwiki.errors import ConfigError, NotSetUpError, ServiceError

Row = sa.Row[*tuple[Any, ...]]
_MIGRATION_LOCK = 0x66726573  # any number, so long as every replica uses the same
_version = sa.Table("alembic_version", sa.MetaData(), sa.Column("version_num", sa.String(32), primary_key=True))


def database_url(configured: str | None, state: Path) -> sa.URL:
    if configured is None:
        return sa.URL.create("sqlite", database=str(state / "ledger.db"))
    try:
        url = sa.make_url(configured)
    except (ArgumentError, ValueError) as error:
        raise ConfigError("database is not a URL. Write it as postgresql://user@host/name.") from error
    if url.get_backend_name() not in ("postgresql", "postgres"):
        raise ConfigError("database must be a postgresql:// URL. Leave it out to use SQLite.")
    return url.set(drivername="postgresql+psycopg")


class Database:
    def __init__(self, url: sa.URL) -> None:
        self.url = url
        self.is_sqlite = url.get_backend_name() == "sqlite"
        self._lock = threading.Lock()
        self._held: sa.Connection | None = None
        try:
            self._engine = sa.create_engine(
                url,
                connect_args={"timeout": 60} if self.is_sqlite else {"connect_timeout": 5},
                pool_pre_ping=not self.is_sqlite,
                hide_parameters=True,
            )
        except ImportError as error:
            raise NotSetUpError("PostgreSQL needs its driver. Install freshwiki with the `postgres` extra.") from error
        if self.is_sqlite:
            sa.event.listen(self._engine, "connect", lambda connection, _: use_wal(connection))
        self._migrate()

    @contextmanager
    def transaction(self) -> Iterator[sa.Connection]:
        """On disk when it ends."""
        try:
            with self._engine.begin() as connection:
                yield connection
        except (DBAPIError, TimeoutError) as error:
            raise self._failure(error) from error

    def rows(self, statement: sa.Executable, parameters: dict[str, Any] | None = None) -> list[Row]:
        with self.transaction() as connection:
            return list(connection.execute(statement, parameters))

    def quickly(self, statement: sa.Executable, parameters: dict[str, Any]) -> list[Row]:
        """For what every question runs. A write survives a killed process, though maybe not a power cut."""
        with self._lock:
            try:
                try:
                    return self._on_held_connection(statement, parameters)
                except DBAPIError as error:
                    if not error.connection_invalidated:
                        raise
                    self._release()  # the server has restarted since the last question
                    return self._on_held_connection(statement, parameters)
            except DBAPIError as error:
                self._release()
                raise self._failure(error) from error

    def _on_held_connection(self, statement: sa.Executable, parameters: dict[str, Any]) -> list[Row]:
        if self._held is None:
            self._held = self._engine.connect().execution_options(isolation_level="AUTOCOMMIT")
            self._held.detach()  # the pool must not hand on its weaker settings
            if self.is_sqlite:
                self._held.exec_driver_sql("pragma synchronous = normal")
        result = self._held.execute(statement, parameters)
        return list(result.fetchall()) if result.returns_rows else []

    def _release(self) -> None:
        if self._held is not None:
            self._held.close()
            self._held = None

    def upsert(self, table: sa.Table, *, replace: bool) -> sa.Insert:
        """An insert that replaces, or leaves alone, a row with the same key."""
        from sqlalchemy.dialects import sqlite

        insert: Any = sqlite.insert(table)
        if not self.is_sqlite:
            from sqlalchemy.dialects import postgresql

            insert = postgresql.insert(table)
        values = {column.name: insert.excluded[column.name] for column in table.columns if not column.primary_key}
        keys = table.primary_key.columns
        statement: sa.Insert = (
            insert.on_conflict_do_update(index_elements=keys, set_=values)
            if replace
            else insert.on_conflict_do_nothing()
        )
        return statement

    def _failure(self, error: Exception) -> ServiceError:
        cause = str(getattr(error, "orig", error)).strip().partition("\n")[0]
        mend = (
            "Free some disk space, or restore .freshwiki/ledger.db." if self.is_sqlite else "Check the database server."
        )
        return ServiceError(f"The ledger failed: {cause}. {mend}")

    def _migrate(self) -> None:
        with self.transaction() as connection:
            if _revision(connection) == tables.REVISION:
                return
        with self.transaction() as connection:
            connection.exec_driver_sql(
                "begin immediate" if self.is_sqlite else f"select pg_advisory_xact_lock({_MIGRATION_LOCK})"
            )
            if (
                _revision(connection) is None
            ):  # a new ledger needs no history, nor the time that importing Alembic takes
                tables.metadata.create_all(connection)
                _version.create(connection, checkfirst=True)
                connection.execute(_version.insert().values(version_num=tables.REVISION))
            elif _revision(connection) != tables.REVISION:
                upgrade(connection)

    def close(self) -> None:
        with self._lock:
            self._release()
        self._engine.dispose()


def _revision(connection: sa.Connection) -> str | None:
    return connection.scalar(_version.select()) if sa.inspect(connection).has_table(_version.name) else None


def upgrade(connection: sa.Connection) -> None:
    from alembic import command, config, util

    settings = config.Config(attributes={"connection": connection})
    settings.set_main_option("script_location", str(Path(__file__).with_name("migrations")).replace("%", "%%"))
    try:
        command.upgrade(settings, "head")
    except util.CommandError as error:
        raise NotSetUpError("The ledger was written by a newer freshwiki. Upgrade this one.") from error
