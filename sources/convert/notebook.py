"""Reads a Jupyter notebook: its Markdown, its code, and the short texts that the code printed."""

import re
from collections.abc import Iterator

import msgspec
from msgspec import Struct

from .blocks import code_block, joined
from .decoding import without_keys
from .formats import Unreadable

MAX_OUTPUT_CHARS = 2000
"""A longer output is a log or a dump of data, and is left out."""
_EMBEDDED_PICTURE = re.compile(
    r"!\[[^\[\]]*+\]\((?:data|attachment):[^()]*+\)|<img\s[^<>]*?src=[\"'](?:data|attachment):[^<>]*+>"
)
_FENCE = re.compile(r"(?ms)^ {0,3}(?P<marks>`{3,}+(?![^\n]*`)|~{3,}+).*?(?:(?P<closed>^ {0,3}(?P=marks))|\Z)")
_COLOUR = re.compile(r"\x1b\[[\d;]*[A-Za-z]")
_OBJECT = re.compile(r"<[^\n]*>")

_Lines = str | list[str]


class _Output(Struct):
    name: str = ""
    text: _Lines = ""
    data: dict[str, msgspec.Raw] = {}


class _Cell(Struct):
    cell_type: str
    source: _Lines = ""
    outputs: list[_Output] = []


class _Language(Struct):
    name: str = ""


class _Metadata(Struct):
    language_info: _Language = msgspec.field(default_factory=_Language)


class _Notebook(Struct):
    cells: list[_Cell]
    metadata: _Metadata = msgspec.field(default_factory=_Metadata)


def notebook_to_markdown(text: str) -> str:
    """Raises Unreadable. Counters and metadata are left out, so running a notebook again does not change its text."""
    try:
        notebook = msgspec.json.decode(text, type=_Notebook)
        blocks = [block for cell in notebook.cells for block in _blocks(cell, notebook.metadata.language_info.name)]
    except (msgspec.DecodeError, RecursionError) as error:
        raise Unreadable(
            "It is damaged, or is not a notebook of format 4. Open it in Jupyter and save it again, or exclude it."
        ) from error
    return without_keys(joined(blocks) + "\n")


def _blocks(cell: _Cell, language: str) -> Iterator[str]:
    source = _text(cell.source)
    if cell.cell_type == "markdown":
        # A fence that is left open ends with its cell.
        prose = _EMBEDDED_PICTURE.sub("", source).strip("\n")
        yield _FENCE.sub(lambda code: code[0] if code["closed"] else f"{code[0]}\n{code['marks']}", prose)
    elif cell.cell_type == "code":
        yield code_block(source, language)
        printed = "\n".join(filter(None, map(_printed, cell.outputs)))
        if printed.strip() and len(printed) <= MAX_OUTPUT_CHARS:
            yield joined(["Output:", code_block(printed)])


def _printed(output: _Output) -> str:
    """Returns "" for a warning, an error, a picture, or the mere name of an object, such as `<Axes: >`."""
    if output.name == "stderr" or any(kind.startswith("image/") for kind in output.data):
        return ""
    shown = output.data.get("text/markdown") or output.data.get("text/plain")
    text = _COLOUR.sub("", _text(msgspec.json.decode(shown, type=_Lines) if shown else output.text)).rstrip()
    return "" if shown and _OBJECT.fullmatch(text.strip("[]")) else text


def _text(lines: _Lines) -> str:
    """A progress bar overwrites its line after each carriage return, so only its last state is kept."""
    return "\n".join(line.rstrip("\r").rpartition("\r")[2] for line in "".join(lines).replace("\0", "").split("\n"))
