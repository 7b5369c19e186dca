"""Joins lines into paragraphs, list items, headings and code, also over the end of a column or a page."""

from collections import Counter
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

from .shapes import BULLET, NUMBERING, Line, Span, Style, Table, ends_sentence

_LARGER = 1.12
"""Type that is larger by more than this factor has another purpose, as a heading's has."""
_MAX_HEADING = 150


@dataclass
class Paragraph:
    """Lines that are read as one."""

    kind: Literal["text", "item", "code", "heading"]
    lines: list[Line]

    @property
    def first(self) -> Span:
        return self.lines[0].span

    @property
    def last(self) -> Span:
        return self.lines[-1].span


Block = Paragraph | Table


def blocks_of(content: list[Line | Table]) -> list[Block]:
    lines = [item for item in content if isinstance(item, Line)]
    cells = [span for item in content if isinstance(item, Table) for span in item.spans]
    joiner = _Joiner(lines, cells)
    blocks: list[Block] = []
    for item in content:
        if isinstance(item, Table):
            blocks.append(item)
        elif paragraph := joiner.continued_by(item, blocks):
            paragraph.lines.append(item)
        else:
            blocks.append(Paragraph(joiner.kind_of(item.span), [item]))
    for block in blocks:
        if isinstance(block, Paragraph) and joiner.is_heading(block):
            block.kind = "heading"
    return blocks


class _Joiner:
    """Decides by comparing each line with the document's usual type and spacing."""

    def __init__(self, lines: list[Line], cells: list[Span]) -> None:
        letters: Counter[Style] = Counter()
        for line in lines:
            letters[line.span.style] += len(line.span.text)
        # Tables are often in smaller type, so they decide only if there are no sentences outside them.
        for span in () if any(ends_sentence(line.span.text) for line in lines) else cells:
            letters[span.style] += len(span.text)
        # A manual may have more code than prose.
        weights = {style: count / (4 if style.is_monospaced else 1) for style, count in letters.items()}
        self._body = max(weights, key=weights.__getitem__, default=Style(0, False, False))
        wrapped = (pair for pair in pairwise(line.span for line in lines) if pair[1].text[0].islower())
        steps = Counter(round(_step(*pair), 1) for pair in wrapped if 0.9 < _step(*pair) < 2.6)
        self._spacing = max(steps, key=steps.__getitem__, default=1.3)

    def kind_of(self, span: Span) -> Literal["text", "item", "code"]:
        if span.style.is_monospaced and not self._body.is_monospaced:
            return "code"
        return "item" if BULLET.match(span.text) or NUMBERING.match(span.text) else "text"

    def is_heading(self, paragraph: Paragraph) -> bool:
        text, style = " ".join(line.span.text for line in paragraph.lines), paragraph.first.style
        if len(text) > _MAX_HEADING or BULLET.match(text) or not any(map(str.isalpha, text)) or ". . ." in text:
            return False
        is_bold = all(line.span.style.is_bold for line in paragraph.lines) and not self._body.is_bold
        is_label = is_bold and _LARGER * style.size >= self._body.size and not text.endswith((".", ",", ";", ":", "!"))
        return style.size > _LARGER * self._body.size or (is_label and paragraph.kind != "code")

    def continued_by(self, line: Line, blocks: list[Block]) -> Paragraph | None:
        """Returns the paragraph that the line belongs to. Footnotes may stand between its two parts."""
        for block in reversed(blocks[-20:]):
            if isinstance(block, Table):
                return None
            is_last, before = block is blocks[-1], block.lines[-1]
            is_below = before.page == line.page and before.span.baseline < line.span.baseline
            if is_below and line.span.left < before.span.left + before.width:
                return block if is_last and self._continues_below(block, line) else None
            if self._continues_after_break(block, line):
                return block
            if block.first.size >= line.span.size or line.span.size > self._body.size:
                return None
        return None

    def _continues_below(self, paragraph: Paragraph, line: Line) -> bool:
        before, span = paragraph.lines[-1], line.span
        step = _step(before.span, span)
        if paragraph.kind == "code":
            return self.kind_of(span) == "code" and step < 3 * self._spacing
        if step > 1.2 * self._spacing or not _is_like(before.span, span):
            return False
        is_full = not _has_room(before, span)
        is_open = not ends_sentence(before.span.text)
        if self.kind_of(span) != "text":
            # A line of prose may happen to start with a figure or a dash, or to hold only code.
            is_under_the_text = paragraph.kind != "item" or span.left > paragraph.first.left + 2 * span.size
            return (
                is_full and is_open and is_under_the_text and not _has_bullet(span) and not self._is_bold(before, line)
            )
        if is_open and span.text[0].islower():
            return True
        if self._is_bold(before, line):
            return False
        if is_open:
            return (
                is_full or before.room < before.width / 3 or _is_unfinished(before.span) or span.size > self._body.size
            )
        is_indented = paragraph.kind == "text" and span.left - before.span.left > span.size / 2
        return is_full and not is_indented

    def _continues_after_break(self, paragraph: Paragraph, line: Line) -> bool:
        before, span = paragraph.lines[-1], line.span
        if paragraph.kind == "code":
            return self.kind_of(span) == "code"
        if not _is_like(before.span, span) or span.size > _LARGER * self._body.size or self._is_bold(before, line):
            return False
        if self.kind_of(span) == "item" and (paragraph.kind == "item" or _has_bullet(span)):
            return False
        if ends_sentence(before.span.text):
            indent = span.left - paragraph.first.left
            return paragraph.kind == "item" and span.size / 2 < indent < 4 * span.size
        if span.text[0].islower() or before.span.text.endswith((",", "-")):
            return True
        is_after_the_list = paragraph.kind == "item" and abs(span.left - paragraph.first.left) < span.size / 2
        is_full = before.room < before.width / 3 and len(before.span.text) > 15
        return not (is_after_the_list and _has_room(before, span)) and (is_full or _is_unfinished(before.span))

    @staticmethod
    def _is_bold(before: Line, line: Line) -> bool:
        """Whether only one of the lines is bold, as where a heading starts or ends."""
        return before.span.style.is_bold != line.span.style.is_bold


def _step(above: Span, span: Span) -> float:
    return (span.baseline - above.baseline) / max(above.size, span.size)


def _is_like(first: Span, second: Span) -> bool:
    return max(first.size, second.size) <= _LARGER * min(first.size, second.size)


def _has_room(line: Line, following: Span) -> bool:
    """Whether the next line's first word would have fitted, so that the author must have ended the line."""
    word = following.words[0]
    return line.room > word.right - word.left + following.size


def _has_bullet(span: Span) -> bool:
    return BULLET.match(span.text) is not None


def _is_unfinished(span: Span) -> bool:
    """Whether a line reads as part of a sentence. A label or an address has fewer words, or ends in a name."""
    return len(span.words) > 4 and span.words[-1].text[0].islower()
