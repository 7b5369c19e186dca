"""Turns the hits of a search into candidates for an answer, using everything that says what a page is about.

A page's path, its front matter and the text of a link to it are never an answer. When they match a query, they bring
that page's passages in, and the reranker reads them as other names of the page.
"""

import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple
from urllib.parse import unquote

from freshwiki.sources.page.outline import FRONT_MATTER
from freshwiki.sources.page.page import Page, Quote
from freshwiki.sources.page.plain import plain

from ..retrieval.relevance import coverage
from ..retrieval.symbols import spelled_out
from ..retrieval.terms import terms
from .fetching import DocumentKey
from .mirror import PassageRow, path_words, readable
from .versions import VersionChoice

PageLookup = Callable[[str, str], Page | None]
PAGES_ADDED = 2
PASSAGES_ADDED = 2
"""How many passages are brought in from a page that only its names have found."""
RELEASE_PASSAGES = 6
"""How many passages are brought in from the notes of the releases that a question names."""
MAX_NAME_CHARS = 200
MAX_ROWS_READ = 3
_LINK = re.compile(r"\[([^\[\]]{1,200})\]\(([^():#\s]{1,300})[#)]|\[\[([^\[\]|#\n]{1,200})(?:\|([^\[\]\n]+))?")
_VALUE = re.compile(r"(?m)^[ \t]*(?:[\w-]+:|-)?(.*)")


class Candidate(NamedTuple):
    """A passage that is to be scored."""

    quote: Quote
    text: str
    """What the reranker reads."""
    row: int | None = None
    """The id of its row in the mirror, if it has one."""


def shortlist(query: str, rows: Sequence[PassageRow], page_at: PageLookup) -> list[Candidate]:
    asked = set(terms(query))
    hits = [(row, Quote(page, row.start, row.end)) for row in rows if (page := page_at(row.source, row.document))]
    link_texts: dict[DocumentKey, list[str]] = defaultdict(list)
    link_lists = []
    for _, quote in hits:
        source, document = quote.page.address
        links = [((source, target), text) for target, text in links_in(document, quote.shown)]
        followed = [(target, text) for target, text in links if _names_the_subject(text, asked) and page_at(*target)]
        for target, text in followed:
            link_texts[target].append(text)
        if followed and 2 * sum(len(text) for _, text in links) > len(plain(quote.shown)):
            link_lists.append(quote)  # It is mostly links, so the page that it leads to is the better answer.

    found = [
        _candidate(body, asked, link_texts.get(quote.page.address, ()), row.id)
        for row, quote in hits
        if quote not in link_lists and (body := _without_front_matter(quote))
    ]
    present = {candidate.quote.page.address for candidate in found}
    named = dict.fromkeys([*(quote.page.address for _, quote in hits if quote not in link_lists), *link_texts])
    absent = [page for address in named if address not in present and (page := page_at(*address))]
    for page in absent[:PAGES_ADDED]:
        found += of_pages(query, [page], PASSAGES_ADDED, link_texts.get(page.address, ()))
    return found


def of_pages(query: str, pages: Iterable[Page], limit: int, link_texts: Sequence[str] = ()) -> list[Candidate]:
    """The passages of these pages that share most words with the query."""
    quotes = [body for page in pages for quote in page.passages() if (body := _without_front_matter(quote))]
    return _likeliest(query, quotes, limit, link_texts)


def in_versions(
    query: str, found: Sequence[Candidate], notes: Iterable[Page], versions: VersionChoice
) -> list[Candidate]:
    """The candidates of the wanted versions, with the entries of each release that is named.

    "Latest" is no word of the newest release, so search alone would not find that. `notes` may have its entries.
    The reranker reads a passage of a named version under the question's own name for it.
    """
    kept = [candidate for candidate in found if versions.allows_quote(candidate.quote)]
    present = {(candidate.quote.page.address, candidate.quote.end) for candidate in kept}
    pages = {page.address: page for page in (*notes, *(candidate.quote.page for candidate in found))}
    entries = [
        body
        for page in pages.values()
        for quote in versions.entries_named(page)
        if (page.address, quote.end) not in present and (body := _without_front_matter(quote))
    ]
    return [
        candidate._replace(text=f"{name}, {candidate.text}")
        if (name := versions.named_as(candidate.quote))
        else candidate
        for candidate in kept + (_likeliest(query, entries, RELEASE_PASSAGES) if entries else [])
    ]


def _likeliest(query: str, quotes: Sequence[Quote], limit: int, link_texts: Sequence[str] = ()) -> list[Candidate]:
    shares = coverage(query, [f"{quote.place} {quote.text}" for quote in quotes])
    best = sorted(range(len(quotes)), key=lambda position: -shares[position])[:limit]
    return [_candidate(quotes[position], set(terms(query)), link_texts) for position in best]


def quotes_of(rows: Iterable[PassageRow], page_at: PageLookup) -> Iterator[Quote]:
    """The passage of each row, without any front matter."""
    for row in rows:
        page = page_at(row.source, row.document)
        if page and (body := _without_front_matter(Quote(page, row.start, row.end))):
            yield body


def links_in(document: str, markdown: str) -> Iterator[tuple[str, str]]:
    """Yields the id of each other page that a part of this document links to, with the link's text."""
    for text, path, name, alias in _LINK.findall(markdown):
        target = posixpath.normpath(posixpath.join(posixpath.dirname(document), unquote(path) or f"{name}.md"))
        if target != document:
            yield target, plain(text or alias or name)


def _names_the_subject(text: str, asked: set[str]) -> bool:
    """Whether the query has most of the text's words."""
    words = set(terms(text))
    return 2 * len(words & asked) > len(words)


def _without_front_matter(quote: Quote) -> Quote | None:
    front = FRONT_MATTER.match(quote.page.text)
    body = Quote(quote.page, max(quote.start, front.end()), quote.end) if front else quote
    return body if body.shown.strip() else None


def _candidate(quote: Quote, asked: set[str], link_texts: Sequence[str], row: int | None = None) -> Candidate:
    """The reranker is given only those other names of the page that add a word of the query."""
    text = readable(quote.place, _rows_asked_for(quote, asked) or quote.shown)
    missing = asked.difference(terms(text))
    names_in_code = spelled_out(text) if quote.page.listing else []
    for name in (*names_in_code, *_own_names(quote.page), *link_texts) if missing else ():
        if added := missing.intersection(terms(name)):
            text, missing = f"{name}, {text}", missing - added
    return Candidate(quote, text, row)


def _rows_asked_for(quote: Quote, asked: set[str]) -> str:
    """In a passage that is mostly a table, the few rows that the query singles out, each with its column names.

    The reranker makes nothing of a run of bare cells, and most passages of a long table do not have its header.
    """
    if 2 * quote.shown.count("\n|") < max(quote.shown.count("\n"), 2 * MAX_ROWS_READ):
        return ""
    rows = [Quote(quote.page, unit.start, unit.end) for unit in quote.units if unit.kind == "row"]
    matches = [len(asked.intersection(terms(row.text))) for row in rows]
    best = [row for row, count in zip(rows, matches, strict=True) if count == max(matches) > min(matches)]
    return ". ".join(row.wording() for row in best) if len(best) <= MAX_ROWS_READ else ""


def _own_names(page: Page) -> list[str]:
    """The parts of the page's path, and the values of its front matter, such as tags and aliases."""
    front = FRONT_MATTER.match(page.text)
    values = [value for line in _VALUE.findall(front[1]) for value in re.split(r"[,\[\]]", line)] if front else []
    names = (name.strip(" \"'") for name in (*path_words(page.document.id).split(), *values))
    return [name for name in names if 0 < len(name) <= MAX_NAME_CHARS]
