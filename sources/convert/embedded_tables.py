"""Rewrites the HTML tables in a Markdown page as Markdown tables, so that their rows keep their column names."""

import re
from collections.abc import Iterator

import pyromark

from .grid import Grid
from .html_pages import data_table_to_markdown
from .sites import code
from .tables import check_length

_TABLE_TAG = re.compile(r"(?im)(?P<margin>^[ \t>]*+)?<table(?:\s[^<>]*+)?>|(?P<end></table\s*+>)")


def with_markdown_tables(text: str) -> str:
    """Raises Unreadable."""
    parts, offset, length, grid = [], 0, 0, Grid()
    # Hidden code keeps its length, so the offsets hold for the text itself.
    for start, end, margin in _tables(code.hide_indented_code(code.hide_marked_code(text))):
        if table := data_table_to_markdown(_as_html(text[start:end], margin), grid):
            lines = ["", *table.split("\n"), ""]
            check_length(length := length + len(table) + len(margin) * len(lines))
            # The lines below the table keep their numbers, unless the table had too few.
            lines += [""] * max(text.count("\n", start, end) + 1 - len(lines), 0)
            parts += [text[offset:start], "\n".join((margin + line).rstrip() for line in lines)]
            # Words that follow on the table's last line would otherwise become a row of it.
            if not text.startswith("\n", end):
                parts.append(f"\n{margin}")
            offset = end
    return "".join([*parts, text[offset:]])


def _tables(text: str) -> Iterator[tuple[int, int, str]]:
    """Yields the offsets and the margin of each outermost table that starts a line."""
    opened: list[re.Match[str]] = []
    for tag in _TABLE_TAG.finditer(text):
        if not tag["end"]:
            opened.append(tag)
        elif opened and (first := opened.pop())["margin"] is not None and not opened:
            yield first.start(), tag.end(), first["margin"]


def _as_html(table: str, margin: str) -> str:
    """Renders the Markdown that cells hold between empty lines. Indented tags are not taken for code."""
    lines = (line.removeprefix(margin) if line != margin.rstrip() else "" for line in table.split("\n"))
    return pyromark.html(re.sub(r"(?m)^[ \t]+(?=<)", "", "\n".join(lines)))
