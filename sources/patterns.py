"""Patterns in the syntax of .gitignore."""

import re
from collections.abc import Iterable


class Patterns:
    def __init__(self, lines: Iterable[str], *, ignore_case: bool) -> None:
        from pathspec import GitIgnoreSpec
        from pathspec.patterns.gitignore.spec import GitIgnoreSpecPattern

        self._ignore_case = ignore_case
        self.invalid: list[str] = []
        patterns = []
        for line in lines:
            try:
                patterns.append(GitIgnoreSpecPattern(line.lower() if ignore_case else line))
            except (ValueError, re.error):
                self.invalid.append(line)
        self.has_exceptions = any(pattern.include is False for pattern in patterns)
        self._spec = GitIgnoreSpec(patterns, backend="simple")

    def match(self, path: str) -> bool | None:
        """True if a pattern names the path, False if a `!` line takes it back, else None. A folder ends in a slash."""
        return self._spec.check_file(path.lower() if self._ignore_case else path).include
