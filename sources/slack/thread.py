"""A Slack thread as a Markdown document."""

import hashlib
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from ..convert.markup import escape
from ..page.plain import plain

TS = r"[0-9]{10}\.[0-9]{6}"
SPOKEN = frozenset({None, "bot_message", "thread_broadcast", "file_share", "me_message"})
"""The subtypes that someone wrote. The rest are notices: a join, a new topic, a deleted parent."""

_PERSON = re.compile(r"<@([UW][A-Z0-9]+)[|>]")
_CHANNEL = re.compile(r"<#([CG][A-Z0-9]+)\|?>")  # most links to a channel come without its name
_INLINE = re.compile(
    r"(?P<code>`[^`]+`)|<(?P<target>[^<>|]+)(?:\|(?P<label>[^<>]*))?>"
    r"|(?<![\w*~])(?P<mark>[*~])(?P<marked>[^\s*~](?:[^*~]*[^\s*~])?)(?P=mark)(?![\w*~])"
    r"|(?P<sign>[\\\[`~*<]|_(?=_)|(?<=_)_|&lt;|&amp;(?=#?\w+;))|&(?:amp|gt);"
)
_REFERENCE = re.compile(r"<([^<>|]+)(?:\|([^<>]*))?>")
_BULLET = re.compile(r"([•◦▪])\ufe0e?\s+")
_ITEM = re.compile(r" *(?:-|\d{1,9}\.) ")
_NOT_MARKUP_IN_SLACK = re.compile(r"^((?:[>+-]\s*|\d{1,9}[.)]\s+)*)(?=#{1,6}(?:\s|$))")


class Profile(Struct, frozen=True):
    name: str = ""


class Message(Struct, frozen=True):
    ts: Annotated[str, Meta(pattern=f"^{TS}$")]
    text: str = ""
    user: str | None = None
    subtype: str | None = None
    bot_id: str | None = None
    bot_profile: Profile = Profile()
    username: str = ""
    thread_ts: str | None = None
    reply_count: int = 0
    latest_reply: str = ""
    blocks: tuple[dict[str, Any], ...] = ()
    attachments: tuple[dict[str, Any], ...] = ()
    files: tuple[Profile, ...] = ()

    @property
    def is_reply(self) -> bool:
        return self.thread_ts not in (None, self.ts)

    @property
    def mrkdwn(self) -> str:
        parts = [self.text]
        if self.bot_id:  # a person's attachments are previews, maybe of our own posts or of a private channel
            own = [it for it in self.attachments if not (it.get("is_msg_unfurl") or it.get("from_url"))]
            parts = [*(list(_texts(self.blocks)) or parts), *_texts(own)]
        return "\n".join(filter(None, [*parts, *(f"(File: {file.name})" for file in self.files if file.name)]))

    @property
    def people(self) -> list[str]:
        author = [self.user] if self.user and not self.bot_id else []
        return [*author, *_PERSON.findall(self.mrkdwn)]

    @property
    def channels(self) -> list[str]:
        return _CHANNEL.findall(self.mrkdwn)


@dataclass(frozen=True, slots=True)
class Transcript:
    title: str
    text: str
    starts: tuple[tuple[int, str], ...]
    """The line on which each message starts, and its `ts`."""


def digest(messages: Sequence[Message]) -> str:
    """Slack has no revision marker. This one ignores reactions, and people changing their names."""
    said = [(message.ts, message.user or message.bot_id, message.mrkdwn) for message in messages]
    return "1:" + hashlib.sha256(msgspec.json.encode(said)).hexdigest()[:24]


def transcript(channel: str, messages: Sequence[Message], names: Mapping[str, str]) -> Transcript:
    """It is one section, so that a claim from any message is judged again when a later one is added."""
    lines, starts = [f"# Thread in {escape(f'#{channel}')}"], []
    for message in messages:
        author = message.username or message.bot_profile.name or names.get(message.user or "") or "Someone"
        day = datetime.fromtimestamp(float(message.ts), UTC).date()
        starts.append((len(lines) + 2, message.ts))
        lines += ["", f"**{escape(author)}**, {day}:", "", *markdown(message.mrkdwn, names).split("\n")]
    opening = plain(markdown(messages[0].mrkdwn, names))
    title = f"#{channel}: {opening if len(opening) <= 80 else opening[:79].rstrip() + '…'}"
    return Transcript(title, "\n".join([*lines, ""]), tuple(starts))


def markdown(mrkdwn: str, names: Mapping[str, str]) -> str:
    parts = "\n".join(mrkdwn.splitlines()).split("```")
    if len(parts) % 2 == 0:  # a fence that is never closed is text
        parts[-2:] = ["```".join(parts[-2:])]
    blocks = []
    for position, part in enumerate(parts):
        if position % 2:
            code = _literal(part).strip("\n")
            fence = "````" if "```" in code else "```"
            blocks.append(f"{fence}\n{code}\n{fence}")
        else:
            blocks += [_line(line.strip(), names) for line in part.split("\n") if line.strip()]
    # Each line is a paragraph, as Slack shows it; only a list's items stay together.
    joints = (
        "\n" if _ITEM.match(a) and _ITEM.match(b) else "\n\n" for a, b in zip(["", *blocks], blocks, strict=False)
    )
    return "".join(joint + block for joint, block in zip(joints, blocks, strict=True)).lstrip()


def _line(line: str, names: Mapping[str, str]) -> str:
    margin = ""
    if bullet := _BULLET.match(line):
        margin, line = "- " if bullet[1] == "•" else "  - ", line[bullet.end() :]
    return margin + _NOT_MARKUP_IN_SLACK.sub(r"\1\\", _inline(line, names))


def _inline(text: str, names: Mapping[str, str]) -> str:
    def convert(part: re.Match[str]) -> str:
        if part["code"]:
            return _literal(part[0])
        if part["mark"]:
            return part["mark"] * 2 + _inline(part["marked"], names) + part["mark"] * 2
        if part["target"]:
            return _reference(_unescape(part["target"]), _unescape(part["label"] or ""), names)
        return f"\\{_unescape(part[0])}" if part["sign"] else _unescape(part[0])

    return _INLINE.sub(convert, text)


def _reference(target: str, label: str, names: Mapping[str, str]) -> str:
    sigil, id = target[0], target[1:]
    if sigil in "@#":
        return sigil + escape(names.get(id) or label or id)
    if sigil == "!":  # @here, a user group or a date
        return escape(label or f"@{id}")
    address = re.sub(r"[\s<>()]", lambda sign: f"%{ord(sign[0]):02X}", target)
    return f"[{escape(label)}]({address})" if label else f"<{address}>"


def _literal(code: str) -> str:
    """Slack makes links even inside code."""
    return _unescape(_REFERENCE.sub(lambda link: link[2] or link[1], code))


def _unescape(text: str) -> str:
    return text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")


def _texts(value: Any) -> Iterator[str]:
    """The words of layout blocks and attachments. Rich text is left out, as the message's `text` repeats it."""
    if isinstance(value, str) and value:
        yield value
    elif isinstance(value, list | tuple):
        for item in value:
            yield from _texts(item)
    elif isinstance(value, dict) and value.get("type") not in ("rich_text", "actions", "image"):
        for key in ("pretext", "title", "text", "value", "fields", "elements", "blocks"):
            yield from _texts(value.get(key))
