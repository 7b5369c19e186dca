"""One call to the Messages API: within its budget and its deadline, with every failure as an EngineError."""

import os
import threading
import time
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import msgspec

from freshwiki.config.settings import EngineSettings
from freshwiki.errors import EngineError
from freshwiki.sources.net.pacing import Breaker

from ...logs import get_logger
from ...usage import Meter
from ..budget import Budget, Tokens
from ..protocol import Spending

if TYPE_CHECKING:
    import anthropic

ANTHROPIC = "https://api.anthropic.com"
ATTEMPTS = 3
FIRST_WAIT = 0.25
LONGEST_WAIT = 5
"""Seconds. Asked to wait for longer, we would rather answer without the model."""
CONNECT_SECONDS = 5
BYTES_A_TOKEN = 2.5
"""Fewer than prose takes, so that an estimate errs high."""

_Count = Annotated[int, msgspec.Meta(ge=0, le=10**9)]

log = get_logger(__name__)


class _Usage(msgspec.Struct, frozen=True):
    input_tokens: _Count
    output_tokens: _Count
    cache_creation_input_tokens: _Count | None = None
    cache_read_input_tokens: _Count | None = None


class Message(msgspec.Struct, frozen=True):
    content: list[dict[str, Any]]
    """As it came: thinking blocks must go back untouched."""
    usage: _Usage
    stop_reason: str | None = None

    @property
    def text(self) -> str:
        return "".join(str(block.get("text", "")) for block in self.content if block.get("type") == "text")


class Api:
    """Safe to share between threads. `cache` is a folder in which to tell later processes of an outage."""

    def __init__(self, settings: EngineSettings, spending: Spending, cache: Path | None) -> None:
        self.settings = settings
        self.budget = Budget(settings, spending)
        self.url = settings.base_url or ANTHROPIC
        self._breaker = Breaker(cache and cache / "outages")
        self._client: anthropic.Anthropic | None = None
        self._lock = threading.Lock()

    def send(self, request: dict[str, Any], meter: Meter, *, even_if_down: bool = False) -> Message:
        model = request["model"]
        key = self._key()
        rest = self._breaker.resting(self.url) or self._breaker.resting(self._lane(model))
        if rest and not even_if_down:
            raise EngineError(f"The model API failed a moment ago. It will be tried again in {rest:.0f} s.")
        estimate = int(len(msgspec.json.encode(request)) / BYTES_A_TOKEN)
        with self.budget.allow(model, estimate, request["max_tokens"], meter) as allowance:
            try:
                body = self._post(key, request | {"max_tokens": allowance.max_tokens})
            except TimeoutError as error:
                allowance.used = Tokens(estimate)  # it may well have been read, and billed
                log.warning("A call to %s timed out", model)
                self._breaker.failed(self.url)
                raise EngineError(
                    f"{model} did not answer within {self.settings.timeout:g} s. Try again, or raise engine.timeout."
                ) from error
            allowance.used = Tokens(estimate)
            try:
                message = msgspec.json.decode(body, type=Message)
            except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
                raise EngineError("The model API sent a reply that is not a message. Check engine.base_url.") from error
            usage = message.usage
            cached = usage.cache_creation_input_tokens or 0, usage.cache_read_input_tokens or 0
            allowance.used = Tokens(usage.input_tokens, usage.output_tokens, *cached)
        self._breaker.answered(self.url)
        self._breaker.answered(self._lane(model))
        return message

    def close(self) -> None:
        with self._lock:
            if self._client:
                self._client.close()
            self._client = None

    def _lane(self, model: str) -> str:
        """Rate limits and overload are a model's own, so the other may still answer."""
        return f"{self.url} {model}"

    def _key(self) -> str:
        name = self.settings.key_env
        key = os.environ.get(name, "").strip()
        if not key:
            raise EngineError(f"{name} is not set, so Claude cannot be asked. Set it to an API key.")
        if not (key.isascii() and key.isprintable()):
            raise EngineError(f"{name} has a line break or an odd letter in it. Copy the key again.")
        return key

    def _connect(self, key: str) -> "anthropic.Anthropic":
        import anthropic
        import httpx2

        with self._lock:
            if self._client is None:
                try:
                    # The server and key are explicit, or the SDK would take them from the environment or a profile.
                    # Its own retries obey Retry-After for however long, and a redirect would resend the documents.
                    self._client = anthropic.Anthropic(
                        api_key=key,
                        base_url=self.url,
                        max_retries=0,
                        http_client=anthropic.DefaultHttpxClient(follow_redirects=False),
                    )
                except httpx2.InvalidURL as error:
                    raise EngineError("engine.base_url is not a web address. Correct it.") from error
            return self._client

    def _post(self, key: str, request: dict[str, Any]) -> bytes:
        """Raises TimeoutError or EngineError."""
        import anthropic

        client, model = self._connect(key), request["model"]
        ends = time.monotonic() + self.settings.timeout
        attempt = 0
        while True:
            wait = FIRST_WAIT * 2**attempt
            attempt += 1
            try:
                return _before(ends, client, key, request)
            except anthropic.APIStatusError as error:
                log.warning("A call to %s got HTTP %d at attempt %d", model, error.status_code, attempt)
                failure = EngineError(self._explain(error, model).replace(key, "[key]"))
                if error.status_code not in (408, 409, 429) and error.status_code < 500:
                    raise failure from error
                with suppress(ValueError):
                    wait = max(wait, float(error.response.headers.get("retry-after", "")))
                cause: Exception = error
                down = self._lane(model)
            except anthropic.APIConnectionError as error:
                if time.monotonic() >= ends:
                    raise TimeoutError from error
                log.warning("A call to %s could not connect at attempt %d", model, attempt)
                failure = EngineError("The model API cannot be reached. Check the network and engine.base_url.")
                cause, down = error, self.url
                if isinstance(error, anthropic.APITimeoutError):
                    attempt = ATTEMPTS
            if attempt == ATTEMPTS or wait > LONGEST_WAIT or time.monotonic() + wait >= ends:
                self._breaker.failed(down)
                raise failure from cause
            time.sleep(wait)

    def _explain(self, error: "anthropic.APIStatusError", model: str) -> str:
        match error.status_code, error.body:
            case 401, _:
                return f"The model API rejected the key in {self.settings.key_env}. Set it to a valid key."
            case 402, _:
                return "The model API wants payment (HTTP 402). Add credit to the account."
            case 403, _:
                return f"The key in {self.settings.key_env} may not use {model}. Check its permissions."
            case 404, _:
                return f"The model API does not know {model}. Check the model's name and engine.base_url."
            case 429, _:
                return f"The rate limit for {model} is reached (HTTP 429). Try again later."
            case 529, _:
                return f"{model} is overloaded (HTTP 529). Try again later."
            case ((400 | 413 | 422), {"error": {"message": str(said)}}):
                said = "".join(filter(str.isprintable, " ".join(said.split())))[:200].rstrip(".")
                return f"The model API rejected a request to {model}: {said}. Check the [engine] table."
            case status, _:
                mend = "Try again later" if status >= 500 else "Check engine.base_url"
                return f"The model API answered HTTP {status}. {mend}."


def _before(ends: float, client: "anthropic.Anthropic", key: str, request: dict[str, Any]) -> bytes:
    """The SDK's timeout is for each read, which a trickle outlasts, so we call on a thread that we can leave."""
    import anthropic

    left = max(ends - time.monotonic(), 0.001)
    done: Future[bytes] = Future()

    def call() -> None:
        try:
            reply = client.messages.with_raw_response.create(
                **request,
                timeout=anthropic.Timeout(left, connect=min(left, CONNECT_SECONDS)),
                extra_headers={"Authorization": f"Bearer {key}"},  # ANTHROPIC_CUSTOM_HEADERS would replace the client's
            )
            done.set_result(reply.read())
        except Exception as error:
            done.set_exception(error)

    threading.Thread(target=call, daemon=True).start()
    return done.result(left)
