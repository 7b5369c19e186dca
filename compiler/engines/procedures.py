"""Keeps numbered steps together. Only some of the steps, or all of them in another order, are a wrong procedure."""

from collections.abc import Sequence

from freshwiki.sources.page.page import Quote
from freshwiki.sources.page.units import NumberedStep

from .extract import WHOLE_CHARS, touches


def procedure_of(quote: Quote) -> Quote | None:
    """The numbered list in which the quote ends, if that is short enough to be quoted whole."""
    page, steps = quote.page, _steps([quote])
    if not steps:
        return None
    step = steps[-1]
    if step.list_end - step.list_start > WHOLE_CHARS:
        return None
    units = [unit for unit in Quote(page, step.list_start, step.list_end).units if unit.step]
    return Quote(page, units[0].start, max(unit.end for unit in units))


def procedures_in(quotes: Sequence[Quote]) -> list[Quote]:
    """The procedures of which the quotes give more than one step."""
    procedures = dict.fromkeys(procedure for quote in quotes if (procedure := procedure_of(quote)))
    return [procedure for procedure in procedures if len(_steps(_within(procedure, quotes))) > 1]


def is_given(procedure: Quote, quotes: Sequence[Quote]) -> bool:
    """Whether the quotes have each step of the procedure, in order."""
    return _steps(_within(procedure, quotes)) == _steps([procedure])


def _within(procedure: Quote, quotes: Sequence[Quote]) -> list[Quote]:
    return [quote for quote in quotes if touches(quote, [procedure])]


def _steps(quotes: Sequence[Quote]) -> list[NumberedStep]:
    return list(dict.fromkeys(unit.step for quote in quotes for unit in quote.units if unit.step))
