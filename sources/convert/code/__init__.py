"""Cuts code at its definitions and data at its keys. The file's own text is kept whole, with headings added to it."""

from collections.abc import Iterable

from freshwiki.errors import how_to_install

from .listing import Listing, Part, is_listing, listing_of

__all__ = ["Listing", "code_to_markdown", "is_listing", "missing_extra_warning", "suffix_of"]


def code_to_markdown(name: str, text: str) -> str:
    """A file whose language is not known by its name has no headings."""
    return listing_of(text, _parts(suffix_of(name), text))


def missing_extra_warning(names: Iterable[str]) -> str | None:
    """Says which types among these files cannot be cut at their definitions until the `code` extra is installed."""
    from .grammars import lacks_grammar

    suffixes = sorted(filter(lacks_grammar, {suffix_of(name) for name in names if "." in name}))
    if not suffixes:
        return None
    return (
        f"Without the code extra, .{', .'.join(suffixes)} files are cut by length and not at their definitions. "
        f"{how_to_install('code')} The next `freshwiki sync` cuts them again."
    )


def suffix_of(name: str) -> str:
    return name.rpartition("/")[2].lower().rpartition(".")[2]


def _parts(suffix: str, text: str) -> list[Part]:
    from . import definitions, keys, line_headers

    if suffix in ("yaml", "yml", "json", "jsonc"):
        return keys.parts(text, is_json=suffix.startswith("json"))
    if suffix in line_headers.HEADERS:
        return line_headers.parts(text, suffix)
    return definitions.parts(text, suffix)
