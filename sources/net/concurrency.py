"""Runs requests in parallel, and marks those that belong to a sync. It does not import the HTTP client."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")

AT_ONCE = 32

_syncing = ContextVar("syncing", default=False)


def is_syncing() -> bool:
    return _syncing.get()


@contextmanager
def syncing(paced: bool = True) -> Iterator[None]:
    """Paces this thread's requests, and those of its `at_once`. Wrap a sync's `fetch` calls in it."""
    token = _syncing.set(paced)
    try:
        yield
    finally:
        _syncing.reset(token)


def at_once(work: Callable[[T], R], items: Iterable[T], width: int = AT_ONCE) -> list[R]:
    """Runs `work` on each item in parallel, and returns the results in order. Raises the first error among them."""
    batch = list(items)
    if len(batch) < 2:
        return list(map(work, batch))
    context = copy_context()
    with ThreadPoolExecutor(width) as pool:
        return list(pool.map(lambda item: context.copy().run(work, item), batch))
