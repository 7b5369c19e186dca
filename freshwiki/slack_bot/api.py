"""Calls to Slack, with one error for every way in which they fail, and the places that a reply can go."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from http.client import HTTPException
from typing import Any, TypeVar

import msgspec
from msgspec import Struct
from slack_sdk import WebClient, WebhookClient
from slack_sdk.errors import SlackApiError, SlackClientError
from slack_sdk.http_retry import ConnectionErrorRetryHandler, RateLimitErrorRetryHandler

from ..errors import ServiceError
from .rich_text import Post

T = TypeVar("T")

TIMEOUT_SECONDS = 15
MAX_PAGES = 10


class SlackError(ServiceError):
    def __init__(self, message: str, code: str = "") -> None:
        super().__init__(message)
        self.code = code
        """Slack's reason for refusing. Empty if it gave none."""


class Place(Struct, frozen=True):
    """Where someone spoke to us."""

    user: str
    channel: str
    thread: str | None = None
    response_url: str | None = None
    """Of a command or a message that only they see. It works also where the bot is not a member."""

    @property
    def is_direct(self) -> bool:
        return self.channel.startswith("D")

    def in_channel(self) -> "Place":
        return Place(self.user, self.channel, None, self.response_url)


class Posted(Struct, frozen=True):
    channel: str
    ts: str


@contextmanager
def translated(method: str) -> Iterator[None]:
    try:
        yield
    except SlackApiError as error:
        reply = error.response.data if isinstance(getattr(error.response, "data", None), dict) else {}
        code = reply.get("error", "") if error.response.status_code < 500 else ""
        if code == "missing_scope":
            mend = f"Add the scope {reply.get('needed')} to the app, and reinstall it."
            raise SlackError(f"Slack refused {method}. {mend}", code) from error
        raise SlackError(f"Slack refused {method} ({code or 'an outage'}). Try again later.", code) from error
    except (SlackClientError, OSError, HTTPException, msgspec.ValidationError) as error:
        raise SlackError(f"Slack gave no usable reply to {method}. Check the network, and try again.") from error


@dataclass(frozen=True, slots=True)
class Slack:
    """Every method raises SlackError."""

    client: WebClient

    @classmethod
    def at(cls, api: str, token: str, logger: logging.Logger) -> "Slack":
        retries = [ConnectionErrorRetryHandler(), RateLimitErrorRetryHandler(max_retry_count=3)]
        return cls(WebClient(token, f"{api.rstrip('/')}/", TIMEOUT_SECONDS, retry_handlers=retries, logger=logger))

    def read(self, method: str, shape: type[T], key: str | None = None, **arguments: str) -> T:
        with translated(method):
            reply = self.client.api_call(method, params=arguments)
            return msgspec.convert(reply.get(key) if key else reply.data, shape)

    def read_all(self, method: str, shape: type[T], key: str, **arguments: str) -> Iterator[T]:
        cursor: dict[str, str] = {}
        for _ in range(MAX_PAGES):
            with translated(method):
                reply = self.client.api_call(method, params={**arguments, **cursor, "limit": "999"})
                items = [msgspec.convert(item, shape) for item in msgspec.convert(reply.get(key), list[Any])]
            yield from items
            if not (following := (reply.get("response_metadata") or {}).get("next_cursor")):
                return
            cursor = {"cursor": following}
        raise SlackError(f"Slack's reply to {method} has over {MAX_PAGES} pages.")

    def post(self, channel: str, thread: str | None, post: Post) -> Posted:
        """`channel` may be a person's id, for a direct message."""
        with translated("chat.postMessage"):
            reply = self.client.chat_postMessage(
                channel=channel, thread_ts=thread, mrkdwn=False, unfurl_links=False, unfurl_media=False, **_sent(post)
            )
            return msgspec.convert(reply.data, Posted)

    def replace(self, old: Posted, post: Post) -> None:
        with translated("chat.update"):
            self.client.chat_update(channel=old.channel, ts=old.ts, **_sent(post))

    def whisper(self, place: Place, post: Post) -> None:
        """Only the person sees it."""
        if place.response_url:
            only_to_them = {"response_type": "ephemeral", "replace_original": False}
            hook = WebhookClient(place.response_url, TIMEOUT_SECONDS, logger=self.client.logger)
            with translated("a reply"):
                reply = hook.send_dict({**only_to_them, "unfurl_links": False, "unfurl_media": False, **_sent(post)})
            if reply.status_code != 200:
                raise SlackError(f"Slack refused a reply (HTTP {reply.status_code}). Try again.")
        elif place.is_direct:
            self.post(place.channel, place.thread, post)
        else:
            with translated("chat.postEphemeral"):
                self.client.chat_postEphemeral(
                    channel=place.channel, user=place.user, thread_ts=place.thread, **_sent(post)
                )

    def open_form(self, trigger: str, view: dict[str, Any]) -> None:
        with translated("views.open"):
            self.client.views_open(trigger_id=trigger, view=view)


def _sent(post: Post) -> dict[str, Any]:
    """Unless `parse` is none, Slack finds addresses and @names in the text, and links them."""
    return {"text": post.text, "blocks": post.blocks, "parse": "none"}
