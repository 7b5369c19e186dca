"""Turns a file into Markdown, for every source alike. A format's library is imported when it is first needed."""

import re

from .code import code_to_markdown
from .decoding import decode, without_keys
from .formats import MAX_TEXT_BYTES, MB, Format, Unreadable, check_size, format_of
from .includes import Origin
from .sites import site_to_markdown
from .titles import title_of

__all__ = [
    "Unreadable",
    "as_markdown",
    "as_saved",
    "convert",
    "format_of",
    "html_to_markdown",
    "is_escaped_text",
    "is_rst",
    "title_of",
    "to_markdown",
]

_BLOCK_SIGN = "#|```|~~~|<"
_TABLE_MARK = "\n<!-- tab-separated -->\n"
"""It tells `is_escaped_text` that a text file's lines were not kept."""
_RST_MARKUP = re.compile(rb"(?m)^\.\. (?:[\w:-]+::|_[\w -]+:)(?:\s|$)|(?<!\S):[a-z]+:`[^`\n]+`")
"""A directive, a link's target or a role. Plain text has none of these."""
_UNDERLINE = re.compile(rb"(?m)(?<=\w)\r?\n(?:={4,}|-{4,}|~{4,})\r?$")
_RST_LITERAL = re.compile(rb"(?<![\w`])``[^`\s][^`\n]{0,200}``(?!`)")


def is_rst(data: bytes) -> bool:
    """Whether a text file has markup that only reStructuredText has."""
    return _RST_MARKUP.search(data) is not None


def _is_plain_rst(data: bytes) -> bool:
    """A page such as a release note may have only headings and literals. Plain text can have either, but not both."""
    return _RST_LITERAL.search(data) is not None and _UNDERLINE.search(data) is not None


def _is_tab_separated(text: str) -> bool:
    """Excel saves a sheet as .txt with equally many tabs in each line. One tab may be only a list's or an indent."""
    if "\t" not in text:
        return False
    lines = [line for line in text.split("\n") if line]
    tabs = {line.count("\t") for line in lines}
    filled = sum("\t" in line.strip() for line in lines)
    return len(tabs) == 1 and min(tabs) > 1 and filled > max(1, len(lines) / 2)


def to_markdown(name: str, data: bytes, media_type: str | None = None) -> str:
    """Converts a file of any supported kind, or raises Unreadable.

    `format_of(name, media_type)` tells beforehand whether this kind of file is read at all.
    """
    format = format_of(name, media_type)
    if format is None:
        raise Unreadable("This kind of file is not read. Save it as Markdown, text, HTML, PDF, DOCX, PPTX or XLSX.")
    return convert(format, data, Origin(name))


def convert(format: Format, data: bytes, origin: Origin | None = None) -> str:
    """Converts a file whose format is known, or raises Unreadable. `origin` lets a page include other files."""
    check_size(format, len(data))
    match format:
        case "markdown" | "rst" | "asciidoc":
            markdown = _page_to_markdown(format, decode(data), origin or Origin())
        case "text" if is_rst(data) or _is_plain_rst(data):  # Sphinx and docutils both take .txt for reStructuredText.
            markdown = _page_to_markdown("rst", decode(data), origin or Origin())
        case "text":
            text = without_keys(decode(data))
            if not _is_tab_separated(text):
                return as_markdown(text)
            from .csv_files import csv_to_markdown

            markdown = csv_to_markdown(text) + _TABLE_MARK
        case "code":
            return code_to_markdown(origin.path if origin else "", without_keys(decode(data)))
        case "notebook":
            from .notebook import notebook_to_markdown

            markdown = notebook_to_markdown(decode(data))
        case "html":
            markdown = html_to_markdown(data, main_only=True)
        case "csv":
            from .csv_files import csv_to_markdown

            markdown = csv_to_markdown(decode(data))
        case _:
            from .office import office_to_markdown

            markdown = office_to_markdown(format, data)
    if len(markdown) > MAX_TEXT_BYTES:
        raise Unreadable(f"Its text is over the limit of {MAX_TEXT_BYTES // MB} MB. Split it, or exclude it.")
    return markdown


def _page_to_markdown(format: Format, text: str, origin: Origin) -> str:
    try:
        if format == "rst":
            from .rst import rst_to_markdown

            return rst_to_markdown(without_keys(text), origin)
        if format == "asciidoc":
            from .asciidoc import asciidoc_to_markdown

            return asciidoc_to_markdown(without_keys(text), origin)
        markdown = site_to_markdown(text, origin)
        if "</table" in markdown or "</TABLE" in markdown:
            from .embedded_tables import with_markdown_tables

            return with_markdown_tables(markdown)
        return markdown
    except RecursionError as error:
        raise Unreadable("Its blocks or tags are nested too deeply. Simplify the page, or exclude it.") from error


def as_markdown(lines: str) -> str:
    """Escapes plain text, so that Markdown reads nothing in it as structure."""
    return re.sub(rf"(?m)^( {{0,3}})(?={_BLOCK_SIGN})", r"\1\\", lines)


def is_escaped_text(markdown: str) -> bool:
    """Whether `as_markdown` may have made this of plain text."""
    return not re.search(rf"(?m)^ {{0,3}}(?:{_BLOCK_SIGN})", markdown)


def as_saved(markdown: str) -> str:
    """Undoes `as_markdown`."""
    return re.sub(rf"(?m)^( {{0,3}})\\(?={_BLOCK_SIGN})", r"\1", markdown)


def html_to_markdown(html: str | bytes, *, main_only: bool) -> str:
    """Converts a page's content without its navigation if `main_only` is set, and otherwise all of the HTML.

    Bytes that are not UTF-8 are decoded as the page itself declares. Raises Unreadable.
    """
    from .html_pages import page_to_markdown

    return page_to_markdown(html, main_only=main_only)
