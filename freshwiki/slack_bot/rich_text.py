"""Text as Slack's rich text, cut into messages that fit.

mrkdwn has no way to escape `*` or `_`. Rich text is a tree whose words are never parsed, so only an element that is
built here can be a link, and none is a mention.
"""

import html
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, Literal, NamedTuple
from urllib.parse import quote

import msgspec

from freshwiki.sources.net.urls import LONGEST, canonical

from ..words import UNSHOWN, clip

Json = dict[str, Any]
ParagraphKind = Literal["rich_text_section", "rich_text_preformatted", "rich_text_quote"]

MESSAGE_BYTES = 11_500
"""Slack publishes no limit on a message's blocks together, and is reported to refuse them from about 13,000."""
NOTIFICATION_CHARS = 600
LABEL_CHARS = 150
_WRAPPER_BYTES = len('{"type":"rich_text_preformatted","elements":[]},')
_PIECE = re.compile(r".{1,600}\Z|.{1,599}\n|.{1,599} |.{1,600}", re.DOTALL)
_FENCED = re.compile(r"^(`{3,})[^`\n]*\n(.*?)(?:^\1`*[ \t]*$|\Z)", re.DOTALL | re.MULTILINE)
_CODE_OR_MARK = re.compile(r"`([^`\n]+)`|\[([0-9]{1,4})\]")


class Paragraph(NamedTuple):
    """A run of rich text elements that Slack shows as a paragraph, a code block or a quotation."""

    elements: Sequence[Json]
    kind: ParagraphKind = "rich_text_section"


@dataclass(frozen=True, slots=True)
class Post:
    """The content of one Slack message."""

    text: str
    """The plain text that notifications and screen readers use."""
    blocks: Sequence[Json]


def words(text: str, style: Literal["bold", "italic", "code"] | None = None) -> list[Json]:
    """Text elements for this text. It is cut into pieces, so that a message can end between any two."""
    styled = {"style": {style: True}} if style else {}
    return [{"type": "text", "text": piece, **styled} for piece in _PIECE.findall(UNSHOWN.sub("", text))]


def link(label: str, url: str | None) -> list[Json]:
    """A link, or only its label if the address is not on the web."""
    label, url = clip(" ".join(UNSHOWN.sub("", label).split()), LABEL_CHARS), UNSHOWN.sub("", url or "").strip()
    if not (page := canonical(url)):
        return words(label)
    url = quote(url, safe="%/:?#[]@!$&'()*+,;=")
    if len(url) > LONGEST:
        url = page  # This drops the fragment that points at the quote, which is what makes an address so long.
    return [{"type": "link", "url": url, "text": label or clip(page, LABEL_CHARS)}]


def moment(at: float) -> Json:
    """A time, which each reader sees in their own time zone."""
    fallback = f"{datetime.fromtimestamp(at, UTC):%Y-%m-%d at %H:%M} UTC"
    return {"type": "date", "timestamp": int(at), "format": "{date_short_pretty} at {time}", "fallback": fallback}


def inline(text: str, urls: Mapping[int, str] | None = None) -> list[Json]:
    """Elements for a line of text. `code` is styled, and each mark `[n]` links to the nth address."""
    elements: list[Json] = []
    offset = 0
    for found in _CODE_OR_MARK.finditer(text):
        elements += words(text[offset : found.start()])
        if found[1]:
            elements += words(found[1], "code")
        else:
            elements += link(found[0], (urls or {}).get(int(found[2])))
        offset = found.end()
    return elements + words(text[offset:])


def prose(text: str, urls: Mapping[int, str]) -> Iterator[Paragraph]:
    """Paragraphs for text in which only `code` and fenced blocks are markup."""
    text, offset = text.replace("\r\n", "\n"), 0
    for fenced in _FENCED.finditer(text):
        yield Paragraph(inline(text[offset : fenced.start()].strip("\n"), urls))
        yield Paragraph(words(fenced[2].rstrip("\n")), "rich_text_preformatted")
        offset = fenced.end()
    yield Paragraph(inline(text[offset:].strip("\n"), urls))


def within(paragraphs: Iterable[Paragraph], size: int) -> tuple[list[Paragraph], bool]:
    """Returns as much as fits in `size` bytes, and whether everything did."""
    parts = _parts(paragraphs, size)
    return next(parts, []), next(parts, None) is None


def posts(summary: str, paragraphs: Iterable[Paragraph], block_id: str = "notice") -> list[Post]:
    """Splits paragraphs into messages that fit. Only the first message gets the summary and the block id."""
    text = html.escape(clip(UNSHOWN.sub("", summary), NOTIFICATION_CHARS), quote=False)
    return [
        Post("(continued)" if number else text, [_block(part, "continued" if number else block_id)])
        for number, part in enumerate(_parts(paragraphs, MESSAGE_BYTES))
    ]


def notice(text: str, block_id: str = "notice") -> Post:
    return posts(text, [Paragraph(inline(text))], block_id)[0]


def _block(paragraphs: Sequence[Paragraph], block_id: str) -> Json:
    elements = [{"type": paragraph.kind, "elements": paragraph.elements} for paragraph in paragraphs]
    return {"type": "rich_text", "block_id": block_id, "elements": elements}


def _parts(paragraphs: Iterable[Paragraph], size: int) -> Iterator[list[Paragraph]]:
    """Splits paragraphs into parts that each take at most `size` bytes of JSON. A paragraph may span several parts."""
    part: list[Paragraph] = []
    used = 0
    for paragraph in paragraphs:
        if not paragraph.elements:
            continue
        used += _WRAPPER_BYTES
        elements: list[Json] = []
        for element in paragraph.elements:
            cost = len(msgspec.json.encode(element)) + 1
            if used + cost > size:
                if elements:
                    part.append(Paragraph(elements, paragraph.kind))
                if part:
                    yield part
                part, elements, used = [], [], _WRAPPER_BYTES
            elements.append(element)
            used += cost
        part.append(Paragraph(elements, paragraph.kind))
    if part:
        yield part
