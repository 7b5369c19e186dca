"""Text that its author has struck out. Part of a sentence is shown as such; a whole one says nothing any more."""

import re

from .outline import CODE

_TAGS = r"(?:del|s|strike)"
STRUCK = (
    r"(?<![~\\])~~(?![~\s])(?:[^~\n]|\n(?![ \t]*\n)|~(?!~))++(?<!\s)~~(?!~)"
    rf"|<{_TAGS}(?:\s[^<>]{{0,300}})?>(?:[^<]|<(?!/?{_TAGS}\b))*+</{_TAGS}>"
)
_CODE_OR_STRUCK = re.compile(rf"{CODE}|(?P<struck>{STRUCK})")


def without_struck(text: str) -> str:
    """With spaces in its place, so that offsets stay."""
    if not any(sign in text for sign in ("~~", "</del>", "</s>", "</strike>")):
        return text
    return _CODE_OR_STRUCK.sub(lambda match: " " * len(match[0]) if match["struck"] else match[0], text)
