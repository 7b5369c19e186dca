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

PASSAGES_READ = 8
UNITS_SCORED = 12
SUCCESSOR = 0.5
"""The likeness to the old excerpt, with its place, at which a sentence is taken for its new form."""
SAME_PLACE_BONUS = 0.15
RELEVANCE_WEIGHT = 0.04
MAX_RELEVANCE_LOSS = 4.0
"""A sentence that answers the question this many logits worse has lost the fact, however alike it looks."""
ENTAILED = 0.8
_MARK = re.compile(r"\[\^[^\]]{1,200}\]|(?<=\])\[[^\]]{1,200}\]|\n[ \t>]*+\d+[.)](?= )")
"""What a claim leaves out of its excerpt: a footnote's mark, a reference link's label and a step's number."""


def refind(case: Case, models: Models) -> Verdict:
    found = [quote for excerpt in case.excerpts if (quote := _find(case, excerpt, Relevance(models)))]
    if not found:
        return Verdict("gone")
    quotes = tuple(map(_whole, found))
    texts = dict.fromkeys(verbatim(quote).text for quote in quotes)
    separator = "\n" if "```" in "".join(texts) else " "
    statement = Statement(separator.join(texts), quotes)
    excerpts_stand = all(quote in case.standing for quote in found)
    return Verdict("holds" if _says_the_same(case, statement, excerpts_stand, models) else "changed", statement)


def _find(case: Case, excerpt: str, relevance: Relevance) -> Quote | None:
    """Where an excerpt is now, in its old words or in new ones."""
    standing = next((quote for quote in case.standing if quote in quote.page.locate(excerpt)), None)
    if standing and (standing.page is case.pages[0] or len(case.excerpts) > 1):
        return standing
    # Another page may keep a copy of the old words. An edit of the cited page takes precedence over that copy.
    return _successor(case, plain(excerpt), relevance) or standing


def _whole(quote: Quote) -> Quote:
    """Widens a quote to whole sentences, or to its whole list.

    An excerpt may be part of a sentence whose other part has changed, or a whole list that has since grown.
    """
    if procedures := procedures_in([quote]):
        return procedures[0]
    items = run_of(quote)
    quoted_items = [item for item in items if quote.start <= item.start and item.end <= quote.end]
    if len(quoted_items) > 2:
        return spanning(items)
    units = [unit for unit in quote.units if unit.kind != "list" or unit.start >= quote.start]
    return Quote(quote.page, min(unit.start for unit in units), max(unit.end for unit in units)) if units else quote


def _says_the_same(case: Case, now: Statement, excerpts_stand: bool, models: Models) -> bool:
    """Whether the statement that was found says what the claim said."""
    quote = now.quotes[0]
    # A renamed heading is no change of fact, and the answer has its new name.
    claim_forms = (case.claim.split(), without_heading(Side(case.claim, case.headings)).text.split())
    if now.text.split() in claim_forms or quote.wording(urls=True).split() in claim_forms:
        return True
    if not excerpts_stand or case.claim.endswith(f": {plain(quote.text, urls=True)}") or _is_extract(case):
        return False  # Either the words are new, or the claim quoted them and the text that introduces them changed.
    # The excerpts stand, and someone else worded the claim. Either way, askers are shown the source's sentences.
    evidence = [now.text, *(text for quote in now.quotes for text in (quote.text, quote.place))]
    if unsupported(case.claim, evidence) or _denies(case.claim) != _denies(now.text):
        return False
    try:
        adds_words = not set(terms(case.claim)) <= set(terms(" ".join(evidence)))
        return not adds_words or models.entail([(now.text, case.claim)])[0].entails >= ENTAILED
    except ModelsUnavailable:
        return False


def _is_extract(case: Case) -> bool:
    """Whether an engine made the claim from its excerpts' own words, so that any other wording is a change."""
    claim_words = iter(terms(case.claim))  # `in` consumes an iterator, so the words must come in the same order.
    quoted = (word for excerpt in case.excerpts for word in terms(plain(_MARK.sub("\n", excerpt))))
    return case.is_ours and all(word in claim_words for word in quoted)


def _denies(text: str) -> bool:
    return not NEGATIONS.isdisjoint(text.lower().replace("n't", " not").split())


def _successor(case: Case, old: str, relevance: Relevance) -> Quote | None:
    """The most similar sentence, list or procedure that still answers what the old excerpt answered."""
    alike = {
        quote: max(likeness(old, plain(quote.text)), likeness(case.claim, quote.wording(urls=True)))
        + SAME_PLACE_BONUS * (quote.place == case.headings)
        for quote in _possible_successors(case, old)
    }
    # A sentence that lacks what the old one was about is its neighbour, and not its new form.
    asked = terms(case.questions[0]) if case.questions else terms(old)[:2]
    about = set(asked) & set(terms(f"{case.headings} {case.claim}"))
    quotes = [quote for quote in alike if alike[quote] >= SUCCESSOR and about <= set(terms(as_read(quote)))]
    quotes = [quote for quote in quotes if quote.page is case.pages[0]] or quotes
    quotes = sorted(quotes, key=lambda quote: -alike[quote])[:UNITS_SCORED]
    if not quotes:
        return None
    question = case.questions[0] if case.questions else old
    before, *scores = relevance.scores(question, [f"{case.headings}: {case.claim}", *map(as_read, quotes)])
    kept = [
        (alike[quote] + RELEVANCE_WEIGHT * score, quote)
        for quote, score in zip(quotes, scores, strict=True)
        if score >= before - MAX_RELEVANCE_LOSS or (not case.questions and score > 0)
    ]
    return max(kept, key=lambda pair: pair[0])[1] if kept else None


def _possible_successors(case: Case, old: str) -> list[Quote]:
    """The sentences, items, rows and whole lists of the passages that share most words with the old excerpt."""
    passages = [quote for page in case.pages for quote in page.passages()]
    if len(case.excerpts) == 1:  # While its section exists, similar words under another heading are another fact.
        passages = [quote for quote in passages if quote.place == case.headings] or passages
    shares = coverage(f"{case.headings} {old}", [f"{quote.place} {quote.text}" for quote in passages])
    nearest = sorted(range(len(passages)), key=lambda position: -shares[position])[:PASSAGES_READ]
    units = [quote for position in nearest for quote in units_of(passages[position])]
    lists = [spanning(run) for quote in units if (run := run_of(quote)) and run[0] == quote]
    procedures = [whole for quote in units if (whole := procedure_of(quote)) and whole.start == quote.start]
    return [*units, *lists, *procedures]
