"""Writes a PDF's blocks as Markdown, with a mark where each page starts."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from ..page_marks import mark
from ..tables import Cell, as_line, escape_inline, escape_start, table_to_markdown
from .hyphens import Hyphens
from .paragraphs import Block, Paragraph
from .shapes import BULLET, NUMBERING, PdfPage, Span, Table, TableCell

_CHAPTER = re.compile(r"^\w+ (?:\d+|[A-Z])\b")
_LEADER = re.compile(r"(?: ?\.){5,}")


def to_markdown(running: Sequence[str], blocks: list[Block], pages: Sequence[PdfPage]) -> str:
    """What heads or foots most pages is given once, above the title, where it bears on all of the document."""
    writer = _Writer(blocks)
    parts = list(writer.running(running))
    waiting = [page for page in reversed(pages) if page.notes or page.is_picture]
    for group in _with_tables_joined(blocks):
        while waiting and waiting[-1].number <= _page_of(group[0]) - (not waiting[-1].is_picture):
            parts += writer.notes(waiting.pop())
        parts.append(writer.paragraph(group[0]) if isinstance(group[0], Paragraph) else writer.table(group))
    parts += [note for page in reversed(waiting) for note in writer.notes(page)]
    return "\n\n".join(filter(None, parts))


def _page_of(block: Block) -> int:
    return block.page if isinstance(block, Table) else block.lines[0].page


def _with_tables_joined(blocks: list[Block]) -> list[list[Block]]:
    """Groups the parts of a table that runs over pages. Every other block is a group by itself."""
    groups: list[list[Block]] = []
    for before, block in pairwise([None, *blocks]):
        if isinstance(before, Table) and isinstance(block, Table) and _continues(before, block):
            groups[-1].append(block)
        elif block:
            groups.append([block])
    return groups


def _continues(before: Table, table: Table) -> bool:
    widths = [sum(cell.columns for cell in part.rows[0]) for part in (before, table)]
    return table.page == before.page + 1 and widths[0] == widths[1]


class _Writer:
    """Writes blocks in order. It knows the document's words and headings, and the list that it is in."""

    def __init__(self, blocks: list[Block]) -> None:
        self._hyphens = Hyphens([span.text for block in blocks for span in _spans(block)])
        headings = [block for block in blocks if isinstance(block, Paragraph) and block.kind == "heading"]
        self._page = 0
        self._open_headings: list[float] = []  # Each is the size of its type.
        self._headings = [_letters(" ".join(span.text for span in _spans(heading))) for heading in headings]
        self._open_items: list[tuple[float, int]] = []  # Each has its left edge, and the width of its marker.

    def mark(self, page: int) -> str:
        """Returns the page's mark, unless the text that was written last is on that page too."""
        before, self._page = self._page, page
        return "" if page == before else mark("page", page)

    def running(self, texts: Sequence[str]) -> Iterator[str]:
        return (self.mark(1) + as_line(text) for text in texts if [_letters(text)] != self._headings[:1])

    def notes(self, page: PdfPage) -> Iterator[str]:
        notes = [text for text in page.notes if not self._names_a_section(text)]
        if page.is_picture:
            notes.append(f"(Page {page.number} is a picture, and was not read.)")
        return (self.mark(page.number) + as_line(text) for text in notes)

    def paragraph(self, paragraph: Paragraph) -> str:
        if paragraph.kind != "item":
            self._open_items = []
        if paragraph.kind == "code":
            return self._code(paragraph)
        texts = [_LEADER.sub(" …", line.span.text) for line in paragraph.lines]
        opening = ""
        if paragraph.kind == "heading":
            size = paragraph.first.size
            self._open_headings = [*(larger for larger in self._open_headings if larger > size), size]
            opening = "#" * min(6, len(self._open_headings)) + " "
        elif paragraph.kind == "item":
            opening, texts[0] = self._item(paragraph.first, texts[0])
        first, *rest = (escape_inline(text) for text in self._run_on(texts))
        lines = zip(paragraph.lines, [opening + escape_start(first), *rest], strict=True)
        return "".join(self.mark(line.page) + text for line, text in lines)

    def table(self, parts: Sequence[Block]) -> str:
        """A header that is repeated on each page is given once."""
        self._open_items = []
        rows: list[list[Cell]] = []
        pages: list[int] = []
        for part in (part for part in parts if isinstance(part, Table)):
            own = [[self._cell(cell) for cell in row] for row in part.rows]
            repeated = next((index for index, pair in enumerate(zip(own, rows, strict=False)) if pair[0] != pair[1]), 0)
            rows += own[repeated:]
            pages += [part.page for row in own[repeated:] if any(cell.text for cell in row)]
        lines = table_to_markdown(rows).split("\n")
        # The header may have any number of lines, so the rows are counted from the last.
        pages = ([pages[0]] * len(lines) + pages)[-len(lines) :]
        return "\n".join(self.mark(page) + line for page, line in zip(pages, lines, strict=True))

    def _names_a_section(self, text: str) -> bool:
        """A header often repeats a heading, as in "Chapter 2: Leave". A long one may be cut short."""
        name = _letters(_CHAPTER.sub("", text))
        if text.endswith(("…", "...")):
            return any(name in heading for heading in self._headings)
        return name in self._headings or _letters(text) in self._headings

    def _cell(self, cell: TableCell) -> Cell:
        text = escape_inline("".join(self._run_on([_LEADER.sub("", line.text) for line in cell.lines])))
        is_bold = bool(cell.lines) and all(line.style.is_bold for line in cell.lines)
        return Cell(text, cell.rows, cell.columns, is_marked=is_bold)

    def _run_on(self, lines: list[str]) -> list[str]:
        endings = [*(self._hyphens.ending(*pair) for pair in pairwise(lines)), *lines[-1:]]
        return [text.replace("\xad", "") for text in endings]

    def _item(self, span: Span, text: str) -> tuple[str, str]:
        """Returns the item's indent and marker, and its text. A label such as "(a)" or "2.1" stays in the text."""
        numbering, bullet = NUMBERING.match(text), BULLET.match(text)
        if numbering and numbering["step"]:
            marker, text = f"{numbering['step']}. ", text[numbering.end() :]
        elif bullet:
            marker, text = "- ", text[bullet.end() :]
        elif text[0].isdigit():
            self._open_items = []
            return "", text
        else:
            marker = "- "
        # An item that is much further right is in the next column.
        outer = [item for item in self._open_items if span.size < span.left - item[0] < 10 * span.size]
        self._open_items = [*outer, (span.left, len(marker))]
        return " " * sum(width for _, width in outer) + marker, text

    def _code(self, paragraph: Paragraph) -> str:
        left = min(line.span.left for line in paragraph.lines)
        runs = (run for line in paragraph.lines for run in re.findall("`+", line.span.text))
        fence = "`" * max([3, *(len(run) + 1 for run in runs)])
        lines = [self.mark(paragraph.lines[0].page) + fence]
        for line in paragraph.lines:
            word = line.span.words[0]
            letter = max(1, (word.right - word.left) / len(word.text))
            lines.append(self.mark(line.page) + " " * round((line.span.left - left) / letter) + line.span.text)
        return "\n".join([*lines, fence])


def _spans(block: Block) -> list[Span]:
    return block.spans if isinstance(block, Table) else [line.span for line in block.lines]


def _letters(text: str) -> str:
    return "".join(filter(str.isalpha, text.casefold()))
