"""Reads the blocks of a preprocessed document, and writes them as Markdown."""

import re
from collections.abc import Iterator, Sequence
from textwrap import dedent
from typing import NamedTuple

from .. import blocks
from ..tables import escape_start, spanned_table
from .cells import table_rows
from .inline import InlineWriter
from .syntax import ATTRIBUTE_LIST, DELIMITER, HEADING, closing_of, is_verbatim, parse_attributes

_ADMONITIONS = ("NOTE", "TIP", "IMPORTANT", "WARNING", "CAUTION")
_ADMONITION = re.compile(rf"({'|'.join(_ADMONITIONS)}):\s+")
_ANCHOR = re.compile(r"\[\[[^\[\]]+\]\]")
_TITLE = re.compile(r"\.(\.?[^\s.].*)")
_UNSEEN = re.compile(r"[a-z][\w-]*::\S*\[.*\]|'{3,}|<{3,}|---|\*\*\*|\+")
_ITEM = re.compile(r"\s*(?P<marker>-|\*{1,5}|\.{1,5}|\d{1,9}\.|[a-zA-Z]\.|<(?:\d+|\.)>)[ \t]+(?P<text>\S.*)")
_TERM = re.compile(r"\s*(?P<term>\S.{0,500}?)(?<!:)(?P<marker>:{2,4}|;;)(?:[ \t]+(?P<text>.*))?")
_CODE_STYLES = ("source", "listing", "literal", "stem", "latexmath", "asciimath")


class _Item(NamedTuple):
    """The first line of a list item. Items with the same `kind` are in the same list."""

    kind: str
    text: str
    term: str = ""
    number: int = 1


class BlockWriter:
    """Writes the lines of a document, or of a block that holds other blocks."""

    def __init__(self, lines: Sequence[str], inline: InlineWriter, *, has_tabs: bool = False) -> None:
        self._pending = list(reversed(lines))
        self._inline = inline
        self._has_tabs = has_tabs
        self._is_at_start = False

    def document(self) -> str:
        self._is_at_start = True
        return self._all()

    def _all(self) -> str:
        written = []
        while self._skip_blank_lines():
            written.append(self._block(()))
            self._is_at_start = False
        return blocks.joined(written)

    def _skip_blank_lines(self) -> bool:
        """Returns whether any line is left."""
        while self._pending and not self._pending[-1]:
            self._pending.pop()
        return bool(self._pending)

    def _block(self, open_lists: tuple[str, ...]) -> str:
        """Writes the next block, with the title and attributes above it."""
        title = ""
        attributes: dict[str, str] = {}
        while self._skip_blank_lines():
            line = self._pending[-1]
            if listed := ATTRIBUTE_LIST.fullmatch(line):
                attributes |= parse_attributes(listed[1])
            elif titled := _TITLE.fullmatch(line):
                title = self._inline.line(titled[1])
            elif not _ANCHOR.fullmatch(line):
                style = re.split("[#.%]", attributes.get("1", ""))[0]
                body = self._untitled_block(style, attributes, open_lists)
                if style in _ADMONITIONS:
                    return blocks.callout(style, title, body)
                return "" if style == "comment" else blocks.joined([blocks.label(title), body])
            self._pending.pop()
        return ""

    def _untitled_block(self, style: str, attributes: dict[str, str], open_lists: tuple[str, ...]) -> str:
        line = self._pending[-1]
        if heading := HEADING.fullmatch(line):
            self._pending.pop()
            if self._is_at_start and len(heading[1]) == 1:
                self._skip_author_lines()
            return blocks.heading(len(heading[1]), self._inline.line(heading[2]))
        if DELIMITER.fullmatch(line):
            return self._delimited(self._pending.pop(), style, attributes)
        if _UNSEEN.fullmatch(line):
            self._pending.pop()
            return ""
        if style not in _CODE_STYLES and (item := _item(line)):
            start = attributes.get("start", "")
            first_number = int(start) if re.fullmatch("[0-9]{1,9}", start) else item.number
            return blocks.list_of(self._items(item.kind, first_number, open_lists))
        text = "\n".join([self._pending.pop(), *self._rest_of_paragraph(is_in_list=bool(open_lists))])
        if style in _CODE_STYLES or line[0].isspace():
            return blocks.code_block(dedent(text), attributes.get("2", ""))
        if admonition := _ADMONITION.match(text):
            return blocks.callout(admonition[1], "", self._paragraph(text[admonition.end() :]))
        if style == "quote" or line.startswith("> "):
            return blocks.quotation(self._paragraph(re.sub(r"(?m)^> ?", "", text)))
        return self._paragraph(text)

    def _skip_author_lines(self) -> None:
        """The two lines under a document's title name its author and its revision, unless they read as prose."""
        for _ in range(2):
            if self._pending and re.fullmatch(
                r"(?:[^\s.:=\[]+\.? ?){1,3}(?:<\S+>.*)?(?<![.:])|v?\d[\d.]*,.*", self._pending[-1]
            ):
                self._pending.pop()

    def _paragraph(self, text: str) -> str:
        return escape_start(self._inline.line(text))

    def _rest_of_paragraph(self, *, is_in_list: bool) -> Iterator[str]:
        while self._pending and (line := self._pending[-1]):
            if DELIMITER.fullmatch(line) or ATTRIBUTE_LIST.fullmatch(line):
                return
            if is_in_list and (line == "+" or _item(line)):
                return
            yield self._pending.pop()

    def _delimited(self, delimiter: str, style: str, attributes: dict[str, str]) -> str:
        lines = []
        while self._pending and (line := self._pending.pop()) != closing_of(delimiter):
            lines.append(line)
        if delimiter.endswith("===") and delimiter[0] != "=":
            return self._table(delimiter, lines, attributes)
        if delimiter[0] == "+" and style not in _CODE_STYLES:
            from ..html_pages import page_to_markdown

            return page_to_markdown("\n".join(lines), main_only=False).strip()
        if is_verbatim(delimiter) or style in _CODE_STYLES:
            return blocks.code_block("\n".join(lines), attributes.get("2") or delimiter.lstrip("`-.").strip())
        body = BlockWriter(lines, self._inline, has_tabs=style == "tabs")._all()
        return blocks.quotation(body) if delimiter[0] == "_" and style not in _ADMONITIONS else body

    def _table(self, delimiter: str, lines: list[str], attributes: dict[str, str]) -> str:
        rows, has_header = table_rows(delimiter, lines, attributes)
        written = [[cell._replace(text=self._cell(cell.text)) for cell in row] for row in rows]
        return spanned_table(written, int(has_header))

    def _cell(self, text: str) -> str:
        """A cell may hold blocks, and a Markdown table holds one line."""
        if "\n" not in text:
            return self._inline.line(text)
        markdown = BlockWriter([line.strip() for line in text.split("\n")], self._inline)._all()
        markdown = re.sub(r"(?ms)^ *(`{3,})[^\n]*\n(.*?)\n *\1$", lambda code: blocks.code_span(code[2]), markdown)
        markdown = re.sub(r"(?m)^!!! (\w+)", lambda opener: f"{opener[1].capitalize()}:", markdown)
        return " ".join(markdown.split())

    def _items(self, kind: str, number: int, open_lists: tuple[str, ...]) -> Iterator[str]:
        terms: list[str] = []
        while self._skip_blank_lines() and (item := _item(self._pending[-1])) and item.kind == kind:
            self._pending.pop()
            body = self._item_body(item, (*open_lists, kind))
            if not item.term:
                is_bullet = kind[0] in "-*"
                yield blocks.list_item("-" if is_bullet else f"{number}.", re.sub(r"^\[\\\*\]", "[x]", body))
                number += 1
                continue
            terms.append(self._paragraph(item.term))
            if body:  # Terms without a meaning of their own share the next one.
                yield (blocks.tab if self._has_tabs and not open_lists else blocks.definition)(", ".join(terms), body)
                terms = []
        if terms:
            yield blocks.definition(", ".join(terms), "")

    def _item_body(self, item: _Item, open_lists: tuple[str, ...]) -> str:
        """An item goes on with the blocks that a `+` attaches, and with any list of another kind."""
        if item.term and not item.text and self._skip_blank_lines() and _TITLE.fullmatch(self._pending[-1]):
            return ""
        text = "\n".join([item.text, *self._rest_of_paragraph(is_in_list=True)]).strip()
        body = self._paragraph(text)
        while self._pending:
            is_adjacent = bool(self._pending[-1])
            if not self._skip_blank_lines():
                break
            line = self._pending[-1]
            following = _item(line)
            is_attached = line[0].isspace() or (is_adjacent and not HEADING.fullmatch(line))
            if line == "+":
                self._pending.pop()
            elif following.kind in open_lists if following else not is_attached:
                break
            gap = "\n" if following and not item.term and "\n" not in body else "\n\n"
            body = gap.join(filter(None, (body, self._block(open_lists))))
        return body


def _item(line: str) -> _Item | None:
    if found := _ITEM.fullmatch(line):
        marker = found["marker"]
        number = int(marker[:-1]) if marker[0].isdigit() else 1
        kind = re.sub("[A-Z]", "A", re.sub("[a-z]", "a", re.sub(r"\d+|(?<=<)\.", "1", marker)))
        return _Item(kind, found["text"], number=number)
    if ("::" in line or ";;" in line) and (found := _TERM.fullmatch(line)):
        return _Item(found["marker"], found["text"] or "", found["term"])
    return None
