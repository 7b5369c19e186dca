"""Puts a name or a value into Markdown as text."""

import re

_SIGNS = re.compile(r"[\\`*\[\]<~]|&(?=#?\w+;)|(?<![^\W_])_|_(?![^\W_])")


def escape(text: str) -> str:
    """One line, for use after the start of a Markdown line."""
    return _SIGNS.sub(r"\\\g<0>", " ".join(text.split()))
