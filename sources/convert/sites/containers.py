"""Callouts and tabs between lines of colons or slashes, and the attribute lists of Jekyll and MkDocs."""

import re
from collections.abc import Iterator

from .. import blocks
from . import components
from .tags import Arguments, Block, Tag, paired, parse_arguments, rendered, split, trimmed

_FENCE = re.compile(r"(?m)(?:^|(?<=^[-+*] ))(?P<margin>[ \t>]*+)(?P<marks>:{3,}+|/{3,}+)(?P<opener>[^\n]*)$")
_OPENER = re.compile(r"\{?\.?(?P<name>[A-Za-z][\w.-]*)\}?\s*(?P<rest>.*)")
_TITLE = re.compile(r"\[(?P<bracketed>.*)\](?:\{.*\})?|\{?(?P<named>.*=.*)\}|\{.*\}|\|?\s*(?P<plain>.*)")
_OPTIONS = re.compile(r"\A(?:\n[ \t]*:[\w-]+:.*|\n {4}[\w-]+:.*)+")
_ATTRIBUTES = r"\{(?::\s*[.#\w][^{}\n]*|\s?\.[A-Za-z][\w-]*(?:\s[^{}\n]*)?)\}"
_CLASSED_PARAGRAPH = re.compile(
    r"(?m)(?:\A|(?<=\n\n))(?P<above>(?:(?![{#]).+\n){0,30})\{: *\.(?P<kind>[a-z]+)[^{}\n]*\}[ \t]*(?P<below>(?:\n.+)*)"
)
_SILENT = re.compile(
    r"(?m)\{::comment\}(?s:(?!\{::comment).)*?\{:/(?:comment)?\}|\{::[^{}\n]*\}|\{:/\w*\}"
    r"|^(?:[-+*]|1\.) .*\n\{:toc\}|^\[TOC\]$|^\[\[_?(?i:toc)_?\]\]$"
    rf"|^[ \t]*{_ATTRIBUTES}[ \t]*$|(?<=[)\]*_\ufdd0-\ufdef]){_ATTRIBUTES}"
)


def without_containers(text: str) -> str:
    if ":::" in text or "/// " in text:
        text = rendered(paired(_parts(text)), _container)
    if "{:" in text:
        text = _CLASSED_PARAGRAPH.sub(_classed_paragraph, text)
    return _SILENT.sub("", text)


def _parts(text: str) -> Iterator[str | Tag]:
    """Yields the text and the fences. A closing fence has no name, so each fence is named by its character."""
    for part in split(text, _FENCE, lambda found: Tag(found[0], found["marks"][0], found["opener"].strip())):
        if isinstance(part, Tag):
            margin, marks, rest = part.written.partition(part.name)
            yield margin
            part.written, part.arguments = marks + rest, part.arguments.lstrip(part.name)
            part.kind = "opening" if part.arguments else "closing"
            if part.name == ":" and part.arguments.endswith(":::"):  # The whole callout is on this line.
                name, _, body = part.arguments.rstrip(": ").partition(" ")
                part.arguments, part.content, part.kind = name, [f"\n{body}"], "alone"
        yield part


def _container(tag: Tag) -> str | Block:
    opener = _OPENER.fullmatch(tag.arguments)
    if not opener or (tag.content is None and tag.name == "/"):
        return tag.written
    name = opener["name"].lower().removeprefix("callout-")
    title = _TITLE.fullmatch(opener["rest"])
    arguments = parse_arguments(title["named"], str) if title and title["named"] else Arguments()
    if title and (words := title["bracketed"] or title["plain"]):
        arguments.named["title"] = words
    if tag.content is None:
        is_callout = name in blocks.CALLOUT_KINDS
        return blocks.label(f"{name.capitalize()}: {arguments.named.get('title', '')}") if is_callout else tag.written
    content = rendered(tag.content, _container)
    if ">" in content.rpartition("\n")[2]:  # The container is in a quotation, whose marks are put back later.
        content = re.sub(r"\n[ \t]*>[ ]?", "\n", content)
    return components.component(name, arguments, "\n" + _OPTIONS.sub("", content))


def _classed_paragraph(found: re.Match[str]) -> str:
    """Jekyll themes make a callout of a paragraph that has a class such as `{: .warning }`."""
    if found["kind"] not in blocks.CALLOUT_KINDS:
        return found[0]
    body = re.sub(r"(?m)^> ?", "", found["above"] + found["below"].lstrip("\n"))
    return blocks.callout(found["kind"], "", trimmed(body))
