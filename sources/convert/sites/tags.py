"""Pairs opening and closing tags, and puts what a tag shows in its place. Every dialect's tags go through this."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from textwrap import dedent, indent
from typing import Literal, NamedTuple

_ARGUMENT = re.compile(
    r"""(?:(?P<key>[\w-]++)[ \t]*[=:](?!//)\s*)?"""
    r"""(?:"(?P<double>(?:[^"\\]|\\.)*+)"|'(?P<single>[^']*+)'|\{(?P<braced>(?:[^{}]|\{[^{}]*+\})*+)\}|(?P<bare>[^\s,]++))"""
)


@dataclass(slots=True)
class Tag:
    """A tag as it was written. Once it has been paired with its closing tag, it has content."""

    written: str
    name: str
    arguments: str = ""
    kind: Literal["opening", "closing", "alone"] = "opening"
    content: list["str | Tag"] | None = None


class Block(NamedTuple):
    """Markdown that needs lines of its own. `inline` is used if the tag stands in the middle of a line."""

    markdown: str
    inline: str | None = None


@dataclass(slots=True)
class Arguments:
    """The values that are given to a tag, by position and by name."""

    positional: list[str] = field(default_factory=list)
    named: dict[str, str] = field(default_factory=dict)
    quoted: list[str] = field(default_factory=list)
    """The positional values that were in quotation marks."""

    def first_of(self, names: Iterable[str]) -> str:
        return next((self.named[name] for name in names if self.named.get(name)), "")


def parse_arguments(written: str, value_of: Callable[[str], str]) -> Arguments:
    """`value_of` gives the value of an argument that is not in quotation marks."""
    arguments = Arguments()
    for found in _ARGUMENT.finditer(written):
        quoted = found["single"] if found["double"] is None else found["double"].replace('\\"', '"')
        value = value_of(found["bare"] or found["braced"] or "") if quoted is None else quoted
        if found["key"]:
            arguments.named[found["key"].lower()] = value
        else:
            arguments.positional.append(value)
            arguments.quoted += [] if quoted is None else [value]
    return arguments


def split(text: str, pattern: re.Pattern[str], read: Callable[[re.Match[str]], "str | Tag"]) -> Iterator["str | Tag"]:
    """Yields the text between the pattern's matches, and what `read` makes of each match."""
    offset = 0
    for found in pattern.finditer(text):
        yield text[offset : found.start()]
        yield read(found)
        offset = found.end()
    yield text[offset:]


def paired(parts: Iterable["str | Tag"]) -> list["str | Tag"]:
    """Moves what stands between a tag and its closing tag into its content. A tag that is not closed has none."""
    result: list[str | Tag] = []
    open_tags: list[tuple[int, Tag]] = []
    open_names: Counter[str] = Counter()
    for part in parts:
        if isinstance(part, Tag) and part.kind == "closing" and open_names[part.name]:
            while True:
                index, tag = open_tags.pop()
                open_names[tag.name] -= 1
                if tag.name == part.name:
                    break
            tag.content = result[index + 1 :]
            del result[index + 1 :]
            continue
        if isinstance(part, Tag) and part.kind == "opening":
            open_tags.append((len(result), part))
            open_names[part.name] += 1
        result.append(part)
    return result


def rendered(parts: Sequence["str | Tag"], render: Callable[[Tag], "str | Block"]) -> str:
    """Joins the text and what each tag shows. A block is indented as its tag was, so it stays in its list item."""
    output = _Output()
    for part in parts:
        output.write(part if isinstance(part, str) else render(part), is_tag=isinstance(part, Tag))
    return "".join(output.parts)


def trimmed(content: str) -> str:
    """Returns a tag's content without the blank lines around it and the indent that it shares."""
    first, newline, rest = content.partition("\n")
    return (first.strip() + newline + dedent(rest)).strip("\n").rstrip()


class _Output:
    """Text that is being written, with what is needed to lay out the next part."""

    def __init__(self) -> None:
        self.parts: list[str] = []
        self._line = ""
        self._follows_block = self._follows_tag = False
        self._margin = ""

    def write(self, part: "str | Block", *, is_tag: bool) -> None:
        if isinstance(part, Block):
            self._write_block(part)
        elif is_tag:
            self._add(part)
            self._follows_tag = not self._line.strip()
        elif part:
            self._write_text(part)

    def _write_text(self, text: str) -> None:
        if self._follows_block:
            first, newline, rest = text.partition("\n")
            if first.strip() or not newline:
                text = f"\n\n{self._margin}{text.lstrip()}"
            elif rest and not re.match(r"[ \t>]*\n", rest):
                text = f"\n{self._margin.rstrip()}\n{rest}"
        elif self._follows_tag:
            text = text.lstrip(" ")
        self._follows_block = self._follows_tag = False
        self._add(text)

    def _write_block(self, block: Block) -> None:
        is_at_start = re.fullmatch(r"(?:[ \t>]|[-+*] |\d+[.)] )*", self._line)
        if not block.markdown.strip() or (not is_at_start and block.inline is not None and not self._follows_block):
            self._add(block.inline or "")
            return
        if is_at_start:
            self._margin = re.sub(r"[^>\t]", " ", self._line)
        first, newline, rest = block.markdown.partition("\n")
        is_after_text = not is_at_start or (not self._line.strip() and self._is_under_text())
        gap = "" if not is_after_text else f"\n{self._margin}" if is_at_start else f"\n\n{self._margin}"
        rest = indent(rest, self._margin, (lambda _: True) if ">" in self._margin else None)
        self._add(gap + first + newline + rest)
        self._follows_block = True

    def _is_under_text(self) -> bool:
        lines = "".join(self.parts[-3:]).rsplit("\n", 2)
        return len(lines) > 1 and bool(lines[-2].strip())

    def _add(self, text: str) -> None:
        if text:
            self.parts.append(text)
            self._line = text.rpartition("\n")[2] if "\n" in text else (self._line + text)[:200]
