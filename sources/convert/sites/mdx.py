"""The imports, expressions and components of MDX, as Docusaurus and others use it."""

import re

from . import components
from .scope import Scope
from .tags import Block, Tag, paired, parse_arguments, rendered, split

_IMPORT = r"import\s+(?:(?P<imported>[\w$]+|[\w$,\s]*\{[^{}]*\}|\* as \w+)\s+from\s+)?[\"'](?P<file>[^\"'\n]+)[\"'];?"
_STATEMENT = re.compile(
    rf"(?m)^(?:{_IMPORT}[ \t]*$"
    r"|export\s+(?:(?:const|let|var)\s+(?P<name>[\w$]+)\s*=(?P<value>.*)|(?:default|function|class|\{).*)"
    r"(?:\n(?!import |export ).+|\n+[ \t}\])].*)*)"
)
_BRACED = r"\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*+\})*+\})*+\}"
_TAG = re.compile(
    r"(?P<comment>(?<!\{)\{\s*/\*(?s:(?!\{/\*).)*?\*/\s*\})"
    r"|<(?P<closing>/)?(?P<name>[A-Z][\w.]*+)"
    rf"""(?P<arguments>\s(?:[^<>"'{{}}/]|/(?!>)|"[^"]*+"|'[^']*+'|{_BRACED})*+)?(?P<alone>/)?>"""
    r"""|\{(?P<expression>\s*(?:[\w$.]+|"[^"\n]*"|'[^'\n]*')\s*)\}"""
)
_SIGN = re.compile(rf"(?m)^{_IMPORT}[ \t]*$|<Tabs\b|<TabItem\b|<Admonition\b|(?<!\{{)\{{/\*")
_TAB_LABEL = re.compile(r"\{[^{}]*\blabel\s*:[^{}]*\}")


def uses_mdx(text: str) -> bool:
    """Docusaurus reads `.md` files as MDX too."""
    return _SIGN.search(text) is not None


def without_mdx(text: str, scope: Scope) -> str:
    renderer = _Renderer(scope)
    return renderer.text_of(paired(split(_STATEMENT.sub(renderer.statement, text), _TAG, _read)))


def _read(found: re.Match[str]) -> Tag:
    if found["comment"]:
        return Tag(found[0], "comment", kind="alone")
    if found["expression"]:
        return Tag(found[0], "", found["expression"], "alone")
    if found["closing"]:
        return Tag(found[0], found["name"], kind="closing")
    return Tag(found[0], found["name"], found["arguments"] or "", "alone" if found["alone"] else "opening")


class _Renderer:
    """Replaces the statements and tags of one file."""

    def __init__(self, scope: Scope) -> None:
        self._scope = scope
        self._imported_pages: dict[str, str] = {}
        self._tab_labels: dict[str, str] = {}

    def statement(self, found: re.Match[str]) -> str:
        """Notes what an import or export defines. It leaves blank lines, so that the lines below keep their numbers."""
        if found["imported"] and found["file"].endswith((".md", ".mdx")):
            self._imported_pages[found["imported"]] = found["file"]
        elif found["name"]:
            self._scope.variables[found["name"]] = self._scope.value(found["value"].rstrip("; "))
        return "\n" * found[0].count("\n")

    def text_of(self, parts: list[str | Tag]) -> str:
        return rendered(parts, self._tag)

    def _tag(self, tag: Tag) -> str | Block:
        if not tag.name:
            value = self._scope.value(tag.arguments)
            is_variable = value is not None or tag.arguments.strip().startswith(("props.", "frontMatter."))
            return self._scope.text(value) if is_variable else tag.written
        if tag.kind != "alone" and tag.content is None:
            return tag.written  # It is a placeholder, as in <Enter>.
        arguments = parse_arguments(tag.arguments, self._value)
        if target := self._imported_pages.get(tag.name):
            origin = self._scope.origin
            paths = origin.beside(target) if target.startswith(".") else origin.above(target.partition("/")[2])
            markdown = self._scope.include(origin.include(paths), arguments.named)
            return Block(markdown, None if "\n" in markdown else markdown)
        self._note_tab_labels(tag.arguments)
        if label := self._tab_labels.get(arguments.named.get("value", "")):
            arguments.named.setdefault("label", label)
        arguments.positional.clear()  # In JSX these are flags, such as `default`.
        return components.component(tag.name, arguments, None if tag.content is None else self.text_of(tag.content))

    def _value(self, expression: str) -> str:
        return self._scope.text(self._scope.value(expression))

    def _note_tab_labels(self, written: str) -> None:
        """A set of tabs may list its labels, as in `values={[{label: 'Linux', value: 'linux'}]}`."""
        for entry in _TAB_LABEL.findall(written):
            named = parse_arguments(entry[1:-1], self._value).named
            self._tab_labels[named.get("value", "")] = named.get("label", "")
