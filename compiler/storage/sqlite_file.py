"""A SQLite database that may be deleted, or replaced by another, while it is open."""

import os
import sqlite3
from pathlib import Path

from freshwiki.config.state import make_folder


class FileReplaced(sqlite3.OperationalError):
    """The path no longer leads to the database that was opened."""


class SqliteFile:
    """The file that was at a path when it was opened. It gives connections to that file and never to another."""

    def __init__(self, path: Path) -> None:
        """Makes the file if there is none."""
        self._path = os.fspath(path)
        self._uri = f"{path.absolute().as_uri()}?mode=rw"  # In this mode, connecting never makes a file.
        if not path.exists():
            _create(path)
        self._identity = _identity(self._path)
        self._held_open = self.connect()  # While the file is open, no new file can be given its inode.

    def is_in_place(self) -> bool:
        """False once the file has been deleted or replaced, or this has been closed."""
        return self._identity is not None and _identity(self._path) == self._identity

    def connect(self, timeout: float = 60) -> sqlite3.Connection:
        """Any thread may use the connection, one at a time. Raises FileReplaced."""
        if self.is_in_place():
            connection = sqlite3.connect(self._uri, timeout, uri=True, check_same_thread=False)
            if self.is_in_place():
                return connection
            connection.close()
        raise FileReplaced(f"{self._path} was deleted or replaced")

    def close(self) -> None:
        self._identity = None
        self._held_open.close()


def _identity(path: str) -> tuple[int, int] | None:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_dev, status.st_ino


def _create(path: Path) -> None:
    """A deleted database may have left its write-ahead log, which is still in use and must not be shared."""
    make_folder(path.parent)
    leftovers = [Path(f"{path}-wal"), Path(f"{path}-shm")]
    if any(file.exists() for file in leftovers):
        from filelock import FileLock

        with FileLock(f"{path}.lock"):
            if not path.exists():  # Otherwise the log belongs to a database that another process has just made.
                for file in leftovers:
                    file.unlink(missing_ok=True)
    sqlite3.connect(path).close()
