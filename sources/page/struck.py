"""Finds text that its author has struck out.

A struck part of a sentence is shown as struck. A sentence that is struck whole is no longer evidence.
"""

import re

from .outline import CODE

_TAGS = r"(?:del|s|strike)"
STRUCK = (
    r"(?<![~\\])~~(?![~\s])(?:[^~\n]|\n(?![ \t]*\n)|~(?!~))++(?<!\s)~~(?!~)"
    rf"|<{_TAGS}(?:\s[^<>]{{0,300}})?>(?:[^<]|<(?!/?{_TAGS}\b))*+</{_TAGS}>"
)
_CODE_OR_STRUCK = re.compile(rf"{CODE}|(?P<struck>{STRUCK})")


def without_struck(text: str) -> str:
    """Returns the text with spaces in place of what is struck out, so that offsets stay valid."""
    if not any(sign in text for sign in ("~~", "</del>", "</s>", "</strike>")):
        return text
    return _CODE_OR_STRUCK.sub(lambda match: " " * len(match[0]) if match["struck"] else match[0], text)
