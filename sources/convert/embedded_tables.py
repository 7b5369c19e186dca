"""Rewrites the HTML tables in a Markdown page as Markdown tables, so that their rows keep their column names."""

import re
from collections.abc import Iterator

import pyromark

from .html_pages import data_table_to_markdown
from .sites import code

_TABLE_TAG = re.compile(r"(?im)(?P<margin>^[ \t>]*+)?<table(?:\s[^<>]*+)?>|(?P<end></table\s*+>)")


def with_markdown_tables(text: str) -> str:
    """Raises Unreadable."""
    parts, offset = [], 0
    # Hidden code keeps its length, so the offsets hold for the text itself.
    for start, end, margin in _tables(code.hide_indented_code(code.hide_marked_code(text))):
        if table := data_table_to_markdown(_as_html(text[start:end], margin)):
            lines = ["", *table.split("\n")]
            # The lines below the table keep their numbers, unless the table had too few.
            lines += [""] * max(text.count("\n", start, end) + 1 - len(lines), 0)
            parts += [text[offset:start], "\n".join((margin + line).rstrip() for line in lines)]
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
