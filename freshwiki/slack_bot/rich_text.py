"""Text as Slack's rich text, cut into messages that fit.

mrkdwn has no way to escape `*` or `_`. Rich text is a tree whose words are never parsed, so only an element that is
built here can be a link, and none is a mention.
"""

import html
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import groupby
from typing import Any, Literal, NamedTuple
from urllib.parse import quote

import msgspec

from freshwiki.sources.net.urls import LONGEST, canonical

from ..words import UNSHOWN, clip

Json = dict[str, Any]
Kind = Literal["rich_text_section", "rich_text_preformatted", "rich_text_quote"]

MESSAGE_BYTES = 11_500
"""Slack publishes no limit on a message's blocks together, and is reported to refuse them from about 13,000."""
NOTIFICATION_CHARS = 600
LABEL_CHARS = 150
_WRAPPER_BYTES = len('{"type":"rich_text_preformatted","elements":[]},')
_PIECE = re.compile(r".{1,600}\Z|.{1,599}\n|.{1,599} |.{1,600}", re.DOTALL)
_FENCED = re.compile(r"^(`{3,})[^`\n]*\n(.*?)(?:^\1`*[ \t]*$|\Z)", re.DOTALL | re.MULTILINE)
_CODE_OR_MARK = re.compile(r"`([^`\n]+)`|\[([0-9]{1,4})\]")


class Paragraph(NamedTuple):
    elements: Sequence[Json]
    kind: Kind = "rich_text_section"


@dataclass(frozen=True, slots=True)
class Post:
    text: str
    """For notifications and screen readers."""
    blocks: Sequence[Json]


def words(text: str, style: Literal["bold", "italic", "code"] | None = None) -> list[Json]:
    """In pieces, between any two of which a message may end."""
    styled = {"style": {style: True}} if style else {}
    return [{"type": "text", "text": piece, **styled} for piece in _PIECE.findall(UNSHOWN.sub("", text))]


def link(label: str, url: str | None) -> list[Json]:
    """Only the label, unless the address is on the web."""
    label, url = clip(" ".join(UNSHOWN.sub("", label).split()), LABEL_CHARS), UNSHOWN.sub("", url or "").strip()
    if not (page := canonical(url)):
        return words(label)
    url = quote(url, safe="%/:?#[]@!$&'()*+,;=")
    url = url if len(url) <= LONGEST else page  # what makes it so long is a fragment that points at the quote
    return [{"type": "link", "url": url, "text": label or clip(page, LABEL_CHARS)}]


def moment(at: float) -> Json:
    """Each reader sees it in their own time zone."""
    fallback = f"{datetime.fromtimestamp(at, UTC):%Y-%m-%d at %H:%M} UTC"
    return {"type": "date", "timestamp": int(at), "format": "{date_short_pretty} at {time}", "fallback": fallback}


def inline(text: str, urls: Mapping[int, str] | None = None) -> list[Json]:
    """With its `code`, and each mark `[n]` as a link to the nth address."""
    elements: list[Json] = []
    at = 0
    for found in _CODE_OR_MARK.finditer(text):
        elements += words(text[at : found.start()])
        elements += words(found[1], "code") if found[1] else link(found[0], (urls or {}).get(int(found[2])))
        at = found.end()
    return elements + words(text[at:])


def prose(text: str, urls: Mapping[int, str]) -> Iterator[Paragraph]:
    """Text in which only `code` and fenced blocks are markup."""
    text, at = text.replace("\r\n", "\n"), 0
    for fenced in _FENCED.finditer(text):
        yield Paragraph(inline(text[at : fenced.start()].strip("\n"), urls))
        yield Paragraph(words(fenced[2].rstrip("\n")), "rich_text_preformatted")
        at = fenced.end()
    yield Paragraph(inline(text[at:].strip("\n"), urls))


def within(paragraphs: Iterable[Paragraph], size: int) -> tuple[list[Paragraph], bool]:
    """As much as fits in so many bytes, and whether that is all."""
    parts = _parts(paragraphs, size)
    return next(parts, []), next(parts, None) is None


def posts(summary: str, paragraphs: Iterable[Paragraph], block_id: str = "notice") -> list[Post]:
    """The first has the summary and the block's id."""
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
    """Each takes at most `size` bytes of JSON."""

    def placed() -> Iterator[tuple[int, int, Kind, Json]]:
        part, used = 0, 0
        for number, paragraph in enumerate(paragraphs):
            used += _WRAPPER_BYTES * bool(paragraph.elements)
            for element in paragraph.elements:
                cost = len(msgspec.json.encode(element)) + 1
                if used + cost > size:
                    part, used = part + 1, _WRAPPER_BYTES
                used += cost
                yield part, number, paragraph.kind, element

    for _, part in groupby(placed(), lambda one: one[0]):
        yield [Paragraph([one[3] for one in run], kind) for (_, kind), run in groupby(part, lambda one: one[1:3])]
