"""The disposable store behind mirrors, indexes and pins. Whatever is here can be worked out again."""

import os
import secrets
import shutil
import sqlite3
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from hashlib import sha256
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from tenacity import retry, retry_if_exception, stop_after_delay, wait_random

T = TypeVar("T")
LAYOUT = "v1"
"""Names the folder. Raise it when the schema, or how text is split or indexed, changes."""

_SCHEMA = """
create table meta (key text primary key, value) without rowid;

create table documents (
    source text, id text, token text, digest text, title text, url text, resource text,
    read_at real, checked_at real, problem text, primary key (source, id)
) without rowid;
create table texts (source text, id text, text text, unique (source, id));
create table listed (source text, id text, primary key (source, id)) without rowid;
create table passages (
    id integer primary key autoincrement, hash integer, labels text,
    source text, document text, start integer, "end" integer, place text
);
create index passages_of_document on passages (source, document);

create table entries (
    id integer primary key autoincrement, hash integer, labels text,
    store text, path text unique, entry_id text, category text, title text, snippet text,
    folder text, summary text, words text, text text
);
create index entries_by_id on entries (entry_id);
create index entries_by_folder on entries (folder);
create table invalid (path text primary key, store text, problem text) without rowid;
create table questions (entry integer references entries on delete cascade, key text, category text, text text);
create table claims (entry integer references entries on delete cascade, key text, source text, document text);
create table links (entry integer references entries on delete cascade, target text);
create table disputes (path text, store text, claim text, other text, summary text);
create index questions_by_key on questions (key);
create index questions_of_entry on questions (entry);
create index questions_of_category on questions (category);
create index claims_by_key on claims (key);
create index claims_of_entry on claims (entry);
create index claims_of_document on claims (source, document);
create index links_of_entry on links (entry);
create index links_by_target on links (target);
create index disputes_by_claim on disputes (claim);

create table removed (seq integer primary key autoincrement, shelf text, id integer);
create trigger passage_removed after delete on passages
    begin insert into removed (shelf, id) values ('passages', old.id); end;
create trigger entry_removed after delete on entries
    begin insert into removed (shelf, id) values ('entries', old.id); end;

create table vectors (model text, hash integer, vector blob, unique (model, hash));
create table pins (claim text primary key, pin blob);
create table surveys (key text primary key, survey blob);
"""


class DamagedCache(Exception):
    """A file of the cache cannot be read. The mend is to delete the cache and start again."""


def is_damage(error: BaseException) -> bool:
    # A short read is of a database that was deleted from beside a log that another process has open.
    names = ("SQLITE_CORRUPT", "SQLITE_NOTADB", "SQLITE_IOERR_SHORT_READ")
    if isinstance(error, sqlite3.Error):
        is_garbled = str(error).startswith(("Could not decode", "no such table"))  # these have no code of their own
        return is_garbled or getattr(error, "sqlite_errorname", "").startswith(names)
    return isinstance(error, DamagedCache)


def reader(type: type[T]) -> Callable[[bytes], T]:
    """Of a JSON value that the cache holds."""
    decode = msgspec.json.Decoder(type).decode

    def read(stored: bytes) -> T:
        try:
            return decode(stored)
        except (msgspec.DecodeError, UnicodeDecodeError) as error:
            raise DamagedCache from error

    return read


def content_hash(text: str) -> int:
    return int.from_bytes(sha256(text.encode()).digest()[:8], signed=True)


def listed(values: Sequence[object]) -> str:
    """One parameter for `in (select value from json_each(?))`, however many the values."""
    return msgspec.json.encode(values).decode()


# Switching a new database to WAL does not wait for a busy one, as every other statement does.
@retry(
    retry=retry_if_exception(lambda error: getattr(error, "sqlite_errorname", "") == "SQLITE_BUSY"),
    wait=wait_random(0, 0.05),
    stop=stop_after_delay(30),
    reraise=True,
)
def use_wal(connection: sqlite3.Connection) -> None:
    connection.execute("pragma journal_mode = wal")


class Cache:
    def __init__(self, root: Path) -> None:
        self.folder = root / LAYOUT
        self._file = str(self.folder / "cache.db")
        self._local = threading.local()
        self._writer = threading.RLock()  # threads queue here, which is fairer than SQLite's sleep and retry
        self.folder.mkdir(parents=True, exist_ok=True)
        self._connection.execute("pragma page_size = 16384")  # takes effect in a new file; documents are large rows
        use_wal(self._connection)
        if not self.one("select 1 from sqlite_master"):
            self._create()
        self.epoch = str(self.get("epoch"))
        """Sequence numbers mean something only within one epoch."""
        self._inode = os.stat(self._file).st_ino
        self._anchor: object = self._connection  # while the file is open, no new cache can be given its inode

    def _create(self) -> None:
        with self.writing() as db:
            if not self.one("select 1 from sqlite_master"):
                for statement in _SCHEMA.split(";\n"):
                    db.execute(statement)
                self.put("epoch", secrets.token_hex(8))

    @property
    def _connection(self) -> sqlite3.Connection:
        try:
            connection: sqlite3.Connection = self._local.connection
        except AttributeError:
            connection = self._local.connection = sqlite3.connect(self._file, timeout=300, isolation_level=None)
            connection.execute("pragma synchronous = normal")
            connection.execute("pragma foreign_keys = on")
            connection.execute("pragma wal_autocheckpoint = 4000")  # 64 MB: a first load does not stop for the disk
        return connection

    def is_intact(self) -> bool:
        """False once someone has deleted or replaced it."""
        try:
            return os.stat(self._file).st_ino == self._inode
        except OSError:
            return False

    def rows(self, sql: str, *parameters: object) -> list[Any]:
        return self._connection.execute(sql, parameters).fetchall()

    def one(self, sql: str, *parameters: object) -> Any:
        """The first column of the first row, or None."""
        row = self._connection.execute(sql, parameters).fetchone()
        return row[0] if row else None

    def get(self, key: str) -> Any:
        return self.one("select value from meta where key = ?", key)

    def put(self, key: str, value: object) -> None:
        with self.writing() as db:
            db.execute("insert or replace into meta values (?, ?)", (key, value))

    def sequence(self, table: str) -> int:
        """The highest id that this table has ever given."""
        return int(self.one("select seq from sqlite_sequence where name = ?", table) or 0)

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        """One transaction, or part of the one that this thread has open."""
        connection = self._connection
        if connection.in_transaction:
            yield connection
            return
        with self._writer, connection:
            connection.execute("begin immediate")
            yield connection

    def close(self) -> None:
        self._anchor = None
        self._local = threading.local()  # each thread's connection closes when its last use ends


def discard(root: Path) -> None:
    shutil.rmtree(root / LAYOUT, ignore_errors=True)
