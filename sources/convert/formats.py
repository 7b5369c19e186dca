"""The kinds of file that are read, how they are recognised, and how large they may be."""

from typing import Literal

from freshwiki.errors import FreshwikiError

Format = Literal[
    "markdown", "rst", "asciidoc", "text", "code", "notebook", "html", "csv", "pdf", "word", "slides", "workbook"
]

CONVERSION = 2
"""The version of the conversion. Raise it in a release that gives any unchanged document another text.

Every source is then read again, and the claims of an earlier version are found again by their words.
"""

MB = 1_000_000
MAX_TEXT_BYTES = 5 * MB
MAX_FILE_BYTES = 50 * MB
PASSWORD = "It is protected by a password. Save a copy without one, or exclude it."
LINE_FOR_LINE: frozenset[Format] = frozenset({"markdown", "text", "code"})
"""The formats in which a quote has the file's own line numbers, unless a docs site's syntax moves them."""
PAGES: frozenset[Format] = frozenset({"markdown", "rst", "asciidoc"})
"""The formats in which docs sites are written."""

_SUFFIXES: dict[Format, str] = {
    "markdown": "md markdown mdx mdown mkd qmd rmd",
    "rst": "rst",
    "asciidoc": "adoc asciidoc",
    "text": "txt text org textile",
    "code": """py pyi js jsx mjs cjs ts tsx vue svelte go rs java kt kts scala groovy gradle c h cc cpp cxx hpp cs fs m
        mm swift rb php pl pm lua r jl dart ex exs erl hs ml clj lisp el zig nim sh bash zsh fish ps1 bat sql graphql
        proto thrift tf hcl nix cmake mk bzl dockerfile css scss less yaml yml toml ini cfg conf properties json jsonc
        xml tex""",
    "notebook": "ipynb",
    "html": "html htm xhtml",
    "csv": "csv tsv",
    "pdf": "pdf",
    "word": "docx",
    "slides": "pptx",
    "workbook": "xlsx xlsm",
}
_BARE_NAMES: dict[Format, str] = {
    "text": "readme license licence notice changelog changes contributing authors install faq todo",
    "code": "makefile dockerfile containerfile justfile jenkinsfile procfile gemfile rakefile vagrantfile codeowners",
}
_BY_SUFFIX = {suffix: format for format, suffixes in _SUFFIXES.items() for suffix in suffixes.split()}
_BY_BARE_NAME = {name: format for format, names in _BARE_NAMES.items() for name in names.split()}
OFFICE = "application/vnd.openxmlformats-officedocument"
_BY_MEDIA_TYPE: dict[str, Format] = {
    "text/markdown": "markdown",
    "text/x-markdown": "markdown",
    "text/html": "html",
    "application/xhtml+xml": "html",
    "text/csv": "csv",
    "text/tab-separated-values": "csv",
    "application/json": "code",
    "application/pdf": "pdf",
    f"{OFFICE}.wordprocessingml.document": "word",
    f"{OFFICE}.presentationml.presentation": "slides",
    f"{OFFICE}.spreadsheetml.sheet": "workbook",
}


class Unreadable(FreshwikiError):
    """A file cannot become Markdown. The message gives the cause and the fix, and the caller names the file."""


def format_of(name: str, media_type: str | None = None) -> Format | None:
    """Returns the file's format, or None for a kind of file that is not read, such as an image."""
    _, dot, suffix = name.rpartition("/")[2].lower().rpartition(".")
    named = (_BY_SUFFIX if dot else _BY_BARE_NAME).get(suffix)
    if media_type is None:
        return named
    essence = media_type.partition(";")[0].strip().lower()
    # Servers send text/plain for Markdown, CSV and code too, so there the name is asked first.
    return _BY_MEDIA_TYPE.get(essence) or named or ("text" if essence == "text/plain" else None)


def check_size(format: Format, size: int) -> None:
    """Raises Unreadable if a file of this many bytes is over the limit for its format."""
    limit = MAX_FILE_BYTES if format in ("notebook", "pdf", "word", "slides", "workbook") else MAX_TEXT_BYTES
    if size > limit:
        raise Unreadable(f"It is {size / MB:.1f} MB, over the limit of {limit // MB} MB. Split it, or exclude it.")
