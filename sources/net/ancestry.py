"""Scope in a service whose items each name their parent: an item is inside when its parents lead to a root."""

import math
import time
from collections.abc import Callable, Collection, Iterable, Mapping
from pathlib import Path
from typing import Generic, NamedTuple, TypeVar

from ..notes import Memo
from ..protocol import Missing
from .http import HttpError, at_once

DEEPEST = 64
JUST_CHECKED = 10.0
"""Seconds for which a fetch believes the ancestors that a check or a listing has read. A check believes none."""
OUTSIDE = Missing("gone", "It is outside the roots that the config names.")
NO_ROOT = Missing("unreachable", "A root cannot be read. Run `freshwiki doctor`.")
TRASHED = Missing("gone", "It is in the trash.")

Item = TypeVar("Item")


class Link(NamedTuple):
    parent: str | None
    trashed: bool


class Ancestry(Generic[Item]):
    """`read` gives one item by its key and may raise HttpError.

    Each item's last known parent is kept in `cache`, so that a whole line of ancestors is asked for at once.
    That only decides what to ask: the answer rests on the replies.
    """

    def __init__(
        self, roots: Iterable[str], read: Callable[[str], Item | Missing], link: Callable[[Item], Link], cache: Path
    ) -> None:
        self._roots, self._read, self._link = frozenset(roots), read, link
        self._parents = Memo(cache / "parents.json", dict[str, str])
        self._seen: dict[str, tuple[float, Link | Missing]] = {}
        self._depths: dict[str, tuple[float, int | None]] = {}

    def locate(self, keys: Collection[str], max_age: float = 0) -> dict[str, Item | Missing]:
        """Each item as it is now, if it is inside. Ancestors read in the last `max_age` seconds are believed."""
        since = time.monotonic() - max_age
        likely = {above for key in keys for above in self.last_line(key) if above not in self._roots}
        items = self._ask({*keys, *(key for key in likely if not self._recall(key, since))})
        found = self._settle({key: items[key] for key in keys}, since)
        # With its root unshared, an item looks deleted. That says nothing about what it holds.
        doubts = {key: self._last_roots(key) for key in keys if is_withheld(items[key])}
        roots = self._ask({root for roots in doubts.values() for root in roots})
        for key, its_roots in doubts.items():
            if any(isinstance(roots[root], Missing) for root in its_roots):
                found[key] = NO_ROOT
        return found

    def depth(self, key: str) -> int | Missing | None:
        """How many levels an item is below a root. None if it is outside, and Missing if that cannot be told."""
        since = time.monotonic() - JUST_CHECKED
        asked, depth = self._depths.get(key, (-math.inf, None))
        if asked >= since:
            return depth
        found = self.locate([key], JUST_CHECKED)[key]
        if isinstance(found, Missing) and not is_withheld(found):
            return found
        # An unshared root may hide the ancestors that lead to it, which makes an item seem to be outside.
        if isinstance(found, Missing) and any(isinstance(root, Missing) for root in self._ask(self._roots).values()):
            return NO_ROOT
        depth = None if isinstance(found, Missing) else len(self.last_line(key)) - 1
        self._depths[key] = (since + JUST_CHECKED, depth)
        return depth

    def place(self, items: Mapping[str, Item], since: float) -> dict[str, Item | Missing]:
        """Like `locate`, for items in hand. Ancestors read since that moment of `time.monotonic` are believed."""
        self.note(items)
        return self._settle(items, since)

    def note(self, items: Mapping[str, Item]) -> None:
        """Takes in items that a listing has just read."""
        for key, item in items.items():
            link = self._link(item)
            self._seen[key] = (time.monotonic(), link)
            if link.parent:
                self._parents.set(key, link.parent)

    def save(self) -> None:
        self._parents.save()

    def _ask(self, keys: Collection[str]) -> dict[str, Item | Missing]:
        def one(key: str) -> Item | Missing:
            asked = time.monotonic()
            try:
                item = self._read(key)
            except HttpError as error:
                item = error.missing
            self._seen[key] = (asked, item if isinstance(item, Missing) else self._link(item))
            return item

        return dict(zip(keys, at_once(one, keys), strict=True))

    def _recall(self, key: str, since: float) -> Link | Missing | None:
        asked, link = self._seen.get(key, (since, None))
        return link if asked >= since else None

    def _settle(self, items: Mapping[str, Item | Missing], since: float) -> dict[str, Item | Missing]:
        """Climbs from all the items together, with one round trip for each level that is not yet known."""
        found = dict(items)
        links: dict[str, Link | Missing] = {
            key: item if isinstance(item, Missing) else self._link(item) for key, item in items.items()
        }
        climbers = {key: key for key in items}
        for _ in range(DEEPEST):
            unknown = set(climbers.values()) - links.keys()
            links |= {key: link for key in unknown if (link := self._recall(key, since))}
            links |= {key: self._seen[key][1] for key in self._ask(unknown - links.keys())}
            for key, at in list(climbers.items()):
                del climbers[key]
                link = links[at]
                if isinstance(link, Missing):
                    found[key] = OUTSIDE if at != key and is_withheld(link) else link
                elif link.trashed:
                    found[key] = TRASHED
                elif at in self._roots:
                    continue
                elif link.parent is None:
                    found[key] = OUTSIDE
                else:
                    self._parents.set(at, link.parent)
                    if link.parent not in self._roots:
                        climbers[key] = link.parent
        return found | dict.fromkeys(climbers, OUTSIDE)

    def last_line(self, key: str) -> list[str]:
        """The item and its ancestors up to a root, as they were last read."""
        line = [key]
        while line[-1] not in self._roots and len(line) <= DEEPEST and (parent := self._parents.get(line[-1])):
            line.append(parent)
        return line

    def _last_roots(self, key: str) -> frozenset[str]:
        return self._roots.intersection(self.last_line(key)) or self._roots


def is_withheld(item: object) -> bool:
    return isinstance(item, Missing) and item.reason in ("gone", "forbidden")
