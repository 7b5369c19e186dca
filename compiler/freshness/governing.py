"""Tells whether a sentence applies to a claim by where it stands and how it is put, whatever it is about."""

import re
from collections.abc import Iterator

from freshwiki.sources.page import age
from freshwiki.sources.page.page import Page, Quote

from ..mirror.replaced import sentences_of

NEAR_CHARS = 700
"""A section's opening is this long, and so is its end. An item or a row is near a claim within this distance."""
PROSE_CHARS = 2000
"""Prose is near a claim within this distance. A reference page may keep a hundred options under one heading."""

_ABOVE = re.compile(r"(?i)(?<!\bor )(?<!\band )\b(?:above|earlier|previous|preceding)\b(?! \W?\d)")
_BELOW = re.compile(r"(?i)(?<!\bor )(?<!\band )\bbelow\b(?! \W?\d)")
_THIS = re.compile(r"(?i)\bthis (\w+)")
# "It was removed" reports an event, and "it is removed" describes how something works.
_CHANGE = re.compile(
    r"(?i)\b(?:now|any ?more|(?<!is )(?<!are )(?<!be )(?:renamed|removed|dropped|stopped|raised|lowered|replace[sd]))\b"
)
_RESTRICTS = re.compile(r"(?i)\b(?:no|not|none|nothing|never|only|until|except|draft|warning|suspended)\b|n['’]t\b")
_REPLACES = re.compile(r"(?i)\b(?:replaces|supersedes)\b")
_WHOLE_PAGE = ("page", "document")


def governs(sentence: Quote, claim: Quote, subsections_shown: int = 0) -> bool:
    """Whether a reader of the page would take the sentence to apply to the claim. Both must be on one page.

    `subsections_shown` is the number of subsections that were part of the answer when it was rated up.
    """
    page = claim.page
    section, own = page.section_at(sentence.start), page.section_at(claim.start)
    is_in_the_opening = sentence.start - _text_start(page, section) < NEAR_CHARS
    if section == own:
        distance = max(claim.start - sentence.end, sentence.start - claim.end)
        is_at_the_end = page.sections[own].end - sentence.end < NEAR_CHARS
        is_near = distance < NEAR_CHARS or (is_prose(sentence) and (distance < PROSE_CHARS or is_at_the_end))
        if is_in_the_opening or is_near:
            return True
        return bool((_ABOVE if claim.start < sentence.start else _BELOW).search(sentence.wording()))
    if own < section <= own + subsections_shown:
        return True
    is_beneath = own in page.sections[section].parents and not _is_title(page, own)
    if is_in_the_opening and (is_beneath or section in _sections_above(page, own)):
        return True
    return _points_to(sentence, claim)


def is_prose(sentence: Quote) -> bool:
    """Whether the sentence is outside lists, tables and code, whose entries are parallel facts."""
    text = sentence.page.text
    is_in_html = text.startswith("<", text.rfind("\n", 0, sentence.start) + 1)
    return not is_in_html and all(unit.kind == "sentence" for unit in sentence.units)


def tells_of_a_change(sentence: Quote) -> bool:
    return bool(_CHANGE.search(sentence.wording()) or age.warnings(sentence.wording()))


def restricts(sentence: Quote) -> bool:
    return bool(_RESTRICTS.search(sentence.wording()))


def retires(sentence: Quote, page: Page) -> bool:
    """Whether a sentence names this page, and speaks of something being replaced or outdated."""
    text = sentence.wording()
    is_named = re.search(rf"(?<!\w){re.escape(page.document.title)}(?!\w)", text)
    return bool(is_named and page.document.title and (age.warnings(text) or _REPLACES.search(text)))


def opening_sentences(claim: Quote) -> Iterator[Quote]:
    """Yields the sentences that open the page, and each section that the claim's section lies in."""
    page = claim.page
    for section in _sections_above(page, page.section_at(claim.start)):
        start, end = _text_start(page, section), page.sections[section].end
        if start < end:
            yield from sentences_of(Quote(page, start, min(end, start + NEAR_CHARS)))


def _sections_above(page: Page, section: int) -> list[int]:
    """The text before any heading, and the sections that this one lies in."""
    return [0, *page.sections[section].parents] if section else []


def _is_title(page: Page, section: int) -> bool:
    """The rest of a page lies beneath its title, and is no more about the lead than about anything else."""
    if section != 1 or page.text[page.sections[1].start :].lstrip().startswith("##"):
        return False
    return page.sections[1].headings[0] in (page.document.title, *page.sections[-1].headings[:1])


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
        return bool(_ABOVE.search(text)) and "\n\n" not in page.visible[section.body : sentence.start].lstrip()
    return bool(_BELOW.search(text)) and "\n\n" not in page.visible[sentence.end : section.end].rstrip()
