"""Which pages a web source covers. An id comes from an entry, so nothing outside this is ever asked for."""

import re
from collections.abc import Collection, Iterable
from functools import partial

from freshwiki.errors import SourceError

from ..net.urls import canonical, is_under
from ..protocol import Missing
from .pages import Declined, Redirect
from .sitemap import Sitemap, same_site

OUTSIDE = Missing("gone", "It is not among this source's pages.")


class Scope:
    """Decides whether a URL is one of the source's pages. Every URL that it is given must be canonical."""

    def __init__(self, urls: Collection[str], sitemap: Sitemap | None, crawl: str | None, exclude: Iterable[str]):
        self._urls, self._sitemap, self.crawl = dict.fromkeys(urls, ""), sitemap, crawl
        self._folder = crawl and re.sub(r"(?<=/)[^/]*\.(?:html?|php|aspx?)$", "", crawl).rstrip("/") + "/"
        self._exclude = tuple(exclude)
        self._sitemap_dates: dict[str, str] | None = None

    def seeds(self) -> dict[str, str]:
        """Returns the pages that a listing starts from, each with the sitemap's date or "". Raises SourceError."""
        self._sitemap_dates = self._sitemap.read(fresh=True) if self._sitemap else {}
        found = ({self.crawl: ""} if self.crawl else {}) | self._sitemap_dates
        return self._urls | {url: date for url, date in found.items() if url not in self._urls and self.covers(url)}

    def covers(self, url: str) -> bool:
        """Whether the URL is one of the source's pages, going by the sitemap as it was last read."""
        if url in self._urls:
            return True
        return not url.startswith(self._exclude) and (url in (self._sitemap_dates or ()) or self.crawls(url))

    def crawls(self, url: str) -> bool:
        """Whether the crawl includes the URL. Queries are left out, as calendars and sort orders make endless ones."""
        inside = self._folder is not None and "?" not in url and is_under(url, self._folder)
        return inside and not url.startswith(self._exclude)

    def depth(self, url: str) -> int | None:
        """Returns how far a page is below an address that the config names, leaving the sitemap aside."""
        if url in self._urls:
            return 0
        return url.count("/") - self._folder.count("/") + 1 if self._folder and self.crawls(url) else None

    def outside(self, ids: Collection[str]) -> dict[str, Missing]:
        """Returns the ids that may not be fetched, each with the reason.

        The sitemap is requested only if an id on its site is not yet known to be covered.
        """
        pages = [id for id in ids if canonical(id) == id]
        reason = OUTSIDE
        # If the sitemap has not been read yet, its cached copy is tried before the site.
        attempts = (False, True) if self._sitemap_dates is None else (True,)
        for fresh in attempts:
            if self._sitemap and any(not self.covers(id) and same_site(id, self._sitemap.url) for id in pages):
                try:
                    self._sitemap_dates = self._sitemap.read(fresh=fresh)
                except SourceError as error:
                    reason = Missing("unreachable", str(error))
                    break
        return dict.fromkeys(set(ids) - set(pages), OUTSIDE) | {id: reason for id in pages if not self.covers(id)}

    def redirects_of(self, id: str) -> Redirect:
        return partial(self._redirect, id)

    def _redirect(self, id: str, target: str, permanent: bool) -> Missing | None:
        if self.covers(target):
            return Missing("gone", f"It moved to {target}.", target) if permanent and target != id else None
        # The config vouches for where its own URLs lead, and a sitemap for where on its site its pages do.
        stays_on_site = (
            id in (self._sitemap_dates or ()) and same_site(id, target) and not target.startswith(self._exclude)
        )
        if id in self._urls or stays_on_site:
            return None
        detail = f"It redirects to {target.partition('?')[0]}, which this source does not cover."
        return Missing("gone", detail) if permanent else Declined("unreachable", detail)
