"""Puts a name or a value into Markdown as text."""

from freshwiki.markdown_escape import FIELD_TEXT


def escape(text: str) -> str:
    """Returns the text as one line, for use after the start of a Markdown line."""
    return FIELD_TEXT.escape_inline(" ".join(text.split()))
