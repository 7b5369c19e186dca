"""Which pages a web source or a web search covers. An address is a page's URL."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from urllib.parse import urlsplit

from ..net.urls import canonical
from ..protocol import Missing
from .pages import PageFetcher


@dataclass(frozen=True, slots=True)
class WebCoverage:
    """The coverage of a web source or a web search."""

    fetcher: PageFetcher
    start_urls: Collection[str]
    named_depth: Callable[[str], int | None]
    """Returns how far a URL is below an address that the config names."""
    unlisted: Callable[[Collection[str]], Mapping[str, Missing]] | None = None
    """Returns those of the URLs that the source's sitemap does not list, or for which it cannot be read."""
    system: str = "web"

    def roots(self) -> Collection[str]:
        return self.start_urls

    def addresses(self, ids: Collection[str]) -> Mapping[str, Sequence[str]]:
        return {id: [id, *filter(None, [self.fetcher.redirected.get(id)])] for id in ids if canonical(id) == id}

    def depths(self, addresses: Collection[str]) -> Mapping[str, int | Missing]:
        depths: dict[str, int | Missing] = {}
        unnamed = {}
        for address in addresses:
            spellings = _spellings(address)
            if named := [depth for depth in map(self.named_depth, spellings) if depth is not None]:
                depths[address] = min(named)
            else:
                unnamed[address] = spellings
        if self.unlisted and unnamed:
            unlisted = self.unlisted({url for spellings in unnamed.values() for url in spellings})
            for address, spellings in unnamed.items():
                if not spellings <= unlisted.keys():
                    depths[address] = urlsplit(address).path.count("/")
                elif outages := [unlisted[url] for url in spellings if unlisted[url].reason == "unreachable"]:
                    depths[address] = outages[0]
        return depths


def _spellings(url: str) -> set[str]:
    """Returns the URLs under which sites commonly serve this same page."""
    parts = urlsplit(url)
    host, path = parts.netloc.removeprefix("www."), re.sub(r"/(?:index\.html?)?$", "", parts.path)
    return {url} | {
        f"{scheme}://{www}{host}{path}{end}{query}"
        for scheme in ("http", "https")
        for www in ("", "www.")
        for end in ("", "/", "/index.html")
        for query in {"", f"?{parts.query}".rstrip("?")}
    }
