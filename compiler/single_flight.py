"""Lets threads that want the same result at the same time share one piece of work."""

import threading
from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import Any, Generic, TypeVar

Key = TypeVar("Key", bound=Hashable)
Value = TypeVar("Value")


class _Flight(Generic[Key, Value]):
    """One call of `work`, which other threads can wait for."""

    def __init__(self) -> None:
        self.thread = threading.get_ident()
        self.is_done = False
        self.wake_up: threading.Event | None = None
        """The first thread that waits makes this event. Most flights have no waiter, and an event is slow to make."""
        self.results: Mapping[Key, Value] = {}


# All instances share these, because the work of one may call another. The lock is only held to update the tables.
_lock = threading.Lock()
_waiting: dict[int, _Flight[Any, Any]] = {}
"""The flight that each waiting thread waits for."""


class SingleFlight(Generic[Key, Value]):
    """Makes sure that only one thread at a time works on a key, and gives its result to the others who want it.

    Nothing is cached. If results are stored somewhere, `work` should look there first, because another thread may have
    finished just before it was called.
    """

    def __init__(self) -> None:
        self._flights: dict[Key, _Flight[Key, Value]] = {}

    def run(self, keys: Iterable[Key], work: Callable[[list[Key]], Mapping[Key, Value]]) -> dict[Key, Value]:
        """Calls `work` with the keys that no other thread is working on, and then waits for the rest.

        Failures are never shared. If another thread's `work` raises or leaves a key out, this thread tries that key
        again, so `work` may be called more than once, but never twice with one key. If this thread's `work` raises, so
        does `run`, and a key that it leaves out is missing from the result.
        """
        results: dict[Key, Value] = {}
        pending = list(dict.fromkeys(keys))
        while pending:
            own_flight: _Flight[Key, Value] = _Flight()
            own_keys, other_flights = [], {}
            with _lock:
                for key in pending:
                    if key in self._flights:
                        other_flights[key] = self._flights[key]
                    else:
                        self._flights[key] = own_flight
                        own_keys.append(key)
            if own_keys:
                results.update(self._work_and_share(own_flight, own_keys, work))
            pending, deadlocked = [], []
            for key, flight in other_flights.items():
                if not _wait_for(flight):
                    deadlocked.append(key)
                elif key in flight.results:
                    results[key] = flight.results[key]
                else:
                    pending.append(key)
            if deadlocked:  # Doing this work twice is better than waiting for ever.
                results.update(work(deadlocked))
        return results

    def _work_and_share(
        self, flight: _Flight[Key, Value], keys: list[Key], work: Callable[[list[Key]], Mapping[Key, Value]]
    ) -> Mapping[Key, Value]:
        try:
            flight.results = work(keys.copy())
            return flight.results
        finally:
            with _lock:
                for key in keys:
                    del self._flights[key]
                flight.is_done = True
            if flight.wake_up:
                flight.wake_up.set()


def _wait_for(flight: _Flight[Key, Value]) -> bool:
    """Returns False at once if the flight cannot end until this thread goes on, which takes a `run` inside `work`."""
    this_thread = threading.get_ident()
    with _lock:
        if flight.is_done:
            return True
        blocker: _Flight[Any, Any] | None = flight
        while blocker and not blocker.is_done:
            if blocker.thread == this_thread:
                return False
            blocker = _waiting.get(blocker.thread)
        _waiting[this_thread] = flight
        wake_up = flight.wake_up = flight.wake_up or threading.Event()
    try:
        return wake_up.wait()
    finally:
        with _lock:
            del _waiting[this_thread]
