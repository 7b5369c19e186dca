"""Web pages and the files beside them: a list, a sitemap, or a crawl under a prefix. A document's id is its URL."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Annotated, Any
from urllib.parse import urlsplit

from msgspec import Meta

from freshwiki.config.base import Table
from freshwiki.errors import SourceError

from ..net.addresses import Resolver, system_resolver
from ..net.concurrency import at_once
from ..net.urls import canonical
from ..page.text_fragment import link_to_text
from ..protocol import Context, Document, Listing, Missing, Token, Traits
from .coverage import WebCoverage
from .crawl import WIDTH, Crawler
from .pages import RATE, PageFetcher
from .scope import Scope
from .sitemap import Sitemap

DIAGNOSED_PAGES = 20


class WebSettings(Table, frozen=True):
    """The keys of a `web` source in the config."""

    urls: tuple[str, ...] = ()
    sitemap: str | None = None
    crawl: str | None = None
    exclude: tuple[str, ...] = ()  # These are prefixes of URLs.
    max_pages: Annotated[int, Meta(ge=1)] = 2000
    rate: Annotated[float, Meta(gt=0)] = RATE  # This is in requests a second, and applies during a sync.
    obey_robots: bool = True

    def __post_init__(self) -> None:
        if not (self.urls or self.sitemap or self.crawl):
            raise ValueError("it needs urls, sitemap or crawl")
        for key in ("urls", "sitemap", "crawl", "exclude"):
            given = getattr(self, key)
            addresses = [given] if isinstance(given, str) else given or ()
            if not all(map(canonical, addresses)):
                raise ValueError(f"{key} takes addresses that start with https:// or http:// and hold no password")
        if "?" in (self.crawl or ""):
            raise ValueError("crawl takes an address without a query")


class WebSource:
    """Reads pages that need no sign-in, with conditional requests."""

    Settings = WebSettings
    traits = Traits(team_by_default=True)

    def __init__(self, settings: WebSettings, context: Context, resolve: Resolver = system_resolver) -> None:
        urls, exclude = (list(filter(None, map(canonical, given))) for given in (settings.urls, settings.exclude))
        sitemap, crawl = canonical(settings.sitemap or ""), canonical(settings.crawl or "")
        named = filter(None, [*urls, sitemap, crawl])
        self._fetcher = PageFetcher(
            context.cache, named=named, rate=settings.rate, obey_robots=settings.obey_robots, resolve=resolve
        )
        self._scope = Scope(urls, Sitemap(sitemap, self._fetcher, context.cache) if sitemap else None, crawl, exclude)
        self._max_pages = max(settings.max_pages, len(urls))
        self._crawler = Crawler(self._scope, self._fetcher, context.cache, self._max_pages)
        start_urls = [*urls, crawl] if crawl and not exclude else urls
        self.coverage = WebCoverage(
            self._fetcher, start_urls, self._scope.depth, self._scope.outside if sitemap else None
        )

    @staticmethod
    def table_for(location: str) -> dict[str, Any] | None:
        """A folder's address is crawled, a sitemap's is read as one, and any other is one page."""
        if not (url := canonical(location)):
            return None
        parts = urlsplit(url)
        if re.search(r"sitemap[^/]{0,100}\.xml(\.gz)?$", parts.path, re.IGNORECASE):
            return {"kind": "web", "sitemap": url}
        if parts.path.endswith("/") and not parts.query:
            return {"kind": "web", "crawl": url}
        return {"kind": "web", "urls": [url]}

    def revisions(self, known: Mapping[str, Token]) -> Mapping[str, Token | Document | Missing]:
        outside = self._scope.outside(known)
        ids = [id for id in known if id not in outside]
        found = at_once(lambda id: self._crawler.visit(id, known[id]).found, ids)
        return {**outside, **dict(zip(ids, found, strict=True))}

    def fetch(self, id: str) -> Document | Missing:
        found = self.revisions({id: None})[id]
        assert isinstance(found, Document | Missing)
        return found

    def changes(self, cursor: str | None) -> Iterator[Listing]:
        return self._crawler.changes(cursor)

    def link(self, url: str, quote: str, first_line: int, last_line: int) -> str:
        return link_to_text(url, quote)

    def passed_over(self) -> Mapping[str, str]:
        return self._crawler.passed_over()

    def file_type(self, id: str) -> str:
        return self._crawler.file_type(id)

    def diagnose(self) -> Sequence[str]:
        try:
            seeds = list(self._scope.seeds())
        except SourceError as error:
            return [str(error)]
        tried = seeds[:DIAGNOSED_PAGES]
        problems = [
            f"{url} cannot be read. {found.detail}" + (" Correct or remove it." if found.reason == "gone" else "")
            for url, found in zip(tried, at_once(self.fetch, tried, WIDTH), strict=True)
            if isinstance(found, Missing) and not found.moved_to
        ]
        if len(seeds) > self._max_pages:
            problems.append(f"The sitemap names {len(seeds)} pages. Raise max_pages, or exclude some.")
        return problems

    def close(self) -> None:
        self._fetcher.close()
