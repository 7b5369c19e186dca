"""Keeps numbered steps together. Only some of the steps, or all of them in another order, are a wrong procedure."""

from freshwiki.sources.page.page import Quote

WHOLE_CHARS = 1500
"""The longest procedure that one claim quotes whole."""


def procedure_of(quote: Quote) -> Quote | None:
    """The numbered list in which the quote ends, if that is short enough to be quoted whole."""
    step = next((unit.step for unit in reversed(quote.units) if unit.step), None)
    if not step or step.list_end - step.list_start > WHOLE_CHARS:
        return None
    units = [unit for unit in Quote(quote.page, step.list_start, step.list_end).units if unit.step]
    return Quote(quote.page, units[0].start, max(unit.end for unit in units))
