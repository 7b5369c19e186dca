"""Says which release each part of a changelog belongs to."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache

from .page import Page, Quote
from .plain import plain
from .version_names import Version, mentions

CHANGELOG_NAME = re.compile(
    r"(?i)(?<![a-z])(?:change[-_ ]?logs?|changes|releases|release[-_ ]?notes?|history|news|what.?s[-_ ]?new)(?![a-z])"
)
_FIGURE = re.compile(r"\d+(?:[.,]\d+)*")
_DATE = re.compile(r"\b(\d{4})-(\d\d)-(\d\d)\b")


def release_of(quote: Quote) -> Version | None:
    """The release under whose heading the quote stands, if its page is a changelog."""
    by_section = releases(quote.page)
    return by_section[quote.page.section_at(quote.start)] if by_section else None


def releases(page: Page) -> Sequence[Version | None]:
    """The release of each of the page's sections. It is empty unless the page is a changelog of several releases."""
    return _releases(page) if may_be_a_changelog(page.document.id, page.document.title) else ()


def may_be_a_changelog(document: str, title: str) -> bool:
    return bool(CHANGELOG_NAME.search(f"{document.rpartition('/')[2]} {title}"))


def as_last_stated(quote: Quote, question: str) -> Quote:
    """The newest release's entry that has this entry's words with other figures, or else the quote itself.

    A question with a figure or a version of its own may well be about the older entry.
    """
    release, page = release_of(quote), quote.page
    if not release or mentions(question) or _FIGURE.search(question):
        return quote
    wording = quote.wording()
    words = _FIGURE.split(wording)
    hint = max(re.findall(r"[^\W\d_]+", wording), key=len, default="")
    later = [
        (other.recency, index)
        for index, other in enumerate(releases(page))
        if other and other.recency > release.recency
    ]
    for _, index in sorted(later, reverse=True):
        section = page.sections[index]
        for unit in page.units(index) if hint in page.text[section.body : section.end] else ():
            entry = Quote(page, unit.start, unit.end)
            if entry.wording() != wording and _FIGURE.split(entry.wording()) == words:
                return entry
    return quote


@lru_cache(maxsize=16)
def _releases(page: Page) -> Sequence[Version | None]:
    headings = dict.fromkeys(heading for section in page.sections for heading in section.headings)
    for read in (_by_number, _by_date):
        named = {heading: release for heading in headings if (release := read(plain(heading)))}
        if len(page.sections) > 1 and all(page.sections[1].headings[0] in each.headings for each in page.sections[1:]):
            named.pop(page.sections[1].headings[0], None)  # It is the page's title, as in "Changes in 2.x".
        found = list(_in_order(page, named))
        if len({release for release in found if release and release.numbers}) > 1:
            return found
    return ()


def _in_order(page: Page, named: Mapping[str, Version]) -> Iterator[Version | None]:
    """A release runs on to the next one, since tools put "### 1.0.1" and its "### Fixes" under "## 1.1.0"."""
    release, depth = None, 0
    for section in page.sections:
        *above, heading = section.headings or ("",)
        is_nested = any(name in named for name in above)
        # "Upgrade to Python 3.12" under a release is no release.
        if heading in named and (not is_nested or plain(heading).lstrip("[").startswith(named[heading].name)):
            release, depth = named[heading], len(above)
        elif len(above) < depth:
            release = None
        yield release


def _by_number(heading: str) -> Version | None:
    named = [mention.version for mention in mentions(heading) if mention.version.numbers or mention.version.is_upcoming]
    return named[0]._replace(is_upcoming=any(version.is_upcoming for version in named)) if named else None


def _by_date(heading: str) -> Version | None:
    date = _DATE.search(heading)
    return Version(date[0], tuple(map(int, date.groups()))) if date else None
