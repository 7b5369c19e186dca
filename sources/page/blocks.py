"""Parses a section into its paragraphs, lists, tables and code blocks, as offsets into the page's text."""

import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice, pairwise
from typing import NamedTuple

import pyromark

from .plain import OPTIONS, tag_name

MAX_DEPTH = 30
LONG_TABLE_ROWS = 200

_BLOCKS = {"Paragraph", "List", "Item", "CodeBlock", "Table", "TableHead", "TableRow", "TableCell", "HtmlBlock"}
_CALLOUT = re.compile(r"(?m)^( *)(?:!!! |\?\?\? |=== )")
_ROW = re.compile(r"\|[ \t]*+\S.*\n")
_CELL = re.compile(r"\|((?:[^|\n]++|(?<=\\)\|)*+)")
_MANY_ROWS = re.compile(rf"(?m)^(\|[ :|]*+-[ :|-]*+\n)((?:{_ROW.pattern}){{{LONG_TABLE_ROWS},}}+)")
_BULLET = re.compile(r"\s*(?:[-+*]|\d+[.)])?\s*")
_FENCE_LINE = re.compile(r"\s*(?:`{3,}|~{3,})[^`]*$")


@dataclass(slots=True)
class Block:
    """A paragraph, list, table or other block as the parser found it."""

    name: str
    start: int
    end: int
    children: list["Block"] = field(default_factory=list)


class ListItem(NamedTuple):
    """An item of a list. A callout or a tab is parsed as one too."""

    marker: str
    """The bullet or number, with the white space around it."""
    label: str | None
    """The first line of a callout or tab, such as `warning "Read this"`. It is None for an ordinary item."""
    blocks: list[Block]
    """The item's content, which always starts with a paragraph."""


def parse(text: str, start: int, end: int) -> list[Block]:
    """Returns the outermost blocks between two offsets. The blocks of a block quote count as outermost."""
    # MkDocs callouts and tabs indent their prose, which would read as code. As list items of equal length they don't.
    source = _CALLOUT.sub(r"\1-   ", text[start:end])
    # The parser holds three events for each cell at once. A long table passes as one row, for `table_rows` to split.
    source = _MANY_ROWS.sub(lambda table: f"{table[1]}|{'x' * (len(table[2]) - 2)}\n", source)
    path = [Block("", start, end)]
    all_blocks: list[Block] = []
    for event, span in pyromark.events_with_range(source, options=OPTIONS):
        match event:
            case {"Start": tag} if tag_name(tag) in _BLOCKS:
                all_blocks.append(block := Block(tag_name(tag), span["start"], span["end"]))
                if len(path) < MAX_DEPTH:
                    path[-1].children.append(block)
                path.append(block)
            case {"End": tag} if tag_name(tag) in _BLOCKS:
                path.pop()
    # pyromark counts bytes.
    encoded, offsets = source.encode(), {0: start}
    for before, byte in pairwise(sorted({0, *(edge for block in all_blocks for edge in (block.start, block.end))})):
        offsets[byte] = offsets[before] + len(encoded[before:byte].decode())
    for block in all_blocks:
        block.start, block.end = offsets[block.start], offsets[block.end]
    return path[0].children


def table_rows(text: str, table: Block) -> Iterator[Block]:
    """Yields the rows under the header, each with its cells."""
    for row in table.children[1:]:
        if text.find("\n", row.start, row.end - 1) < 0:
            yield row
            continue
        for line in _ROW.finditer(text, row.start, row.end):
            cells = islice(_CELL.finditer(text, *line.span()), len(table.children[0].children))
            yield Block("TableRow", *line.span(), [Block("TableCell", *cell.span(1)) for cell in cells])


def named_cells(text: str, table: Block, row: Block) -> tuple[tuple[str, str], ...]:
    """Returns the Markdown of each cell of the row that is not empty, after that of its column's header."""
    headers, cells = ([text[cell.start : cell.end].strip() for cell in of.children] for of in (table.children[0], row))
    return tuple((header, cell) for header, cell in zip(headers, cells, strict=False) if cell)


def read_item(text: str, item: Block) -> ListItem:
    callout = _CALLOUT.match(text[item.start : item.start + 80])
    opening = callout or _BULLET.match(text, item.start, item.end)
    marker = opening[0] if opening else ""
    start, blocks = item.start + len(marker), item.children
    if not blocks or blocks[0].name != "Paragraph":  # A tight list has no paragraphs.
        blocks = [Block("Paragraph", start, blocks[0].start if blocks else item.end), *blocks]
    if not callout:
        return ListItem(marker, None, blocks)
    label = text[start : blocks[0].end].partition("\n")[0].strip()
    return ListItem(marker, label, [Block("Paragraph", start + len(label), blocks[0].end), *blocks[1:]])


def code_in(text: str, start: int, end: int) -> str:
    """Returns a part of a code block without its fences, and without the indent that all its lines share."""
    indent = text[max(0, start - 80) : start].rpartition("\n")[2]
    lines = ((indent if indent.isspace() else "") + text[start:end]).split("\n")
    return textwrap.dedent("\n".join(line for line in lines if not _FENCE_LINE.match(line))).strip("\n")
