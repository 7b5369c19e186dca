"""Cuts code at its definitions and data at its keys. The file's own text is kept whole, with headings added to it."""

from .listing import Listing, Part, is_listing, listing_of

__all__ = ["Listing", "code_to_markdown", "is_listing"]


def code_to_markdown(name: str, text: str) -> str:
    """A file whose language is not known by its name has no headings."""
    return listing_of(text, _parts(name.rpartition("/")[2].lower().rpartition(".")[2], text))


def _parts(suffix: str, text: str) -> list[Part]:
    from . import definitions, keys, line_headers

    if suffix in ("yaml", "yml", "json", "jsonc"):
        return keys.parts(text, is_json=suffix.startswith("json"))
    if suffix in line_headers.HEADERS:
        return line_headers.parts(text, suffix)
    return definitions.parts(text, suffix)
