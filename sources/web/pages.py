"""Reads one URL as a document: conditionally, as robots.txt allows, and never from an unnamed private address."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from urllib.parse import unquote, urlsplit

from ..convert import Unreadable, convert, format_of, html_to_markdown, title_of
from ..convert.includes import Origin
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
"""Takes a redirect's target and whether every redirect so far was permanent. Returns why to stop, or None to follow."""


@dataclass(frozen=True, slots=True)
class Unchanged:
    """The site confirmed that the page is still as this token says."""

    token: str


class Declined(Missing):
    """The site is up, but will not show us this page or say that it is gone."""


NOT_READ = Missing("unreadable", "This kind of file is not read.")
NEEDS_SIGN_IN = Declined("unreachable", "The site asks us to sign in. Use a source that has a credential for it.")


class PageFetcher:
    """Requests pages and follows their redirects. It is safe to share between threads.

    `named` has the config's own URLs. Only their hosts may be at a private address.
    """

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
        """The address at which each URL that redirects last arrived."""

    def fetch(self, url: str, redirect: Redirect | None = None) -> Document | Missing:
        """Reads a page. The document's id is `url` as it was given."""
        reply = self.get(url, None, redirect)
        assert not isinstance(reply, Unchanged)
        return reply if isinstance(reply, Missing) else document_of(url, reply)

    def check(self, url: str, token: Token, redirect: Redirect | None = None) -> Token | Document | Missing:
        """Does the work of `revisions` for one page: it returns the same token if nothing changed, or else the page."""
        reply = self.get(url, token, redirect)
        if isinstance(reply, Response):
            return document_of(url, reply)
        return reply.token if isinstance(reply, Unchanged) else reply

    def get(self, url: str, token: Token, redirect: Redirect | None = None) -> Response | Unchanged | Missing:
        """Returns a successful reply, or why there is none. Each redirect is checked as the first URL was."""
        current_url, permanent = canonical(url), True
        for _ in range(Limits().redirects + 1):
            if current_url is None:
                return Missing("unreadable", "It is not an http or https address, or it redirects to none.")
            if refusal := self._robots and self._robots.refusal(current_url):
                return refusal
            condition = _condition(current_url, token)
            try:
                reply = self._client.get(current_url, headers=condition, follow=False)
                if reply.status == 304 and token and condition:
                    # When asked by date, a server also says 304 for a page that was rolled back to an older version.
                    date = condition.get("If-Modified-Since")
                    if date is None or reply.headers.get("Last-Modified", date) == date:
                        self._note_arrival(url, current_url)
                        return Unchanged(token)
                    reply = self._client.get(current_url, follow=False)
            except HttpError as error:
                return error.missing
            if reply.status not in REDIRECTS or "Location" not in reply.headers:
                self._note_arrival(url, current_url)
                return reply if reply.status in (200, 203) else _refusal(reply.status)
            current_url, permanent = (
                canonical(reply.headers["Location"], current_url),
                permanent and reply.status in PERMANENT,
            )
            if current_url and not permanent and _is_sign_in_url(current_url) and not _is_sign_in_url(url):
                return NEEDS_SIGN_IN
            if current_url and redirect and (stop := redirect(current_url, permanent)):
                return stop
        return Declined("unreachable", "It redirects in a circle, or too many times. Check its address.")

    def close(self) -> None:
        self._client.close()

    def _note_arrival(self, url: str, current_url: str) -> None:
        if current_url == url:
            self.redirected.pop(url, None)
        else:
            self.redirected[url] = current_url


def document_of(id: str, reply: Response) -> Document | Missing:
    name = unquote(urlsplit(reply.url).path.rstrip("/").rpartition("/")[2])
    format = format_of(name, reply.headers.get("Content-Type"))
    if format is None:
        return NOT_READ
    try:
        body = decoded(reply)
        if format == "html" and isinstance(body, str):
            text = html_to_markdown(body, main_only=True)
        else:
            data = body.encode(errors="replace") if isinstance(body, str) else body
            text = convert(format, data, Origin(name) if format == "code" else None)
    except Unreadable as error:
        return Missing("unreadable", str(error))
    if format == "html" and len(text) < SIGN_IN_PAGE_LETTERS and PASSWORD_FIELD.search(reply.body):
        return NEEDS_SIGN_IN
    if format == "html" and not text and SCRIPT.search(reply.body) and not LINK.search(reply.body):
        return Missing("unreadable", "It shows no text without JavaScript. Read the files that it is built from.")
    title = title_of("" if format == "code" else text, name or urlsplit(reply.url).netloc)
    # The id is preferred, because a redirect may lead to a signed or temporary address.
    url = canonical(id) or reply.url
    return Document(id=id, title=title, text=text, url=url, token=token_of(reply, text), resource=url)


def decoded(reply: Response) -> str | bytes:
    """Decodes the body if the reply's header names a charset, which outranks the one that the page declares."""
    media_type = reply.headers.get("Content-Type", "")
    charset = re.match(r"(?:text/|application/xhtml).*?charset=\"?([\w-]+)", media_type, re.IGNORECASE)
    if charset:
        with suppress(LookupError, UnicodeError):
            return reply.body.decode(charset[1]).removeprefix("\ufeff")
    return reply.body


def token_of(reply: Response, text: str = "") -> str:
    """Builds a token from the URL that answered, its text, and the validator for a conditional request."""
    validator = reply.headers.get("ETag") or _settled_date(reply)
    return f"{_digest(canonical(reply.url) or '')} {_digest(text)} {validator}".rstrip()


def _condition(url: str, token: Token) -> dict[str, str]:
    """Returns the headers of a conditional request. A token may come from an entry, so it is checked first."""
    parts = re.fullmatch(r"(\w+) \w+ ([!-~][ -~]{0,300}(?<! ))", token or "")
    if not parts or parts[1] != _digest(url) or parts[2] == "*":
        return {}
    return {"If-Modified-Since" if parts[2].endswith(" GMT") else "If-None-Match": parts[2]}


def _settled_date(reply: Response) -> str:
    """Returns Last-Modified if it is old enough. It counts whole seconds, so a page may change again within one."""
    from email.utils import parsedate_to_datetime as parse

    date = reply.headers.get("Last-Modified", "")
    with suppress(ValueError, TypeError, OverflowError):
        if date.endswith(" GMT") and (parse(reply.headers.get("Date", "")) - parse(date)).total_seconds() >= 2:
            return date
    return ""


def _digest(text: str) -> str:
    return sha256(text.encode(errors="replace")).hexdigest()[:10]


def _is_sign_in_url(url: str) -> bool:
    return bool(SIGN_IN.search(url.partition("?")[0]))


def _refusal(status: int) -> Missing:
    if status in (404, 410):
        return Missing("gone", f"The site answered HTTP {status}.")
    return Declined("unreachable", f"The site answered HTTP {status}. Check that it can be read without signing in.")
