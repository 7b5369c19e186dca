"""Chooses among versions that are kept side by side: the one that a question names, or else the current one."""

import re
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from freshwiki.sources.page.changelog import release_of, releases
from freshwiki.sources.page.page import Page, Quote
from freshwiki.sources.page.version_names import Mention, Version, meant_by, mentions

from ..retrieval.table import Filter
from ..retrieval.terms import terms
from .fetching import DocumentKey
from .mirror import Mirror, PassageRow, among, folder_label
from .series import Series, paths_to

_RELEASE_NAME = "What is new and what changed in {}"
"""It is what a changelog leaves unsaid above its entries."""
OVERFETCH = 3
CHANGELOGS_READ = 5
"""How many of a source's changelogs are read for a named release, besides those that search has found."""
_COMPARES = re.compile(r"(?i)\b(?:and|or|to|vs|versus|than)\b")


class Placed(NamedTuple):
    """Where a document stands among the versions of its series."""

    version: Version
    current: Version
    is_wanted: bool
    named_as: str
    """The question's words for this version, if it names it."""


class _SeriesChoice(NamedTuple):
    series: Series
    current: Version
    named: dict[Version, str]

    def wants(self, version: Version) -> bool:
        return version in self.named if self.named else self.series.is_history or version == self.current


class VersionChoice:
    """The versions that one question is about. It reads each source's series when it first needs them."""

    def __init__(
        self,
        mirror: Mirror,
        question: str = "",
        *,
        beside: Collection[DocumentKey] = (),
        with_dropped_pages: bool = False,
    ) -> None:
        """The versions of the documents in `beside` are wanted, whatever the question says.

        `with_dropped_pages` adds the pages that the current version no longer has, each in its last version.
        """
        self._beside = beside
        self._mirror, self.question, self._with_dropped_pages = mirror, question, with_dropped_pages
        self.mentions = mentions(question)
        self._by_source: dict[str, dict[str, _SeriesChoice]] = {}
        self._releases: dict[Page, dict[Version, str]] = {}

    def widened(self) -> "VersionChoice":
        return VersionChoice(self._mirror, self.question, with_dropped_pages=True)

    def leaves_out_old_versions(self, sources: Iterable[str]) -> bool:
        """Whether `widened` may find more in these sources."""
        return any(
            not (choice.named or choice.series.is_history)
            for name in sources
            for choice in self._choices(name).values()
        )

    def filter(self, sources: Collection[str]) -> Filter:
        """Keeps unwanted folders out of a search, so that their copies of a page take no other page's place."""
        unwanted = [
            folder_label(source, path)
            for source in sources
            for path, choice in self._choices(source).items()
            if not choice.wants(choice.series.versions[path]) and (choice.named or not self._with_dropped_pages)
        ]
        return Filter(among(sources).each_of, tuple(unwanted))

    def depth(self, sources: Collection[str], wanted: int) -> int:
        """How many hits to ask for, given that `filter` cannot keep out every unwanted page."""
        return wanted * (OVERFETCH if any(map(self._choices, sources)) else 1)

    def rows(self, ids: Iterable[int]) -> list[PassageRow]:
        """Those of the passages that are in a wanted version."""
        return [row for row in self._mirror.passages(list(ids)) if self.allows((row.source, row.document))]

    def allows(self, address: DocumentKey) -> bool:
        return all(
            choice.wants(choice.series.versions[path]) or self._is_last_of_a_dropped_page(address, path, choice)
            for path, choice in self._places(address)
        )

    def allows_quote(self, quote: Quote) -> bool:
        """As `allows`, and an entry of a changelog must be of a release that is named, if any is."""
        named = self.releases_named(quote.page)
        return self.allows(quote.page.address) and (not named or release_of(quote) in named)

    def placed(self, address: DocumentKey) -> Placed | None:
        """The innermost version that a document is in, if it is in one."""
        for path, choice in self._places(address)[-1:]:
            version = choice.series.versions[path]
            words = choice.named.get(version, "")
            name = _RELEASE_NAME.format(words) if words and choice.series.is_history else words
            return Placed(version, choice.current, choice.wants(version), name)
        return None

    def named_as(self, quote: Quote) -> str:
        """A name for the quote's version or release in the question's own words, if the question names that."""
        placed, release = self.placed(quote.page.address), release_of(quote)
        if release and (words := self.releases_named(quote.page).get(release)):
            return _RELEASE_NAME.format(words)
        return placed.named_as if placed else ""

    def releases_named(self, page: Page) -> dict[Version, str]:
        """The releases of a changelog that the question names, each with its words for it."""
        if self.mentions and page not in self._releases:
            self._releases[page] = self._named_releases(set(filter(None, releases(page))), page.text)
        return self._releases.get(page, {})

    def release_notes(self, sources: Iterable[str]) -> Iterator[DocumentKey]:
        """The documents that may have the entries of a release which the question names."""
        for source in sources if self.mentions else ():
            paths = self._mirror.versioning(source).changelogs[:CHANGELOGS_READ]
            for path, choice in self._choices(source).items():
                if choice.series.is_history and choice.series.versions[path] in choice.named:
                    paths += [path, f"{path}/index.md", f"{path}/README.md"]
            yield from ((source, path) for path in paths)

    def entries_named(self, page: Page) -> list[Quote]:
        """The page's passages that are the notes of a release which the question names."""
        has_entries = self.releases_named(page) or any(
            choice.series.is_history and choice.named for _, choice in self._places(page.address)
        )
        return list(filter(self.allows_quote, page.passages())) if has_entries else []

    def has_version(self, word: str, sources: Iterable[str]) -> bool:
        """Whether a word of the question names a version that one of the sources has, under whatever name."""
        choices = (choice for source in sources for choice in self._choices(source).values())
        return any(word in words for choice in choices for words in choice.named.values())

    def are_apart(self, first: Quote, second: Quote) -> bool:
        """Whether two quotes are of different versions or releases, so that both can be true."""
        if first.page.address == second.page.address:
            mine, theirs = release_of(first), release_of(second)
            return bool(mine and theirs) and mine != theirs
        return self.documents_are_apart(first.page.address, second.page.address)

    def documents_are_apart(self, first: DocumentKey, second: DocumentKey) -> bool:
        return any(
            choice is other and choice.series.versions[path] != choice.series.versions[other_path]
            for path, choice in self._places(first)
            for other_path, other in self._places(second)
        )

    def _places(self, address: DocumentKey) -> list[tuple[str, _SeriesChoice]]:
        source, document = address
        choices = self._choices(source)
        return [(path, choices[path]) for path in paths_to(document) if path in choices] if choices else []

    def _choices(self, source: str) -> dict[str, _SeriesChoice]:
        """The choice in each series of a source, by the path of each of its versions."""
        if source not in self._by_source:
            choices = (self._choose(source, series) for series in self._mirror.versioning(source).series)
            self._by_source[source] = {path: choice for choice in choices for path in choice.series.versions}
        return self._by_source[source]

    def _choose(self, source: str, series: Series) -> _SeriesChoice:
        versions = set(series.versions.values())
        current = _newest(versions)
        own = [path for name, document in self._beside if name == source for path in paths_to(document)]
        if given := {series.versions[path]: "" for path in own if path in series.versions and not series.is_history}:
            return _SeriesChoice(series, current, given)
        if series.is_history:
            return _SeriesChoice(series, current, self._named_releases(versions))
        named: dict[Version, str] = {}
        for mention in self.mentions:
            if named and not mention.version.numbers and not _COMPARES.search(self.question):
                break  # "The latest release of v1" names only v1.
            meant = meant_by(mention.version, versions)
            if meant and not self._is_of_something_else(mention, source, series, current):
                named[_newest(meant)] = mention.words
            if mention.is_a_bound and named:  # What has changed since a version is told by a later one.
                named.setdefault(current, "")
        return _SeriesChoice(series, current, named)

    def _named_releases(self, versions: set[Version], entries: str = "") -> dict[Version, str]:
        if not versions or any(mention.is_a_bound for mention in self.mentions):
            return {}
        named = {
            release: mention.words
            for mention in self.mentions
            if mention.version.numbers and not _is_an_entrys_subject(mention, entries)
            for release in meant_by(mention.version, versions)
        }
        # "The latest 1.x release" is the newest of those that the number means.
        by_word = {
            release: mention.words
            for mention in self.mentions
            if not mention.version.numbers
            for release in meant_by(mention.version, named or versions)
        }
        return by_word or named

    def _is_of_something_else(self, mention: Mention, source: str, series: Series, current: Version) -> bool:
        """Whether the current documents themselves speak of "OAuth 2.0", and not so of their own version."""
        if not terms(mention.qualifier):
            return False
        folders = {path for path, version in series.versions.items() if version == current}

        def is_said(number: str) -> bool:
            found = self._mirror.containing(f"{mention.qualifier} {number}", [source])
            return any(not folders.isdisjoint(paths_to(document)) for _, document, _ in found)

        return is_said(mention.words) and not (current.numbers and is_said(".".join(map(str, current.numbers))))

    def _is_last_of_a_dropped_page(self, address: DocumentKey, path: str, choice: _SeriesChoice) -> bool:
        if not self._with_dropped_pages or choice.named:
            return False
        (source, document), versions = address, choice.series.versions
        page = document.removeprefix(path)
        newer = (other for other, version in versions.items() if version.recency > versions[path].recency)
        return not any(self._mirror.state(source, other.removesuffix(page) + page) for other in newer)


def _is_an_entrys_subject(mention: Mention, entries: str) -> bool:
    """Whether a changelog has "TLS 1.2" outside its headings, so that 1.2 is not one of its own releases."""
    phrase = re.escape(f"{mention.qualifier} {mention.words}")
    return bool(terms(mention.qualifier) and re.search(rf"(?im)^[^#\n].*{phrase}", entries))


def _newest(versions: Iterable[Version]) -> Version:
    return max(versions, key=lambda version: version.recency)
