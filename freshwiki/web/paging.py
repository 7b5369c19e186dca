"""Cuts a long list into pages."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil
from typing import Annotated, Generic, TypeVar

from fastapi import Query

T = TypeVar("T")
PageNumber = Annotated[int, Query(alias="page", ge=1)]


@dataclass(frozen=True, slots=True)
class Paged(Generic[T]):
    """One page of a list."""

    shown: Sequence[T]
    number: int
    pages: int


def paged(everything: Sequence[T], number: int, per_page: int) -> Paged[T]:
    """A number past the end gives the last page, since a list may have shrunk."""
    pages = max(1, ceil(len(everything) / per_page))
    number = min(number, pages)
    return Paged(everything[(number - 1) * per_page : number * per_page], number, pages)
