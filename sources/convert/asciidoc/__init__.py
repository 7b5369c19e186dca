"""Converts AsciiDoc as Asciidoctor and Antora read it."""

from .. import blocks
from ..includes import Origin
from .inline import InlineWriter
from .preprocessor import Preprocessor
from .structure import BlockWriter

_METADATA = {"keywords": "keywords", "tags": "tags", "page-tags": "tags", "page-aliases": "aliases"}


def asciidoc_to_markdown(text: str, origin: Origin) -> str:
    """Raises Unreadable."""
    front, body = blocks.split_front_matter(text)
    preprocessor = Preprocessor(origin)
    lines = preprocessor.lines(body, origin)
    attributes = preprocessor.attributes
    metadata = {
        key: [value.strip() for value in attributes[name].split(",")]
        for name, key in _METADATA.items()
        if attributes.get(name)
    }
    return blocks.page(front, metadata, BlockWriter(lines, InlineWriter(lines)).document())
