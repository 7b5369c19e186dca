"""Takes out the time, address and page number that a browser prints at the edges of each page.

They are known by what they are, since one page has nothing to repeat them. They are no part of the document, and would
change its text each time it is printed.
"""

import re
from dataclasses import replace

from .shapes import PAGE_NUMBER, PdfPage

_EDGE = 0.06
"""A browser prints within this share of the page's height from its edge."""
_MOMENT = re.compile(r"\d{1,4}(?:[-/.] ?\d{1,4}){2}\W.{0,12}?\d[:.h]\d\d.{0,12}")
_ADDRESS = re.compile(r"(?i)[a-z]+:\S.*|[\w.-]+(?::\d+)?/\S*|[\w-]+(?:\.[\w-]+)+|[\w.]+:\d+")
"""A browser may leave out the scheme."""


def without_print_stamps(page: PdfPage) -> PdfPage:
    """All three must be there, because a date alone may be the document's own. The title becomes an aside."""
    edges = [row for row in page.rows if min(row[0].baseline, page.height - row[0].baseline) < _EDGE * page.height]
    smallest = min((row[0].size for row in edges), default=0)
    stamps = [row for row in edges if row[0].size == smallest]
    texts = [span.text for row in stamps for span in row]
    for kind in (_MOMENT, PAGE_NUMBER, _ADDRESS):
        if not (found := next(filter(kind.fullmatch, texts), None)):
            return page
        texts.remove(found)
    if len(texts) > 1:
        return page
    # A page with no title is headed by its file's name or its address.
    titles = [text for text in texts if not _ADDRESS.fullmatch(text)]
    return replace(page, rows=[row for row in page.rows if row not in stamps], asides=[*titles, *page.asides])
