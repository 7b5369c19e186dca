"""The pages that a sitemap names, through indexes of sitemaps, read again only when a file has changed."""

import zlib
from pathlib import Path
from urllib.parse import urlsplit

from msgspec import Struct

from freshwiki.errors import SourceError

from ..net.http import Response
from ..net.urls import canonical
from ..notes import Notes
from ..protocol import Missing
from .pages import PageFetcher, Unchanged, token_of

MAX_FILES = 200
MAX_BYTES = 50 * 2**20  # This is the sitemap protocol's own limit.
MAX_ELEMENTS = 2_000_000  # This allows 40 for each of the protocol's 50,000 pages.


class _SitemapFile(Struct, frozen=True):
    token: str
    is_index: bool
    dates: dict[str, str]
    """Each URL's `lastmod`, or ""."""


class Sitemap:
    """A site's sitemap, or its index of sitemaps, with a cached copy of each file."""

    def __init__(self, url: str, fetcher: PageFetcher, cache: Path) -> None:
        self.url = url
        self._fetcher = fetcher
        self._files = Notes(cache / "sitemaps", _SitemapFile)

    def read(self, *, fresh: bool) -> dict[str, str]:
        """Returns each page's `lastmod`. Cached files are used as they are, unless `fresh`. Raises SourceError."""
        pages: dict[str, str] = {}
        urls = [self.url]
        for url in urls:
            file = self._files.get(url)
            if fresh or not file:
                file = self._download(url, file)
            named = {page: date for page, date in file.dates.items() if same_site(page, self.url)}
            if file.dates and not named:
                raise SourceError(f"{url} names only addresses on other sites. Set `sitemap` to its address there.")
            if not file.is_index:
                pages |= named
                continue
            urls += [child for child in named if child not in urls]
            if len(urls) > MAX_FILES:
                raise SourceError(f"{self.url} leads to over {MAX_FILES} sitemaps. Name one of them instead.")
        return pages

    def _download(self, url: str, old: _SitemapFile | None) -> _SitemapFile:
        reply = self._fetcher.get(url, old.token if old else None)
        if isinstance(reply, Missing):
            raise SourceError(f"The sitemap {url} cannot be read. {reply.detail}")
        if isinstance(reply, Unchanged):
            assert old
            return old
        self._files.put(url, file := _parse(url, reply))
        return file


def same_site(url: str, other: str) -> bool:
    """Compares two hosts. It ignores the scheme and `www`, because sitemaps are often careless about them."""
    return urlsplit(url).netloc.removeprefix("www.") == urlsplit(other).netloc.removeprefix("www.")


def _parse(url: str, reply: Response) -> _SitemapFile:
    from xml.etree import ElementTree

    from ..net.transport import TooLarge, gunzip

    try:
        body = gunzip(reply.body, MAX_BYTES) if reply.body.startswith(b"\x1f\x8b") else reply.body
        if body.count(b"<") - body.count(b"</") > MAX_ELEMENTS:
            raise SourceError(f"{url} has over {MAX_ELEMENTS:,} XML elements. Split it.")
        root = ElementTree.fromstring(body.lstrip())
    except (ElementTree.ParseError, LookupError, ValueError, zlib.error, TooLarge) as error:
        raise SourceError(f"{url} is not an XML sitemap of at most 50 MiB. Check its address.") from error
    kind = root.tag.rpartition("}")[2]
    if kind not in ("urlset", "sitemapindex"):
        raise SourceError(f"{url} is not a sitemap. Check its address.")
    dates = {
        page: (item.findtext("{*}lastmod") or "").strip()
        for item in root.iterfind("{*}*")
        if (location := item.findtext("{*}loc")) and (page := canonical(location, reply.url))
    }
    return _SitemapFile(token_of(reply), kind == "sitemapindex", dates)
