"""Writes the blocks of a parsed document as Markdown."""

import re
from collections.abc import Iterable, Iterator, Sequence

from docutils import nodes

from .. import blocks
from ..includes import Allowance
from ..tables import Cell, escape_inline, escape_start, spanned_table
from . import directives
from .directives import Directive
from .inline import InlineWriter

_ERROR = 3  # From this level on, docutils leaves out the text that it reports.
_METADATA = ("tags", "keywords", "aliases", "description", "summary", "status", "category")
_UNSEEN = (nodes.comment, nodes.target, nodes.substitution_definition, nodes.label, nodes.pending, nodes.transition)


class Writer:
    """Writes one document. Its tags and other metadata are collected in `metadata`."""

    def __init__(self, document: nodes.document, allowance: Allowance) -> None:
        self._document = document
        self._inline = InlineWriter(document, allowance)
        self.metadata: dict[str, object] = {}

    def document(self) -> str:
        children = [child for child in self._document.children if not isinstance(child, _UNSEEN)]
        if len(children) > 1 and isinstance(children[0], nodes.field_list):  # Sphinx does not show these fields.
            for field in children.pop(0).children:
                self._note_metadata(field.children[0].astext(), field.children[1].astext())
        return blocks.joined(self._outline(children, 0, ""))

    def _outline(self, children: Iterable[nodes.Node], level: int, title: str) -> Iterator[str]:
        """Yields the blocks of a section. A described thing, such as a setting, gets a section of its own."""
        is_under_description = False
        for child in children:
            if isinstance(child, nodes.section):
                own_title = self._line(child.children[0])
                yield blocks.heading(level + 1, own_title)
                yield from self._outline(child.children[1:], level + 1, own_title)
                is_under_description = False
            elif isinstance(child, Directive) and child["name"] == "only":
                yield from self._outline(child.children, level, title)
            elif level and isinstance(child, Directive) and _is_description(child) and child.children:
                yield blocks.heading(level + 1, _signature(child))
                yield self._options(child)
                yield from self._outline(child.children, level + 1, _signature(child))
                is_under_description = True
            elif markdown := self._block(child):
                if is_under_description:  # Only a heading can end the description's section.
                    yield blocks.heading(level, title)
                    is_under_description = False
                yield markdown

    def _blocks(self, children: Iterable[nodes.Node]) -> str:
        return blocks.joined(map(self._block, children))

    def _line(self, node: nodes.Node) -> str:
        return self._inline.line(node.children)

    def _block(self, node: nodes.Node) -> str:
        match node:
            case Directive():
                return self._directive(node)
            case _ if isinstance(node, _UNSEEN):
                return ""
            case nodes.literal_block() | nodes.doctest_block():
                return blocks.code_block(node.astext())
            case nodes.bullet_list():
                return blocks.list_of(blocks.list_item("-", self._blocks(item.children)) for item in node.children)
            case nodes.enumerated_list():
                items = enumerate(node.children, node.get("start", 1))
                return blocks.list_of(blocks.list_item(f"{n}.", self._blocks(item.children)) for n, item in items)
            case nodes.definition_list() | nodes.field_list() | nodes.option_list():
                return blocks.list_of(map(self._definition, node.children))
            case nodes.block_quote():
                # A list or a table is often indented only for looks.
                is_prose = all(isinstance(child, (nodes.paragraph, nodes.attribution)) for child in node.children)
                return blocks.quotation(self._blocks(node.children)) if is_prose else self._blocks(node.children)
            case nodes.line_block():
                return "  \n".join(filter(None, map(self._block, node.children)))
            case nodes.footnote() | nodes.citation():
                return f"{self._inline.footnote_mark(node)}: {self._cell(node)}"
            case nodes.table():
                return self._table(node)
            case nodes.system_message():
                return self._left_out(node)
            case nodes.title():
                return blocks.label(self._line(node))
            case nodes.TextElement():
                return escape_start(self._line(node))
        return self._blocks(node.children)

    def _left_out(self, message: nodes.system_message) -> str:
        """Keeps the text of a malformed table or heading, which the message about it quotes."""
        quoted = [child.astext() for child in message.children if isinstance(child, nodes.literal_block)]
        if message["level"] < _ERROR or not quoted or quoted[0].startswith(".."):
            return ""
        lines = [line for line in quoted[0].split("\n") if any(map(str.isalnum, line))]
        is_heading = len(lines) == 1 and "table" not in message.children[0].astext()
        return blocks.label(escape_inline(lines[0])) if is_heading else blocks.code_block(quoted[0])

    def _definition(self, item: nodes.Node) -> str:
        *terms, meaning = item.children
        if isinstance(terms[0], nodes.option_group):
            term = ", ".join(blocks.code_span(option.astext()) for option in terms[0].children)
        else:
            term = ", ".join(map(self._line, terms))
        if isinstance(item, nodes.field):
            term = re.sub(r"^(?:param|parameter|arg) ", "", term)
        return blocks.definition(escape_start(term), self._blocks(meaning.children))

    def _cell(self, node: nodes.Node) -> str:
        """Returns all of a node's text as one line."""
        if isinstance(node, (nodes.literal_block, nodes.doctest_block)):
            return blocks.code_span(node.astext())
        if isinstance(node, Directive) and node["name"] in directives.CODE:
            return blocks.code_span(node["text"])
        if isinstance(node, (*_UNSEEN, nodes.system_message)):
            return ""
        if isinstance(node, nodes.TextElement):
            return self._line(node)
        separator = "; " if isinstance(node, (nodes.bullet_list, nodes.enumerated_list)) else " "
        return separator.join(filter(None, map(self._cell, node.children)))

    def _table(self, table: nodes.table) -> str:
        parts = [part for group in table.children for part in group.children]
        head = [row for part in parts if isinstance(part, nodes.thead) for row in part.children]
        body = [row for part in parts if isinstance(part, nodes.tbody) for row in part.children]
        return self._rows([row.children for row in (*head, *body)], len(head))

    def _rows(self, rows: Iterable[Sequence[nodes.Node]], header_rows: int) -> str:
        def cell(node: nodes.Node) -> Cell:
            spans = node.attributes if isinstance(node, nodes.Element) else {}
            return Cell(self._cell(node), spans.get("morerows", 0) + 1, spans.get("morecols", 0) + 1)

        return spanned_table([list(map(cell, row)) for row in rows], header_rows)

    def _directive(self, node: Directive) -> str:
        name, options = node["name"], node["options"]
        if name in ("meta", "tags"):
            for key, value in (options or {"tags": node["argument"]}).items():
                self._note_metadata(key, value)
        if name in directives.SILENT:
            return ""
        if name in directives.INCLUDES:
            return blocks.split_front_matter(node["text"])[1].strip()
        if name in directives.CODE:
            return _code(node)
        if name == "raw":
            return _raw(node)
        title = self._inline.line(node["title"])
        if name in ("csv-table", "list-table"):
            return blocks.joined([blocks.label(title), self._listed_table(node)])
        body = self._blocks(node.children)
        if name in blocks.CALLOUT_KINDS:
            return blocks.callout(name, "", body)
        if name == "seealso" or name in directives.TITLED_BOXES:
            kinds = [kind for kind in options.get("class", "").split() if kind in blocks.CALLOUT_KINDS]
            return blocks.callout(kinds[0] if kinds else "note", title or "See also", body)
        if name in directives.TABS:
            return blocks.tab(title, body)
        if name in directives.VERSION_NOTES:
            return _version_note(directives.VERSION_NOTES[name], title, body)
        if _is_description(node):
            return blocks.definition(_signature(node), blocks.joined([self._options(node), body]))
        # The argument of a directive that we do not know is shown if it looks like words and not like a setting.
        is_shown = name not in directives.WRAPPERS and (" " in title or name in ("rubric", "table", "card"))
        return blocks.joined([blocks.label(title) if is_shown else "", body])

    def _listed_table(self, table: Directive) -> str:
        rows: list[Sequence[nodes.Node]] = [row.children for row in table.children if isinstance(row, nodes.row)]
        for outer in table.children:
            if isinstance(outer, nodes.bullet_list):
                rows += [[cell for inner in row.children for cell in inner.children] for row in outer.children]
        declared = table["options"].get("header-rows", "")
        header_rows = int(declared) if re.fullmatch("[0-9]{1,3}", declared) else 0
        return self._rows(rows, header_rows + bool(table["options"].get("header")))

    def _options(self, description: Directive) -> str:
        """A setting's type and default are options of its directive."""
        options = description["options"]
        shown = {key: options[key].strip("`") for key in ("type", "default", "value") if options.get(key)}
        return blocks.list_of(blocks.definition(key.capitalize(), blocks.code_span(shown[key])) for key in shown)

    def _note_metadata(self, key: str, value: str) -> None:
        if key.lower() in _METADATA:
            is_list = key.lower() in ("tags", "keywords", "aliases")
            self.metadata[key.lower()] = re.split(r"\s*,\s*", value) if is_list else value


def _is_description(node: Directive) -> bool:
    is_css_class = node["name"] == "class" and not node.children  # To docutils alone, `class` sets a style.
    is_shown = node["argument"] and node["name"] not in directives.SILENT and not is_css_class
    return bool(is_shown and directives.DESCRIPTION.fullmatch(node["name"]))


def _signature(description: Directive) -> str:
    return ", ".join(map(blocks.code_span, description["argument"].replace("\\\n", "").split("\n")))


def _code(node: Directive) -> str:
    language, _, name = node["argument"].partition(" ")
    code = blocks.code_block(node["text"], language)
    if node["name"] == "code-tab":
        return blocks.tab(name or language, code)
    caption = node["options"].get("caption", "").replace("``", "`")
    return blocks.joined([blocks.label(caption), code]) if code else ""


def _raw(node: Directive) -> str:
    if node["argument"] != "html":
        return ""
    from ..html_pages import page_to_markdown

    return page_to_markdown(node["text"], main_only=False).strip()


def _version_note(opening: str, argument: str, body: str) -> str:
    """The text of the note may start on the directive's own line, after the version."""
    version, _, start = argument.partition(" ")
    text = f"{start} {body}".strip()
    if not text:
        return f"{opening} {version}."
    return f"{opening} {version}:" + (" " if text[0].isalnum() or re.match("`[^`]", text) else "\n\n") + text
