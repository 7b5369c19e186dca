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

from ..answer_text import Line, Span, spans_of
from ..words import UNSHOWN, clip

Json = dict[str, Any]
ParagraphKind = Literal["rich_text_section", "rich_text_preformatted", "rich_text_quote"]

MESSAGE_BYTES = 11_500
"""Slack publishes no limit on a message's blocks together, and is reported to refuse them from about 13,000."""
MAX_REPLIES = 5
"""The most messages that Slack allows in reply to a command."""
NOTIFICATION_CHARS = 3000
"""Slack allows 4,000, which it counts once `&`, `<` and `>` are escaped."""
DEEPEST_INDENT = 8
LABEL_CHARS = 150
_URL_SIGNS = "%/:?#[]@!$&'()*+,;="
_PIECE = re.compile(r".{1,600}\Z|.{1,599}\n|.{1,599} |.{1,600}", re.DOTALL)


class Paragraph(NamedTuple):
    """A run of rich text elements that Slack shows as a paragraph, an item of a list, a code block or a quotation."""

    elements: Sequence[Json]
    kind: ParagraphKind = "rich_text_section"
    in_list: Json | None = None
    """For an item, the `style`, `indent` and `offset` of a list that begins with it."""

    def as_json(self) -> Json:
        own = {"type": self.kind, "elements": self.elements}
        return {"type": "rich_text_list", **self.in_list, "elements": [own]} if self.in_list else own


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
    url = quote(url, safe=_URL_SIGNS)
    if len(url) > LONGEST:
        url = page  # This drops the fragment that points at the quote, which is what makes an address so long.
    return [{"type": "link", "url": url, "text": label or clip(page, LABEL_CHARS)}]


def moment(at: float) -> Json:
    """A time, which each reader sees in their own time zone."""
    fallback = f"{datetime.fromtimestamp(at, UTC):%Y-%m-%d at %H:%M} UTC"
    return {"type": "date", "timestamp": int(at), "format": "{date_short_pretty} at {time}", "fallback": fallback}


def inline(text: str) -> list[Json]:
    """Elements for text in which `code` is styled, and nothing is a link."""
    return [element for span in spans_of(text) for element in words(span.text, "code" if span.kind == "code" else None)]


def linked(spans: Iterable[Span], urls: Mapping[int, str], *, bold: bool = False) -> list[Json]:
    """Elements in which each address is a link, each mark `[n]` links to the nth URL and a key sentence is bold."""
    elements = []
    for span in spans:
        for element in _elements(span, urls):
            is_bold = bold or span.is_key
            elements.append(element | {"style": element.get("style", {}) | {"bold": True}} if is_bold else element)
    return elements


def prose(lines: Iterable[Line], urls: Mapping[int, str]) -> list[Paragraph]:
    """Paragraphs for the lines of an answer."""
    paragraphs: list[Paragraph] = []
    for line in lines:
        last = paragraphs[-1] if paragraphs else None
        if line.kind == "code":
            paragraphs.append(Paragraph(words(line.spans[0].text), "rich_text_preformatted"))
            continue
        elements = linked(line.spans, urls, bold=line.kind == "heading")
        if line.kind == "item":
            paragraphs.append(_item(line, elements))
        elif last and last.kind == "rich_text_section" and bool(last.in_list) == bool(line.depth):
            # A list cannot hold a paragraph, so one that lies in an item is a further line of that item.
            paragraphs[-1] = last._replace(elements=[*last.elements, *words("\n"), *elements])
        else:
            paragraphs.append(Paragraph(elements))
    return paragraphs


def size_of(paragraphs: Iterable[Paragraph]) -> int:
    """The most bytes of JSON that they take."""
    return sum(_bytes(paragraph.as_json()) for paragraph in paragraphs)


def within(paragraphs: Iterable[Paragraph], size: int) -> tuple[list[Paragraph], bool]:
    """Returns as much as fits in `size` bytes, and whether everything did."""
    parts = _parts(paragraphs, size)
    return next(parts, []), next(parts, None) is None


def posts(summary: str, paragraphs: Iterable[Paragraph], block_id: str = "notice") -> list[Post]:
    """Splits paragraphs into messages that fit. Only the first message gets the summary and the block id."""
    escaped = html.escape(UNSHOWN.sub("", summary), quote=False)
    text = re.sub(r"&\w*…$", "…", clip(escaped, NOTIFICATION_CHARS))  # The cut must not leave half an escape.
    return [
        Post("(continued)" if number else text, [as_block(part) | {"block_id": "continued" if number else block_id}])
        for number, part in enumerate(_parts(paragraphs, MESSAGE_BYTES))
    ]


def notice(text: str, block_id: str = "notice") -> Post:
    return posts(text, [Paragraph(inline(text))], block_id)[0]


def _elements(span: Span, urls: Mapping[int, str]) -> list[Json]:
    if span.kind == "mark":
        return link(span.text, urls.get(span.number))
    if span.kind != "link":
        return words(span.text, "code" if span.kind == "code" else "italic" if span.kind == "name" else None)
    url = quote(span.url, safe=_URL_SIGNS)
    if url.startswith("mailto:") and len(url) <= LABEL_CHARS:
        return [{"type": "link", "url": url, "text": span.text}]
    # Slack shows a link that has no text as its address, which halves its size.
    return [{"type": "link", "url": url}] if canonical(url) and len(url) <= LONGEST else words(span.text)


def _item(line: Line, elements: Sequence[Json]) -> Paragraph:
    indent = min(line.depth, DEEPEST_INDENT)
    if line.number is None:
        return Paragraph(elements, in_list={"style": "bullet", "indent": indent})
    if line.number == 0:  # Slack's lists cannot count from 0.
        return Paragraph([*words("0. "), *elements])
    return Paragraph(elements, in_list={"style": "ordered", "indent": indent, "offset": line.number - 1})


def as_block(paragraphs: Sequence[Paragraph]) -> Json:
    """One block of rich text. The caller sees to it that it fits."""
    elements: list[Json] = []
    for element in map(Paragraph.as_json, paragraphs):
        if elements and _continues(elements[-1], element):
            elements[-1]["elements"] += element["elements"]
        else:
            elements.append(element)
    return {"type": "rich_text", "elements": elements}


def _continues(earlier: Json, later: Json) -> bool:
    """Whether both are lists, and the later one's item is simply the next of the earlier one."""
    if later["type"] != "rich_text_list" or any(earlier.get(key) != later[key] for key in ("type", "style", "indent")):
        return False
    return "offset" not in later or bool(later["offset"] == earlier["offset"] + len(earlier["elements"]))


def _parts(paragraphs: Iterable[Paragraph], size: int) -> Iterator[list[Paragraph]]:
    """Splits paragraphs into parts that each take at most `size` bytes of JSON. A paragraph may span several parts."""
    part: list[Paragraph] = []
    used = 0
    for paragraph in paragraphs:
        if not paragraph.elements:
            continue
        wrapper = _bytes(paragraph._replace(elements=()).as_json())
        used += wrapper
        elements: list[Json] = []
        for element in paragraph.elements:
            cost = _bytes(element)
            if used + cost > size:
                if elements:
                    part.append(paragraph._replace(elements=elements))
                    paragraph = paragraph._replace(in_list=None)  # The rest of a step must not get its number again.
                if part:
                    yield part
                part, elements, used = [], [], wrapper
            elements.append(element)
            used += cost
        part.append(paragraph._replace(elements=elements))
    if part:
        yield part


def _bytes(value: Json) -> int:
    """Its size in a list of JSON values, with the comma."""
    return len(msgspec.json.encode(value)) + 1
