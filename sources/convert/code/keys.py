"""Cuts YAML and JSON at their keys. A part is named by its path, as in `paths./invoices.get`.

JSON is YAML too, so one parser reads both. Only its events are used: no value is built, and no alias is expanded.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import yaml

from .listing import Part, whole_lines, with_comments

WHOLE_CHARS = 1000
"""A mapping or list of up to this length fits in one passage, and is not cut for its length."""
COLLECTION_DEPTH = 2
"""Down to this depth, a short collection of mappings is cut too, such as the services of a Compose file."""
MAX_DEPTH = 50
MAX_LABEL_CHARS = 80
_NAMING_KEYS = ("name", "id", "key", "alert", "title")

_TOP_KEY = re.compile(r"(?ms)^\w.*?(?=^\w|\Z)")
_TEMPLATE_LINE = re.compile(r"(?m)^[ \t]*+\{[{%].*[%}]\}[ \t]*$")
_TEMPLATE_TAG = re.compile(r"\{\{[^{}\n]*+\}\}")
_JSON_STRING_OR_COMMENT = re.compile(r'"(?:[^"\\\n]++|\\.)*+"?|(?P<comment>//.*|/\*(?s:.*?)(?:\*/|\Z))')


@dataclass(slots=True)
class _Node:
    """A value. Its span includes its key."""

    key: str | None
    start: int
    end: int
    scalar: str | None = None
    is_mapping: bool = False
    children: list["_Node"] = field(default_factory=list)

    def value_at(self, *keys: str) -> str:
        """Returns the scalar at this path beneath the node as one short line, or "" if there is none."""
        if not keys:
            return " ".join((self.scalar or "").split())[:MAX_LABEL_CHARS]
        return next((child.value_at(*keys[1:]) for child in self.children if child.key == keys[0]), "")


def parts(text: str, *, is_json: bool) -> list[Part]:
    documents = [node for node in _parse(text, is_json) if node.children]
    found: list[Part] = []
    for number, document in enumerate(documents, start=1):
        name = _resource_name(document) or (_item_name(document, f"document {number}") if len(documents) > 1 else "")
        if name:
            found.append(whole_lines(text, name, document.start, document.end))
        if not name or document.end - document.start > WHOLE_CHARS:
            found += _parts_within(text, document, prefix=name and f"{name}: ", path="", summary="", depth=0)
    return found


def _parts_within(text: str, node: _Node, *, prefix: str, path: str, summary: str, depth: int) -> Iterator[Part]:
    """Each mapping and list in the node is a part. Its scalars stay together, under the node's own name."""
    floor = node.start + 1 if depth else 0
    for index, child in enumerate(node.children):
        if child.children:
            step = f"[{_item_name(child, str(index))}]" if child.key is None else f".{child.key}"
            own_path = path + step if path else step.removeprefix(".")
            own_summary = child.value_at("summary") or summary
            name = prefix + own_path + (f" ({own_summary})" if own_summary else "")
            if part := _part(text, name, child, floor):
                yield part
            if _is_cut(child, depth + 1):
                yield from _parts_within(
                    text, child, prefix=prefix, path=own_path, summary=own_summary, depth=depth + 1
                )
        floor = child.end


def _part(text: str, name: str, node: _Node, floor: int) -> Part | None:
    """Returns None for a value that is better read with its neighbours, such as `tags: [a, b]`."""
    before = text[max(0, node.start - WHOLE_CHARS) : node.start].rpartition("\n")[2]
    after = text[node.end : node.end + WHOLE_CHARS].partition("\n")[0]
    starts_a_line = not before.strip(" \t-")
    ends_a_line = after.strip(" \t,]}")[:1] in ("", "#", "/") or text[node.end - 1] == "\n"
    if starts_a_line and ends_a_line and text.find("\n", node.start, node.end - 1) >= 0:
        return with_comments(text, whole_lines(text, name, node.start, node.end), floor)
    is_minified = len(before) + len(after) + node.end - node.start > WHOLE_CHARS
    return Part(name, node.start, node.end) if is_minified and node.end - node.start > MAX_LABEL_CHARS else None


def _is_cut(node: _Node, depth: int) -> bool:
    is_a_collection = depth <= COLLECTION_DEPTH and all(child.is_mapping for child in node.children)
    return is_a_collection or node.end - node.start > WHOLE_CHARS


def _resource_name(document: _Node) -> str:
    """Returns the name of a Kubernetes resource, such as "Deployment billing"."""
    kind, name = document.value_at("kind"), document.value_at("metadata", "name")
    return f"{kind} {name}" if kind and name else ""


def _item_name(item: _Node, position: str) -> str:
    """A name is better than a position, which changes when another item is added above."""
    return next(filter(None, map(item.value_at, _NAMING_KEYS)), position)


def _parse(text: str, is_json: bool) -> list[_Node]:
    """Returns the documents. A syntax error ends only the document that it is in, and in YAML only one key."""
    source = _parsable(text, is_json)
    documents: list[_Node] = []
    for piece in re.finditer(r"(?s).+?(?=\n---\s|\Z)", source):
        root = _Node(None, 0, 0)
        if not _read(text, piece[0], piece.start(), root) and not is_json:
            keys = list(_keys_one_by_one(text, source, *piece.span()))
            root.children = [_Node(None, keys[0].start, keys[-1].end, None, True, keys)] if keys else []
        documents += root.children
    return documents


def _keys_one_by_one(text: str, source: str, start: int, end: int) -> Iterator[_Node]:
    """Yields the keys at the top of a broken document. The key with the error keeps all its lines, and is not cut."""
    for lines in _TOP_KEY.finditer(source, start, end):
        root = _Node(None, 0, 0)
        is_whole = _read(text, lines[0], lines.start(), root)
        for key in root.children[0].children if root.children else ():
            yield key if is_whole else _Node(key.key, key.start, lines.end(), children=[_Node(None, *lines.span())])


def _read(text: str, source: str, offset: int, root: _Node) -> bool:
    """Adds the values of `source` to `root`, as far as they can be read. Returns whether that was to the end."""
    path = [root]
    key: _Node | None = None
    event: Any
    with suppress(yaml.YAMLError):
        for event in yaml.parse(source, getattr(yaml, "CBaseLoader", yaml.BaseLoader)):
            start, end = offset + event.start_mark.index, offset + event.end_mark.index
            if isinstance(event, yaml.CollectionEndEvent):
                closed, key = path.pop(), None
                if end > start:  # Only a closing bracket has a width. A block ends with its last value.
                    closed.end = end
                path[-1].end = closed.end
            elif isinstance(event, yaml.NodeEvent):
                scalar = text[start:end].strip("\"'") if isinstance(event, yaml.ScalarEvent | yaml.AliasEvent) else None
                node = _Node(None, start, end, scalar, isinstance(event, yaml.MappingStartEvent))
                if path[-1].is_mapping and key is None and scalar is not None:
                    key = node
                    continue
                if key:
                    node.key, node.start, key = key.scalar, key.start, None
                if (
                    node.key is not None or scalar is None or not path[-1].children
                ):  # A list may have a million scalars.
                    path[-1].children.append(node)
                path[-1].end = end
                if scalar is None:
                    path.append(node)
                if len(path) > MAX_DEPTH:
                    break
        else:
            return True
    for node in path:
        node.end = path[-1].end
    return False


def _parsable(text: str, is_json: bool) -> str:
    """Returns a text with the same structure at the same offsets, without what the parser would refuse."""
    source = re.sub(r"[^\n\t -~]", "x", text)
    if is_json:
        source = _JSON_STRING_OR_COMMENT.sub(
            lambda found: re.sub(".", " ", found[0]) if found["comment"] else found[0], source
        )
        return re.sub(r"\\.", "xx", source).replace("\t", " ")
    source = _TEMPLATE_LINE.sub(lambda line: " " * len(line[0]), source)  # Helm and Jinja write these.
    return _TEMPLATE_TAG.sub(lambda tag: "x" * len(tag[0]), source)
