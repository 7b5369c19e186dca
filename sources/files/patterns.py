"""Patterns in the syntax of .gitignore.

pathspec translates each line. Its own matching is not used: it tries a path against the lines one by one, which is slow
for a large tree, and lets a `!folder/` line take back files that git still ignores.
"""

import re
from collections.abc import Iterable
from typing import NamedTuple

_DESCENDANTS = re.compile(r"\(\?P<\w+>/\)")  # how pathspec's expressions go on to match all that is in a folder


class _Line(NamedTuple):
    number: int
    regex: str
    by_name: bool  # it has no slash, so it applies at any depth
    folders_only: bool


class _Alternatives:
    """Many lines in one expression."""

    def __init__(self, lines: Iterable[_Line], flags: re.RegexFlag) -> None:
        latest_first = sorted(lines, reverse=True)
        self._numbers = [line.number for line in latest_first]
        # The mark comes after each line, where only a match pays for it.
        self._regex = re.compile("|".join(f"(?:{line.regex})()" for line in latest_first) or "(?!)", flags)

    def last_match(self, text: str) -> int:
        found = self._regex.match(text)
        return self._numbers[found.lastindex - 1] if found and found.lastindex else -1


class Patterns:
    def __init__(self, lines: Iterable[str], *, ignore_case: bool) -> None:
        self.invalid: list[str] = []
        self._verdicts: dict[int, bool] = {}
        parsed = []
        for number, text in enumerate(lines):
            try:
                parsed.append(_parse(number, text.removeprefix("!")))
                self._verdicts[number] = not text.startswith("!")
            except (ValueError, re.error):
                self.invalid.append(text)
        self.has_exceptions = not all(self._verdicts.values())
        flags = re.IGNORECASE if ignore_case else re.NOFLAG
        self._for_files, self._for_folders = (
            (
                _Alternatives((line for line in fitting if line.by_name), flags),
                _Alternatives((line for line in fitting if not line.by_name), flags),
            )
            for fitting in ([line for line in parsed if not line.folders_only], parsed)
        )

    def names(self, path: str) -> bool | None:
        """True if a line names this very entry, False if a `!` line does, else None. A folder ends in a slash."""
        return self._verdicts.get(self._last_match(path))

    def covers(self, path: str) -> bool:
        """Whether the last line to name the entry, or a folder that holds it, is no `!` line."""
        folders = (path[: slash.end()] for slash in re.finditer("/", path))
        return self._verdicts.get(max(map(self._last_match, (*folders, path))), False)

    def _last_match(self, path: str) -> int:
        by_name, by_path = self._for_folders if path.endswith("/") else self._for_files
        path = path.removesuffix("/")
        return max(by_name.last_match(path.rpartition("/")[2]), by_path.last_match(path))


def _parse(number: int, text: str) -> _Line:
    from pathspec.patterns.gitignore.spec import GitIgnoreSpecPattern

    text = text if text.endswith("\\ ") else text.rstrip(" ")
    body = text.removesuffix("/")
    regex, _ = GitIgnoreSpecPattern.pattern_to_regex(body if body.startswith("/") else f"/{body}")
    if not body or regex is None:
        raise ValueError(text)
    # The few expressions with no anchor, such as that for `**/*/**`, are meant to be searched for.
    regex = _DESCENDANTS.sub("(?!)", regex) if regex.startswith("^") else ".*" + _DESCENDANTS.sub("/", regex)
    if "[" in body:
        re.compile(regex)  # a range such as [z-a] would spoil the whole expression
    return _Line(number, regex, by_name="/" not in body, folders_only=body != text)
