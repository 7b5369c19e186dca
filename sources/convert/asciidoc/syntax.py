"""The lines and attribute lists that several steps of the conversion must recognise."""

import re

DELIMITER = re.compile(r"([-.=*_+/])\1{3,}|--|[|,:!]={3,}|```[^`]*")
HEADING = re.compile(r"(={1,6}|#{1,6})[ \t]+(\S.*?)(?: +\1)?")
ATTRIBUTE_LIST = re.compile(r"\[(?![\s\[])(?!.*\][^\"]*\[)(.*)\]")
_ATTRIBUTE = re.compile(r"""\s*(?:([\w-]+)\s*=\s*)?(?:"([^"]*)"|'([^']*)'|([^,]*))\s*(?:,|$)""")


def closing_of(delimiter: str) -> str:
    return "```" if delimiter.startswith("```") else delimiter


def is_verbatim(delimiter: str) -> bool:
    return delimiter[0] in "-.+`" and delimiter != "--"


def parse_attributes(written: str) -> dict[str, str]:
    """Returns a list's attributes by name. A positional one is named by its position, from "1"."""
    attributes = {}
    for position, found in enumerate(_ATTRIBUTE.finditer(written), 1):
        if value := (found[2] or found[3] or found[4] or "").strip():
            attributes[found[1] or str(position)] = value
    return attributes
