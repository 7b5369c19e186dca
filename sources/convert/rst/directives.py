"""The kinds of directive in docutils, Sphinx and their common extensions, and how their options are read."""

import ast
import csv
import io
import re
from collections.abc import Mapping
from textwrap import dedent

from docutils import nodes

from ..blocks import CALLOUT_KINDS
from ..formats import Unreadable
from ..includes import numbered_lines

INCLUDES = frozenset({"include", "literalinclude", "mdinclude"})
CODE = frozenset(
    {"code", "code-block", "sourcecode", "code-tab", "doctest", "testcode", "testoutput", "ipython", "prompt"}
    | {"parsed-literal", "math", "productionlist", "mermaid"}
)
VERBATIM = CODE | {"raw", "csv-table"}
"""The directives whose content is not reStructuredText."""
SILENT = frozenset(
    {"toctree", "contents", "index", "meta", "image", "highlight", "role", "default-role", "default-domain", "title"}
    | {"module", "currentmodule", "py:module", "py:currentmodule", "automodule", "autosummary", "program", "sectnum"}
    | {"sectionauthor", "moduleauthor", "codeauthor", "tabularcolumns", "header", "footer", "target-notes", "todo"}
    | {"testsetup", "testcleanup", "graphviz", "digraph", "graph", "uml", "plot", "spelling", "tags"}
)
"""The directives that show a reader no words of the page's own."""
WRAPPERS = frozenset(
    {"only", "ifconfig", "container", "rst-class", "cssclass", "figure", "grid", "grid-item", "div", "card-carousel"}
)
"""The directives that show their content, and whose argument is a setting."""
VERSION_NOTES = {
    "versionadded": "Added in version",
    "versionchanged": "Changed in version",
    "versionremoved": "Removed in version",
    "deprecated": "Deprecated since version",
}
TABS = frozenset({"tab", "tab-item", "group-tab", "tabbed"})
TITLED_BOXES = frozenset({"admonition", "topic", "sidebar", "dropdown", "collapse"})
WITHOUT_ARGUMENT = CALLOUT_KINDS | {"seealso", "epigraph", "highlights", "pull-quote", "math", "parsed-literal"}
DESCRIPTION = re.compile(
    r"\w+:[\w:]+|(?:auto)?(?:function|class|exception|method|attribute|property|data|decorator)"
    r"|classmethod|staticmethod|option|cmdoption|envvar|confval|setting|describe|object"
)
"""Matches the directives that describe a named thing, such as a function or a setting."""


class Directive(nodes.General, nodes.Element):
    """A directive as it was written. Its children are its parsed content.

    Its attributes are `name`, `argument`, `options`, `title` (the parsed argument) and `text` (content left as it is).
    """


def is_python(text: str) -> bool:
    """Whether a directive's content is a program, as that of a project's own directive for examples often is."""
    if not re.search(r"\w\(", text):  # A word or two of prose would be valid Python too.
        return False
    try:
        ast.parse(dedent(text).replace("\\", ""))  # Python would print a warning for an escape that it does not know.
    except (SyntaxError, ValueError, MemoryError):
        return False
    return True


def chosen_part(text: str, options: Mapping[str, str]) -> str:
    """Returns the part of an included file that the options choose."""
    if name := options.get("pyobject"):
        for part in name.split("."):
            opener = rf"^(?P<indent> *)(?:async +)?(?:def|class) +{re.escape(part)}\b.*"
            found = re.search(rf"(?m){opener}(?:\n(?:(?P=indent)[ \t)].*)?$)*", text)
            text = dedent(found[0]) if found else ""
    first, last = (options.get(key, "") for key in ("start-line", "end-line"))
    if first or last:
        start, end = (int(bound) if re.fullmatch("-?[0-9]{1,9}", bound) else None for bound in (first, last))
        text = "\n".join(text.removesuffix("\n").split("\n")[start:end])
    if mark := options.get("start-after"):
        text = text.partition(mark)[2]
    elif mark := options.get("start-at"):
        before, found_mark, after = text.partition(mark)
        text = before.rpartition("\n")[2] + found_mark + after if found_mark else ""
    if mark := options.get("end-before"):
        before, found_mark, _ = text.partition(mark)
        text = re.sub(r"\n\W*\Z", "", before) if found_mark else text
    elif mark := options.get("end-at"):
        before, found_mark, after = text.partition(mark)
        text = before + found_mark + after.partition("\n")[0]
    if lines := options.get("lines"):
        text = numbered_lines(text, (part.split("-") for part in lines.split(",")))
    return dedent(text) if "dedent" in options else text


def csv_rows(table: Directive) -> list[list[str]]:
    """Returns the rows of a `csv-table`, starting with those in its option `header`."""
    delimiter = table["options"].get("delim") or ","
    delimiter = {"tab": "\t", "space": " "}.get(delimiter, delimiter[0])
    try:
        header = csv.reader([table["options"].get("header", "")], skipinitialspace=True)
        body = csv.reader(io.StringIO(table["text"]), delimiter=delimiter, skipinitialspace=True)
        return [row for row in (*header, *body) if row]
    except (csv.Error, ValueError) as error:
        raise Unreadable(f"It has a csv-table that is not valid: {error}. Correct it, or exclude the file.") from error
