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
"""A passage is still read if its logit is within this much of the best passage's."""
SCORED = 40
"""The most sentences, items and rows that the reranker scores for a question."""
PASSAGE_SHARE = 0.3
"""A sentence that says "it" depends on its passage, so the passage's score makes up this share of its own."""
WHOLE_CHARS = 1500
"""The longest list, table or procedure that is quoted whole."""
CHAT_HANDICAP = 3.0
"""What a sentence from chat loses in logits, so that a document comes first."""
ALIKE = 0.5
"""The share of words at which two statements may be about one fact, and are worth comparing."""


@dataclass(frozen=True, slots=True)
class Candidate:
    """A sentence, list item or table row that may answer a question."""

    quote: Quote
    score: float
    """The reranker's logit for the quote alone."""
    standing: float
    """The score that candidates are ranked by. It also counts the quote's passage, and whether that is from chat."""


def units_of(quote: Quote) -> list[Quote]:
    """A quote for each sentence, item or row that this quote touches."""
    return [Quote(quote.page, unit.start, unit.end) for unit in quote.units]


def run_of(quote: Quote) -> list[Quote]:
    """The items or rows of the list or table in which the quote starts, if that is short enough to quote whole."""
    page, section = quote.page, quote.page.section_at(quote.start)
    first = next((unit for unit in quote.units if unit.kind in ("item", "row") and unit.start >= quote.start), None)
    if first is None or first.start != quote.start:
        return []
    near = page.units_touching(section, first.start - 2 * WHOLE_CHARS, first.end + 2 * WHOLE_CHARS)
    runs = groupby((unit for unit in near if unit.kind != "list"), key=lambda unit: (unit.kind, unit.lead))
    run = next(units for units in (list(group) for _, group in runs) if first in units)
    is_short = len(run) > 2 and run[-1].end - run[0].start <= WHOLE_CHARS
    return [Quote(page, unit.start, unit.end) for unit in run] if is_short else []


def spanning(quotes: Sequence[Quote]) -> Quote:
    """One quote from the start of the first of these to the end of the last."""
    return Quote(quotes[0].page, quotes[0].start, quotes[-1].end)


def as_read(quote: Quote) -> str:
    """The text that the reranker scores."""
    return f"{quote.place}: {quote.wording()}"


def candidates(question: str, passages: Sequence[Passage], relevance: Relevance) -> list[Candidate]:
    """The sentences, items and rows of the best passages, best first.

    Those on pages that call themselves outdated come after all others that bear on the question.
    """
    near = [passage for passage in passages[:PASSAGES] if passage.score >= passages[0].score - PASSAGE_REACH]
    passage_scores = {unit: passage.score for passage in reversed(near) for unit in units_of(passage.quote)}
    quotes = sorted(passage_scores, key=lambda quote: -passage_scores[quote])
    texts = [as_read(quote) for quote in quotes]
    likely = relevance.likeliest(question, texts, SCORED)
    scores = relevance.scores(question, [texts[position] for position in likely])
    found = []
    for position, score in zip(likely, scores, strict=True):
        quote = quotes[position]
        standing = (1 - PASSAGE_SHARE) * score + PASSAGE_SHARE * passage_scores[quote]
        if quote.page.chat:
            standing -= CHAT_HANDICAP
        found.append(Candidate(quote, score, standing))

    def order(candidate: Candidate) -> tuple[bool, float]:
        return candidate.quote.is_outdated or candidate.standing < 0, -candidate.standing

    return sorted(found, key=order)


def verbatim(quote: Quote) -> Statement:
    """A statement in the quote's own words. It opens with the heading, unless the quote already names that subject."""
    text = quote.wording(urls=True)
    heading = quote.headings[-1] if quote.headings else ""
    if heading and set(terms(heading)).isdisjoint(terms(quote.wording())):
        colon = "" if heading.endswith("?") else ":"
        separator = "\n" if text.startswith("```") else " "
        text = heading.rstrip(":：. ") + colon + separator + text
    return Statement(text, (quote,))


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


def touches(quote: Quote, others: Iterable[Quote]) -> bool:
    """Whether the quote overlaps any of the others in the same document."""
    document = (quote.page.source, quote.page.document.id)
    return any(
        (other.page.source, other.page.document.id) == document and other.start < quote.end and quote.start < other.end
        for other in others
    )
