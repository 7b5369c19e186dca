"""What the resumable listings of remote sources share."""

from collections.abc import Iterator
from typing import TypeVar

import msgspec

from ..protocol import Listing
from .concurrency import syncing
from .http import HttpError


class ListingProgress(msgspec.Struct, frozen=True, omit_defaults=True):
    """How far a listing has come. Each source adds its own fields, and the JSON of them is its cursor."""

    @property
    def cursor(self) -> str:
        return msgspec.json.encode(self).decode()


P = TypeVar("P", bound=ListingProgress)


class LapsedCursor(HttpError):
    """The service no longer knows a page token of its own, so the listing must start again."""


def resume(cursor: str | None, shape: type[P]) -> P | None:
    """Decodes a cursor. Returns None if there is none, or if it does not have this shape."""
    try:
        return msgspec.json.decode(cursor or "", type=shape)
    except msgspec.DecodeError:
        return None


def paced(listings: Iterator[Listing]) -> Iterator[Listing]:
    """Paces the requests that make each batch, and not those that the caller makes between batches."""
    while True:
        with syncing():
            listing = next(listings, None)
        if listing is None:
            return
        yield listing
