"""Judges a claim without vouching for it: finds its excerpt again, and quotes what stands there now.

An answer shows the claim's whole section, so this only has to say where the fact is and whether its words are the same.
"""

import re
from collections.abc import Iterator, Sequence

from freshwiki.sources.page.page import Quote
from freshwiki.sources.page.plain import plain

from ...models import Models, ModelsUnavailable
from ...retrieval.terms import terms
from ...text.grounding import unsupported
from ...text.lexer import NEGATIONS
from ..converted import find_converted, is_extract
from ..extract import as_read, likeness, stated, units_of, without_heading
from ..protocol import Case, Side, Statement, Verdict

ALIKE, ALIKE_IN_ITS_SECTION = 1 / 2, 1 / 3
"""The share of words that a successor has in common with the old excerpt. Under the same heading, fewer will do."""
ENTAILED = 0.8
_CODE_OR_PROSE = re.compile(r"`++([^`]*)`++|([^`]+)")
_SIGN_IN_CODE = re.compile(r"\w+|\S")
_SIGN_IN_PROSE = re.compile(r"[^\W_]+(?:_+[^\W_]+)*|[.,:;](?=\w)|[^\s\w*\\|#•.,:;]")
"""Matches a word or a symbol such as $, but neither markup nor the punctuation that joins items and cells."""


def refind(case: Case, models: Models) -> Verdict:
    verdict = _by_likeness(case, models)
    if verdict.state != "holds" and case.predates_conversion and (found := find_converted(case, is_unedited=False)):
        now = stated(found)
        if is_extract(case) or _supports(now, case.claim, models):
            return Verdict("holds", now)
    return verdict


def _by_likeness(case: Case, models: Models) -> Verdict:
    found = [quote for excerpt in case.excerpts if (quote := _find(case, excerpt))]
    if not found:
        return Verdict("gone")
    now = stated(found)
    if _has_the_same_words(case, now):
        return Verdict("holds", now)
    excerpts_stand = len(found) == len(case.excerpts) and all(map(_is_the_excerpt, found, case.excerpts))
    is_supported = excerpts_stand and not is_extract(case) and _supports(now, case.claim, models)
    return Verdict("holds" if is_supported else "changed", now)


def _find(case: Case, excerpt: str) -> Quote | None:
    """Where an excerpt is now, in its old words or in new ones."""
    standing = next((quote for quote in case.standing if quote in quote.page.locate(excerpt)), None)
    if standing and (standing.page is case.pages[0] or len(case.excerpts) > 1):
        return standing
    sections = [Quote(page, section.body, section.end) for page in case.pages for section in page.sections]
    # Only the first excerpt's place is known. While that exists, similar words under another heading are another fact.
    own = [section for section in sections if section.place == case.headings and excerpt == case.excerpts[0]]
    # A heading that was added above the excerpt, or that is now recognised, puts it in a subsection.
    below = [section for section in sections if section.place.startswith(f"{case.headings}, ")]
    unchanged = (quote for quote in _spans(below, excerpt) if _is_the_excerpt(quote, excerpt))
    # A copy of the old words may remain elsewhere, so an edit of the excerpt comes first.
    if own:
        return _successor(case, excerpt, own, ALIKE_IN_ITS_SECTION) or standing or next(unchanged, None)
    on_its_page = [section for section in sections if section.page is case.pages[0] and len(case.excerpts) == 1]
    return _successor(case, excerpt, on_its_page, ALIKE) or standing or _successor(case, excerpt, sections, ALIKE)


def _successor(case: Case, excerpt: str, sections: Sequence[Quote], least_likeness: float) -> Quote | None:
    """The most similar text in these sections that is still about what the excerpt was about."""
    old = plain(excerpt)
    alike = {
        quote: max(likeness(old, plain(quote.text)), likeness(case.claim, quote.wording(urls=True)))
        for quote in _spans(sections, excerpt)
    }
    # A sentence that lacks the old one's subject is its neighbour, and not its new form.
    asked = terms(case.questions[0]) if case.questions else terms(old)[:2]
    subject = set(asked) & set(terms(f"{case.headings} {case.claim}"))
    quotes = [quote for quote in alike if alike[quote] >= least_likeness and subject <= set(terms(as_read(quote)))]
    return max(quotes, key=alike.__getitem__, default=None)


def _spans(sections: Sequence[Quote], excerpt: str) -> Iterator[Quote]:
    """Each sentence, item and row, and from each of them the run of units that is nearest to the excerpt in length."""
    for section in sections:
        units = units_of(section)
        for index, first in enumerate(units):
            yield first
            last = first
            for unit in units[index + 1 :]:
                if (unit.start + unit.end) / 2 - first.start > len(excerpt):
                    break
                last = unit
            if last.end > first.end:
                yield Quote(first.page, first.start, last.end)


def _has_the_same_words(case: Case, now: Statement) -> bool:
    """Whether the claim is what the source says, apart from markup and from the headings that either opens with."""
    first = now.quotes[0]
    old_forms = (case.claim, without_heading(Side(case.claim, case.headings)).text)
    new_forms = (now.text, " ".join(quote.wording() for quote in now.quotes), first.wording(urls=True))
    return any(_signs(old, first.headings) == _signs(new, first.headings) for old in old_forms for new in new_forms)


def _is_the_excerpt(quote: Quote, excerpt: str) -> bool:
    old, new = (_signs(plain(text, urls=True), quote.headings) for text in (excerpt, quote.text))
    return old == new


def _signs(text: str, headings: Sequence[str] = ()) -> list[str]:
    """The words and symbols of a text, without any of these headings at its start."""
    signs = [
        sign
        for code, prose in _CODE_OR_PROSE.findall(text)
        for sign in (*_SIGN_IN_CODE.findall(code), *_SIGN_IN_PROSE.findall(prose.replace("\\", "")))
    ]
    for heading in map(_signs, headings):
        while heading and signs[: len(heading)] == heading:
            signs = signs[len(heading) :]
    return signs


def _supports(now: Statement, claim: str, models: Models) -> bool:
    """Whether unchanged excerpts say what a model or a person wrote. Either way, askers get the source's words."""
    evidence = [now.text, *(text for quote in now.quotes for text in (quote.text, quote.place))]
    if unsupported(claim, evidence) or _denies(claim) != _denies(now.text):
        return False
    try:
        adds_words = not set(terms(claim)) <= set(terms(" ".join(evidence)))
        return not adds_words or models.entail([(now.text, claim)])[0].entails >= ENTAILED
    except ModelsUnavailable:
        return False


def _denies(text: str) -> bool:
    return not NEGATIONS.isdisjoint(text.lower().replace("n't", " not").split())
