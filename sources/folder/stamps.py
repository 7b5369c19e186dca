"""Tells from a file's metadata whether it may have changed."""

import os
import time

SETTLE_NS = 2_000_000_000  # The coarsest timestamps in use, those of FAT, move every two seconds.
_MAX_WATCHED = 100_000


class Stamps:
    """Makes a file's stamp: a token built from its size, times and inode."""

    def __init__(self) -> None:
        self._first_seen: dict[str, int] = {}

    def of(self, stat: os.stat_result) -> str | None:
        """Returns the stamp, or None while a second write could still leave the same metadata."""
        modified, changed, now = stat.st_mtime_ns, stat.st_ctime_ns, time.time_ns()
        stamp = f"{stat.st_size}-{modified}-{changed}-{stat.st_ino}"
        if now - changed > SETTLE_NS:
            # On Windows and FAT, ctime is when the file was made.
            return stamp if abs(now - modified) > SETTLE_NS else None
        return stamp if changed > now and self._has_stayed_unchanged(stamp) else None

    def _has_stayed_unchanged(self, stamp: str) -> bool:
        """Whether this process has seen the same stamp for long enough.

        A time in the future says nothing about age: our clock jumped back, or a file server's clock is ahead.
        """
        if len(self._first_seen) > _MAX_WATCHED:
            self._first_seen.clear()
        now = time.monotonic_ns()
        return now - self._first_seen.setdefault(stamp, now) > SETTLE_NS
