"""The comments, links and embedded notes of Obsidian."""

import re

from ..includes import ANYWHERE, Included
from .scope import Scope
from .tags import Block, Tag, rendered, split

# A comment that starts in the middle of a line ends in its paragraph. %%NAME%% and 100%% are not comments.
_COMMENT = re.compile(
    r"(?m)^[ \t]*%%(?![A-Z_]+%%)(?s:.*?)%%|(?<![\w%])%%(?![A-Z_]+%%)(?:[^\n]|\n(?![ \t]*\n)){0,5000}?%%(?![\w%])"
)
# Double brackets are also a TOML table, a shell test, a nested list and a footnote that is a link.
_LINK = re.compile(
    r"(?<![\w\]])(?P<embed>!)?\[\[(?![\s\"'\[]|[\d\s,.]+\]|[a-z_-]+(?:\.[a-z_-]+)+\]\](?<!\.md\]\])(?<!\.png\]\]))"
    r"(?P<target>[^\[\]\n]{1,500})\]\](?![(\[\]])"
)
_HIGHLIGHT = re.compile(r"(?<![\w=])==(?=[^\s=])([^=\n]{1,500})(?<=\S)==(?![\w=])")
_BLOCK_ID = re.compile(r"(?m)(?:^| )\^[A-Za-z0-9-]+$")
_ATTACHMENT = re.compile(r"(?i)\.(?:png|jpe?g|gif|svg|webp|avif|bmp|pdf|mp[34]|m4a|mov|wav|webm|ogg|canvas|base)$")


def without_comments(text: str) -> str:
    return _COMMENT.sub(lambda comment: "\n" * comment[0].count("\n"), text) if "%%" in text else text


def without_links(text: str, scope: Scope) -> str:
    if "[[" not in text or not _LINK.search(text):
        return text
    text = _BLOCK_ID.sub("", _HIGHLIGHT.sub(r"\1", text))
    parts = split(text, _LINK, lambda found: Tag(found[0], found["embed"] or "", found["target"]))
    return rendered(list(parts), lambda tag: _link(tag, scope))


def _link(tag: Tag, scope: Scope) -> str | Block:
    target, _, alias = tag.arguments.replace("\\|", "|").partition("|")
    name, _, part = (piece.strip() for piece in target.partition("#"))
    if tag.name and _ATTACHMENT.search(name):
        return ""
    if tag.name and name:
        path = name if name.endswith(".md") else f"{name}.md"
        if file := scope.origin.include([*scope.origin.above(path), ANYWHERE + path]):
            markdown = scope.include(Included(_part_of(file.text, part), file.origin))
            return Block(markdown, None if "\n" in markdown else markdown)
    return alias.strip() or " > ".join(piece for piece in (name, part) if piece and not piece.startswith("^"))


def _part_of(text: str, part: str) -> str:
    """`part` is empty, a heading, or the id of a block."""
    if part.startswith("^"):
        end = re.search(rf"(?m)\s+{re.escape(part)}$", text)
        block = text[: end.start()].rpartition("\n\n")[2] if end else ""
        return re.split(r"\n(?=[-+*] )", block)[-1]
    if not part:
        return _BLOCK_ID.sub("", text)
    heading = re.search(rf"(?mi)^(#{{1,6}}) +{re.escape(part.rpartition('#')[2])}[ \t]*$", text)
    if not heading:
        return ""
    following = re.compile(rf"(?m)^#{{1,{len(heading[1])}}} ").search(text, heading.end())
    return _BLOCK_ID.sub("", text[heading.start() : following.start() if following else None])
