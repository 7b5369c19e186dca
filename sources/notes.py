"""Small records, kept between processes. Losing one costs a request and nothing else."""

import hashlib
import os
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Generic, TypeVar

import msgspec

T = TypeVar("T")


class Notes(Generic[T]):
    def __init__(self, folder: Path, shape: type[T]) -> None:
        self._folder, self._shape = folder, shape

    def get(self, key: str) -> T | None:
        with suppress(OSError, msgspec.DecodeError):
            return msgspec.msgpack.decode(self._file(key).read_bytes(), type=self._shape)
        return None

    def put(self, key: str, note: T) -> None:
        with suppress(OSError):
            self._folder.mkdir(parents=True, exist_ok=True)
            with tempfile.NamedTemporaryFile(dir=self._folder, delete=False) as draft:
                draft.write(msgspec.msgpack.encode(note))
            os.replace(draft.name, self._file(key))

    def _file(self, key: str) -> Path:
        return self._folder / hashlib.sha256(key.encode()).hexdigest()[:32]
