"""Lets threads that want the same result at the same time share one piece of work."""

import threading
from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import Generic, TypeVar

Key = TypeVar("Key", bound=Hashable)
Value = TypeVar("Value")


class _Flight(Generic[Key, Value]):
    """One call of `work`, which other threads can wait for."""

    def __init__(self) -> None:
        self.thread = threading.get_ident()
        self.done = threading.Event()
        self.results: Mapping[Key, Value] = {}


# All instances share these, because the work of one may call another. The lock is only held to update the tables.
_lock = threading.Lock()
_waiting: dict[int, tuple[int, threading.Event]] = {}
"""For each waiting thread, the thread and the event that it waits for."""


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
            with _lock:
                flights = {key: self._flights.setdefault(key, own_flight) for key in pending}
            if own_keys := [key for key in pending if flights[key] is own_flight]:
                results.update(self._work_and_share(own_flight, own_keys, work))
            pending, deadlocked = [], []
            for key, flight in flights.items():
                if flight is own_flight:
                    continue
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
            flight.done.set()


def _wait_for(flight: _Flight[Key, Value]) -> bool:
    """Returns False at once if the flight cannot end until this thread goes on, which takes a `run` inside `work`."""
    this_thread = threading.get_ident()
    with _lock:
        thread, done = flight.thread, flight.done
        while not done.is_set():
            if thread == this_thread:
                return False
            if thread not in _waiting:
                break
            thread, done = _waiting[thread]
        _waiting[this_thread] = flight.thread, flight.done
    try:
        return flight.done.wait()
    finally:
        with _lock:
            del _waiting[this_thread]
