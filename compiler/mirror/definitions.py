"""Puts a definition first among the passages for a question that asks only where it is."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from freshwiki.sources.page.page import Quote

from ..engines.protocol import Passage
from ..retrieval.keywords import Keywords
from ..retrieval.symbols import symbols_asked_for
from .fetching import FetchSession
from .mirror import PassageRow
from .versions import VersionChoice

ROWS_READ = 50
KEPT = 5


def defining_rows(
    query: str, keywords: Keywords, sources: Collection[str], session: FetchSession, versions: VersionChoice
) -> list[PassageRow]:
    """The passages that open the definitions which the query asks for."""
    found = []
    for symbol in symbols_asked_for(query):
        ids = keywords.holding(symbol.term, symbol.context, versions.filter(sources), ROWS_READ)
        for row in versions.rows(ids):
            page = session.mirrored_page(row.source, row.document)
            if page and symbol.is_defined_by(Quote(page, row.start, row.end)):
                found.append(row)
    return found[:KEPT]


def with_definitions_first(query: str, passages: Sequence[Passage]) -> Sequence[Passage]:
    """Shares all the chance among the definitions that the query asks for, if there are any.

    Of the class `Config` and the field `config`, the one that is spelled as in the query is meant.
    """
    is_answered_in_prose = any(passage.score > 0 and not passage.quote.page.listing for passage in passages)
    symbols = [symbol for symbol in symbols_asked_for(query) if symbol.is_certain or not is_answered_in_prose]
    named = [(symbol, passage) for symbol in symbols for passage in passages if symbol.is_defined_by(passage.quote)]
    exact = [passage for symbol, passage in named if symbol.is_spelled_as(passage.quote)]
    meant = exact or [passage for _, passage in named]
    if not (total := sum(passage.chance for passage in meant)):
        return passages
    return [replace(passage, chance=passage.chance / total if passage in meant else 0.0) for passage in passages]
