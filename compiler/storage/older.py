"""Finds and reads the caches that an older build left."""

import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import Any


def older_folders(own: Path) -> list[Path]:
    """The caches beside this one that have a lower version in their names."""
    return [folder for folder in own.parent.glob("v[0-9]*") if _version(folder) < _version(own)]


def rows_in(folder: Path, query: str) -> Iterator[Any]:
    """A cache that cannot be read, or that lacks the table, has no rows."""
    uri = f"{(folder / 'cache.db').absolute().as_uri()}?mode=rw"
    with suppress(sqlite3.Error), closing(sqlite3.connect(uri, uri=True)) as db:
        yield from db.execute(query)


def _version(folder: Path) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", folder.name)]
