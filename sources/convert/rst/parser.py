"""Parses reStructuredText with docutils, but runs none of its directives and roles that could act.

Those can read files, fetch URLs and change the state of docutils for the whole process. Here a directive becomes a
`Directive` node that holds what was written, and a role becomes a `Role` node.
"""

import copy
import re
from functools import cache
from typing import Any

from docutils import frontend, nodes, utils
from docutils.parsers.rst import Parser, states
from docutils.statemachine import StringList, string2lines

from ..formats import Unreadable, format_of
from ..includes import Origin
from . import directives
from .directives import Directive

MAX_LINE = 100_000
_SAFE_DIRECTIVES = ("replace", "unicode")
_OPTION = re.compile(r":([\w -]+):(?: +(.*))?")


class Role(nodes.Inline, nodes.TextElement):
    """Interpreted text, with the role's name as its attribute `name`."""


def parse(text: str, origin: Origin) -> nodes.document:
    if max(map(len, text.split("\n"))) > MAX_LINE:
        raise Unreadable(f"It has a line of over {MAX_LINE:,} characters. Wrap the line, or exclude the file.")
    settings = copy.copy(_settings())
    settings.origins = {"0": origin}  # docutils notes where each line came from, and the keys are those names.
    document = utils.new_document("0", settings)
    inliner: Any = states.Inliner()
    inliner.interpreted = _role
    parser: Any = Parser(inliner=inliner)
    parser.state_classes = _STATES
    try:
        parser.parse(text, document)
    except (Unreadable, RecursionError):
        raise
    except Exception as error:  # docutils has faults of its own, and one page must not stop a sync.
        raise Unreadable("It cannot be parsed as reStructuredText. Check its markup, or exclude it.") from error
    return document


@cache
def _settings() -> Any:
    settings = frontend.get_default_settings(Parser)
    settings.report_level = settings.halt_level = 5
    settings.file_insertion_enabled = settings.raw_enabled = False
    settings.line_length_limit = 8 * MAX_LINE  # It is applied after tabs are expanded.
    return settings


def _role(rawsource: str, text: str, role: str, lineno: int) -> tuple[list[nodes.Node], list[nodes.Node]]:
    return [Role(rawsource, text, name=role.lower())], []


class _OwnDirectives:
    """Is mixed into each state of the parser, to take over its directives."""

    nested_sm_cache: list[Any] = []  # noqa: RUF012 - The machines that docutils keeps have its own states.

    def __init__(self: Any, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.nested_sm_kwargs = {"state_classes": _STATES, "initial_state": "Body"}

    def run_directive(self: Any, directive: Any, match: Any, type_name: str, option_presets: Any) -> Any:
        if type_name.lower() in _SAFE_DIRECTIVES:
            return super().run_directive(directive, match, type_name, option_presets)  # type: ignore[misc]
        return self.unknown_directive(type_name)

    def unknown_directive(self: Any, type_name: str) -> tuple[list[nodes.Node], bool]:
        machine = self.state_machine
        origin = self.document.settings.origins[machine.input_lines.source(machine.line_offset)]
        start = len(machine.line) - len(machine.line.partition("::")[2].lstrip())
        lines, _, offset, blank_finish = machine.get_first_known_indented(start, strip_top=False)
        node, content = _read_directive(type_name.lower(), lines)
        if isinstance(self, states.SubstitutionDef):  # A picture in a line of text shows only its description.
            return [nodes.inline("", node["options"].get("alt", ""))], blank_finish
        if node["name"] in directives.INCLUDES:
            _include(self, node, origin)
        elif node["name"] in directives.VERBATIM:
            node["text"] = "\n".join(content)
            if node["name"] == "csv-table":
                _csv_table(self, node, origin)
        elif node["name"] in directives.SILENT:
            pass
        elif not node["argument"] and directives.is_python("\n".join(content)):
            node["name"], node["argument"], node["text"] = "code", "python", "\n".join(content)
        else:
            node["title"] = self.inline_text(node["argument"], offset + 1)[0]
            self.nested_parse(content, offset + len(lines) - len(content), node, match_titles=node["name"] == "only")
        return [node], blank_finish


_STATES: tuple[type, ...] = tuple(type(state.__name__, (_OwnDirectives, state), {}) for state in states.state_classes)


def _read_directive(name: str, lines: StringList) -> tuple[Directive, StringList]:
    """Splits a directive into its argument, its options and its content, as leniently as it can."""
    head = next((number for number, line in enumerate(lines) if number and not line.strip()), len(lines))
    first_option = next((number for number in range(head) if _OPTION.fullmatch(lines[number].strip())), head)
    options: dict[str, str] = {}
    key = ""
    for line in lines[first_option:head]:
        if option := _OPTION.fullmatch(line.strip()):
            key = option[1].lower()
        options[key] = (option[2] or "") if option else f"{options[key]} {line.strip()}"
    argument, content = lines[:first_option], lines[head:]
    # Some directives have no argument, or one of one line, so their content may follow without a blank line.
    if name in directives.WITHOUT_ARGUMENT:
        argument, content = argument[:0], argument + content
    elif name in directives.VERSION_NOTES or name in directives.CODE:
        argument, content = argument[:1], argument[1:] + content
    return Directive(name=name, argument="\n".join(argument).strip(), options=options, title=[], text=""), content


def _include(state: Any, node: Directive, origin: Origin) -> None:
    """Puts the lines of an included file where the parser will read them next, or keeps them as code or Markdown."""
    page = origin.included_by[0] if origin.included_by else origin.path
    # Sphinx takes a path from the page's folder, and docutils from the including file's.
    file = origin.include([*origin.beside(node["argument"]), *Origin(page).beside(node["argument"])])
    if file is None:
        return
    text, options = directives.chosen_part(file.text, node["options"]), node["options"]
    if node["name"] == "literalinclude" or "literal" in options or "code" in options:
        node["name"], node["argument"], node["text"] = "code", options.get("language", options.get("code", "")), text
    elif format_of(file.origin.path) == "markdown":
        from ..sites import site_to_markdown

        node["text"] = site_to_markdown(text, file.origin)
    else:
        origins = state.document.settings.origins
        origins[name := str(len(origins))] = file.origin
        state.state_machine.insert_input(string2lines(text, convert_whitespace=True), name)


def _csv_table(state: Any, node: Directive, origin: Origin) -> None:
    """Gives the node a child for each row, which has a paragraph for each cell."""
    if "file" in node["options"] and (file := origin.include(origin.beside(node["options"]["file"]))):
        node["text"] = file.text
    node["title"] = state.inline_text(node["argument"], 1)[0]
    for row in directives.csv_rows(node):
        node += nodes.row("", *(nodes.paragraph("", "", *state.inline_text(cell, 1)[0]) for cell in row))
