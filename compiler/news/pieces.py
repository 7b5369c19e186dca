"""Cuts a passage into the pieces that an update shows: sentences, items, rows and lines of code."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Literal

from freshwiki.sources.page.lines import Line, fenced, layout, render
from freshwiki.sources.page.page import Page, Quote
from freshwiki.sources.page.shown import MORE_IN_SECTION, OMITTED
from freshwiki.sources.page.units import sentences

from ..retrieval.terms import terms

_MARGIN = re.compile(r"\s*(?:(?P<item>- )|(?P<step>\d+\. ))?")
_ROW = re.compile(r"[^;:]+: [^;]*(?=; [^;]+: )")
_LINK_TARGET = re.compile(r" \(https?://([^\s()/]*)(?:[^\s()]|\([^\s()]*\))*+\)")
_VALUE = re.compile(r"[`\d]")
_PROMPT = re.compile(r"^(?:\$|\w*>+) ")
_SIGN = re.compile(r"(?<!\w)-*\w+(?:[.,]\w+)*|[^\w\s.,;:!?*`\"'“”‘’()\[\]|\\–—-]")
"""Matches a word, a figure or a symbol, but no punctuation or markup."""


@dataclass(frozen=True)
class Piece:
    """A sentence, the start of an item or step, a table's row, or a line of code."""

    kind: Literal["sentence", "item", "step", "row", "code", "omission"]
    text: str
    """As an update shows it. Cutting this again gives the same piece."""
    line: Line | None = field(default=None, compare=False)
    """The line of a live page that it is a part of."""

    @cached_property
    def words(self) -> str:
        """Its text without its bullet, number, fence or prompt, and without the address behind the words of a link."""
        if self.kind == "code":
            return _PROMPT.sub("", self.text.split("\n")[1].strip())
        return _LINK_TARGET.sub("", _MARGIN.sub("", self.text, count=1))

    @property
    def is_introduction(self) -> bool:
        """Whether it is a heading, or leads into a list, so that it says nothing by itself."""
        return self.kind == "sentence" and self.words.endswith(":") and not _VALUE.search(self.words)

    def links_elsewhere_than(self, other: "Piece") -> bool:
        """Whether a link leads to another site. Within one site, its page has most likely only moved."""
        mine, theirs = ({*_LINK_TARGET.findall(piece.text.replace("//www.", "//"))} for piece in (self, other))
        return bool(mine - theirs and theirs - mine)

    @cached_property
    def key(self) -> tuple[str, ...]:
        """Equal for two pieces that differ only in their format."""
        if self.kind == "code":
            return tuple(re.findall(r"\w+|\S", self.words.replace("'", '"')))
        return tuple(_SIGN.findall(unicodedata.normalize("NFKC", self.words).casefold()))

    @cached_property
    def terms(self) -> frozenset[str]:
        return frozenset(terms(self.words))

    @property
    def name(self) -> str:
        """The first cell, if it is a row."""
        return cell[0] if self.kind == "row" and (cell := _ROW.match(self.words)) else ""

    def likeness(self, other: "Piece") -> float:
        """The share of their words that the two have in common."""
        return 2 * len(self.terms & other.terms) / (len(self.terms) + len(other.terms) or 1)

    @property
    def quote(self) -> Quote:
        assert self.line
        return Quote(self.line.page, self.line.start, self.line.end)


def pieces_of(lines: Iterable[str]) -> list[Piece]:
    """Cuts the lines that an answer showed."""
    return [piece for text in lines if not text.startswith(MORE_IN_SECTION) for piece in _cut(text, None)]


@lru_cache(maxsize=64)
def pieces_in(page: Page, section: int, *, with_heading: bool = False) -> list[Piece]:
    """Cuts a section of a live page as an answer would show it."""
    headings, start, body, end, _ = page.sections[section]
    if page.listing:
        code = Quote(page, body, end)
        return list(_cut(fenced(code.text), Line(page, "code", body, end)))
    lines = [Line(page, "heading", start, body)] if headings and with_heading else []
    lines += [line for block in layout(page, section) for line in block]
    return [piece for line in lines for text in render([line]) for piece in _cut(text, line)]


def _cut(text: str, line: Line | None) -> Iterator[Piece]:
    if text.strip() == OMITTED:
        yield Piece("omission", OMITTED)
    elif text.startswith("```"):
        for code in text.split("\n")[1:-1]:
            if code.strip() == OMITTED:
                yield Piece("omission", OMITTED)
            elif any(map(str.isalnum, code)):
                yield Piece("code", fenced(code.rstrip()), line)
    elif _ROW.match(text := " ".join(text.split())):
        yield Piece("row", text, line)
    elif margin := _MARGIN.match(text):
        kind: Literal["sentence", "item", "step"] = "step" if margin["step"] else "item" if margin[0] else "sentence"
        for number, (start, end) in enumerate(sentences(text, margin.end(), len(text))):
            yield Piece("sentence", text[start:end], line) if number else Piece(kind, text[:end], line)
