"""Prints results for people."""

import re
import sys
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import click

from .common import one_line, safe

if TYPE_CHECKING:
    from rich.console import Console
    from rich.text import Text

Part = str | tuple[str, str]
"""Text, or text with a style such as "bold green"."""
READABLE_WIDTH = 110
NARROWEST = 20


class Screen:
    """Writes to stdout, wrapped and coloured in a terminal and plain in a pipe.

    Whatever it is given is shown as text, so a document cannot send commands to the terminal.
    """

    def __init__(self) -> None:
        self._console: Console | None = None
        if sys.stdout and sys.stdout.isatty():
            from rich import console

            self._console = console.Console(markup=False, highlight=False, emoji=False)

    def say(self, *parts: Part, lead: Part = "", wrap: bool = True) -> None:
        """Prints a paragraph, with later lines indented as far as its `lead`. Turn `wrap` off for code and links."""
        (margin, margin_style), *styled = [_styled(part) for part in (lead, *parts)]
        indent = " " * len(margin)
        if self._console is None:
            click.echo((margin + "".join(text for text, _ in styled).replace("\n", "\n" + indent)).rstrip())
            return
        from rich.text import Text

        text = Text.assemble(*styled)
        width = max(min(self._console.width, READABLE_WIDTH) - len(margin), NARROWEST)
        lines = _wrapped(self._console, text, width) if wrap else text.split(allow_blank=True)
        for number, line in enumerate(lines):
            line.rstrip()
            self._console.print(Text.assemble(indent if number else (margin, margin_style), line), soft_wrap=True)

    def heading(self, text: str) -> None:
        self.say()
        self.say((text, "bold"))

    def table(self, head: Sequence[str], rows: Sequence[Sequence[str]], *, text_columns: int = 1) -> None:
        """Prints a table. The first `text_columns` are aligned left. The rest hold figures, and are aligned right."""
        cells = [[one_line(cell) for cell in row] for row in (head, *rows)]
        widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
        for number, row in enumerate(cells):
            padded = [
                cell.ljust(widths[column]) if column < text_columns else cell.rjust(widths[column])
                for column, cell in enumerate(row)
            ]
            self.say(("  ".join(padded), "" if number else "dim"), lead="  ", wrap=False)


def _wrapped(console: "Console", text: "Text", width: int) -> Iterator["Text"]:
    """An address that is wider than the screen gets a line to itself, because a broken one cannot be copied."""
    long_words = re.finditer(rf"(?<!\S)(\S{{{width + 1},}}) *", text.plain)
    edges = [edge for word in long_words if "://" in word[1] for edge in word.span()]
    for position, piece in enumerate(text.divide(edges)):
        if position % 2:
            yield piece
        elif piece or not edges:
            yield from piece.wrap(console, width, overflow="fold")


def _styled(part: Part) -> tuple[str, str]:
    text, style = (part, "") if isinstance(part, str) else part
    return safe(text), style
