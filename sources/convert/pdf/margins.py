"""Takes headers, footers and page numbers out of the text, and keeps one copy of what they say.

They would stand in the middle of a sentence that runs over a page. Yet one of them may be the only place that names the
document, or says that it is superseded.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from .shapes import BULLET, PAGE_NUMBER, PdfPage, Row, Span, usual_size

_MARGIN = 0.2
"""A header or footer lies within this share of the page's height from its edge."""
_NUMBER = re.compile(r"\d{1,5}")
_PAGE_OF = r"(?i)(?:\b(?:page|p\.) ?)?(?<![\d.]){}(?![\d.])(?: ?(?:of|/) ?\d+)?"


class _Form(NamedTuple):
    """A text as it would read on any page. Counted from its page's own number, a page number is always the same."""

    text: str
    size: float
    offset: int | None = None


class _Place(NamedTuple):
    """How far a row lies from the top or the bottom of its page, and the size of its type."""

    is_top: bool
    distance: int
    size: float


class _Edge(NamedTuple):
    """The rows at the top or the bottom of a page that white space sets off, in groups from the outside in."""

    page: PdfPage
    is_top: bool
    groups: list[list[Row]]

    def place(self, row: Row) -> _Place:
        distance = row[0].baseline if self.is_top else self.page.height - row[0].baseline
        return _Place(self.is_top, round(distance), row[0].size)


def without_margins(pages: list[PdfPage]) -> tuple[list[PdfPage], list[str]]:
    """Returns the pages, and what the margins of most of them say. What only a few say becomes a page's `notes`."""
    found = _Margins(pages)
    texts = {page.number: dict.fromkeys([*found.texts[page.number], *page.asides]) for page in pages}
    counts = Counter(text for said in texts.values() for text in said)
    running = [text for text, count in counts.items() if 2 * count >= len(pages)]
    seen, stripped = set(running), []
    for page in pages:
        notes = [text for text in texts[page.number] if text not in seen]
        seen.update(notes)
        stripped.append(replace(page, rows=[row for row in page.rows if id(row) not in found.rows], notes=notes))
    return stripped, running


class _Margins:
    """Decides which rows are headers and footers."""

    def __init__(self, pages: list[PdfPage]) -> None:
        self.rows: set[int] = set()
        """The identity of each such row."""
        self.texts: dict[int, list[str]] = defaultdict(list)
        """What they say on each page, without its number."""
        edges = [_edge(page, is_top=is_top) for page in pages for is_top in (True, False)]
        self._pages_with: dict[tuple[bool, _Form], set[int]] = defaultdict(set)
        for edge in edges:
            for span in (span for group in edge.groups for row in group for span in row):
                for form in _forms(span, edge.page.number):
                    self._pages_with[edge.is_top, form].add(edge.page.number)
        self._body = usual_size(span for page in pages for row in page.rows for span in row)
        self._nearly_all = max(2, 0.75 * len(pages))
        self._most = max(2, len(pages) / 2)
        repeated = (edge.place(row) for edge in edges for row in self._outer_rows(edge, set()))
        # A chapter's name may head only one page, but it stands where the other pages have theirs.
        enough = max(2, len(pages) / 4)
        places = {place for place, count in Counter(repeated).items() if count >= enough and place.size <= self._body}
        for edge in edges:
            for row in sorted(self._outer_rows(edge, places), key=lambda row: row[0].baseline):
                self.rows.add(id(row))
                self.texts[edge.page.number] += filter(None, (self._said(edge, span) for span in row))

    def _outer_rows(self, edge: _Edge, places: set[_Place]) -> Iterator[Row]:
        for group in edge.groups:
            if not all(self._is_margin(edge, row, places) for row in group):
                return
            yield from group

    def _is_margin(self, edge: _Edge, row: Row, places: set[_Place]) -> bool:
        span = row[0]
        if len(row) == 1 and span.size == self._body and (span.text.endswith(".") or BULLET.match(span.text)):
            # It looks like the document's own text, and several pages may end in the same sentence.
            counts = (len(self._pages_with[edge.is_top, form]) for form in _forms(span, edge.page.number))
            return max(counts) >= self._nearly_all
        return edge.place(row) in places or self._is_repeated(edge, row)

    def _is_repeated(self, edge: _Edge, row: Row) -> bool:
        """One part of a row may change, such as a chapter's name beside the page number."""
        forms = [self._repeated_form(edge, span) for span in row]
        counts_pages = any(form and form.offset is not None for form in forms)
        has_a_name = edge.is_top and len(row) <= 3 and any(form and len(form.text) > 15 for form in forms)
        is_number = len(row) == 1 and PAGE_NUMBER.fullmatch(row[0].text) is not None
        return all(forms) or counts_pages or has_a_name or is_number

    def _repeated_form(self, edge: _Edge, span: Span) -> _Form | None:
        number = edge.page.number
        for form in _forms(span, number):
            pages = self._pages_with[edge.is_top, form]
            # "Step 2" in large type heads a section, and "Limit: 5" and "Limit: 6" on two pages are chance.
            if form.offset is not None and (span.size > self._body + 1 or (form.offset > 0 and len(pages) < 3)):
                continue
            if len(pages) >= self._most or (len(pages) > 2 and pages & {number - 2, number + 2}):
                return form
        return None

    def _said(self, edge: _Edge, span: Span) -> str:
        if PAGE_NUMBER.fullmatch(span.text):
            return ""
        form = self._repeated_form(edge, span)
        if not form or form.offset is None:
            return span.text
        text = re.sub(_PAGE_OF.format(edge.page.number + form.offset), "", span.text, count=1)
        return text.strip(" |-–—·•,")


def _forms(span: Span, page: int) -> Iterator[_Form]:
    yield _Form(span.text, span.size)
    for number in list(_NUMBER.finditer(span.text))[:10]:
        yield _Form(f"{span.text[: number.start()]}#{span.text[number.end() :]}", span.size, int(number[0]) - page)


def _edge(page: PdfPage, *, is_top: bool) -> _Edge:
    rows = page.rows if is_top else page.rows[::-1]
    edge, group = _Edge(page, is_top, []), []
    for row, inner in zip(rows, [*rows[1:], None], strict=False):
        if edge.place(row).distance > _MARGIN * page.height or row[0].words[0].cell:
            break
        group.append(row)
        if inner is None:
            is_set_off = edge.place(row).distance < _MARGIN * page.height / 3
        else:
            gap = abs(inner[0].baseline - row[0].baseline)
            is_set_off = gap > (1.5 if row[0].size < inner[0].size else 2.2) * max(row[0].size, inner[0].size)
            is_table = len(row) == len(inner) > 1 and gap < 4 * row[0].size and row[0].size >= inner[0].size
            is_set_off = is_set_off and not is_table
        if is_set_off:
            edge.groups.append(group)
            group = []
    return edge
