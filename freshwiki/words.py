"""Small pieces of wording that reports and interfaces share."""

import re

UNSHOWN = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
"""Matches the characters that are never shown.

They are control characters other than tab and line feed, the marks that reorder text, and surrogates, which no encoding
accepts.
"""


def counted(number: int, noun: str, plural: str = "") -> str:
    """A number with its noun, as in "1 claim" or "1,200 claims". Give `plural` if adding an s would be wrong."""
    if number == 1:
        return f"{number:,} {noun}"
    return f"{number:,} {plural or noun + 's'}"


def clip(text: str, length: int) -> str:
    """Cuts the text to at most `length` characters, of which the last is then an ellipsis."""
    return text if len(text) <= length else f"{text[: length - 1]}…"


def clip_words(text: str, length: int) -> str:
    """Puts the text on one line and clips it between two words, so that half a figure is not read as the whole."""
    line = " ".join(text.split())
    if len(line) <= length:
        return line
    whole_words = line[:length].rpartition(" ")[0]
    return f"{whole_words}…" if whole_words else clip(line, length)
