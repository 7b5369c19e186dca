"""Picks the sentences, items and rows that bear on a question, and states them in the source's own words."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby

from freshwiki.sources.page.page import Quote

from ..retrieval.relevance import Relevance
from ..retrieval.terms import terms
from .protocol import Passage, Side, Statement

PASSAGES = 6
PASSAGE_REACH = 6.0
"""Logits below the best passage within which another is still read."""
SCORED = 40
PASSAGE_SHARE = 0.3
"""A sentence that says "it" leans on its passage, so the passage's score counts too."""
WHOLE_CHARS = 1500
CHAT_HANDICAP = 3.0
ALIKE = 0.5
"""The share of words at which two statements may be about one fact, and are worth comparing."""


@dataclass(frozen=True, slots=True)
class Candidate:
    quote: Quote
    score: float
    """Its own relevance."""
    standing: float
    """What it is ranked by."""


def units_of(quote: Quote) -> list[Quote]:
    return [Quote(quote.page, unit.start, unit.end) for unit in quote.units]


def run_of(quote: Quote) -> list[Quote]:
    """The items or rows of the list or table that it opens in, if that is short enough to be quoted whole."""
    page, section = quote.page, quote.page.section_at(quote.start)
    first = next((unit for unit in quote.units if unit.kind in ("item", "row") and unit.start >= quote.start), None)
    if first is None or first.start != quote.start:
        return []
    near = page.units_touching(section, first.start - 2 * WHOLE_CHARS, first.end + 2 * WHOLE_CHARS)
    runs = groupby((unit for unit in near if unit.kind != "list"), key=lambda unit: (unit.kind, unit.lead))
    run = next(units for _, group in runs if first in (units := list(group)))
    is_short = len(run) > 2 and run[-1].end - run[0].start <= WHOLE_CHARS
    return [Quote(page, unit.start, unit.end) for unit in run] if is_short else []


def spanning(quotes: Sequence[Quote]) -> Quote:
    return Quote(quotes[0].page, quotes[0].start, quotes[-1].end)


def as_read(quote: Quote) -> str:
    """The text that the reranker scores."""
    return f"{quote.place}: {quote.wording()}"


def candidates(question: str, passages: Sequence[Passage], relevance: Relevance) -> list[Candidate]:
    """Best first. Those on pages that call themselves outdated come after all others that bear on the question."""
    near = [passage for passage in passages[:PASSAGES] if passage.score >= passages[0].score - PASSAGE_REACH]
    behind = {unit: passage.score for passage in reversed(near) for unit in units_of(passage.quote)}
    quotes = sorted(behind, key=lambda quote: -behind[quote])
    texts = [as_read(quote) for quote in quotes]
    likely = relevance.likeliest(question, texts, SCORED)
    found = []
    for at, score in zip(likely, relevance.scores(question, [texts[at] for at in likely]), strict=True):
        quote = quotes[at]
        standing = (1 - PASSAGE_SHARE) * score + PASSAGE_SHARE * behind[quote] - CHAT_HANDICAP * quote.page.chat
        found.append(Candidate(quote, score, standing))
    return sorted(found, key=lambda one: (one.quote.is_outdated or one.standing < 0, -one.standing))


def verbatim(quote: Quote) -> Statement:
    """The quote, under its heading unless it already names that subject."""
    text = quote.wording(urls=True)
    heading = quote.headings[-1] if quote.headings else ""
    if heading and set(terms(heading)).isdisjoint(terms(quote.wording())):
        text = (
            heading.rstrip(":：. ")
            + ("" if heading.endswith("?") else ":")
            + ("\n" if text[:3] == "```" else " ")
            + text
        )
    return Statement(text, (quote,))


def side(statement: Statement) -> Side:
    return Side(statement.text, statement.quotes[0].place)


def without_heading(side: Side) -> Side:
    """A claim may open with the heading that it stood under, which is its context and not its subject."""
    heading, colon, rest = side.text.partition(": ")
    return Side(rest, side.context) if colon and side.context.endswith(heading) else side


def likeness(one: str, other: str) -> float:
    """The share of their words that two texts have in common."""
    ours, theirs = set(terms(one)), set(terms(other))
    return 2 * len(ours & theirs) / (len(ours) + len(theirs) or 1)


def may_disagree(quote: Quote, is_on_another_page: bool) -> bool:
    """Within one page, items and rows that look alike are parallel facts."""
    return is_on_another_page or all(unit.kind == "sentence" for unit in quote.units)


def touches(quote: Quote, others: Iterable[Quote]) -> bool:
    here = (quote.page.source, quote.page.document.id)
    return any(
        (o.page.source, o.page.document.id) == here and o.start < quote.end and quote.start < o.end for o in others
    )
