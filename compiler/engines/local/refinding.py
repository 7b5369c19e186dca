"""Judges a claim without vouching for it: finds its passage again, and quotes what stands there now."""

from freshwiki.compiler.engines.protocol import Case, Side, Statement, Verdict
from freshwiki.compiler.extract import as_read, likeness, units_of, verbatim, without_heading
from freshwiki.compiler.grounding import unsupported
from freshwiki.compiler.library import passages_of
from freshwiki.compiler.retrieval.relevance import Relevance, coverage
from freshwiki.compiler.terms import NEGATIONS
from freshwiki.sources.page import Quote
from freshwiki.sources.plain import plain

PASSAGES_READ, UNITS_SCORED = 8, 12
SUCCESSOR = 0.5
"""The likeness to the old excerpt, with its place, at which a sentence is taken for its new form."""
SAME_PLACE_BONUS = 0.15
RELEVANCE_WEIGHT = 0.04
MAX_RELEVANCE_LOSS = 4.0
"""Logits. A sentence that answers the question this much worse has lost the fact, however alike it looks."""


def refind(case: Case, relevance: Relevance) -> Verdict:
    own = case.pages[0]
    quote = next((quote for quote in case.standing if quote.page is own), None)
    quote = quote or _successor(case, relevance) or next(iter(case.standing), None)
    if quote is None:
        return Verdict("gone")
    statement = verbatim(_whole(quote))
    return Verdict("holds" if _says_the_same(case, statement, quote in case.standing) else "changed", statement)


def _whole(quote: Quote) -> Quote:
    """An excerpt may be part of a sentence whose other part has changed."""
    units = [unit for unit in quote.units if unit.kind != "list" or unit.start >= quote.start]
    return Quote(quote.page, min(unit.start for unit in units), max(unit.end for unit in units)) if units else quote


def _says_the_same(case: Case, now: Statement, stands: bool) -> bool:
    quote = now.quotes[0]
    if quote.wording(urls=True).split() == without_heading(Side(case.claim, case.headings)).text.split():
        return True  # a renamed heading is no change of fact, and the answer has its new name
    if case.claim.split() in (now.text.split(), quote.wording(urls=True).split()):
        return True
    if not stands or case.claim.endswith(plain(quote.text, urls=True)):
        return False  # the words are new, or they are ours and what introduces them has changed
    # Someone else's wording of an excerpt that stands. It is not served either way: the source's sentence is.
    denials = [
        bool(NEGATIONS.intersection(text.lower().replace("n't", " not").split())) for text in (case.claim, now.text)
    ]
    faults = unsupported(case.claim, [now.text, quote.text, quote.place])
    return not faults and denials[0] == denials[1] and likeness(case.claim, now.text) >= 0.3


def _successor(case: Case, relevance: Relevance) -> Quote | None:
    """The most alike sentence that still answers what the old one answered."""
    old = plain(case.excerpts[0])
    passages = [quote for page in case.pages for quote in passages_of(page)]
    shares = coverage(f"{case.headings} {old}", [f"{quote.place} {quote.text}" for quote in passages])
    nearest = sorted(range(len(passages)), key=lambda at: -shares[at])[:PASSAGES_READ]
    alike = {
        quote: max(likeness(old, plain(quote.text)), likeness(case.claim, quote.wording(urls=True)))
        + SAME_PLACE_BONUS * (quote.place == case.headings)
        for at in nearest
        for quote in units_of(passages[at])
    }
    # Another page may keep a copy of the old words. An edit of our own page speaks before it.
    own = [quote for quote in alike if quote.page is case.pages[0] and alike[quote] >= SUCCESSOR]
    quotes = sorted(own or [quote for quote in alike if alike[quote] >= SUCCESSOR], key=lambda quote: -alike[quote])
    if not quotes:
        return None
    quotes = quotes[:UNITS_SCORED]
    question = case.questions[0] if case.questions else old
    before, *scores = relevance.scores(question, [f"{case.headings}: {case.claim}", *map(as_read, quotes)])
    kept = [
        (alike[quote] + RELEVANCE_WEIGHT * score, quote)
        for quote, score in zip(quotes, scores, strict=True)
        if score >= before - MAX_RELEVANCE_LOSS or (not case.questions and score > 0)
    ]
    return max(kept, key=lambda pair: pair[0])[1] if kept else None
