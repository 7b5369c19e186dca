"""What a source keeps between runs to save requests. Losing any of it costs time, and never a result."""

import tempfile
import threading
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Generic, TypeVar

import msgspec

V = TypeVar("V")


class Memo(Generic[V]):
    """A small table in the source's cache. Of several processes, the last to save wins."""

    def __init__(self, file: Path, shape: type[dict[str, V]]) -> None:
        self._file, self._shape = file, shape
        self._unsaved = False
        self._lock = threading.Lock()

    def get(self, key: str) -> V | None:
        with self._lock:
            return self._values.get(key)

    def starting_with(self, prefix: str) -> list[str]:
        with self._lock:
            return [key for key in self._values if key.startswith(prefix)]

    def set(self, key: str, value: V) -> None:
        with self._lock:
            self._unsaved |= self._values.get(key) != value
            self._values[key] = value

    def save(self) -> None:
        with self._lock, suppress(OSError):
            if self._unsaved:
                self._file.parent.mkdir(parents=True, exist_ok=True)
                with tempfile.NamedTemporaryFile(dir=self._file.parent, delete=False) as draft:
                    draft.write(msgspec.json.encode(self._values))
                Path(draft.name).replace(self._file)
                self._unsaved = False

    @cached_property
    def _values(self) -> dict[str, V]:
        try:
            return msgspec.json.decode(self._file.read_bytes(), type=self._shape)
        except (OSError, ValueError):
            return {}
