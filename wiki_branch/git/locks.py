"""Removes the ref locks that our own git left when it was killed. Any other lock may belong to a live git."""

import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

STALE_LOCK_SECONDS = 3.0  # Git holds a ref's lock for milliseconds.


class Locks:
    """Recognises and removes the lock files that a killed freshwiki left on one repository's refs.

    Use it only while holding the repository's writer lock, so that no other freshwiki is moving a ref.
    """

    def __init__(self, git_dir: Path) -> None:
        self._git_dir = git_dir
        self._record = git_dir / "freshwiki.moving"

    def clear_under(self, prefix: str) -> None:
        """Removes every stale lock in a folder of refs that only freshwiki writes."""
        for lock in list((self._git_dir / prefix).rglob("*.lock")):
            _remove_when_stale(lock)

    @contextmanager
    def moving(self, targets: Mapping[str, str | None]) -> Iterator[None]:
        """Records where refs are about to point, so that the next writer can recognise the locks if this one dies."""
        self._clear_recorded()
        self._record.write_text("".join(f"{name} {new or ''}\n" for name, new in targets.items()), encoding="utf-8")
        yield
        self._record.unlink()

    def _clear_recorded(self) -> None:
        try:
            began, lines = self._record.stat().st_mtime, self._record.read_text(encoding="utf-8").splitlines()
        except FileNotFoundError:
            return
        for name, _, commit in (line.partition(" ") for line in lines):
            lock = self._git_dir / f"{name}.lock"
            with suppress(FileNotFoundError, NotADirectoryError):
                # Git makes the lock empty, and then writes the new commit into it.
                content, made = lock.read_bytes().strip(), lock.stat().st_mtime
                is_ours = content == commit.encode() if content else made - began < STALE_LOCK_SECONDS
                if is_ours and made >= began:
                    _remove_when_stale(lock)


def _remove_when_stale(lock: Path) -> None:
    """The git of a killed freshwiki may still be running, so it gets time to finish."""
    deadline = time.monotonic() + STALE_LOCK_SECONDS
    with suppress(FileNotFoundError):
        seen = lock.stat()
        while time.time() - seen.st_mtime < STALE_LOCK_SECONDS and time.monotonic() < deadline:
            time.sleep(0.02)
            if lock.stat().st_mtime_ns != seen.st_mtime_ns:
                return
        lock.unlink()
