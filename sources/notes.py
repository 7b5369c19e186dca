"""What a source keeps between runs to save requests. Losing any of it costs time, and never a result."""

import hashlib
import tempfile
import threading
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Generic, TypeVar

import msgspec

from freshwiki.config.state import make_folder

T = TypeVar("T")


class Notes(Generic[T]):
    """Cached records with a file for each, so that one record is read or written without the rest."""

    def __init__(self, folder: Path, shape: type[T]) -> None:
        self._folder, self._shape = folder, shape

    def get(self, key: str) -> T | None:
        with suppress(OSError, msgspec.DecodeError):
            return msgspec.msgpack.decode(self._file(key).read_bytes(), type=self._shape)
        return None

    def put(self, key: str, note: T) -> None:
        with suppress(OSError):
            _write_whole(self._file(key), msgspec.msgpack.encode(note))

    def _file(self, key: str) -> Path:
        return self._folder / hashlib.sha256(key.encode()).hexdigest()[:32]


class Memo(Generic[T]):
    """A small cached table that is kept in one file. When several processes save it, the last one wins."""

    def __init__(self, file: Path, shape: type[dict[str, T]]) -> None:
        self._file, self._shape = file, shape
        self._unsaved = False
        self._lock = threading.Lock()

    def get(self, key: str) -> T | None:
        with self._lock:
            return self._values.get(key)

    def starting_with(self, prefix: str) -> list[str]:
        with self._lock:
            return [key for key in self._values if key.startswith(prefix)]

    def common_keys(self, other: Mapping[str, object]) -> list[str]:
        with self._lock:
            return list(self._values.keys() & other.keys())

    def set(self, key: str, value: T) -> None:
        with self._lock:
            self._unsaved |= self._values.get(key) != value
            self._values[key] = value

    def copy(self) -> dict[str, T]:
        with self._lock:
            return dict(self._values)

    def values(self) -> list[T]:
        with self._lock:
            return list(self._values.values())

    def discard(self, keys: Iterable[str]) -> None:
        with self._lock:
            for key in keys:
                self._unsaved |= self._values.pop(key, None) is not None

    def save(self) -> None:
        with self._lock, suppress(OSError):
            if self._unsaved:
                _write_whole(self._file, msgspec.json.encode(self._values))
                self._unsaved = False

    @cached_property
    def _values(self) -> dict[str, T]:
        try:
            return msgspec.json.decode(self._file.read_bytes(), type=self._shape)
        except (OSError, ValueError):
            return {}


def _write_whole(file: Path, data: bytes) -> None:
    """Another process sees the old file or the new one, and never a part."""
    make_folder(file.parent)
    with tempfile.NamedTemporaryFile(dir=file.parent, delete=False) as draft:
        draft.write(data)
    Path(draft.name).replace(file)
