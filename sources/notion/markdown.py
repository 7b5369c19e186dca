"""Turns Notion's own Markdown into CommonMark.

Notion writes each block on one line, nests blocks by tabs, and uses tags for tables, toggles, callouts, columns and
mentions.
"""

import re
from collections.abc import Iterator
from itertools import takewhile

_FENCE = re.compile(r"(`{3,})[^`]*|\$\$")
_ITEM = re.compile(r"(?:-|\d{1,9}\.)(?: |$)")
_WRAPPER = re.compile(
    r"</?(?:callout|details|summary|columns?|tabs?|synced_block(?:_reference)?|meeting-notes|notes|transcript"
    r"|table_of_contents|empty-block)(?: [^<>]*)?/?>"
)
_TABLE = re.compile(r"<table(?: [^<>]*)?>")
_TABLE_PART = re.compile(r"(?<!\\)<(/?t[dr])(?: [^<>]*)?>")
_STYLE = re.compile(r'(?<!\\)\{(?:\w+="[^"{}]*" ?)+\}$')
_ATTRIBUTE = re.compile(r'(?<![\w-])([\w-]+)="([^"]*)"')
_INLINE = re.compile(
    r"(?P<escape>\\.)|(?P<code>`[^`]+`)|(?P<line_break><br ?/?>)|(?P<style></?span(?: [^<>]*)?>)"
    r"|<(?P<tag>mention-[a-z-]+|page|database|file|pdf|video|audio|image|unknown)(?P<attributes> [^<>]*?)?"
    r"(?:/>|>(?P<label>(?:\\.|[^<\\])*+)</(?P=tag)>)"
)
_URL = re.compile(r"""https://[^\s"'<>()]+""")
_SIGNATURE = re.compile(r"[?&](?:X-Amz-Signature|signature|sig)=")


def commonmark(notion: str) -> str:
    lines = iter(_URL.sub(_unsigned, notion).replace("\r\n", "\n").split("\n"))
    written: list[str] = []
    items: list[tuple[int, str]] = []  # For each open list item, this holds its depth and the margin of its children.
    after_item = False
    for line in lines:
        depth, block = len(line) - len(line.lstrip("\t")), line.strip()
        if not block:
            continue
        while items and items[-1][0] >= depth:
            items.pop()
        margin = items[-1][1] if items else ""
        item = _ITEM.match(block)
        if item:
            items.append((depth, margin + " " * len(item[0])))
        if body := _block(block, depth, lines):
            if written and not (item and after_item):
                written.append("")
            written += [margin + part if part else "" for part in body]
            after_item = bool(item)
    return "".join(f"{line}\n" for line in written)


def splice(notion: str, parts: dict[str, str]) -> str:
    """Puts each block's Markdown, by its id, where its placeholder stands, or else at the end."""
    unplaced = {id.replace("-", ""): text for id, text in parts.items()}
    lines = []
    for line in notion.split("\n"):
        block = line.lstrip("\t")
        ids = re.findall(r"[0-9a-f]{32}", block.replace("-", "")) if block.startswith("<unknown ") else []
        if ids and ids[-1] in unplaced:
            lines += [line.removesuffix(block) + part for part in unplaced.pop(ids[-1]).split("\n")]
        else:
            lines.append(line)
    return "\n".join([*lines, *unplaced.values()])


def _unsigned(url: re.Match[str]) -> str:
    """Removes the signature from a link to an upload.

    The signature changes at each read, and for an hour it gives the file to whoever holds the link.
    """
    return url[0].partition("?")[0] if _SIGNATURE.search(url[0]) else url[0]


def _block(first: str, depth: int, rest: Iterator[str]) -> list[str]:
    """Converts the block that starts with the line `first`. Code and tables take further lines from `rest`."""
    if fence := _FENCE.fullmatch(first):
        mark = fence[1] or "$$"
        code = [line.removeprefix("\t" * depth) for line in takewhile(lambda line: line.strip() != mark, rest)]
        longest = max((len(run) for line in code for run in re.findall("`+", line)), default=0)
        ticks = "`" * max(3, longest + 1)
        return [ticks + (first.removeprefix(mark) if fence[1] else "math"), *code, ticks]
    if _TABLE.match(first):
        more = [] if first.endswith("</table>") else takewhile(lambda line: line.strip() != "</table>", rest)
        return _table(" ".join([first, *more]))
    if first.startswith("<"):
        first = _WRAPPER.sub("", first)
    text = _inline(_STYLE.sub("", first))
    return [text] if text else []


def _table(markup: str) -> list[str]:
    rows: list[list[str]] = []
    parts = _TABLE_PART.split(markup)
    for tag, text in zip(parts[1::2], parts[2::2], strict=True):
        if tag == "tr":
            rows.append([])
        elif tag == "td" and rows:
            rows[-1].append(re.sub(r"(?<!\\)\|", r"\\|", _inline(text)))
    width = max(map(len, rows), default=0)
    if not width:
        return []
    head = rows.pop(0) if 'header-row="true"' in parts[0] else []
    return [f"| {' | '.join(row)} |" for row in (head + [""] * (width - len(head)), ["---"] * width, *rows)]


def _inline(text: str) -> str:
    return _INLINE.sub(_inline_part, text).strip()


def _inline_part(part: re.Match[str]) -> str:
    if part["escape"]:
        return part[0][1] if part[0][1] in "${}^" else part[0]
    if part["code"]:
        return part[0]
    if not part["tag"]:
        return " " if part["line_break"] else ""
    attributes = dict(_ATTRIBUTE.findall(part["attributes"] or ""))
    label = part["label"] or part["tag"].removeprefix("mention-")
    if part["tag"] == "mention-date":
        moments = (("start", "startTime"), ("end", "endTime"))
        times = (" ".join(filter(None, map(attributes.get, keys))) for keys in moments)
        return f"{' to '.join(filter(None, times))} {attributes.get('timeZone', '')}".strip()
    if part["tag"] == "unknown":
        label = f"Not read: {attributes.get('alt') or 'block'}"
    url = attributes.get("url") or attributes.get("src") or ""
    return f"[{label}]({url})" if _URL.fullmatch(url) and part["tag"] != "mention-user" else label
