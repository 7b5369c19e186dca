"""Finds the definitions in a program. tree-sitter reads past a syntax error, so a broken file has them too."""

import re
from collections.abc import Iterator

from tree_sitter import Node, Parser

from .grammars import ANNOTATIONS, ANONYMOUS_FUNCTIONS, CLASSES, FUNCTIONS, TYPES, VARIABLES, language_of
from .listing import Part, whole_lines

MAX_CHARS = 1_000_000
MAX_LINE_CHARS = 10_000
"""A longer file, or one with a longer line, was written by a program. It is not cut."""
MAX_DEPTH = 50
WHOLE_CLASS_CHARS = 1000
"""In a longer class, a field with a comment or with several lines is a part of its own."""
_NAME = re.compile(r"[\w$~][\w$.:~?!=-]*")
_EXPORT = re.compile(r"^(?:module\.)?exports\.|\.prototype(?=\.)")


def parts(text: str, suffix: str) -> list[Part]:
    language = language_of(suffix)
    if not language or len(text) > MAX_CHARS or max(map(len, text.split("\n"))) > MAX_LINE_CHARS:
        return []
    # With one byte for each character, the parser's offsets are those of the text.
    tree = Parser(language).parse(re.sub(r"[^\x00-\x7f]", "x", text).encode())
    return list(_Reader(text, has_blocks=suffix in ("tf", "hcl")).parts(tree.root_node, None, 0))


class _Reader:
    """Walks one file's tree from top to bottom."""

    def __init__(self, text: str, *, has_blocks: bool) -> None:
        self._text = text
        self._has_blocks = has_blocks
        self._annotations: dict[int, int] = {}  # The start of each run of annotation lines, by its end.
        self._floor = 0  # No part may start before this offset.

    def parts(self, node: Node, owner: Part | None, depth: int, *, is_local: bool = False) -> Iterator[Part]:
        """Yields the definitions within a node. `owner` is the class that it lies in."""
        for child in node.named_children if depth < MAX_DEPTH else ():
            if child.type in ANNOTATIONS:
                self._note_annotation(child)
                continue
            part = None if is_local and child.type in VARIABLES else self._definition(child, owner)
            if part is None:
                if child.type not in FUNCTIONS:
                    is_inside = is_local or child.type in ANONYMOUS_FUNCTIONS
                    yield from self.parts(child, owner, depth + 1, is_local=is_inside)
                continue
            yield part
            if child.type in CLASSES:
                self._floor = self._lines(child).start + 1
                yield from self.parts(child, part, depth + 1)
            self._floor = part.end

    def _note_annotation(self, node: Node) -> None:
        lines = self._lines(node)
        if self._text[lines.start : node.start_byte].strip() in ("", "template"):
            self._annotations[lines.end] = self._annotations.get(lines.start, lines.start)

    def _definition(self, node: Node, owner: Part | None) -> Part | None:
        if not (name := self._name(node)):
            return None
        lines = self._lines(node)
        if lines.start < self._floor:  # It shares a line with the definition before it.
            return None
        start = max(self._annotations.get(lines.start, lines.start), self._floor)
        end = lines.end
        if node.type in VARIABLES:
            end = self._end_of_docstring(node) or end
            is_one_line = self._text.count("\n", start, end) <= 1
            if owner and (is_one_line or owner.end - owner.start <= WHOLE_CLASS_CHARS):
                return None
        return Part(f"{owner.name}.{name}" if owner else name, start, end)

    def _name(self, node: Node) -> str:
        """Returns "" if the node defines nothing."""
        kind = node.type
        if self._has_blocks:
            labels = (child for child in node.named_children if child.type in ("identifier", "string_lit"))
            return ".".join(self._written(label).strip('"') for label in labels) if kind == "block" else ""
        if not (kind in FUNCTIONS or kind in CLASSES or kind in TYPES or kind in VARIABLES):
            return ""
        is_a_mention = kind.endswith("_specifier") and not node.child_by_field_name("body")  # As in `struct tm *now`.
        value = node.child_by_field_name("value")
        is_an_import = value is not None and self._text.startswith("require(", value.start_byte)
        is_an_include_guard = kind == "preproc_def" and value is None
        if is_a_mention or is_an_import or is_an_include_guard:
            return ""
        name = self._declared_name(node)
        receiver = node.child_by_field_name("receiver")  # A method of Go stands outside its type.
        if receiver and (owner := re.search(r"(\w+)(?:\[.*\])?\s*\)", self._written(receiver))):
            name = f"{owner[1]}.{name}"
        return _EXPORT.sub("", name) if _NAME.fullmatch(name) else ""

    def _declared_name(self, node: Node) -> str:
        """Grammars keep a name in one of a few fields. C nests it in declarators, and SQL and Kotlin put it first."""
        for _ in range(MAX_DEPTH):
            if "identifier" in node.type or node.type in ("object_reference", "member_expression", "scope_resolution"):
                break
            fields = map(node.child_by_field_name, ("name", "declarator", "left", "pattern", "property", "type"))
            is_destructured = node.type.endswith(("pattern", "_list")) and node.named_child_count > 1
            if is_destructured or node.type in ("attribute", "subscript", "subscript_expression"):
                return ""
            named = (child for child in node.named_children if re.search("identifier|name|reference|decl", child.type))
            if not (inner := next(filter(None, fields), None) or next(named, None)) or node.type.endswith("expression"):
                node = inner if inner and node.type == "assignment_expression" else node
                break
            node = inner
        return re.sub(r"<.*>|[\"`]", "", self._written(node)[:200])

    def _end_of_docstring(self, variable: Node) -> int | None:
        """Python documents a variable with a string below it."""
        statement = variable.parent if variable.parent and variable.parent.type == "expression_statement" else variable
        following = statement.next_named_sibling
        return self._lines(following).end if following and self._text.startswith('"""', following.start_byte) else None

    def _lines(self, node: Node) -> Part:
        return whole_lines(self._text, "", node.start_byte, node.end_byte)

    def _written(self, node: Node) -> str:
        return self._text[node.start_byte : node.end_byte]
