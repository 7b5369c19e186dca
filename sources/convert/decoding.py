"""Turns a file's bytes into text."""

from ..secrets import holds_private_key
from .formats import Unreadable


def decode(data: bytes) -> str:
    """Returns the text with LF line ends, or raises Unreadable."""
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise Unreadable("It is not UTF-8 text. Save it as UTF-8, or exclude it.") from error
    if "\0" in text:
        raise Unreadable("It is binary, or not UTF-8 text. Save it as UTF-8, or exclude it.")
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def without_keys(text: str) -> str:
    """Returns the text, or raises Unreadable if it holds a private key."""
    if holds_private_key(text):
        raise Unreadable("It holds a private key. Move the key elsewhere, or exclude the file.")
    return text
