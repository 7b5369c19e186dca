"""Word documents as Markdown.

mammoth converts the text, but knows nothing of what is hidden, of page headers or of the numbers in lists. So the
document is first rewritten to hold just what a reader sees, and its lists are built afterwards.
"""

import mammoth

from ..html_pages import page_to_markdown
from .headers import add_headers
from .headings import mark_headings
from .lists import with_lists
from .numbering import Numbering
from .package import Package
from .styles import Styles
from .visible import keep_visible

_STYLE_MAP = "p[style-name='Title'] => h1:fresh"


def read_word(data: bytes) -> str:
    package = Package(data)
    styles = Styles(package.related("styles"))
    numbering = Numbering(package.related("numbering"), styles)
    for part in (package.document, package.related("footnotes"), package.related("endnotes")):
        keep_visible(part, styles)
        numbering.mark_items(part)
    package.related("numbering").clear()  # Without it, mammoth makes no lists of its own.
    mark_headings(package.document, styles)
    add_headers(package, styles)
    html = mammoth.convert_to_html(package.saved(), style_map=_STYLE_MAP, include_embedded_style_map=False).value
    return page_to_markdown(with_lists(html, numbering.items), main_only=False)
