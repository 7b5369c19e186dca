"""Tells whether a sentence applies to a claim by where it stands or what it points to, whatever it is about."""

import re
from collections.abc import Iterator

from freshwiki.sources.page import age
from freshwiki.sources.page.page import Page, Quote

from ..mirror.replaced import sentences_of

NEAR_CHARS = 700
"""A section's opening is this long. An item or a row is near a claim if it is within this distance."""

_ABOVE = re.compile(r"(?i)(?<!\bor )(?<!\band )\b(?:above|earlier|previous|preceding)\b(?! \W?\d)")
_BELOW = re.compile(r"(?i)(?<!\bor )(?<!\band )\bbelow\b(?! \W?\d)")
_THIS = re.compile(r"(?i)\bthis (\w+)")
_REPLACES = re.compile(r"(?i)\b(?:replaces|supersedes)\b")
_WHOLE_PAGE = ("page", "document")


def governs(sentence: Quote, claim: Quote) -> bool:
    """Whether a reader of the page would take the sentence to apply to the claim. Both must be on one page."""
    page = claim.page
    section, own = page.section_at(sentence.start), page.section_at(claim.start)
    is_in_the_opening = sentence.start - _text_start(page, section) < NEAR_CHARS
    if section == own:
        # Far from the claim, the items of a list and the rows of a table are parallel facts.
        is_near = claim.start - NEAR_CHARS < sentence.end and sentence.start < claim.end + NEAR_CHARS
        return is_near or is_in_the_opening or all(unit.kind == "sentence" for unit in sentence.units)
    is_beneath = own in page.sections[section].parents and not _is_title(page, own)
    if is_in_the_opening and (is_beneath or section in _sections_above(page, own)):
        return True
    return _points_to(sentence, claim)


def retires(sentence: Quote, page: Page) -> bool:
    """Whether a sentence names this page, and speaks of something being replaced or outdated."""
    text = sentence.wording()
    is_named = re.search(rf"(?<!\w){re.escape(page.document.title)}(?!\w)", text)
    return bool(is_named and page.document.title and (age.warnings(text) or _REPLACES.search(text)))


def openings_above(claim: Quote) -> Iterator[Quote]:
    """Yields the sentences that open the page, and each section that the claim's section lies in."""
    page = claim.page
    for section in _sections_above(page, page.section_at(claim.start)):
        start = _text_start(page, section)
        end = min(start + NEAR_CHARS, page.sections[section].end)
        if start < end:
            yield from sentences_of(Quote(page, start, end))


def _sections_above(page: Page, section: int) -> list[int]:
    """The text before any heading, and the sections that this one lies in."""
    return [0, *page.sections[section].parents] if section else []


def _is_title(page: Page, section: int) -> bool:
    """The rest of a page lies beneath its title, and is no more about the lead than about anything else."""
    return section == 1 and page.sections[1].headings[0] in (page.document.title, *page.sections[-1].headings[:1])


def _text_start(page: Page, section: int) -> int:
    """The offset of a section's first sentence, not counting front matter."""
    quotes = (Quote(page, unit.start, unit.end) for unit in page.units(section))
    return next((quote.start for quote in quotes if not quote.is_front_matter), page.sections[section].end)


def _points_to(sentence: Quote, claim: Quote) -> bool:
    """Whether the sentence speaks of the whole page, or of text in the claim's direction that its own section lacks."""
    page, text = sentence.page, sentence.wording()
    names_of_the_page = {*_WHOLE_PAGE, *page.document.title.casefold().split()[-1:]}
    if any(noun.casefold() in names_of_the_page for noun in _THIS.findall(text)):
        return True
    section = page.sections[page.section_at(sentence.start)]
    if claim.start < sentence.start:
        return bool(_ABOVE.search(text)) and "\n\n" not in page.visible[section.body : sentence.start].strip()
    return bool(_BELOW.search(text)) and "\n\n" not in page.visible[sentence.end : section.end].strip()
