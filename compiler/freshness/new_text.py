"""Finds the sentences that a survey has to look at, as they stand in the live documents, and tells their age."""

from collections.abc import Collection, Iterable, Sequence

from freshwiki.sources.page.insertion import inserted
from freshwiki.sources.page.page import Page, Quote

from ..mirror.fetching import FetchSession
from ..mirror.mirror import PassageRow
from ..mirror.replaced import sentences_of
from .bearing import Age
from .governing import opening_sentences
from .new_evidence import Baseline

QUOTED_CHARS = 300
"""A new sentence is quoted with its new neighbours, for as long as the quote stays within this length."""


def on_the_claims_page(
    claim: Quote, baseline: Baseline, fingerprints: Collection[str], session: FetchSession
) -> dict[Quote, Age]:
    """Leaves out the old sentences. `fingerprints` are the section fingerprints of the claim's entry, if any apply."""
    page, mirror = claim.page, session.fetcher.mirror
    if page.digest in baseline.digests:
        return {}
    rows = mirror.passages_of(*page.address)
    rated = mirror.replaced.last_held(baseline.digests)
    since = baseline.sequence if rated is None else rated
    new = mirror.replaced.new_since(since, _sentences(page, (row for row in rows if row.id > since)))
    if rated is not None:
        return dict.fromkeys(new, "new")

    # This cache never held the page as it was rated, so the fingerprints in git are all that there is to go by.
    sentences = _sentences(page, rows)
    for digest in baseline.digests:
        if span := inserted(page.text, digest):
            return {quote: "new" for quote in sentences if span[0] < quote.end and quote.start < span[1]}
    ages: dict[Quote, Age] = dict.fromkeys(sentences, "unknown")
    if fingerprints and claim.fingerprint not in fingerprints:
        ages.update((quote, "suspect") for quote in opening_sentences(claim) if quote in ages)
    ages.update((quote, "new") for quote in new)
    return ages


def in_passages(rows: Sequence[PassageRow], baseline: Baseline, session: FetchSession) -> dict[Quote, Age]:
    """A passage that has been edited since it was found is left out. Its new form is for the next survey."""
    mirror = session.fetcher.mirror
    session.check([(row.source, row.document) for row in rows])
    ages: dict[Quote, Age] = {}
    for row in mirror.passages([row.id for row in rows]):
        if page := session.page(row.source, row.document):
            sentences = [quote for quote in _sentences(page, [row]) if not quote.is_outdated]
            new = mirror.replaced.new_since(baseline.sequence, sentences) if row.id > baseline.sequence else []
            ages.update((quote, "new" if quote in new else "old") for quote in sentences)
    return ages


def with_its_neighbours(sentence: Quote, others: Collection[Quote]) -> Quote:
    """Widens a sentence over those of the others that stand right beside it, first forwards and then backwards."""
    page, section = sentence.page, sentence.page.sections[sentence.page.section_at(sentence.start)]
    around = sentences_of(Quote(page, section.start, section.end))
    first = last = around.index(sentence)

    def may_add(index: int) -> bool:
        if not 0 <= index < len(around) or around[index] not in others:
            return False
        return around[max(index, last)].end - around[min(index, first)].start <= QUOTED_CHARS

    while may_add(last + 1):
        last += 1
    while may_add(first - 1):
        first -= 1
    return Quote(page, around[first].start, around[last].end)


def _sentences(page: Page, rows: Iterable[PassageRow]) -> list[Quote]:
    quotes = (quote for row in rows for quote in sentences_of(Quote(page, row.start, row.end)))
    return [quote for quote in dict.fromkeys(quotes) if not quote.is_front_matter and any(map(str.isalnum, quote.text))]
