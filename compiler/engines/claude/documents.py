"""The documents that the model has been offered, under short ids, and the way back from its quotes to their text."""

import html
import re
from bisect import bisect_right
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import accumulate

from freshwiki.sources.page.page import MAX_OCCURRENCES, Page, Quote

from .dialogue import Fault
from .prompting import block, clip, group
from .replies import Quoted

Span = tuple[int, int]

QUOTES = 6
QUOTE_CHARS = 3000
CONTENTS_LINES = 40
CAPTION_CHARS = 600
_TABLE_HEAD = re.compile(r"(?m)^ *+\|.*\n *+\|[ :|]*+-[ :|-]*+\n")
_ID = re.compile(r"d(\d{1,6})(?:\.(\d{1,6}))?")
_WORD = re.compile(
    r"(?<=\])(?:\([^()\n]{0,1000}\)|\[[^\[\]\n]{0,100}\])|</?\w+(?:\s[^<>]{0,500})?/?>|&#?\w{1,8};|([^\W_]+)"
)


class OfferedDocuments:
    """`d2` is the second document, and `d2.5` its fifth section. For one thread."""

    def __init__(self) -> None:
        self._pages: list[Page] = []
        self._numbers: dict[tuple[str, str, str], int] = {}

    def id(self, page: Page) -> str:
        key = (page.source, page.document.id, page.digest)
        if key not in self._numbers:
            self._pages.append(page)
            self._numbers[key] = len(self._pages)
        return f"d{self._numbers[key]}"

    def open(self, id: str) -> tuple[Page, int | None]:
        """The page, and the section's position if the id names one."""
        match = _ID.fullmatch(id.strip())
        if match and 1 <= int(match[1]) <= len(self._pages):
            page = self._pages[int(match[1]) - 1]
            if match[2] is None or int(match[2]) < len(page.sections):
                return page, None if match[2] is None else int(match[2])
        raise Fault(f'"{clip(id, 40)}" is not the id of a section or document that you were shown.')

    def show(self, page: Page, spans: Iterable[Span], extra: Iterable[str] = ()) -> str:
        """These parts of the page in their order, with a word on what is left out."""
        id, blocks, seen = self.id(page), [], set()
        for at, start, end in _by_section(page, _with_table_heads(page, spans)):
            section, quote = page.sections[at], Quote(page, start, end)
            is_whole = not (page.visible[section.body : start].strip() or page.visible[end : section.end].strip())
            marks = {"shown": "" if is_whole else "in part", "outdated": "yes" if quote.is_outdated else ""}
            blocks.append(block("section", quote.shown, id=f"{id}.{at}", under=" > ".join(quote.headings), **marks))
            seen.add(at)
        rest = [at for at, s in enumerate(page.sections) if at not in seen and page.visible[s.body : s.end].strip()]
        if rest:
            lines = [
                f"{id}.{at} {clip(' > '.join(page.sections[at].headings[-2:]), 120)}" for at in rest[:CONTENTS_LINES]
            ]
            blocks.append(block("cut", f"{len(rest)} of this document's sections are not shown here."))
            blocks.append(block("contents", "\n".join(lines)))
        marks = {"outdated": "yes" if page.is_outdated else "", "chat": "yes" if page.chat else ""}
        return group("document", [*blocks, *extra], id=id, title=page.document.title, source=page.source, **marks)

    def quotes(self, given: Sequence[Quoted], within: Collection[str] | None = None) -> tuple[Quote, ...]:
        """Each as it really stands, widened to whole sentences. `within` has the ids of the documents allowed."""
        if not 1 <= len(given) <= QUOTES:
            raise Fault(f"it needs from one to {QUOTES} quotes.")
        found = []
        for quoted in given:
            page, section = self.open(quoted.section)
            if within is not None and self.id(page) not in within:
                raise Fault(f"{self.id(page)} is not one of this case's documents.")
            if len(quoted.text) > QUOTE_CHARS:
                raise Fault(f"a quote is longer than {QUOTE_CHARS} characters.")
            found.append(_whole(_find(page, section, quoted)))
        return tuple(dict.fromkeys(found))


def _find(page: Page, section: int | None, quoted: Quoted) -> Quote:
    def named(places: Sequence[Quote]) -> Quote | None:
        return next((quote for quote in places if page.section_at(quote.start) == section), None)

    exact = page.locate(quoted.text) or page.locate(html.unescape(quoted.text))
    if quote := named(exact):
        return quote
    near = list(_by_letters(page, quoted.text, section)) if section is not None else []
    places = near or exact or list(_by_letters(page, quoted.text, None))
    # The same sentence under another heading is another fact, so a slip in the id is forgiven only if there is one.
    if len({page.section_at(quote.start) for quote in places}) == 1:
        return places[0]
    raise Fault(f'"{clip(quoted.text, 150)}" is not in {quoted.section}. Copy the text letter for letter.')


def _by_letters(page: Page, text: str, section: int | None) -> Iterator[Quote]:
    """Where the same words stand, whatever the punctuation, case and link markup around them."""
    span = (0, len(page.visible)) if section is None else (page.sections[section].start, page.sections[section].end)
    wanted = "".join(f" {word.casefold()}" for word in _WORD.findall(text) if word)
    words = [match for match in _WORD.finditer(page.visible, *span) if match[1]]
    folded = [f" {match[1].casefold()}" for match in words]
    starts, letters = list(accumulate(map(len, folded), initial=0)), "".join(folded) + " "
    at = -1
    for _ in range(MAX_OCCURRENCES if wanted else 0):
        if (at := letters.find(wanted + " ", at + 1)) < 0:
            return
        first, last = bisect_right(starts, at) - 1, bisect_right(starts, at + len(wanted) - 1) - 1
        yield Quote(page, words[first].start(), words[last].end())


def _whole(quote: Quote) -> Quote:
    """A fragment could leave out a "not", and would be hard to find again."""
    units = [unit for unit in quote.units if unit.kind != "list"]
    start = min([quote.start, *(unit.start for unit in units)])
    return Quote(quote.page, start, max([quote.end, *(unit.end for unit in units)]))


def _with_table_heads(page: Page, spans: Iterable[Span]) -> Iterator[Span]:
    """Rows from the middle of a table mean nothing without its header, and the lines that introduce it."""
    text = page.visible
    for start, end in spans:
        yield start, end
        body = page.sections[page.section_at(start)].body
        block_start = max(body, text.rfind("\n\n", body, start))
        if head := _TABLE_HEAD.search(text, block_start, start + 1):
            above = head.start() - CAPTION_CHARS
            yield (body if above <= body else text.find("\n", above, head.start())), head.end()


def _by_section(page: Page, spans: Iterable[Span]) -> Iterator[tuple[int, int, int]]:
    """Overlapping spans as one, cut at headings."""
    merged: list[Span] = []
    for start, end in sorted(spans):
        if merged and start <= merged[-1][1]:
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
        else:
            merged.append((start, end))
    for start, end in merged:
        for at in range(page.section_at(start), page.section_at(max(start, end - 1)) + 1):
            first, last = max(start, page.sections[at].body), min(end, page.sections[at].end)
            if page.visible[first:last].strip():
                yield at, first, last


def opening(page: Page, sections: Iterable[int], most: int) -> list[Span]:
    """The start of each of these sections."""
    chosen = (page.sections[at] for at in sections if at < len(page.sections))
    return [(section.body, _boundary(page.visible, section.body, section.end, most)) for section in chosen]


def around(quote: Quote, most: int) -> Span:
    """The quote with as much of its section as fits in about `most` characters."""
    page = quote.page
    section = page.sections[page.section_at(quote.start)]
    if section.end - section.body <= most:
        return section.body, max(section.end, quote.end)
    spare = max(0, most - (quote.end - quote.start)) // 2
    start = page.visible.find("\n", max(section.body, quote.start - spare), quote.start)
    return (quote.start if start < 0 else start), _boundary(page.visible, quote.end, max(section.end, quote.end), spare)


def _boundary(text: str, start: int, end: int, most: int) -> int:
    """Where to stop within `most` characters, so that half a figure or sentence is not read as the whole."""
    if end - start <= most:
        return end
    found = (text.rfind(gap, start + most // 2, start + most) for gap in ("\n\n", ". ", "。", "\n", " "))
    return next((at + 1 for at in found if at > 0), start + most)
