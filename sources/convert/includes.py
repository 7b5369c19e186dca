"""Finds the files that a page includes, within limits. The converters reach other files in no other way."""

import posixpath
import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from .decoding import decode, without_keys
from .formats import MAX_TEXT_BYTES, MB, Unreadable

MAX_DEPTH = 10
MAX_INCLUDES = 1000
ANYWHERE = "**/"
"""A path that starts with this stands for the file of that name in any folder."""

ReadFile = Callable[[str], tuple[str, bytes] | None]
"""Takes a path from the source's root. Returns the file's path and content, or None if it may not be included."""


@dataclass(slots=True)
class Allowance:
    """What one page may still include and expand. It stops a few small files from multiplying into a huge page."""

    includes: int = MAX_INCLUDES
    characters: int = MAX_TEXT_BYTES

    def spend(self, characters: int, *, includes: int = 0) -> None:
        self.characters -= characters
        self.includes -= includes
        if self.includes < 0:
            raise Unreadable(f"It includes other files over {MAX_INCLUDES:,} times. Split it, or exclude it.")
        if self.characters < 0:
            raise Unreadable(
                f"Its includes and variables add over {MAX_TEXT_BYTES // MB} MB of text. Split it, or exclude it."
            )


@dataclass(frozen=True, slots=True)
class Origin:
    """The place of a page in its source, or of a file that a page includes."""

    path: str = ""
    read: ReadFile | None = None
    """Without it, nothing can be included."""
    root_name: str = ""
    """The name of the source's own folder, with which a path from the top of the site may start."""
    included_by: tuple[str, ...] = ()
    allowance: Allowance = field(default_factory=Allowance)

    def beside(self, target: str) -> list[str]:
        """Returns the path of a target that is relative to this file. An absolute one is relative to the site."""
        if target.startswith("/"):
            return self.above(target)
        return [posixpath.join(posixpath.dirname(self.path), target)]

    def above(self, target: str, *subfolders: str) -> list[str]:
        """Returns the paths that a target may have if it is relative to the top of the site, nearest first.

        The site's own settings are not read, so its top may be any folder above this file.
        """
        target = target.lstrip("/")
        folders = [self.path[: slash.end()] for slash in re.finditer("/", self.path)][::-1]
        paths = [posixpath.join(folder, sub, target) for folder in (*folders, "") for sub in subfolders or ("",)]
        first, _, rest = target.partition("/")
        return [*paths, rest] if rest and first == self.root_name else paths

    def include(self, paths: Iterable[str]) -> "Included | None":
        """Returns the first of these files that may be included and does not include this one. Raises Unreadable."""
        if self.read is None:
            return None
        self.allowance.spend(0, includes=1)
        chain = (*self.included_by, self.path)
        for path in dict.fromkeys(map(posixpath.normpath, paths)):
            if path.startswith(("/", "../")) or not (found := self.read(path)) or found[0] in chain:
                continue
            if len(chain) > MAX_DEPTH:
                raise Unreadable(f"Its includes are nested over {MAX_DEPTH} deep. Simplify them, or exclude it.")
            self.allowance.spend(len(found[1]))
            with suppress(Unreadable):  # The file is binary, or holds a key.
                text = without_keys(decode(found[1]))
                return Included(text, Origin(found[0], self.read, self.root_name, chain, self.allowance))
        return None


@dataclass(frozen=True, slots=True)
class Included:
    """A file that a page includes."""

    text: str
    origin: Origin


def numbered_lines(text: str, ranges: Iterable[Sequence[str]]) -> str:
    """Returns the lines in these ranges. A range is a first and a last number from 1, and either may be empty."""
    lines = text.split("\n")
    chosen: set[int] = set()
    for bounds in ranges:
        first, last = (
            int(bound) if re.fullmatch(r"\s*[0-9]{1,9}\s*", bound) else None for bound in (bounds[0], bounds[-1])
        )
        chosen.update(range(max(first or 1, 1) - 1, min(last or len(lines), len(lines))))
    return "\n".join(lines[number] for number in sorted(chosen))


def marked_lines(text: str, start: str, end: str) -> str:
    """Returns the lines between each line that matches the pattern `start` and the next that matches `end`."""
    chosen, is_inside = [], False
    for line in text.split("\n"):
        if re.search(end if is_inside else start, line):
            is_inside = not is_inside
        elif is_inside:
            chosen.append(line)
    return "\n".join(chosen)
