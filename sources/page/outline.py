"""Finds a document's sections and passages, as offsets into its text.

It scans lines and does not parse the Markdown, because every page of a source goes through it before the first answer.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ..convert.code import is_listing

PASSAGE_CHARS = 1100
FRONT_MATTER = re.compile(r"\A---[ \t]*\n(?=[ \t]*[\w\"'#-])(.{0,20000}?)\n(?:---|\.\.\.)[ \t]*(?:\n|\Z)", re.DOTALL)
_STRUCTURE = re.compile(
    r"\n(?=[ \t]*+[#`~=-])(?:"
    r" {0,3}(?P<hashes>#{1,6})(?:[ \t]+(?P<heading>[^\n]*))?"
    r"|[ \t]*(?P<fence>`{3,}+(?![^\n]*`)|~{3,}+)(?P<info>[^\n]*)"
    r"| {0,3}(?P<underline>=++|-++)[ \t]*"
    r")(?=\n|\Z)"
)
_ATTRIBUTES = re.compile(r" \{:? ?[#.][^{}]*\}$")
CODE = r"(?ms)^[ \t]*+(`{3,}+|~{3,}+).*?(?:^[ \t]*+\1|\Z)|`[^`\n]{1,300}`"
"""Matches code. A pattern starts with it so that its other alternatives do not match inside fences or backticks."""
_CODE_OR_COMMENT = re.compile(CODE + r"|(?P<indent>^ {0,3})?<!--.*?(?:(?P<closed>-->)|\Z)")
_NOT_A_TITLE = re.compile(r"\s|[-+*>|#`~<=]|\d+[.)]\s|$")


class Section(NamedTuple):
    """A heading and the text that follows it, up to the next heading."""

    headings: tuple[str, ...]
    """The headings above the text as they are written, outermost first. There are none before the first heading."""
    start: int
    body: int
    """The offset at which the text under the heading begins."""
    end: int
    """The offset at which the next heading of any level begins."""
    parents: tuple[int, ...]
    """The indexes of the sections that this one lies within."""


def comments(text: str) -> list[re.Match[str]]:
    """Finds what an author has commented out. No reader sees a comment, so it is never evidence."""
    return [match for match in _CODE_OR_COMMENT.finditer(text) if match["closed"]] if "<!--" in text else []


def visible(text: str) -> str:
    """Returns the text with each comment turned into white space of the same length, so that offsets stay valid."""
    parts, offset = [], 0
    for comment in comments(text):
        # Spaces at the start of a line would make code of what follows.
        parts += [text[offset : comment.start()], (" " if comment["indent"] is None else "\n") * len(comment[0])]
        offset = comment.end()
    return "".join([*parts, text[offset:]]) if parts else text


def sections(text: str) -> list[Section]:
    """Splits the whole text into sections. The first is whatever stands before any heading, front matter included."""
    found: list[Section] = []
    open_headings: list[tuple[int, int, str]] = []  # Each is a level, a section's index and a heading.
    start = body = 0

    def close(end: int) -> None:
        headings = tuple([heading for _, _, heading in open_headings])
        found.append(Section(headings, start, body, end, tuple([index for _, index, _ in open_headings[:-1]])))

    headings = _names_in_code(text) if is_listing(text) else _headings(visible(text))
    for level, heading, heading_start, heading_end in headings:
        close(heading_start)
        while open_headings and open_headings[-1][0] >= level:
            open_headings.pop()
        open_headings.append((level, len(found), heading[:500]))
        start, body = heading_start, heading_end
    close(len(text))
    return found


def _names_in_code(text: str) -> Iterator[tuple[int, str, int, int]]:
    """The same as `_headings` for a code file, in which nothing is a fence or a comment of Markdown's."""
    for line in re.finditer(r"(?m)^#(.*)\n", text):
        yield 1, _bare_heading(line[1]).strip(), *line.span()


def _headings(text: str) -> Iterator[tuple[int, str, int, int]]:
    """Yields the level, text, start and end of each heading that is outside code."""
    front = FRONT_MATTER.match(text)
    floor = front.end() if front else 0
    fence = ""
    # The added newline lets the pattern open with a literal, which is several times faster than ^.
    for match in _STRUCTURE.finditer("\n" + text, floor):
        start, end = match.start(), min(match.end(), len(text))
        if marks := match["fence"]:
            if not fence:
                fence = marks
            elif marks.startswith(fence) and not match["info"].strip():
                fence = ""
        elif fence:
            continue
        elif match["hashes"]:
            yield len(match["hashes"]), _bare_heading(match["heading"] or ""), start, end
        elif start > floor:
            above = max(text.rfind("\n", floor, start - 1) + 1, floor)
            stands_alone = above == floor or text.startswith("\n\n", above - 2)
            if stands_alone and not _NOT_A_TITLE.match(title := text[above : start - 1]):
                yield (1 if match["underline"][0] == "=" else 2), title.strip(), above, end
            else:
                continue
        floor = max(floor, end)


def _bare_heading(heading: str) -> str:
    heading = heading.rstrip()
    if heading.endswith("}") and (attributes := _ATTRIBUTES.search(heading[-300:])):
        heading = heading.removesuffix(attributes[0])
    bare = heading.rstrip("#")
    return bare.rstrip() if not bare or bare[-1] in " \t" else heading


def passages(text: str, section: Section) -> Iterator[tuple[int, int]]:
    """Cuts a section into spans that a small model can read whole, each ending at the widest gap in reach."""
    start, stop = section.body, section.end
    while start < stop:
        end = stop
        if stop - start > PASSAGE_CHARS:
            end = start + PASSAGE_CHARS
            for gap in ("\n\n", "\n", ". ", "。", " "):
                if (offset := text.rfind(gap, start + PASSAGE_CHARS // 3, end)) > 0:
                    end = offset + len(gap)
                    break
        if not text[start:end].isspace():
            yield start, end
        start = end
