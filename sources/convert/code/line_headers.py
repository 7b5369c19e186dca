"""Cuts the files in which one line opens each part: the tables of TOML and INI, and the targets of a Makefile."""

import re

from .listing import Part, with_comments

_LONG_STRING = r"(?P<quotes>\"{3}|'{3})(?s:.*?)(?:(?P=quotes)|\Z)"
_TABLE = re.compile(rf"(?m){_LONG_STRING}|^\[\[?(?P<name>[^\[\],\n]++)\]\]?[ \t]*+(?:[#;].*)?$")
_TARGET = re.compile(r"(?m)^(?:\.PHONY:.*\n)?(?P<name>\w[^\n:=#]*+):(?!:*=).*(?:\n++\t.*)*+\n?")
HEADERS = {"toml": _TABLE, "ini": _TABLE, "cfg": _TABLE, "makefile": _TARGET, "mk": _TARGET}


def parts(text: str, suffix: str) -> list[Part]:
    """A table runs up to the next one, and a target to the end of its recipe."""
    header = HEADERS[suffix]
    found: list[Part] = []
    floor = 0
    for match in header.finditer(text):
        if match["name"]:
            part = with_comments(text, Part(match["name"], *match.span()), floor)
            floor = match.end()
            if header is _TABLE:
                found[-1:] = [before._replace(end=part.start) for before in found[-1:]]
                part = part._replace(end=len(text))
            found.append(part)
    return found
