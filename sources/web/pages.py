"""Reads one URL as a document: conditionally, as robots.txt allows, and never from an unnamed private address."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from urllib.parse import unquote, urlsplit

from ..convert.convert import Unreadable, convert, format_of, html_to_markdown, title_of
from ..net.addresses import Resolver, system_resolver
from ..net.http import REDIRECTS, Client, HttpError, Limits, Response
from ..net.urls import canonical
from ..protocol import Document, Missing, Token
from .robots import Robots

RATE = 8.0
PERMANENT = frozenset({301, 308})
ACCEPT = "text/html, application/xhtml+xml, text/markdown, */*;q=0.8"
SIGN_IN = re.compile(r"\b(?:(?:service)?log[-_]?[io]n|sign[-_]?in|sso|saml2?|oauth2?|authorize)\b", re.IGNORECASE)
PASSWORD_FIELD = re.compile(rb"<input\b[^<>]{0,500}?\btype=[\"']?password", re.IGNORECASE)
SIGN_IN_PAGE_LETTERS = 500
SCRIPT, LINK = re.compile(rb"<script\b", re.IGNORECASE), re.compile(rb"<a\s", re.IGNORECASE)

Redirect = Callable[[str, bool], Missing | None]
"""Given a redirect's target and whether the way there was all permanent: why to stop, or None to follow it."""


@dataclass(frozen=True, slots=True)
class Unchanged:
    token: str


class Declined(Missing):
    """The site is up, but will not show us this page or say that it is gone."""


NEEDS_SIGN_IN = Declined("unreachable", "The site asks us to sign in. Use a source that has a credential for it.")


class PageFetcher:
    """Safe to share between threads. `named` are the config's own URLs: only their hosts may be private."""

    def __init__(
        self,
        cache: Path,
        *,
        named: Iterable[str] = (),
        rate: float = RATE,
        obey_robots: bool = True,
        resolve: Resolver = system_resolver,
    ) -> None:
        self._client = Client(named=named, headers={"Accept": ACCEPT}, rate=rate, cache=cache, resolve=resolve)
        self._robots = Robots(self._client, cache) if obey_robots else None
        self.redirected: dict[str, str] = {}
        """Where each URL that redirects has last led."""

    def fetch(self, url: str, redirect: Redirect | None = None) -> Document | Missing:
        """The document's id is `url` as given."""
        reply = self.get(url, None, redirect)
        assert not isinstance(reply, Unchanged)
        return reply if isinstance(reply, Missing) else document_of(url, reply)

    def check(self, url: str, token: Token, redirect: Redirect | None = None) -> Token | Document | Missing:
        """What `revisions` gives for one page: the same token if it has not changed, else the page."""
        reply = self.get(url, token, redirect)
        if isinstance(reply, Response):
            return document_of(url, reply)
        return reply.token if isinstance(reply, Unchanged) else reply

    def get(self, url: str, token: Token, redirect: Redirect | None = None) -> Response | Unchanged | Missing:
        """A 200, or why there is none. Each redirect is checked as the first URL was."""
        here, permanent = canonical(url), True
        for _ in range(Limits().redirects + 1):
            if here is None:
                return Missing("unreadable", "It is not an http or https address, or it redirects to none.")
            if bar := self._robots and self._robots.bar(here):
                return bar
            condition = _condition(here, token)
            try:
                reply = self._client.get(here, headers=condition, follow=False)
                if reply.status == 304 and token and condition:
                    # Asked by date, a server also says 304 for a page that was rolled back to an older one.
                    date = condition.get("If-Modified-Since")
                    if date is None or reply.headers.get("Last-Modified", date) == date:
                        self._note_arrival(url, here)
                        return Unchanged(token)
                    reply = self._client.get(here, follow=False)
            except HttpError as error:
                return error.missing
            if reply.status not in REDIRECTS or "Location" not in reply.headers:
                self._note_arrival(url, here)
                return reply if reply.status in (200, 203) else _refusal(reply.status)
            here, permanent = canonical(reply.headers["Location"], here), permanent and reply.status in PERMANENT
            if here and not permanent and _signs_in(here) and not _signs_in(url):
                return NEEDS_SIGN_IN
            if here and redirect and (stop := redirect(here, permanent)):
                return stop
        return Declined("unreachable", "It redirects in a circle, or too many times. Check its address.")

    def close(self) -> None:
        self._client.close()

    def _note_arrival(self, url: str, here: str) -> None:
        if here == url:
            self.redirected.pop(url, None)
        else:
            self.redirected[url] = here


def document_of(id: str, reply: Response) -> Document | Missing:
    name = unquote(urlsplit(reply.url).path.rstrip("/").rpartition("/")[2])
    format = format_of(name, reply.headers.get("Content-Type"))
    if format is None:
        return Missing("unreadable", "This kind of file is not read.")
    try:
        body = decoded(reply)
        if format == "html" and isinstance(body, str):
            text = html_to_markdown(body, main_only=True)
        else:
            text = convert(format, body.encode(errors="replace") if isinstance(body, str) else body)
    except Unreadable as error:
        return Missing("unreadable", str(error))
    if format == "html" and len(text) < SIGN_IN_PAGE_LETTERS and PASSWORD_FIELD.search(reply.body):
        return NEEDS_SIGN_IN
    if format == "html" and not text and SCRIPT.search(reply.body) and not LINK.search(reply.body):
        return Missing("unreadable", "It shows no text without JavaScript. Read the files that it is built from.")
    title = title_of(text, name or urlsplit(reply.url).netloc)
    url = canonical(id) or reply.url  # where it leads today may be a signed or passing address
    return Document(id, title, text, url, token_of(reply, text), url)


def decoded(reply: Response) -> str | bytes:
    """Text where the reply's header names a charset, which outranks what a page says of itself."""
    media_type = reply.headers.get("Content-Type", "")
    charset = re.match(r"(?:text/|application/xhtml).*?charset=\"?([\w-]+)", media_type, re.IGNORECASE)
    if charset:
        with suppress(LookupError, UnicodeError):
            return reply.body.decode(charset[1]).removeprefix("\ufeff")
    return reply.body


def token_of(reply: Response, text: str = "") -> str:
    """Which URL answered, what it said, and how to ask it whether that has changed."""
    validator = reply.headers.get("ETag") or _settled_date(reply)
    return f"{_digest(canonical(reply.url) or '')} {_digest(text)} {validator}".rstrip()


def _condition(url: str, token: Token) -> dict[str, str]:
    """A token may come from an entry, so it is checked before it goes into a header."""
    parts = re.fullmatch(r"(\w+) \w+ ([!-~][ -~]{0,300}(?<! ))", token or "")
    if not parts or parts[1] != _digest(url) or parts[2] == "*":
        return {}
    return {"If-Modified-Since" if parts[2].endswith(" GMT") else "If-None-Match": parts[2]}


def _settled_date(reply: Response) -> str:
    """A date counts whole seconds, so a page may change again within the one that it names."""
    from email.utils import parsedate_to_datetime as parse

    date = reply.headers.get("Last-Modified", "")
    with suppress(ValueError, TypeError, OverflowError):
        if date.endswith(" GMT") and (parse(reply.headers.get("Date", "")) - parse(date)).total_seconds() >= 2:
            return date
    return ""


def _digest(text: str) -> str:
    return sha256(text.encode(errors="replace")).hexdigest()[:10]


def _signs_in(url: str) -> bool:
    return bool(SIGN_IN.search(url.partition("?")[0]))


def _refusal(status: int) -> Missing:
    if status in (404, 410):
        return Missing("gone", f"The site answered HTTP {status}.")
    return Declined("unreachable", f"The site answered HTTP {status}. Check that it can be read without signing in.")
