"""Records where each page of a PDF, or slide of a deck, starts in the file's Markdown.

A reader writes a mark where a page starts, even within a sentence. `gather` takes the marks out, and lists their
offsets in a comment on the last line. The text above that line is therefore the same however the file is paginated.
"""

import re
from typing import Literal, NamedTuple

PageKind = Literal["page", "slide"]

# A file's own "<" is escaped. A mark that stands by itself takes its blank line with it.
_MARK = re.compile(r"(?m)(?P<alone>^)?(?<!\\)<!-- (?:page|slide) (?P<number>\d+) -->(?(alone)\n*)")
_LAST_LINE = re.compile(r"\n<!-- (page|slide) starts:((?: \d{1,9}@\d{1,9})+) -->\n")


class PageStart(NamedTuple):
    """The offset in the text at which a page or slide starts."""

    kind: str
    number: int
    offset: int


def mark(kind: PageKind, number: int) -> str:
    """Returns what a reader writes in front of the first text of a page or slide."""
    return f"<!-- {kind} {number} -->"


def gather(markdown: str, kind: PageKind) -> str:
    """Moves the marks from the text to its last line."""
    parts, starts = [], []
    copied = length = 0
    for found in _MARK.finditer(markdown):
        parts.append(markdown[copied : found.start()])
        length += len(parts[-1])
        starts.append(f"{found['number']}@{length}")
        copied = found.end()
    text = "".join([*parts, markdown[copied:]]).rstrip() + "\n"
    return f"{text}\n<!-- {kind} starts: {' '.join(starts)} -->\n" if starts and text.strip() else text


def without_starts(markdown: str) -> str:
    """Returns the document's own text."""
    last_line = _last_line(markdown)
    return markdown[: last_line.start()] if last_line else markdown


def starts_in(markdown: str) -> list[PageStart]:
    """Returns where the pages or slides start, in the order of the text. Most formats have none.

    A page comes twice if its footnote follows a sentence that ends on the next page.
    """
    if not (last_line := _last_line(markdown)):
        return []
    pairs = (pair.split("@") for pair in last_line[2].split())
    return [PageStart(last_line[1], int(number), int(offset)) for number, offset in pairs]


def _last_line(markdown: str) -> re.Match[str] | None:
    return _LAST_LINE.fullmatch(markdown, max(0, markdown.rfind("\n", 0, -1)))
