"""Judges a claim without vouching for it: finds its passage again, and quotes what stands there now."""

import re

from freshwiki.sources.page.page import Quote
from freshwiki.sources.page.plain import plain

from ...models import Models, ModelsUnavailable
from ...retrieval.relevance import Relevance, coverage
from ...retrieval.terms import terms
from ...text.grounding import unsupported
from ...text.lexer import NEGATIONS
from ..extract import as_read, likeness, run_of, spanning, units_of, verbatim, without_heading
from ..procedures import procedure_of, procedures_in
from ..protocol import Case, Side, Statement, Verdict

PASSAGES_READ, UNITS_SCORED = 8, 12
SUCCESSOR = 0.5
"""The likeness to the old excerpt, with its place, at which a sentence is taken for its new form."""
SAME_PLACE_BONUS = 0.15
RELEVANCE_WEIGHT = 0.04
MAX_RELEVANCE_LOSS = 4.0
"""Logits. A sentence that answers the question this much worse has lost the fact, however alike it looks."""
ENTAILED = 0.8
_MARK = re.compile(r"\[\^[^\]]{1,200}\]|(?<=\])\[[^\]]{1,200}\]|\n[ \t>]*+\d+[.)](?= )")
"""What a claim leaves out of its excerpt: a footnote's mark, a reference link's label and a step's number."""


def refind(case: Case, models: Models) -> Verdict:
    found = [quote for excerpt in case.excerpts if (quote := _find(case, excerpt, Relevance(models)))]
    if not found:
        return Verdict("gone")
    parts = {part.text: part for part in (verbatim(_whole(quote)) for quote in found)}
    statement = Statement("\n".join(parts) if "```" in "".join(parts) else " ".join(parts), tuple(map(_whole, found)))
    stands = all(quote in case.standing for quote in found)
    return Verdict("holds" if _says_the_same(case, statement, stands, models) else "changed", statement)


def _find(case: Case, excerpt: str, relevance: Relevance) -> Quote | None:
    standing = next((quote for quote in case.standing if quote in quote.page.locate(excerpt)), None)
    if standing and (standing.page is case.pages[0] or len(case.excerpts) > 1):
        return standing
    # Another page may keep a copy of the old words. An edit of our own page speaks before it.
    return _successor(case, plain(excerpt), relevance) or standing


def _whole(quote: Quote) -> Quote:
    """An excerpt may be part of a sentence whose other part has changed, or a whole list that has since grown."""
    if procedures := procedures_in([quote]):
        return procedures[0]
    if sum(one.end <= quote.end for one in run_of(quote) if one.start >= quote.start) > 2:
        return spanning(run_of(quote))
    units = [unit for unit in quote.units if unit.kind != "list" or unit.start >= quote.start]
    return Quote(quote.page, min(unit.start for unit in units), max(unit.end for unit in units)) if units else quote


def _says_the_same(case: Case, now: Statement, stands: bool, models: Models) -> bool:
    quote = now.quotes[0]
    # A renamed heading is no change of fact, and the answer has its new name.
    ours = (case.claim.split(), without_heading(Side(case.claim, case.headings)).text.split())
    if now.text.split() in ours or quote.wording(urls=True).split() in ours:
        return True
    if not stands or case.claim.endswith(f": {plain(quote.text, urls=True)}") or _is_extract(case):
        return False  # the words are new, or they are ours and what introduces them has changed
    # Someone else's wording of excerpts that stand. It is not served either way: the source's sentences are.
    evidence = [now.text, *(text for one in now.quotes for text in (one.text, one.place))]
    if unsupported(case.claim, evidence) or _denies(case.claim) != _denies(now.text):
        return False
    try:
        adds_words = not set(terms(case.claim)) <= set(terms(" ".join(evidence)))
        return not adds_words or models.entail([(now.text, case.claim)])[0].entails >= ENTAILED
    except ModelsUnavailable:
        return False


def _is_extract(case: Case) -> bool:
    """Whether we made the claim of its excerpts' own words, so that any other wording of them is news."""
    said = iter(terms(case.claim))
    quoted = (word for excerpt in case.excerpts for word in terms(plain(_MARK.sub("\n", excerpt))))
    return case.is_ours and all(word in said for word in quoted)


def _denies(text: str) -> bool:
    return not NEGATIONS.isdisjoint(text.lower().replace("n't", " not").split())


def _successor(case: Case, old: str, relevance: Relevance) -> Quote | None:
    """The most alike sentence that still answers what the old one answered."""
    passages = [quote for page in case.pages for quote in page.passages()]
    if len(case.excerpts) == 1:  # while its section stands, like words under another heading are another fact
        passages = [quote for quote in passages if quote.place == case.headings] or passages
    shares = coverage(f"{case.headings} {old}", [f"{quote.place} {quote.text}" for quote in passages])
    nearest = sorted(range(len(passages)), key=lambda at: -shares[at])[:PASSAGES_READ]
    units = [quote for at in nearest for quote in units_of(passages[at])]
    lists = [spanning(run) for quote in units if (run := run_of(quote)) and run[0] == quote]
    lists += [whole for quote in units if (whole := procedure_of(quote)) and whole.start == quote.start]
    alike = {
        quote: max(likeness(old, plain(quote.text)), likeness(case.claim, quote.wording(urls=True)))
        + SAME_PLACE_BONUS * (quote.place == case.headings)
        for quote in (*units, *lists)
    }
    # A sentence that lacks what the old one was about is its neighbour, and not its new form.
    asked = terms(case.questions[0]) if case.questions else terms(old)[:2]
    about = set(asked) & set(terms(f"{case.headings} {case.claim}"))
    quotes = [quote for quote in alike if alike[quote] >= SUCCESSOR and about <= set(terms(as_read(quote)))]
    quotes = [quote for quote in quotes if quote.page is case.pages[0]] or quotes
    if not (quotes := sorted(quotes, key=lambda quote: -alike[quote])[:UNITS_SCORED]):
        return None
    question = case.questions[0] if case.questions else old
    before, *scores = relevance.scores(question, [f"{case.headings}: {case.claim}", *map(as_read, quotes)])
    kept = [
        (alike[quote] + RELEVANCE_WEIGHT * score, quote)
        for quote, score in zip(quotes, scores, strict=True)
        if score >= before - MAX_RELEVANCE_LOSS or (not case.questions and score > 0)
    ]
    return max(kept, key=lambda pair: pair[0])[1] if kept else None
