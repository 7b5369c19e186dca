"""Patterns in the syntax of .gitignore.

pathspec translates each line. Its own matching is not used: it tries a path against the lines one by one, which is slow
for a large tree, and lets a `!folder/` line take back files that git still ignores.
"""

import re
from collections.abc import Iterable
from typing import NamedTuple

# With this group, pathspec's expressions go on to match everything inside a folder.
_DESCENDANTS = re.compile(r"\(\?P<\w+>/\)")


class _PatternLine(NamedTuple):
    number: int
    regex: str
    by_name: bool  # The line has no slash, so it applies at any depth.
    folders_only: bool


class _Alternatives:
    """Joins many lines into one regular expression, which finds the last line that matches."""

    def __init__(self, lines: Iterable[_PatternLine], flags: re.RegexFlag) -> None:
        latest_first = sorted(lines, reverse=True)
        self._numbers = [line.number for line in latest_first]
        # An empty group identifies each line. It comes after the line, so that it costs time only on a match.
        self._regex = re.compile("|".join(f"(?:{line.regex})()" for line in latest_first) or "(?!)", flags)

    def last_match(self, text: str) -> int:
        found = self._regex.match(text)
        return self._numbers[found.lastindex - 1] if found and found.lastindex else -1


class Patterns:
    """A compiled list of patterns. Lines that cannot be compiled are left out and listed in `invalid`."""

    def __init__(self, lines: Iterable[str], *, ignore_case: bool) -> None:
        self.invalid: list[str] = []
        self._is_positive: dict[int, bool] = {}
        parsed = []
        for number, text in enumerate(lines):
            try:
                parsed.append(_parse(number, text.removeprefix("!")))
                self._is_positive[number] = not text.startswith("!")
            except (ValueError, re.error):
                self.invalid.append(text)
        self.has_exceptions = not all(self._is_positive.values())
        flags = re.IGNORECASE if ignore_case else re.NOFLAG
        self._for_files = _by_name_and_by_path([line for line in parsed if not line.folders_only], flags)
        self._for_folders = _by_name_and_by_path(parsed, flags)

    def names(self, path: str) -> bool | None:
        """True if a line names this very entry, False if a `!` line does, else None. A folder ends in a slash."""
        return self._is_positive.get(self._last_match(path))

    def covers(self, path: str) -> bool:
        """Whether the last line that names the entry, or a folder that holds it, is not a `!` line."""
        folders = (path[: slash.end()] for slash in re.finditer("/", path))
        return self._is_positive.get(max(map(self._last_match, (*folders, path))), False)

    def _last_match(self, path: str) -> int:
        by_name, by_path = self._for_folders if path.endswith("/") else self._for_files
        path = path.removesuffix("/")
        return max(by_name.last_match(path.rpartition("/")[2]), by_path.last_match(path))


def _by_name_and_by_path(lines: list[_PatternLine], flags: re.RegexFlag) -> tuple[_Alternatives, _Alternatives]:
    by_name = _Alternatives((line for line in lines if line.by_name), flags)
    by_path = _Alternatives((line for line in lines if not line.by_name), flags)
    return by_name, by_path


def _parse(number: int, text: str) -> _PatternLine:
    from pathspec.patterns.gitignore.spec import GitIgnoreSpecPattern

    text = text if text.endswith("\\ ") else text.rstrip(" ")
    body = text.removesuffix("/")
    regex, _ = GitIgnoreSpecPattern.pattern_to_regex(body if body.startswith("/") else f"/{body}")
    if not body or regex is None:
        raise ValueError(text)
    # The few expressions with no anchor, such as that for `**/*/**`, are meant to be searched for.
    regex = _DESCENDANTS.sub("(?!)", regex) if regex.startswith("^") else ".*" + _DESCENDANTS.sub("/", regex)
    if "[" in body:
        re.compile(regex)  # A bad range such as [z-a] must fail here, or it would spoil the joined expression.
    return _PatternLine(number, regex, by_name="/" not in body, folders_only=body != text)
