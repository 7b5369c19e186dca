"""Chooses what an answer shows around its key sentence: the whole section if that is short, or else the nearest blocks.

The choice depends only on the page and the key sentence, so a remembered answer shows what a fresh one would.
"""

import re
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, takewhile
from typing import NamedTuple

from ..convert.blocks import code_span
from . import shown_code
from .lines import Line, fenced, layout, render
from .page import Page, Quote


class Size(NamedTuple):
    """How long a passage may be, in words."""

    whole: int
    """A section of up to this length is shown whole."""
    part: int
    """Of a longer section, neighbouring blocks are added for as long as the passage stays within this length."""
    block: int
    """A paragraph, list, table or code block is cut only if it is longer, with its introduction and warnings."""
    introduction: int
    """A passage of up to this length is continued even by a long block."""


FULL = Size(whole=200, part=120, block=180, introduction=70)
BRIEF = Size(whole=60, part=45, block=70, introduction=0)
"""The size of each section of an answer after the first."""
PROCEDURE_WORDS = 300
"""At any size, a numbered list is cut only if it is longer than this, and if the key is only one of its items."""
MAX_SUBSECTIONS_NAMED = 12
MAX_MEMBERS_NAMED = 40
MAX_HIGHLIGHTS = 2
OMITTED = "…"
MORE_IN_SECTION = "More in this section:"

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
    def name(self) -> str:
        """The page and the headings above the passage. A heading that spans the whole page is another title for it."""
        page, headings = self.quote.page, list(self.quote.headings)
        if page.listing:  # Many programs have several files of one name.
            return ", ".join([page.document.id if headings else page.document.title, *headings])
        titles = [page.document.title]
        spans_the_page = all(section.headings[:1] == page.sections[1].headings for section in page.sections[1:])
        title_words = set(page.document.title.casefold().split())
        if headings and spans_the_page and title_words.intersection(headings[0].casefold().split()):
            titles.append(headings.pop(0))
        return ", ".join(dict.fromkeys([max(titles, key=len), *headings]))

    @property
    def words(self) -> int:
        """Its length, with that of its name."""
        return sum(len(line.split()) for line in (self.name, *self.lines))


def shown_around(key: Quote, size: Size = FULL) -> ShownPassage | None:
    """Returns None if the key has no text that a reader of the page would see, as in front matter."""
    page = key.page
    if page.listing:
        return _code_around(key, size)
    section = page.section_at(key.start)
    blocks = _with_their_introductions(layout(page, section))
    own = [index for index, block in enumerate(blocks) if any(_touches(line, key) for line in block)]
    if not own:
        return None
    core = [line for block in blocks[own[0] : own[-1] + 1] for line in block]
    if not _fits(core, PROCEDURE_WORDS if any(map(_is_step, core)) else size.block):
        return _part_of_a_block(core, key, size)
    if lines := _with_its_family(page, section, size):
        return ShownPassage(_spanning(lines), tuple(render(lines)), _highlights(lines, key))
    lines = [line for block in blocks for line in block]
    last = lines[-1]
    if not _fits(lines, size.whole):
        lines = _nearest(blocks, own[0], own[-1], size)
        following = next((block for block in blocks if block[0].start > lines[-1].start), None)
        if following and _fits(lines, size.introduction):  # What it introduces is too long, so its start is given.
            return _part_of_a_block([*lines, *following], key, size)
    further = _names_of_subsections(page, section) if size is FULL and lines[-1] is last else []
    return ShownPassage(_spanning(lines), (*render(lines), *further), _highlights(lines, key))


def _code_around(key: Quote, size: Size) -> ShownPassage | None:
    page, spans = key.page, shown_code.shown_spans(key, size.whole)
    if not spans:
        return None
    section = page.sections[page.section_at(key.start)]
    code = [Quote(page, *span).text for span in spans]
    indent = re.match(r"[ \t]*", min(code, key=lambda lines: len(lines) - len(lines.lstrip())))
    omitted = f"{indent[0] if indent else ''}{OMITTED}"
    before = [omitted] if page.text[section.body : spans[0][0]].strip() else []
    after = [omitted] if page.text[spans[-1][1] : section.end].strip() else []
    lines = [fenced(textwrap.dedent("\n".join([*before, f"\n{omitted}\n".join(code), *after])))]
    shown = Quote(page, spans[0][0], spans[-1][1])
    if size is FULL and (members := shown_code.other_members(shown)):
        names = [*map(code_span, members[:MAX_MEMBERS_NAMED]), *([OMITTED] if members[MAX_MEMBERS_NAMED:] else [])]
        lines.append(f"{MORE_IN_SECTION} {'; '.join(names)}")
    return ShownPassage(shown, tuple(lines), ())


def _with_its_family(page: Page, section: int, size: Size) -> list[Line] | None:
    """The section with its subsections, or a numbered step with the other steps, if that is short enough."""
    headings, _, _, _, parents = page.sections[section]
    is_a_step = size is FULL and parents and _NUMBERED_HEADING.match(headings[-1])
    if is_a_step and (steps := _with_subsections(page, parents[-1], 2 * size.whole)):
        return steps
    return _with_subsections(page, section, size.whole)


def _beneath(page: Page, section: int) -> Iterator[int]:
    return takewhile(lambda index: section in page.sections[index].parents, range(section + 1, len(page.sections)))


def _heading(page: Page, section: int) -> Line:
    return Line(page, "heading", page.sections[section].start, page.sections[section].body)


def _names_of_subsections(page: Page, section: int) -> list[str]:
    """A line that says what else the section has. It is often the very list that was asked for."""
    children = (index for index in _beneath(page, section) if page.sections[index].parents[-1] == section)
    names = [_heading(page, index).text.rstrip(":") for index in islice(children, MAX_SUBSECTIONS_NAMED + 1)]
    return [f"{MORE_IN_SECTION} {'; '.join(names)}"] if 0 < len(names) <= MAX_SUBSECTIONS_NAMED else []


def _with_subsections(page: Page, section: int, limit: int) -> list[Line] | None:
    lines: list[Line] = []
    for index in (section, *_beneath(page, section)):
        if index != section:
            lines.append(_heading(page, index))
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


def _nearest(blocks: Sequence[Sequence[Line]], first: int, last: int, size: Size) -> list[Line]:
    """Widens a run of blocks to both sides. What follows comes first, because that is where exceptions stand."""

    def run(start: int, stop: int) -> list[Line]:
        return [line for block in blocks[start : stop + 1] for line in block]

    own = last
    while True:
        before = first, last
        # What follows a quoted error or command is its fix or its result, so the passage does not end there.
        is_unfinished = _fits(run(first, last), size.introduction) or (last == own and blocks[last][-1].kind == "code")
        limit = size.block if is_unfinished else size.part
        if last + 1 < len(blocks) and _fits(run(first, last + 1), limit):
            last += 1
        if first > 0 and _fits(run(first - 1, last), size.part):
            first -= 1
        if (first, last) == before:
            return run(first, last)


def _part_of_a_block(block: Sequence[Line], key: Quote, size: Size) -> ShownPassage:
    """The lines nearest to the key, with the block's introduction, the items that they lie in and its warnings."""
    own = [index for index, line in enumerate(block) if _touches(line, key)]
    near = _nearest([[line] for line in block], own[0], own[-1], size)
    while near[-1].text.endswith(":") and not _touches(near[-1], key):  # What it introduces did not fit.
        near.pop()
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
    parts = (line.text if line.kind == "row" else line.text_between(key.start, key.end).strip("*_ ") for line in own)
    shown = render(lines)
    return tuple(part for part in parts if part and any(part in text for text in shown))
