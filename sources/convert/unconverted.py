"""Tells words from markup in a piece of a page that has not been converted.

Entries that were stored before docs sites were converted quote such pieces. A piece may start or end in the middle of a
table or a tag, and lacks the page's variables, so it cannot simply be converted.
"""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from .formats import format_of

Kind = Literal["words", "markdown", "markup", "variable", "definition"]

ADDED_WORDS = "Added Changed Removed Deprecated in since version See also PEP RFC CVE CWE Type Default Value"
"""The words that a conversion writes in the place of markup."""
_KINDS: tuple[Kind, ...] = ("markdown", "markup", "variable", "definition")
_LIST_NUMBER = r"^[ \t>]*\(?(?:\d+|[a-zA-Z])[.)](?=\s)"
_PATTERNS = {
    "markdown": (
        r"(?P<code>(?s:```.*?(?:```|\Z))|`[^`]+`)"
        r"|(?P<variable>\{\{(?![<%])[^{}]*\}\}|\{\{[<%] *param [^{}]*\}\}|\{[\w.]+\})"
        r"|(?P<markup>\{%[^%]*(?:%\}|\Z)|\{\{[<%][^{}]*(?:\}\}|\Z)|\A[^{}]*(?:%\}|>\}\})|\{[:.#/ ][^{}]*\}"
        r"|</?[A-Z][^<>]*>|:{3,}.*?(?:$|\w\b)|/{3,} \w+|!?\[\[[^\]]*\]\]|\^[\w-]+$|%%(?s:.*?)%%)"
        rf"|(?P<markdown>\]\([^()]*\)|\[\^[^\]]*\]|{_LIST_NUMBER})"
    ),
    "rst": (
        r"(?P<code>``.+?``)"
        r"|(?P<variable>\|\w[\w .-]*(?<! )\|(?!\w))"
        r"|(?P<markup>(?::[\w.+-]+)+:`[^`]*`?|\.\. +(?:\|[^|]*\| +)?[\w:-]+::?(?: +[\w+#-]+(?=:?$| :))?"
        r"|\.\. +_[^:]*:(?: +\S+)?"
        r"|(?<!\S):\w[\w -]*:(?!\S)(?: +\S+$)?|<[^<>]*>`_|`_|(?<=\w)_(?!\w)|(?:\.\. +)?\[[#*\w.-]+\]_?|::|[-=~^+]{3,})"
        rf"|(?P<markdown>\]\([^()]*\)|{_LIST_NUMBER})"
    ),
    "asciidoc": (
        r"(?P<variable>\{[\w-]+\}|<<[^<>,]*>>|xref:\S*\[\])|(?P<definition>(?<!\S):[\w-]+: +\S.*)"
        r"|(?P<markup>^\[.*\]$|\[\[[^\]]*\]\]|\[[.#][^\]]*\]|^:!?[\w-]+!?:|^//.*|^[a-z]+::\S*\[.*\]|<<[^<>,]*,|&#?\w+;"
        r"|(?:footnote|\b[a-z][a-z0-9]+):[^\s\[]*\[(?:\d\])?|,\s*[\w-]+=[^\]]*\]|\b(?:NOTE|TIP|IMPORTANT|WARNING|CAUTION):"
        r"|(?:^|(?<= ))[\d.]*[+*]?[<^>.]*[adehlmsv]?\||<[\d.]+>|^[.*=]+ |^\.(?=\w)|::|[-=~^+]{3,})"
        rf"|(?P<markdown>\]\([^()]*\)|{_LIST_NUMBER})"
    ),
}


class Piece(NamedTuple):
    """A run of text of one kind."""

    text: str
    kind: Kind
    """A reader sees `words`, and perhaps some of the words in `markup`. A `variable` stands for any words.

    A `definition` gives a variable its value, after the second colon. `markdown` is markup that converted text has too,
    such as the address of a link.
    """


def pieces(text: str, name: str) -> Iterator[Piece]:
    """Splits text from the file with this name."""
    offset = 0
    for found in re.finditer(_PATTERNS.get(format_of(name) or "", _PATTERNS["markdown"]), text, re.MULTILINE):
        if kind := next((kind for kind in _KINDS if found.groupdict().get(kind)), None):
            yield Piece(text[offset : found.start()], "words")
            yield Piece(found[0], kind)
            offset = found.end()
    yield Piece(text[offset:], "words")
