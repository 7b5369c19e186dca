"""Finds the sentence, item, row, list or procedure of a passage that bears most on a question."""

from collections.abc import Sequence

from freshwiki.sources.page.page import Quote
from freshwiki.sources.page.shown_code import signature

from ...retrieval.relevance import Relevance, coverage
from ...retrieval.symbols import symbols_asked_for
from ...retrieval.terms import terms
from ...text.intent import asks_how
from ...text.lexer import figures
from ...text.ranges import range_in
from ..extract import as_read, units_of
from ..procedures import list_of, procedure_of

SCORED = 6
"""How many of a passage's sentences the reranker reads. They are those that share most words with the question."""
COVERAGE_WEIGHT = 8.0
"""The logits that a sentence gains by having all the words of the question that its headings lack.

The reranker favours any figure, even when the question is about contractors and only another sentence names them.
"""


def key_sentence(question: str, passage: Quote, relevance: Relevance) -> Quote | None:
    if passage.page.listing and passage.headings:
        passage = _definition(question, passage)
    units = units_of(passage)
    units += [row for row in _rows_named(question, passage) if row not in units]
    if len(units) < 2:
        return next(iter(units), None)
    texts = [as_read(unit) for unit in units]
    likely = relevance.likeliest(question, texts, SCORED)
    scores = relevance.scores(question, [texts[position] for position in likely])
    shares = _shares_of_own_words(question, passage, texts)
    merits = [score + COVERAGE_WEIGHT * shares[position] for score, position in zip(scores, likely, strict=True)]
    best = units[likely[merits.index(max(merits))]]
    if asks_how(question) and (procedure := procedure_of(best)):
        return procedure
    return _row_for_the_figure(question, best) or _whole_list(question, best) or best


def _definition(question: str, passage: Quote) -> Quote:
    """The whole definition that a passage of code lies in, or its signature if the question only names it."""
    section = passage.page.sections[passage.page.section_at(passage.start)]
    whole = Quote(passage.page, section.body, section.end)
    is_only_named = any(symbol.is_defined_by(whole) for symbol in symbols_asked_for(question))
    return signature(whole) if is_only_named or set(terms(question)) <= set(terms(passage.place)) else whole


def _shares_of_own_words(question: str, passage: Quote, texts: Sequence[str]) -> list[float]:
    """Each text's share of those words of the question that some text has, and that the headings do not."""
    telling = {word for text in texts for word in terms(text)}.difference(terms(passage.place))
    return coverage(" ".join(word for word in question.split() if telling.intersection(terms(word))), texts)


def _rows_named(question: str, passage: Quote) -> list[Quote]:
    """The rows of the passage's table that have most of the question's words. A long table spans many passages."""
    page, leads = passage.page, {unit.lead for unit in passage.units if unit.kind == "row"}
    rows = [unit for unit in page.units(page.section_at(passage.start)) if unit.kind == "row" and unit.lead in leads]
    shares = coverage(question, [page.visible[row.start : row.end] for row in rows])
    best = sorted(range(len(rows)), key=lambda position: -shares[position])[:2]
    return [Quote(page, rows[position].start, rows[position].end) for position in best if shares[position]]


def _whole_list(question: str, best: Quote) -> Quote | None:
    """The list or table of an item or row, if the question singles out none of them and so asks for them all."""
    whole = list_of(best)
    if not whole:
        return None
    matched = set(terms(question)).intersection(terms(best.wording()))
    return whole if all(matched <= set(terms(item.wording())) for item in units_of(whole)) else None


def _row_for_the_figure(question: str, best: Quote) -> Quote | None:
    """The row or item whose range holds the question's figure. The reranker cannot tell that 3 lies between 2 and 4."""
    asked = [float(term.key) for term in figures(question) if term.amount is not None]
    if len(asked) != 1:
        return None
    page = best.page
    cases = [unit for unit in page.units(page.section_at(best.start)) if unit.kind in ("row", "item")]
    # A section may have several tables, and the reranker has chosen among them.
    own = [unit for unit in cases if unit.lead in (best.units[-1].lead, best.text)] or cases
    ranges = [(unit, found) for unit in own if (found := range_in(page.visible[unit.start : unit.end]))]
    holding = [unit for unit, (low, high) in ranges if low <= asked[0] <= high]
    return Quote(page, holding[0].start, holding[0].end) if len(ranges) > 1 and len(holding) == 1 else None
