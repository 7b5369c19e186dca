"""Chooses what an answer shows around its key sentence: the whole section if that is short, or else the nearest blocks.

The choice depends only on the page and the key sentence, so a remembered answer shows what a fresh one would.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import takewhile

from .lines import Line, layout, render
from .page import Page, Quote

WHOLE_WORDS = 170
"""A section of up to this many words is shown whole."""
PART_WORDS = 120
"""Of a longer section, neighbouring blocks are added for as long as the passage stays within this many words."""
BLOCK_WORDS = 250
"""A paragraph, list, table or code block is cut only if it is longer than this, with its introduction and warnings."""
PROCEDURE_WORDS = 600
"""The same for numbered steps, since only some of the steps are a wrong procedure."""
MAX_HIGHLIGHTS = 2
OMITTED = "…"

_CALLOUT = re.compile(r"(?:note|warning|caution|important|danger|attention|tip)\b\s*[:!.]", re.IGNORECASE)
_NUMBERED_HEADING = re.compile(r"\W*(?:step \d+|\d+[.)] )", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class ShownPassage:
    """The part of a page that an answer gives."""

    quote: Quote
    lines: tuple[str, ...]
    """Its plain text. A code block counts as one line, and `OMITTED` marks where a list or table was cut."""
    highlights: tuple[str, ...]
    """The key sentence as it stands in those lines."""

    @property
    def words(self) -> int:
        return sum(len(line.split()) for line in self.lines)


def shown_around(key: Quote) -> ShownPassage | None:
    """Returns None if the key has no text that a reader of the page would see, as in front matter."""
    page = key.page
    section = page.section_at(key.start)
    blocks = _with_their_introductions(layout(page, section))
    own = [index for index, block in enumerate(blocks) if any(_touches(line, key) for line in block)]
    if not own:
        return None
    core = [line for block in blocks[own[0] : own[-1] + 1] for line in block]
    if not _fits(core, PROCEDURE_WORDS if any(map(_is_step, core)) else BLOCK_WORDS):
        return _part_of_a_block(core, key)
    lines = _whole(page, section) or _nearest(blocks, own[0], own[-1])
    return ShownPassage(_spanning(lines), tuple(render(lines)), _highlights(lines, key))


def _whole(page: Page, section: int) -> list[Line] | None:
    """The section with its subsections, or else without them, if that is short enough."""
    headings, _, _, _, parents = page.sections[section]
    if parents and _NUMBERED_HEADING.match(headings[-1]):
        steps = _with_subsections(page, parents[-1], PROCEDURE_WORDS)
        if steps:
            return steps
    if lines := _with_subsections(page, section, WHOLE_WORDS):
        return lines
    lines = [line for block in layout(page, section) for line in block]
    return lines if _fits(lines, WHOLE_WORDS) else None


def _with_subsections(page: Page, section: int, limit: int) -> list[Line] | None:
    beneath = takewhile(lambda index: section in page.sections[index].parents, range(section + 1, len(page.sections)))
    lines: list[Line] = []
    for index in (section, *beneath):
        if index != section:
            lines.append(Line(page, "heading", page.sections[index].start, page.sections[index].body))
        lines += [line for block in layout(page, index) for line in block]
        if not _fits(lines, limit):
            return None
    return lines


def _with_their_introductions(blocks: Sequence[list[Line]]) -> list[list[Line]]:
    """Joins each list, table and code block to its introduction, and each callout to the block before it."""
    joined: list[list[Line]] = []
    for block in blocks:
        if joined and _belong_together(joined[-1][-1], block[0]):
            joined[-1] += block
        else:
            joined.append(list(block))
    return joined


def _belong_together(before: Line, after: Line) -> bool:
    is_introduced = before.kind == "paragraph" and (after.kind != "paragraph" or before.text.endswith(":"))
    resumes_the_steps = _is_step(after) and not after.margin.startswith("1.")
    return is_introduced or resumes_the_steps or after.kind in ("label", "code") or bool(_CALLOUT.match(after.text))


def _nearest(blocks: Sequence[Sequence[Line]], first: int, last: int) -> list[Line]:
    """Widens a run of blocks to both sides. What follows comes first, because that is where exceptions stand."""

    def run(start: int, stop: int) -> list[Line]:
        return [line for block in blocks[start : stop + 1] for line in block]

    while True:
        before = first, last
        if last + 1 < len(blocks) and _fits(run(first, last + 1), PART_WORDS):
            last += 1
        if first > 0 and _fits(run(first - 1, last), PART_WORDS):
            first -= 1
        if (first, last) == before:
            return run(first, last)


def _part_of_a_block(block: Sequence[Line], key: Quote) -> ShownPassage:
    """The lines nearest to the key, with the block's introduction, the items that they lie in and its warnings."""
    own = [index for index, line in enumerate(block) if _touches(line, key)]
    near = _nearest([[line] for line in block], own[0], own[-1])
    first, last = block.index(near[0]), block.index(near[-1])
    kept = {*range(first, last + 1), *_governing(block, first)}
    kept |= {index for index in range(last, len(block)) if _is_closing_callout(block[index])}

    text: list[str] = []
    run: list[Line] = []
    for index, line in enumerate(block):
        if index in kept:
            run.append(line)
        elif run or not text:
            text += [*render(run), OMITTED]
            run = []
    return ShownPassage(_spanning(near), (*text, *render(run)), _highlights(near, key))


def _governing(block: Sequence[Line], position: int) -> list[int]:
    """The positions of the items that a line is nested in, and of the paragraph that introduces its list or table."""
    found, depth = [], _depth(block[position])
    for index in reversed(range(position)):
        line = block[index]
        if line.kind in ("item", "label") and _depth(line) < depth:
            found.append(index)
            depth = _depth(line)
        elif line.kind == "paragraph" and not line.margin and block[index + 1].kind != "paragraph":
            return [*found, index]
    return found


def _is_closing_callout(line: Line) -> bool:
    return line.kind == "paragraph" and not (line.margin or line.cells) and bool(_CALLOUT.match(line.text))


def _depth(line: Line) -> int:
    return len(line.margin) - len(line.margin.lstrip())


def _is_step(line: Line) -> bool:
    return line.kind == "item" and line.margin[0].isdigit()


def _touches(line: Line, key: Quote) -> bool:
    return line.start < key.end and key.start < line.end


def _fits(lines: Iterable[Line], limit: int) -> bool:
    """It stops at the limit, so that the rest of a huge table is never laid out."""
    words = 0
    return all((words := words + line.words) <= limit for line in lines)


def _spanning(lines: Sequence[Line]) -> Quote:
    return Quote(lines[0].page, lines[0].start, lines[-1].end)


def _highlights(lines: Sequence[Line], key: Quote) -> tuple[str, ...]:
    """A key that is a whole list or procedure has none, since marking all of it would mark nothing."""
    own = [line for line in lines if _touches(line, key) and line.kind != "code"]
    if len(own) > MAX_HIGHLIGHTS:
        return ()
    # A sentence may begin or end inside emphasis, whose other mark is then left over.
    parts = ((line, line.text_between(key.start, key.end).strip("*_ ")) for line in own)
    return tuple(part if part in line.text and line.kind != "row" else line.text for line, part in parts if part)
