"""Draws text in the form of an answer's as HTML. Every tag is written here, and all of the text is escaped."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby

from markupsafe import Markup, escape

from freshwiki.compiler.results import Answer

from ..answer_text import Line, Span, read_answer, read_text

DEEPEST_LIST = 8


def prose(text: str, *, links: bool = False) -> Markup:
    """Addresses become links only with `links`, since a message may repeat what another site put in a request."""
    return _Writer(links).blocks(_nested(read_text(text)))


def answer_prose(answer: Answer, prefix: str) -> Markup:
    """The mark `[n]` links to the element `prefix-n`."""
    return _Writer(True, prefix, len(answer.citations)).blocks(_nested(read_answer(answer)))


@dataclass
class _Block:
    """A line, with the lines that lie in it if it is an item."""

    line: Line
    inside: list["_Block"] = field(default_factory=list)


def _nested(lines: Iterable[Line]) -> list[_Block]:
    levels: list[list[_Block]] = [[]]
    for line in lines:
        if line.kind != "blank":
            del levels[min(line.depth, DEEPEST_LIST) + 1 :]
            levels[-1].append(block := _Block(line))
            if line.kind == "item":
                levels.append(block.inside)
    return levels[0]


@dataclass(frozen=True)
class _Writer:
    """Writes the HTML of one text."""

    links: bool
    prefix: str = ""
    citations: int = 0

    def blocks(self, blocks: Iterable[_Block]) -> Markup:
        parts = []
        for (kind, is_step), run in groupby(blocks, lambda block: (block.line.kind, block.line.number is not None)):
            if kind == "item":
                parts.append(_tag("ol" if is_step else "ul", map(self._item, run)))
            elif kind == "row":
                parts.append(self._rows([block.line for block in run]))
            else:
                parts += [self._line(block.line) for block in run]
        return Markup("\n").join(parts)

    def _line(self, line: Line) -> Markup:
        return _tag({"heading": "h3", "code": "pre"}.get(line.kind, "p"), self._spans(line.spans))

    def _item(self, item: _Block) -> Markup:
        start = Markup("<li>") if item.line.number is None else Markup('<li value="{}">').format(item.line.number)
        return Markup().join([start, *self._spans(item.line.spans), self.blocks(item.inside), Markup("</li>")])

    def _rows(self, lines: Sequence[Line]) -> Markup:
        """Rows that share their columns are a table. The longest names them, since a row may lack some."""
        rows = [_cells(line) for line in lines]
        columns = max(([name for name, _ in row] for row in rows), key=len)
        share_columns = all(
            [name for name, _ in row] == [name for name in columns if name in dict(row)] for row in rows
        )
        if len(rows) == 1 or not share_columns or len(set(columns)) < len(columns):
            return Markup("\n").join(map(self._line, lines))
        head = _tag("tr", (_tag("th", [name]) for name in columns))
        body = [_tag("tr", (_tag("td", self._spans(dict(row).get(name, ()))) for name in columns)) for row in rows]
        return _tag("table", [head, *body])

    def _spans(self, spans: Iterable[Span]) -> Iterator[Markup]:
        for is_key, run in groupby(spans, lambda span: span.is_key):
            drawn = [self._span(span) for span in run]
            yield from [_tag("mark", drawn)] if is_key else drawn

    def _span(self, span: Span) -> Markup:
        if span.kind == "code":
            return _tag("code", [span.text])
        if span.kind == "link" and self.links:
            return Markup('<a href="{}" target="_blank" rel="nofollow noreferrer">{}</a>').format(span.url, span.text)
        if span.kind == "mark" and 1 <= span.number <= self.citations:
            mark = Markup('<a class="mark" href="#{0}-{1}" aria-label="Source {1}">{1}</a>')
            return mark.format(self.prefix, span.number)
        return escape(span.text)


def _cells(row: Line) -> list[tuple[str, list[Span]]]:
    """The name and the spans of each cell, without the semicolon that ends it."""
    cells: list[tuple[str, list[Span]]] = []
    for is_name, run in groupby(row.spans, lambda span: span.kind == "name"):
        *spans, last = run
        if is_name:
            cells.append(("".join(span.text for span in (*spans, last)).removesuffix(": "), []))
        else:
            cells[-1][1].extend([*spans, last._replace(text=last.text.removesuffix("; "))])
    return cells


def _tag(name: str, content: Iterable[str]) -> Markup:
    return Markup("<{0}>{1}</{0}>").format(name, Markup().join(content))
