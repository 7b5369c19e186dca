"""Obeys robots.txt as RFC 9309 says: a missing file allows everything, and one that cannot be read allows nothing."""

import threading
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import Struct

from ..net.addresses import WebOrigin
from ..net.concurrency import syncing
from ..net.http import AGENT, Client, HttpError
from ..notes import Notes
from ..protocol import Missing

if TYPE_CHECKING:
    from protego import Protego

KEPT_FOR = 24 * 3600
READ_BYTES = 512 * 1024


class _RobotsFile(Struct, frozen=True):
    text: str
    read_at: float


@dataclass(slots=True)
class _SiteRules:
    lock: threading.Lock = field(default_factory=threading.Lock)
    rules: "Protego | Missing | None" = None
    good_until: float = 0


class Robots:
    """Reads and caches the robots.txt of each site."""

    def __init__(self, client: Client, cache: Path) -> None:
        self._client = client
        self._files = Notes(cache / "robots", _RobotsFile)
        self._sites: dict[WebOrigin, _SiteRules] = {}

    def refusal(self, url: str) -> Missing | None:
        """Returns why we may not request this URL, or None if we may."""
        origin, asked = WebOrigin.of(url), time.time()
        site = self._sites.setdefault(origin, _SiteRules())
        with site.lock:
            if site.rules is None or site.good_until < asked:
                site.rules, site.good_until = self._read(f"{origin}/robots.txt")
            rules = site.rules
        if isinstance(rules, Missing):
            return rules
        if rules.can_fetch(url, AGENT):
            return None
        return Missing("forbidden", f"{origin}/robots.txt forbids it. If the site is yours, set obey_robots = false.")

    def _read(self, url: str) -> "tuple[Protego | Missing, float]":
        """Returns the rules, and until when they hold. A failure holds only for the threads that waited for it."""
        from protego import Protego

        file = self._files.get(url)
        if not (file and 0 <= time.time() - file.read_at < KEPT_FOR):
            try:
                with syncing(paced=False):  # A question may be waiting for it.
                    reply = self._client.get(url)
            except HttpError as error:
                return error.missing if error.missing.reason == "forbidden" else _unreadable(error), time.time()
            text = reply.body[:READ_BYTES].decode("utf-8-sig", "replace") if reply.status < 300 else ""
            self._files.put(url, file := _RobotsFile(text, time.time()))
        return Protego.parse(file.text), file.read_at + KEPT_FOR


def _unreadable(error: HttpError) -> Missing:
    return Missing("unreachable", f"robots.txt cannot be read: {error}")
