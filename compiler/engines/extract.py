"""States sentences, items and rows in the source's own words, and compares them by their words and places."""

import sys
from collections.abc import Iterable, Sequence
from dataclasses import replace

from freshwiki.sources.page.page import Quote

from ..retrieval.terms import terms
from .procedures import procedure_of
from .protocol import Passage, Side, Statement

ALIKE = 0.5
"""The share of words at which two statements may be about one fact, and are worth comparing."""


def without(passages: Sequence[Passage], dropped: Sequence[Passage]) -> list[Passage]:
    """The other passages, with the chances that they have once those are ruled out."""
    left = max(1 - sum(passage.chance for passage in dropped), sys.float_info.epsilon)
    return [replace(passage, chance=passage.chance / left) for passage in passages if passage not in dropped]


def units_of(quote: Quote) -> list[Quote]:
    """A quote for each sentence, item or row that this quote touches."""
    return [Quote(quote.page, unit.start, unit.end) for unit in quote.units]


def as_read(quote: Quote) -> str:
    """The text that the reranker scores."""
    return f"{quote.place}: {quote.wording()}"


def verbatim(quote: Quote) -> Statement:
    """A statement in the quote's own words. It opens with the heading, unless the quote already names that subject."""
    text = quote.wording(urls=True)
    heading = quote.headings[-1] if quote.headings else ""
    if heading and set(terms(heading)).isdisjoint(terms(quote.wording())):
        colon = "" if heading.endswith("?") else ":"
        separator = "\n" if text.startswith("```") else " "
        text = heading.rstrip(":：. ") + colon + separator + text
    return Statement(text, (quote,))


def stated(found: Sequence[Quote]) -> Statement:
    """One statement in the words of the whole sentences, items or rows that these quotes touch."""
    quotes = tuple(map(_whole, found))
    texts = dict.fromkeys(verbatim(quote).text for quote in quotes)
    separator = "\n" if "```" in "".join(texts) else " "
    return Statement(separator.join(texts), quotes)


def _whole(quote: Quote) -> Quote:
    """Widens a quote to whole sentences, since the rest of one may have changed, and several steps to all of them."""
    if len({unit.step for unit in quote.units if unit.step}) > 1 and (procedure := procedure_of(quote)):
        return procedure
    units = [unit for unit in quote.units if unit.kind != "list" or unit.start >= quote.start]
    return Quote(quote.page, min(unit.start for unit in units), max(unit.end for unit in units)) if units else quote


def is_verbatim(statement: Statement) -> bool:
    """Whether a statement is only its quotes' own words and headings, as `verbatim` gives them."""
    rest = " ".join(statement.text.split())
    for quote in statement.quotes:
        heading, found, rest = rest.partition(" ".join(quote.wording(urls=True).split()))
        if not found or heading.strip(": ") not in quote.place:
            return False
    return not rest


def side(statement: Statement) -> Side:
    """The statement as one side of a comparison."""
    return Side(statement.text, statement.quotes[0].place)


def without_heading(side: Side) -> Side:
    """Removes the heading that a claim may open with, because that is its context and not its subject."""
    heading, colon, rest = side.text.partition(": ")
    return Side(rest, side.context) if colon and side.context.endswith(heading) else side


def likeness(first: str, second: str) -> float:
    """The share of their words that two texts have in common."""
    first_words, second_words = set(terms(first)), set(terms(second))
    return 2 * len(first_words & second_words) / (len(first_words) + len(second_words) or 1)


def may_disagree(quote: Quote, is_on_another_page: bool) -> bool:
    """Whether a look-alike may conflict with a claim. Within one page, similar items and rows are parallel facts."""
    return is_on_another_page or all(unit.kind == "sentence" for unit in quote.units)


def are_other_definitions(first: Quote, second: Quote) -> bool:
    """Whether two quotes are code under different names. Functions and keys are parallel facts, however alike."""
    return bool(first.page.listing and second.page.listing) and first.headings != second.headings


def touches(quote: Quote, others: Iterable[Quote]) -> bool:
    """Whether the quote overlaps any of the others in the same document."""
    on_its_page = (other for other in others if other.page.address == quote.page.address)
    return any(other.start < quote.end and quote.start < other.end for other in on_its_page)
