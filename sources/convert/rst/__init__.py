"""Converts reStructuredText, with the directives and roles of Sphinx. docutils parses it."""

from .. import blocks
from ..includes import Origin
from .parser import parse
from .writer import Writer


def rst_to_markdown(text: str, origin: Origin) -> str:
    """Raises Unreadable."""
    front, body = blocks.split_front_matter(text)
    writer = Writer(parse(body, origin), origin.allowance)
    markdown = writer.document()
    return blocks.page(front, writer.metadata, markdown)
