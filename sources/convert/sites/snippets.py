"""The includes of MkDocs (`--8<--`) and mdBook (`{{#include}}`)."""

import re
from collections.abc import Iterator

from ..includes import Included, Origin, marked_lines, numbered_lines
from .scope import Scope
from .tags import Block, Tag, rendered, split

_SNIPPET = re.compile(
    r"(?m)^(?P<margin>[ \t>]*+)-+8<-+(?:[ \t]+(?P<quote>[\"'])(?P<one>[^\n]+)(?P=quote)"
    r"|[ \t]*\n(?P<many>(?:[^\n]*\n){0,200}?)[ \t>]*-+8<-+)[ \t]*$"
    r"|\{\{\s*#(?P<helper>include|rustdoc_include|playground|title)\s+(?P<target>[^{}\n]+)\}\}"
)
_MARK = re.compile(r"(?m)^.*(?:-+8<-+ +\[ *(?:start|end) *:|\bANCHOR(?:_END)?: *[\w-]+).*\n?")
_MKDOCS_MARK_LINE = re.compile(r"(?m)^[ \t]*(?:# *)?-+8<-+ +\[ *(?:start|end) *:[^\]\n]*\][ \t]*$")


def with_snippets(text: str, scope: Scope) -> str:
    if "8<" not in text and "{{" not in text:
        return text
    parts: list[str | Tag] = []
    for part in split(_MKDOCS_MARK_LINE.sub("", text), _SNIPPET, _read):
        parts += [part] if isinstance(part, str) else [part.written, part]
    return rendered(parts, lambda tag: _snippets(tag, scope))


def with_snippets_verbatim(code: str, origin: Origin) -> str:
    """Fills in the includes of a code block. One that finds no file stays, since it may be an example of the syntax."""

    def filled(found: re.Match[str]) -> str:
        tag = _read(found)
        text = "\n".join(file.text.strip("\n") for file in _files(tag, origin))
        margin = found.string[found.string.rfind("\n", 0, found.start()) + 1 : found.start()] + tag.written
        return tag.written + text.replace("\n", "\n" + re.sub(r"[^>\t]", " ", margin)) if text else found[0]

    return _SNIPPET.sub(filled, code)


def _read(found: re.Match[str]) -> Tag:
    """The tag's `written` holds only its margin, which stays in the page."""
    if found["helper"]:
        return Tag("", found["helper"], found["target"])
    return Tag(found["margin"], "mkdocs", found["one"] or found["many"])


def _snippets(tag: Tag, scope: Scope) -> str | Block:
    if tag.name == "title":
        return ""
    markdown = "\n\n".join(filter(None, map(scope.include, _files(tag, scope.origin))))
    return Block(markdown, None if "\n" in markdown else markdown)


def _files(tag: Tag, origin: Origin) -> Iterator[Included]:
    for target in tag.arguments.split("\n"):
        path, _, part = target.strip(" \t>").partition(":")
        if path and not path.startswith(";"):
            file = origin.include(origin.above(path) if tag.name == "mkdocs" else origin.beside(path))
            if file:
                yield Included(_part_of(file.text, part, tag.name), file.origin)


def _part_of(text: str, part: str, dialect: str) -> str:
    """`part` is empty, a range of lines such as `2:10`, or the name of a marked section."""
    if re.fullmatch(r"[\d:,]+", part):
        # A single number means the rest of the file to MkDocs, and one line to mdBook.
        ranges = (f"{one}:" if dialect == "mkdocs" and ":" not in one else one for one in part.split(","))
        text = numbered_lines(text, (one.split(":") for one in ranges))
    elif part:
        name = rf"{re.escape(part)}(?![\w-])"
        text = marked_lines(text, rf"(?:\[ *start *|ANCHOR): *{name}", rf"(?:\[ *end *|ANCHOR_END): *{name}")
    return _MARK.sub("", text)
