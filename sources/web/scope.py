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
    """All URLs here are canonical."""

    def __init__(self, urls: Collection[str], sitemap: Sitemap | None, crawl: str | None, exclude: Iterable[str]):
        self._urls, self._sitemap, self.crawl = dict.fromkeys(urls, ""), sitemap, crawl
        self._folder = crawl and re.sub(r"(?<=/)[^/]*\.(?:html?|php|aspx?)$", "", crawl).rstrip("/") + "/"
        self._exclude = tuple(exclude)
        self._mapped: dict[str, str] | None = None

    def seeds(self) -> dict[str, str]:
        """Where a listing starts, with the sitemap's date for each page or "". Raises SourceError."""
        self._mapped = self._sitemap.read(fresh=True) if self._sitemap else {}
        found = ({self.crawl: ""} if self.crawl else {}) | self._mapped
        return self._urls | {url: date for url, date in found.items() if url not in self._urls and self.covers(url)}

    def covers(self, url: str) -> bool:
        """By the sitemap as it was last read."""
        if url in self._urls:
            return True
        return not url.startswith(self._exclude) and (url in (self._mapped or ()) or self.crawls(url))

    def crawls(self, url: str) -> bool:
        """Addresses with a query are left out: calendars and sort orders make no end of them."""
        inside = self._folder is not None and "?" not in url and is_under(url, self._folder)
        return inside and not url.startswith(self._exclude)

    def depth(self, url: str) -> int | None:
        """How far a page is below an address that the config names, leaving the sitemap aside."""
        if url in self._urls:
            return 0
        return url.count("/") - self._folder.count("/") + 1 if self._folder and self.crawls(url) else None

    def outside(self, ids: Collection[str]) -> dict[str, Missing]:
        """Those that may not be fetched. The sitemap is asked for only if it has not named one that it might."""
        pages = [id for id in ids if canonical(id) == id]
        verdict = OUTSIDE
        for fresh in (False, True) if self._mapped is None else (True,):
            if self._sitemap and any(not self.covers(id) and same_site(id, self._sitemap.url) for id in pages):
                try:
                    self._mapped = self._sitemap.read(fresh=fresh)
                except SourceError as error:
                    verdict = Missing("unreachable", str(error))
                    break
        return dict.fromkeys(set(ids) - set(pages), OUTSIDE) | {id: verdict for id in pages if not self.covers(id)}

    def redirects_of(self, id: str) -> Redirect:
        return partial(self._redirect, id)

    def _redirect(self, id: str, target: str, permanent: bool) -> Missing | None:
        if self.covers(target):
            return Missing("gone", f"It moved to {target}.", target) if permanent and target != id else None
        # The config vouches for where its own URLs lead, and a sitemap for where on its site its pages do.
        mapped = id in (self._mapped or ()) and same_site(id, target) and not target.startswith(self._exclude)
        if id in self._urls or mapped:
            return None
        detail = f"It redirects to {target.partition('?')[0]}, which this source does not cover."
        return Missing("gone", detail) if permanent else Declined("unreachable", detail)
