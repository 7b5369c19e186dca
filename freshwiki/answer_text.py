"""Reads an answer's plain text into lines and spans, which the terminal, the web app and Slack each draw.

Nothing in the text can choose how it is drawn beyond these kinds, and a link always leads to the address that it shows.
"""

import re
from collections.abc import Collection, Iterator, Sequence
from itertools import pairwise
from typing import Literal, NamedTuple

from freshwiki.compiler.results import Answer

from .words import UNSHOWN

_FENCE = re.compile(r"\s*(`{3,}(?=[^`]*$)|~{3,})")
_MARGIN = re.compile(r"(?P<indent>\s*)(?:(?P<marker>-|[0-9]{1,9}[.)]) +(?=\S))?")
_CELL_NAME = re.compile(r"(?:^|(?<=; ))[^:;`\[]{1,60}: ")
_TOKEN = re.compile(
    r"(?<!`)(?P<ticks>`+)(?P<code>[^`].*?)(?<!`)(?P=ticks)(?!`)"
    r"|\[(?P<mark>[0-9]{1,4})\]"
    r"|(?<![\w+.-])(?P<url>[a-zA-Z][\w+.-]*://[^\s<>\"`“”‘’«»…\u3000-\u303f\uff00-\uffef]+)"
    r"|(?<![\w.+'/@-])(?P<mail>(?a:\w[\w.+'-]*@(?:[\w-]+\.)+[a-zA-Z]{2,}))(?![\w@/-]|[:.]\w)"
)
# A user name before the host, or letters that only look Latin, could pass one site off as another.
_WEB_ADDRESS = re.compile(r"https?://[a-z0-9][a-z0-9.-]*(?::[0-9]{1,5})?(?:[/?#].*)?", re.IGNORECASE | re.ASCII)
_ADDRESS_CHARS = 2000
_SCREEN_LINE_CHARS = 100
_SQUARE_AS_ROUND = str.maketrans("[]", "()")


class Span(NamedTuple):
    """A run of a line's text that is drawn in one way."""

    text: str
    """Code is given without its backticks, and a mark with its brackets."""
    kind: Literal["text", "code", "link", "mark", "name"] = "text"
    """A mark refers to a citation. A name begins a cell of a row, as "Plan: " does."""
    is_key: bool = False
    """Whether it is part of a key sentence."""

    @property
    def url(self) -> str:
        """Where a link leads."""
        return self.text if "://" in self.text else f"mailto:{self.text}"

    @property
    def number(self) -> int:
        """The number of a mark's citation, counted from 1."""
        return int(self.text[1:-1])


class Line(NamedTuple):
    """A heading, paragraph, item, table row or whole code block, or a blank line between sections or paragraphs."""

    kind: Literal["heading", "paragraph", "item", "row", "code", "blank"]
    spans: tuple[Span, ...] = ()
    """A code block has one span, with its lines."""
    depth: int = 0
    """The number of items that it lies in."""
    number: int | None = None
    """A step's number, as its author gave it. Other items have none."""


def read_answer(answer: Answer) -> list[Line]:
    numbered = enumerate(answer.citations, 1)
    headings = [f"{citation.place} [{number}]" for number, citation in numbered if citation.in_text]
    lines: list[Line] = []
    for line in read_text(answer.text, headings, answer.highlights):
        if lines and line.kind == "paragraph" and not line.depth and _is_long_paragraph(lines[-1]):
            lines.append(Line("blank"))  # Once wrapped, the two would look like one.
        lines.append(line)
    return lines


def read_text(text: str, headings: Collection[str] = (), highlights: Sequence[str] = ()) -> list[Line]:
    """Reads text in the form of `Answer.text`. Each highlight is marked where it first stands outside a heading."""
    # An answer writes a source's own "[2]" as "(2)", in a heading too.
    known_headings = {heading.strip().translate(_SQUARE_AS_ROUND) for heading in headings}
    waiting = [highlight for highlight in highlights if highlight]
    lines: list[Line] = []
    item_indents: list[int] = []
    source = iter(text.replace("\r\n", "\n").strip("\n").split("\n"))
    for line in source:
        starts_a_section = not lines or lines[-1].kind == "blank"
        if not line.strip():
            lines.append(Line("blank"))
        elif starts_a_section and line.strip().translate(_SQUARE_AS_ROUND) in known_headings:
            item_indents = []
            lines.append(Line("heading", spans_of(line.strip())))
        elif fence := _FENCE.match(line):
            # An answer does not indent code, so code that follows an item is taken to belong to it.
            lines.append(Line("code", (Span(_code_until(fence[1], source), "code"),), len(item_indents)))
        else:
            indent = len(line) - len(line.lstrip())
            item_indents = [outer for outer in item_indents if outer < indent]
            lines.append(_read_line(line, len(item_indents), [key for key in waiting if key in line]))
            waiting = [key for key in waiting if key not in line]
            if lines[-1].kind == "item":
                item_indents.append(indent)
    return lines


def spans_of(text: str, highlights: Sequence[str] = (), names: Sequence[range] = ()) -> tuple[Span, ...]:
    """Reads one line. `names` are the positions of the names of its cells, if it is a row."""
    keys = [range(start, start + len(key)) for key in highlights if (start := text.find(key)) >= 0]
    tokens = {place.start: (place, span) for place, span in _tokens(text)}
    edges = {edge for place in (*keys, *names) for edge in (place.start, place.stop)}
    for place, _ in tokens.values():  # Code, links and marks are never cut.
        edges = edges.difference(place) | {place.start, place.stop}
    spans = []
    for start, end in pairwise(sorted({0, *edges, len(text)})):
        if start in tokens:
            _, span = tokens[start]
        else:
            span = Span(text[start:end], "name" if any(start in name for name in names) else "text")
        spans.append(span._replace(is_key=any(start < key.stop and key.start < end for key in keys)))
    return tuple(spans)


def _is_long_paragraph(line: Line) -> bool:
    return line.kind == "paragraph" and sum(len(span.text) for span in line.spans) > _SCREEN_LINE_CHARS


def _read_line(line: str, depth: int, highlights: Sequence[str]) -> Line:
    margin = _MARGIN.match(line)
    marker, text = (margin["marker"], line[margin.end() :].rstrip()) if margin else (None, line)
    highlights = [key.strip() if key.strip() in text else text for key in highlights]
    if marker:
        return Line("item", spans_of(text, highlights), depth, None if marker == "-" else int(marker[:-1]))
    row = spans_of(text, highlights, [range(*name.span()) for name in _CELL_NAME.finditer(text)])
    if row[0].kind == "name" and sum(span.kind == "name" and span.text.endswith(": ") for span in row) > 1:
        return Line("row", row, depth)
    return Line("paragraph", spans_of(text, highlights), depth)


def _code_until(fence: str, lines: Iterator[str]) -> str:
    """Takes the lines of a code block, and its closing fence."""
    code = []
    for line in lines:
        if line.strip().startswith(fence) and not line.strip().strip(fence[0]):
            break
        code.append(line)
    return "\n".join(code)


def _tokens(text: str) -> Iterator[tuple[range, Span]]:
    """Each piece of code, mark and link, with its position."""
    for found in _TOKEN.finditer(text):
        place = range(*found.span())
        if found["code"]:
            yield place, Span(found["code"], "code")
        elif found["mark"]:
            yield place, Span(found[0], "mark")
        elif len(place) <= _ADDRESS_CHARS and not UNSHOWN.search(found[0]):
            address = found["mail"] or _without_punctuation(found["url"])
            if found["mail"] or _WEB_ADDRESS.fullmatch(address):
                yield place[: len(address)], Span(address, "link")


def _without_punctuation(url: str) -> str:
    """Ends an address before a bracket that it did not open, and before the punctuation of its sentence."""
    depth = 0
    for position, char in enumerate(url):
        depth += (char in "([") - (char in ")]")
        if depth < 0:
            url = url[:position]
            break
    return url.rstrip(".,;:!?'*")
