"""HTTP for every remote source: deadlines, size limits, retries, pacing, a breaker, and guarded credentials.

    client = Client("https://api.example.com/v1", authorization=bearer("EXAMPLE_TOKEN"), rate=3, cache=context.cache)
    try:
        reply = client.get("/pages", params={"id": id})  # a 404 is a reply; an outage is an HttpError
    except HttpError as error:
        return error.missing

A request is a question's unless it says `paced=True` or is made inside `syncing()`.
"""

import os
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from contextvars import ContextVar, copy_context
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypeVar

import msgspec

from freshwiki.errors import SourceError
from freshwiki.version import VERSION

from ..protocol import Missing
from .addresses import Guard, Origin, PrivateAddress, Resolver, system_resolver
from .pacing import Breaker, Pacer

if TYPE_CHECKING:
    import httpx
    from tenacity import RetryCallState

    from .transport import Transport

T = TypeVar("T")
R = TypeVar("R")

AGENT = "freshwiki"
REDIRECTS = frozenset({301, 302, 303, 307, 308})
AT_ONCE = 32

_syncing = ContextVar("syncing", default=False)


@dataclass(frozen=True, slots=True)
class Limits:
    deadline: float = 6
    """Seconds for a question's request, with all its retries and redirects."""
    sync_deadline: float = 90
    size: int = 50 * 2**20
    """Bytes in a reply, once unpacked."""
    attempts: int = 3
    redirects: int = 5
    slow: float = 1.5
    """A failure that took this many seconds trips the breaker. A quicker one is cheap to meet again."""


class HttpError(SourceError):
    """No usable reply. It names the origin, and never a query, a header or the reply's text."""

    def __init__(self, message: str, reason: Literal["forbidden", "unreadable", "unreachable"] = "unreachable") -> None:
        super().__init__(message)
        self.missing = Missing(reason, message)


class _Transient(HttpError):
    """Worth another attempt."""


class _Throttled(_Transient):
    pass


@dataclass(frozen=True, slots=True)
class Response:
    status: int
    headers: Mapping[str, str] = field(repr=False)
    """Names match in any case."""
    body: bytes = field(repr=False)
    url: str = field(repr=False)
    """Where it came from, after redirects."""

    def json(self, shape: type[T]) -> T:
        """The body, checked against a msgspec shape such as a Struct or `dict[str, Any]`. Raises HttpError."""
        try:
            return msgspec.json.decode(self.body, type=shape)
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
            raise HttpError(
                f"{Origin.of(self.url)} sent a reply (HTTP {self.status}) that is not its API's. Check its address."
            ) from error


def secret(variable: str) -> str:
    """A credential, read from the environment now. Raises HttpError."""
    value = os.environ.get(variable, "").strip()
    if not value:
        raise HttpError(f"{variable} is not set. Set it in the environment.")
    return value


def bearer(variable: str) -> Callable[[], str]:
    return lambda: f"Bearer {secret(variable)}"


@contextmanager
def syncing(paced: bool = True) -> Iterator[None]:
    """Paces this thread's requests, and those of its `at_once`. Wrap a sync's `fetch` calls in it."""
    token = _syncing.set(paced)
    try:
        yield
    finally:
        _syncing.reset(token)


def at_once(work: Callable[[T], R], items: Iterable[T], width: int = AT_ONCE) -> list[R]:
    """`work` for each item, side by side, with results in order. Raises the first item's error, if any."""
    batch = list(items)
    if len(batch) < 2:
        return list(map(work, batch))
    context = copy_context()
    with ThreadPoolExecutor(width) as pool:
        return list(pool.map(lambda item: context.copy().run(work, item), batch))


class Client:
    """One service's connections. Safe to share between threads; building it does no I/O.

    `base_url` is put before paths. Only its origin is sent `authorization()`, the header's value, which may raise
    HttpError. It and the `named` URLs are the config's, so only they may be at private addresses.
    `rate` is requests a second for a sync, after a `burst`. `throttled` spots throttling that is not a 429.
    `cache` is a folder in which to tell later processes of an outage.
    """

    def __init__(
        self,
        base_url: str = "",
        *,
        authorization: Callable[[], str] | None = None,
        headers: Mapping[str, str] | None = None,
        named: Iterable[str] = (),
        rate: float | None = None,
        burst: int = 20,
        throttled: Callable[[Response], bool] = lambda _: False,
        cache: Path | None = None,
        limits: Limits | None = None,
        resolve: Resolver = system_resolver,
    ) -> None:
        self._base_url = base_url.rstrip("/")
        self._home = Origin.of(base_url) if base_url else None
        self._authorization = authorization
        self._headers = {"User-Agent": f"{AGENT}/{VERSION}", "Accept-Encoding": "gzip", **(headers or {})}
        self._guard = Guard(filter(None, [base_url, *named]), resolve)
        self._rate, self._burst, self._throttled = rate, burst, throttled
        self._limits = limits or Limits()
        self._breaker = Breaker(cache and cache / "outages")
        self._pacers: dict[tuple[Origin, str], Pacer] = {}
        self._heard: dict[Origin, float] = {}
        self._transport: Transport | None = None
        self._lock = threading.Lock()

    def get(self, url: str, **options: Any) -> Response:
        return self.request("GET", url, **options)

    def post(self, url: str, **options: Any) -> Response:
        """Retried like a GET, so it is for calls that change nothing."""
        return self.request("POST", url, **options)

    def request(
        self,
        method: str,
        url: str,
        *,
        params: Mapping[str, Any] | None = None,
        headers: Mapping[str, str] | None = None,
        json: Any = None,
        form: Mapping[str, Any] | None = None,
        paced: bool = False,
        lane: str = "",
        follow: bool = True,
        deadline: float | None = None,
        size: int | None = None,
    ) -> Response:
        """Any reply but throttling or a 5xx, which raise HttpError once retries are spent, as all else does.

        `params` add to the URL's query. Each `lane` is paced apart, for a service that limits each method.
        """
        import httpx

        paced = paced or _syncing.get()
        seconds = deadline or (self._limits.sync_deadline if paced else self._limits.deadline)
        target, first = _address(self._base_url + url if url.startswith("/") else url)
        target, origin = target.copy_merge_params(params) if params else target, first
        if not paced:
            self._pacer(first, lane).count()
        elif not self._breaker.resting(str(first)):
            time.sleep(self._pacer(first, lane).take())
        ends = time.monotonic() + seconds
        at_first = True
        for _ in range(self._limits.redirects + 1):
            at_first = (
                at_first and origin == first
            )  # once another origin has chosen the URL, nothing of ours goes along
            if not at_first and method not in ("GET", "HEAD"):
                raise HttpError(f"{first} passed a request on to {origin}. Check its address.")
            sent = self._headers | ({**(headers or {}), **self._credential(origin)} if at_first else {})
            request = httpx.Request(method, target, headers=sent, json=json, data=form)
            reply = self._send(request, origin, lane, ends, size or self._limits.size)
            if not (follow and reply.status in REDIRECTS and "Location" in reply.headers):
                return reply
            if reply.status < 307 and method != "HEAD":
                method, json, form = "GET", None, None
            target, origin = _address(reply.headers["Location"], reply.url)
        raise HttpError(f"{first} redirects more than {self._limits.redirects} times. Check its address.")

    def close(self) -> None:
        if self._transport:
            self._transport.close()

    def _credential(self, origin: Origin) -> dict[str, str]:
        if not self._authorization or origin != self._home:
            return {}
        value = self._authorization()
        if not (value.isascii() and value.isprintable()):
            raise HttpError(f"The credential for {origin} has a line break or an odd letter in it. Copy it again.")
        return {"Authorization": value}

    def _send(self, request: "httpx.Request", origin: Origin, lane: str, ends: float, size: int) -> Response:
        from tenacity import Retrying, retry_if_exception_type, stop_after_attempt, wait_random_exponential

        whole, page = str(origin), str(request.url)
        if rest := self._breaker.resting(whole) or self._breaker.resting(page):
            raise HttpError(f"{origin} did not answer a moment ago. It will be tried again in {rest:.0f} s.")

        def out_of_time(state: "RetryCallState") -> bool:
            return time.monotonic() + state.upcoming_sleep >= ends

        attempts = stop_after_attempt(self._limits.attempts)
        retrying = Retrying(
            retry=retry_if_exception_type(_Transient),
            wait=wait_random_exponential(multiplier=0.1),
            stop=lambda state: attempts(state) or out_of_time(state),
            reraise=True,
        )
        began = time.monotonic()
        try:
            reply = retrying(self._attempt, request, origin, self._pacer(origin, lane), ends, size)
        except (_Transient, TimeoutError) as error:
            late = isinstance(error, TimeoutError)
            if late or (time.monotonic() - began >= self._limits.slow and not isinstance(error, _Throttled)):
                # One page that hangs while its neighbours answer is no outage of the site.
                self._breaker.failed(page if self._heard.get(origin, 0) > began else whole)
            if late:
                raise HttpError(f"{origin} did not answer in time. Try again later.") from error
            raise
        self._heard[origin] = time.monotonic()
        self._breaker.answered(whole)
        self._breaker.answered(page)
        return reply

    def _attempt(self, request: "httpx.Request", origin: Origin, pacer: Pacer, ends: float, size: int) -> Response:
        from .transport import TooLarge, Transport

        with self._lock:
            self._transport = transport = self._transport or Transport(self._guard)
        held = pacer.held()
        if held and time.monotonic() + held >= ends:
            raise HttpError(f"{origin} is throttling us. Try again in {held:.0f} s.")
        time.sleep(held)
        try:
            reply = Response(*transport.send(request, ends, size), str(request.url))
        except PrivateAddress as error:
            raise HttpError(
                f"{origin} is at a private address that the config does not name. Name it there to read it.",
                "forbidden",
            ) from error
        except TooLarge as error:
            raise HttpError(f"{origin} sent more than {size:,} bytes. Split the document.", "unreadable") from error
        except TimeoutError:
            raise
        except OSError as error:
            raise _Transient(f"{origin} cannot be reached: {error}. Check the address and the network.") from error
        if reply.status == 429 or self._throttled(reply):
            asked = _retry_after(reply)
            pacer.hold(0.5 if asked is None else asked)
            raise _Throttled(f"{origin} is throttling us. Try again later.")
        if reply.status >= 500 or reply.status == 408:
            pacer.hold(_retry_after(reply) or 0)
            raise _Transient(f"{origin} answered HTTP {reply.status}. Try again later.")
        return reply

    def _pacer(self, origin: Origin, lane: str) -> Pacer:
        return self._pacers.setdefault((origin, lane), Pacer(self._rate, self._burst))


def _address(url: str, redirected_from: str = "") -> "tuple[httpx.URL, Origin]":
    import httpx

    try:
        target = httpx.URL(redirected_from).join(url) if redirected_from else httpx.URL(url)
        return target, Origin.of(str(target))
    except (httpx.InvalidURL, ValueError):
        if redirected_from:
            raise HttpError(f"{Origin.of(redirected_from)} redirects to no web address. Check its address.") from None
        raise HttpError("That is not a web address. Correct it.", "unreadable") from None


def _retry_after(reply: Response) -> float | None:
    from email.utils import parsedate_to_datetime

    value = reply.headers.get("Retry-After", "")
    with suppress(ValueError):
        return max(0.0, float(value))
    with suppress(ValueError, OverflowError):
        return max(0.0, parsedate_to_datetime(value).timestamp() - time.time())
    return None
