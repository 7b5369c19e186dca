"""An entry's Markdown: where its claims, footnotes and links stand, and their plain text."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import pyromark

MAX_NESTING = 50

_OPTIONS = (
    pyromark.Options.ENABLE_FOOTNOTES
    | pyromark.Options.ENABLE_TABLES
    | pyromark.Options.ENABLE_STRIKETHROUGH
    | pyromark.Options.ENABLE_WIKILINKS
)
_INLINE = frozenset({"Emphasis", "Strong", "Strikethrough", "Link", "Image"})
_COMMENT = re.compile(r"<!--[^<>]*-->")
_POINTER = re.compile(
    (
        r"\s*[-*+]\s+(?:(?P<see>(?i:see(?: also)?):?)\s+)?"
        r"(?:\[[^\]\n]*\]\([^):\n]*\)|\[\[[^\]\n]*\]\])"
        r"(?(see)|(?::| -| –| —)\s)"
    ).encode()
)
"""A bullet that sends the reader to another entry: `See [x](x.md)`, or `[x](x.md) - what is there`."""


class Mark(NamedTuple):
    """A footnote reference's label or a link's target. Like every position here, it counts bytes."""

    name: str
    start: int
    end: int


@dataclass(slots=True)
class Block:
    """A list item, paragraph or footnote."""

    kind: str
    depth: int
    start: int
    outer_end: int
    is_bullet: bool = False
    """Whether it is an item of a top-level bulleted list."""
    end: int = 0
    """Where its words end: a person's comment or nested note may follow."""
    has_words: bool = False
    """Whether it says anything outside links."""
    pieces: list[str] = field(default_factory=list)
    references: list[Mark] = field(default_factory=list)

    @property
    def text(self) -> str:
        return "".join(self.pieces).strip()


@dataclass(slots=True)
class Body:
    claims: list[Block] = field(default_factory=list)
    footnotes: dict[str, Block] = field(default_factory=dict)
    """By case-folded label, which is how Markdown matches them."""
    references: list[Mark] = field(default_factory=list)
    links: list[Mark] = field(default_factory=list)


def without_claims(body: str) -> str:
    """What else a reader sees: the notes that people wrote."""
    parts, source = scan(body), body.encode()
    spans = [(claim.start, claim.end) for claim in parts.claims]
    spans += [(footnote.start, footnote.outer_end) for footnote in parts.footnotes.values()]
    kept, at = [], 0
    for start, end in sorted(spans):
        kept.append(source[at:start])
        at = max(at, end)
    return _COMMENT.sub("", b"".join([*kept, source[at:]]).decode())


def scan(text: str, labels: Iterable[str] = ()) -> Body:
    """`labels` count as footnotes even where their author left out the definition. Raises ValueError."""
    defined = set(re.findall(r"(?m)^\[\^([^\]\n]+)\]:", text))
    supplied = "".join(f"\n\n[^{label}]:" for label in labels if label not in defined and "\n" not in label)
    scanner = _Scanner(text.encode())
    events: Any = pyromark.events_with_range(text + supplied, options=_OPTIONS)
    for event, span in events:
        if span["start"] >= len(scanner.source):
            break
        scanner.feed(event, span["start"], min(span["end"], len(scanner.source)))
    scanner.close()
    return scanner.body


def _named(value: Any) -> tuple[str, Any]:
    return (value, None) if isinstance(value, str) else next(iter(value.items()))


class _Scanner:
    def __init__(self, source: bytes) -> None:
        self.source = source
        self.body = Body()
        self.open: list[str] = []
        self.block: Block | None = None
        self.fence = ""

    def feed(self, event: Any, start: int, end: int) -> None:
        kind, value = _named(event)
        if kind == "Start":
            self.enter(*_named(value), start, end)
        elif kind == "End":
            self.leave(end)
        elif kind == "FootnoteReference":
            self.body.references.append(mark := Mark(value, start, end))
            if block := self.block:
                block.references.append(mark)
                block.end = end
                if block.pieces and self.source[end : end + 1] in b" \n.,;:":
                    block.pieces[-1] = block.pieces[-1].rstrip(" ")
        elif self.block and kind in ("SoftBreak", "HardBreak"):
            self.space(self.block)
        elif self.block and kind in ("Text", "Code", "InlineHtml"):
            if kind == "Code":
                value = re.sub(r"\n[ \t]*", " ", self.source[start:end].decode())
            elif kind == "InlineHtml" and value.startswith("<!--"):
                return
            self.block.pieces.append(value)
            if value.strip():
                self.block.end = end
                self.block.has_words |= "Link" not in self.open

    def enter(self, tag: str, detail: Any, start: int, end: int) -> None:
        block = self.block
        if tag in ("Link", "Image"):
            self.link(detail, start, end)
        elif block and tag not in _INLINE:
            if block.references and tag != "CodeBlock":
                self.close()  # what follows a citation, inside its bullet, is someone's note
            elif tag == "CodeBlock":
                fence = re.match(rb"`{3,}|~{3,}", self.source[start:end])
                self.fence = fence[0].decode() if fence else "```"
                block.pieces.append(f"\n{self.fence}{_named(detail)[1] or ''}\n")
                block.has_words = True
            else:
                self.space(block)
        if self.block is None:
            if tag == "FootnoteDefinition":
                self.block = self.body.footnotes.setdefault(detail.casefold(), Block(tag, len(self.open), start, end))
            elif tag in ("Item", "Paragraph") and "FootnoteDefinition" not in self.open:
                self.block = Block(tag, len(self.open), start, end, is_bullet=self.open == ["Bullets"])
        self.open.append("Bullets" if tag == "List" and detail is None else tag)
        if len(self.open) > MAX_NESTING:
            raise ValueError(f"its Markdown is nested more than {MAX_NESTING} deep")

    def leave(self, end: int) -> None:
        tag = self.open.pop()
        if (block := self.block) is None:
            return
        if tag == "CodeBlock":
            block.pieces.append(("" if block.pieces[-1].endswith("\n") else "\n") + self.fence + "\n")
            block.end = end - self.source.endswith(b"\n", 0, end)
        elif tag in _INLINE:
            block.end = end
        elif len(self.open) == block.depth:
            self.close()

    def close(self) -> None:
        block, self.block = self.block, None
        if block is None or block.kind == "FootnoteDefinition":
            return
        if block.text and (block.references or (block.is_bullet and block.has_words and not self.is_pointer(block))):
            self.body.claims.append(block)

    def is_pointer(self, block: Block) -> bool:
        return bool(_POINTER.match(self.source, block.start, block.end))

    def link(self, detail: Any, start: int, end: int) -> None:
        kind, target = _named(detail["link_type"])[0], detail["dest_url"]
        if kind != "Email":
            self.body.links.append(Mark(f"[[{target}]]" if kind == "WikiLink" else target, start, end))

    @staticmethod
    def space(block: Block) -> None:
        if block.pieces and not block.pieces[-1].endswith((" ", "\n")):
            block.pieces.append(" ")
