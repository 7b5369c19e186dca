"""Says where in its file a quote lies: on which pages, slides or lines."""

from bisect import bisect_right
from typing import NamedTuple

from ..convert.page_marks import starts_in
from .page import Quote


class _Range(NamedTuple):
    kind: str
    first: int
    last: int


def position_of(quote: Quote) -> str:
    """Returns words such as "page 3", "slide 2" or "line 10", or "" if readers find their way by headings."""
    if not (found := _pages(quote) or _lines(quote)):
        return ""
    kind, first, last = found
    return f"{kind} {first}" if first == last else f"{kind}s {first}–{last}"


def link_to_page(quote: Quote) -> str | None:
    """Returns a link that opens a PDF at the quote's page, if the document's address is that of the file itself.

    The viewers of Drive and of git hosts take no page number.
    """
    document, pages = quote.page.document, _pages(quote)
    is_the_file = document.url.startswith("file:") or document.id.startswith(("http://", "https://"))
    if pages and pages.kind == "page" and is_the_file and "#" not in document.url:
        return f"{document.url}#page={pages.first}"
    return None


def _pages(quote: Quote) -> _Range | None:
    if not (starts := starts_in(quote.page.document.text)):
        return None
    first, last = (
        starts[max(0, bisect_right(starts, offset, key=lambda start: start.offset) - 1)]
        for offset in (quote.start, quote.start + max(0, len(quote.text.rstrip()) - 1))
    )
    return _Range(first.kind, *sorted((first.number, last.number)))


def _lines(quote: Quote) -> _Range | None:
    return _Range("line", *quote.lines) if quote.page.saved_as else None
