"""The Markdown of a code or data file, and the way back from it to the file.

Each line of the file is indented, which makes it code and needs no fence. So a line that is not indented is a heading
that was added. A heading that interrupts one of the file's lines, as in minified JSON, ends with a second "#".
"""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from ..blocks import code_span

MAX_PARTS = 10_000
MAX_NAME_CHARS = 300
_NOT_OF_A_LISTING = re.compile(r"(?m)^(?! {4}|$|#(?: `.*| #)?$)")
_ADDED = re.compile(r"(?m)\n#.* #\n {4}|^#.*\n|^ {4}")
_CLOSING_LINES = re.compile(r"(?m)(?:[^\w\n]*+(?:end|endif|fi)?[^\w\n]*+(?:\n|\Z))*+")
_CLOSING_SIGNS = re.compile(r"[\s,\]}]*")


class Part(NamedTuple):
    """A definition or a key, as offsets into the file. It may lie within another part."""

    name: str
    start: int
    end: int


def listing_of(text: str, parts: Sequence[Part]) -> str:
    """Returns the Markdown. `parts` are in the file's order, each before those within it."""
    names = dict(_cuts(text, parts)) if len(parts) <= MAX_PARTS else {}
    written, current = [], ""
    for start, end in pairwise(sorted({0, *names, len(text)})):
        is_mid_line = start > 0 and text[start - 1] != "\n"
        code = re.sub(r"(?m)^(?=.)", "    ", text[start:end])
        if (name := names.get(start, "")) != current:
            heading = f"# {code_span(name[:MAX_NAME_CHARS])}".rstrip()
            written.append(f"\n{heading} #\n{code}" if is_mid_line else f"{heading}\n{code}")
        else:  # The overloads of a function, or a property and its setter, share one heading.
            written.append(code.removeprefix("    ") if is_mid_line else code)
        current = name
    return "".join(written)


def _cuts(text: str, parts: Sequence[Part]) -> Iterator[tuple[int, str]]:
    """Yields each offset at which a name starts to apply. What follows a part has the name of the part around it."""
    around: list[Part] = []
    for part in (*parts, Part("", len(text), len(text))):
        while around and around[-1].end <= part.start:
            end = around.pop().end
            closing = (_CLOSING_LINES if text[end - 1] == "\n" else _CLOSING_SIGNS).match(text, end, part.start)
            resumed = closing.end() if closing else end
            if resumed < min(part.start, around[-1].end if around else part.start):
                yield resumed, around[-1].name if around else ""
        around.append(part)
        yield part.start, part.name


def whole_lines(text: str, name: str, start: int, end: int) -> Part:
    """Returns the part that has the lines of this span."""
    return Part(name, text.rfind("\n", 0, start) + 1, text.find("\n", max(start, end - 1)) + 1 or len(text))


def with_comments(text: str, part: Part, floor: int) -> Part:
    """Adds the lines of comment directly above a part of a data file, back to `floor` at most."""
    start = part.start
    while start > floor:
        above = text.rfind("\n", 0, start - 1) + 1
        if above < floor or not text[above:start].lstrip().startswith(("#", ";", "//")):
            break
        start = above
    return part._replace(start=start)


def is_listing(markdown: str) -> bool:
    return not _NOT_OF_A_LISTING.search(markdown)


class Listing:
    """The file that a listing was made from, and the offsets that correspond in the two."""

    def __init__(self, markdown: str) -> None:
        self.saved = _ADDED.sub("", markdown)
        # These hold the start of each run of the file's own text, and then the end of the last.
        self._in_markdown, self._in_file = [0], [0]
        for added in _ADDED.finditer(markdown):
            self._in_file.append(self._in_file[-1] + added.start() - self._in_markdown[-1])
            self._in_markdown.append(added.end())
        self._in_file.append(len(self.saved))

    def in_file(self, offset: int) -> int:
        run = bisect_right(self._in_markdown, offset) - 1
        return min(self._in_file[run] + offset - self._in_markdown[run], self._in_file[run + 1])

    def in_markdown(self, start: int, end: int) -> tuple[int, int]:
        """Returns the span of the Markdown for a span of the file that is not empty."""
        return self._character(start), self._character(end - 1) + 1

    def _character(self, offset: int) -> int:
        run = bisect_right(self._in_file, offset) - 1
        return self._in_markdown[run] + offset - self._in_file[run]
