"""Hides code from the patterns that look for a site's syntax.

Each punctuation mark in code is swapped for one of the 32 characters that Unicode reserves for a program's own use.
The code keeps its lines and its length, so it can be indented or moved with the text around it.
"""

import re
from collections.abc import Callable, Iterator
from string import punctuation

import pyromark

_RESERVED = "".join(map(chr, range(0xFDD0, 0xFDF0)))
_HIDE, _SHOW = str.maketrans(punctuation, _RESERVED), str.maketrans(_RESERVED, punctuation)
_HIDDEN = re.compile(f"[{_RESERVED}]+")
_WITHIN_PARAGRAPH = r"(?:[^\n]|\n(?![ \t>]*+(?:\n|```|~~~)))"
_CODE = re.compile(
    r"(?=[`<$\\]|^)(?:"  # Most characters fail this at once.
    r"^(?P<margin>(?:[ \t>]|[-+*] |\d+[.)] )*+)(?P<fence>`{3,}+(?![^\n]*`)|~{3,}+)"
    r"(?s:.*?)(?:\n[ \t>]*+(?P=fence)[`~]*+[ \t]*$|\Z)"
    r"|(?P<escaped>\\[`{<\[%])"
    rf"|(?<!`)(?P<marks>`++){_WITHIN_PARAGRAPH}{{1,2000}}?(?<!`)(?P=marks)(?!`)"
    r"|<(?P<tag>pre|code|script|style)\b[^<>]*+>(?s:(?!<(?P=tag)\b).)*?</(?P=tag)>"
    r"|<!--(?s:(?!<!--).)*?-->"
    r"|\$\$(?s:.{1,2000}?)\$\$"
    r"|\$\{\{[^\n]{0,300}?\}\})",
    re.MULTILINE,
)
_INDENTED = re.compile(r"(?:\A|\n[ \t>]*\n)[ >]*(?: {4}|\t)")
_MKDOCS_OPENER = re.compile(rb"(?m)^( *)(?:!!! |\?\?\?[ +]|=== )")
_CONTAINER_OPENER = re.compile(rb"[ \t]*(?:\{\{[<%]|\{%(?!-? *(?:raw|end))|<[A-Za-z](?![^\n]*</)|:::|\[\^)")


def hide(text: str) -> str:
    return text.translate(_HIDE)


def show(text: str) -> str:
    return _HIDDEN.sub(lambda hidden: hidden[0].translate(_SHOW), text)


def hide_marked_code(text: str) -> str:
    """Hides fenced code, code spans, HTML's code and comments, formulas and escaped signs."""

    def hidden(code: re.Match[str]) -> str:
        margin = code["margin"] or ""
        return margin + hide(code[0][len(margin) :])

    return _CODE.sub(hidden, text)


def with_fenced_code(text: str, change: Callable[[str], str]) -> str:
    """Passes the lines of each fenced block through `change`, and lengthens the fence if the new lines would end it."""

    def changed(code: re.Match[str]) -> str:
        opener, _, rest = code[0].partition("\n")
        lines, _, closer = rest.rpartition("\n")
        if not (fence := code["fence"]) or (new := change(lines)) == lines:
            return code[0]
        longer = max([fence, *(run + fence[0] for run in re.findall(f"{fence}+", new))], key=len)
        return "\n".join([opener.replace(fence, longer, 1), new, closer.replace(fence, longer, 1)])

    return _CODE.sub(changed, text)


def without_marked_code(text: str) -> str:
    """Removes what `hide_marked_code` would hide, which is quicker."""
    return _CODE.sub("`", text)


def hide_indented_code(text: str) -> str:
    if not _INDENTED.search(text):
        return text
    data, parts, offset = text.encode(), [], 0
    for start, end in _indented_code(data):
        parts += [data[offset:start].decode(), hide(data[start:end].decode())]
        offset = end
    return "".join([*parts, data[offset:].decode()])


def _indented_code(data: bytes) -> Iterator[tuple[int, int]]:
    """Yields the offsets of each indented block, unless it is the indented content of a callout, a tab or a tag."""
    as_lists = _MKDOCS_OPENER.sub(rb"\1-   ", data).decode()
    is_in_container, searched = False, 0
    for event, span in pyromark.events_with_range(as_lists):
        if event == {"Start": {"CodeBlock": "Indented"}}:
            above = data[searched : span["start"]].rstrip().split(b"\n")
            if outer := next((line for line in reversed(above) if line[:4].strip()), None):
                is_html = outer.lstrip().startswith(b"<") and data.startswith((b"<", b"{%"), span["start"])
                is_in_container = is_html or bool(_CONTAINER_OPENER.match(outer))
            searched = span["end"]
            if not is_in_container:
                yield span["start"], span["end"]
