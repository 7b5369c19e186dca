"""Turns a file's bytes into text."""

import re

from ..secrets import holds_private_key
from .formats import Unreadable

_NOT_TEXT = "It is binary, or in an encoding that is not read. Save it as UTF-8, or exclude it."
_CONTROL_CHARACTER = re.compile(r"[\x00-\x08\x0e-\x19\x1c-\x1f\x80-\x9f]")


def decode(data: bytes) -> str:
    """Returns the text with LF line ends, or raises Unreadable."""
    # Statistical detectors misread short files, and some even misread UTF-8. This tries a few encodings in order.
    from ftfy import guess_bytes

    try:
        text, encoding = guess_bytes(data)
    except UnicodeDecodeError as error:
        raise Unreadable(_NOT_TEXT) from error
    # Any bytes are valid Windows-1252, so only their control characters show that they are not text.
    if "\0" in text or (not encoding.startswith("utf-8") and _CONTROL_CHARACTER.search(text)):
        raise Unreadable(_NOT_TEXT)
    text = text.removeprefix("\ufeff")
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def without_keys(text: str) -> str:
    """Returns the text, or raises Unreadable if it holds a private key."""
    if holds_private_key(text):
        raise Unreadable("It holds a private key. Move the key elsewhere, or exclude the file.")
    return text
