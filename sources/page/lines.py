"""Lays a section out as plain text in its author's shape: a line for each paragraph, step, item and table row."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Literal

from .blocks import Block, code_in, named_cells, parse, read_item, table_rows
from .outline import FRONT_MATTER
from .page import Page
from .plain import plain
from .units import BLOCK_CHARS, inline_text, pieces, row_text, sentences

LONG_PARAGRAPH_CHARS, LONG_ROW_CHARS = 700, 1200
"""A longer paragraph or table row is laid out sentence by sentence, so that a part of it can be shown."""
_INDENT = "   "
_HARD_BREAK = re.compile(r"(?:(?<=\S)  +|\\)\n|<br ?/?>")
_TASK_BOX = re.compile(r"\[[ xX]\]")
_ALERT = re.compile(r"\[!(\w+)\][-+]?")
_MAIL_LINK = re.compile(r"\[([^\[\]]{1,200})\]\(mailto:([^()\s?]{1,200})[^()\s]{0,300}\)")
_IMAGE = r"!\[[^\[\]]{0,300}\]\([^()]{0,500}\)"
_NOTHING_TO_READ = re.compile(rf"\[\^[^\]\n]+\]:.*|\[[^\[\]]*\]\(#[^()]*\)|(?:{_IMAGE}\s*)+", re.DOTALL)
"""Matches a footnote, which is given where it is used, a line of a table of contents, or only images."""


@dataclass(frozen=True)
class Line:
    """A paragraph, item, row or piece of code. Its text is worked out on use, since a section may have thousands."""

    page: Page
    kind: Literal["heading", "paragraph", "item", "label", "row", "code"]
    """A label is the title of a callout or tab."""
    start: int
    end: int
    margin: str = ""
    """The indent, and the bullet or number."""
    cells: tuple[tuple[str, str], ...] = ()
    continues: bool = False
    """Whether this is a later part of the same paragraph or code block as the line before."""

    @cached_property
    def text(self) -> str:
        markdown = self.page.visible[self.start : self.end]
        if self.kind == "code":
            return code_in(self.page.visible, self.start, self.end)
        if self.kind == "row":
            return row_text(self.cells, self.page.definitions, urls=True)
        if self.kind == "heading":
            return plain(self.page.sections[self.page.section_at(self.start)].headings[-1]).rstrip(":") + ":"
        if self.kind == "label":
            kind, _, title = markdown.lstrip("!?=+ ").partition('"')
            return ": ".join(filter(None, (kind.strip().capitalize(), plain(title.rstrip('"'))))) + ":"
        text = self.text_between(self.start, self.end)
        return f"{row_text(self.cells, {}, urls=False)}: {text}" if self.cells else text

    @property
    def words(self) -> int:
        """Its length in words. A script that has no spaces counts by its characters."""
        return max(len(self.text.split()), len(self.text) // 12)

    def text_between(self, start: int, end: int) -> str:
        """The plain text of a part of a paragraph or item."""
        markdown = self.page.visible[max(start, self.start) : min(end, self.end)]
        markdown = _ALERT.sub(lambda alert: f"{alert[1].capitalize()}:", markdown)
        markdown = _MAIL_LINK.sub(lambda link: link[1] if link[2] in link[1] else f"{link[1]} ({link[2]})", markdown)
        markdown = re.sub(r"<mailto:([^<>\s]+)>", r"\1", markdown)
        return inline_text(markdown, self.page.definitions, urls=True)


@lru_cache(maxsize=32)  # One section is laid out for each size of passage, and for each claim in it.
def layout(page: Page, section: int) -> list[list[Line]]:
    """Returns the lines of each outermost block of a section. Front matter and struck text have none."""
    _, _, start, end, _ = page.sections[section]
    if start == 0 and (front := FRONT_MATTER.match(page.text)):
        start = front.end()
    blocks = ([*filter(_is_readable, _lines(page, block, ""))] for block in parse(page.visible, start, end))
    return [lines for lines in blocks if lines]


def render(lines: Sequence[Line]) -> list[str]:
    """Returns the text of each line, with the parts of a paragraph or code block joined again."""
    runs: list[list[Line]] = []
    for line in lines:
        if line.continues and runs and runs[-1][-1].kind in (line.kind, "item") and _adjoins(runs[-1][-1], line):
            runs[-1].append(line)
        else:
            runs.append([line])
    return [text for run in runs if (text := _run_text(run))]


def _adjoins(before: Line, after: Line) -> bool:
    return not any(map(str.isalnum, before.page.visible[before.end : after.start]))


def _run_text(run: Sequence[Line]) -> str:
    first = run[0]
    if first.kind != "code":
        text = replace(first, end=run[-1].end).text if len(run) > 1 else first.text
        return first.margin + text if text else ""
    return fenced(code_in(first.page.visible, first.start, run[-1].end))


def fenced(code: str) -> str:
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", code)), default=0))
    return f"{fence}\n{code}\n{fence}" if code.strip() else ""


def _is_readable(line: Line) -> bool:
    if line.page.is_struck(line.start, line.end):
        return False
    return line.kind == "code" or not _NOTHING_TO_READ.fullmatch(line.page.visible, line.start, line.end)


def _lines(page: Page, block: Block, indent: str) -> Iterator[Line]:
    text = page.visible
    if block.name == "CodeBlock":
        spans = pieces(text, block.start, block.end, BLOCK_CHARS, ("\n\n", "\n", " "))
        yield from (Line(page, "code", *span, continues=number > 0) for number, span in enumerate(spans))
    elif block.name == "Table" and block.children:
        yield from _rows(page, block, indent)
    elif block.name == "List" and block.children:
        yield from _items(page, block, indent)
    elif block.name == "HtmlBlock":  # Its own paragraphs and rows are not parsed, but each of them ends a sentence.
        yield from (Line(page, "paragraph", *span, indent) for span in sentences(text, block.start, block.end))
    else:
        yield from _paragraph(page, block, indent)


def _paragraph(page: Page, block: Block, indent: str) -> Iterator[Line]:
    text = page.visible
    breaks = [edge for found in _HARD_BREAK.finditer(text, block.start, block.end) for edge in found.span()]
    edges = [block.start, *breaks, block.end]
    for start, end in zip(edges[::2], edges[1::2], strict=True):
        is_long = end - start > LONG_PARAGRAPH_CHARS
        spans = sentences(text, start, end) if is_long else pieces(text, start, end, len(text), ())
        yield from (Line(page, "paragraph", *span, indent, continues=number > 0) for number, span in enumerate(spans))


def _rows(page: Page, table: Block, indent: str) -> Iterator[Line]:
    text = page.visible
    for row in table_rows(text, table):
        cells = named_cells(text, table, row)
        if row.end - row.start <= LONG_ROW_CHARS:
            spans = pieces(text, row.start, row.end, len(text), ())
            yield from (Line(page, "row", *span, indent, cells) for span in spans)
        else:  # A long row holds prose, so each sentence is given under the row's name.
            name = tuple((header, cell[:200]) for header, cell in cells[:1])
            prose = row.children[1:] if name and len(cells[0][1]) <= 200 else row.children
            spans = (span for cell in prose for span in sentences(text, cell.start, cell.end))
            yield from (Line(page, "paragraph", *span, indent, name) for span in spans)


def _items(page: Page, block: Block, indent: str) -> Iterator[Line]:
    number = None
    for item in block.children:
        marker, label, blocks = read_item(page.visible, item)
        lines = (line for child in blocks for line in _lines(page, child, indent + _INDENT))
        if label is not None:
            yield Line(page, "label", item.start + len(marker) - len(marker.lstrip()), blocks[0].start, indent)
        else:
            # Authors often write "1." for every step, and readers see the steps counted from the first number.
            digits = marker.strip().rstrip(".)")
            number = (int(digits) if number is None else number + 1) if digits.isdigit() else None
            bullet = "- " if number is None else f"{number}. "
            box = _TASK_BOX.match(page.visible, item.start + len(marker), blocks[0].start)
            bullet += f"{box[0]} " if box else ""  # Only in a loose list does the parser leave it out of the text.
            if first := next(lines, None):
                yield replace(first, kind="item", margin=indent + bullet) if first.kind == "paragraph" else first
        yield from lines
