"""Threads that want the same keys at the same time."""

from concurrent.futures import ThreadPoolExecutor
from threading import Barrier, Event

import pytest

from freshwiki.compiler.single_flight import SingleFlight

TIMEOUT = 20


def upper(keys):
    return {key: key.upper() for key in keys}


def fail(keys):
    raise OSError("The first thread failed.")


@pytest.mark.parametrize(
    ("first_work", "second_calls"),
    [(upper, [["b"]]), (lambda keys: {}, [["b"], ["a"]]), (fail, [["b"], ["a"]])],
    ids=["a result is shared", "a key that was left out is tried again", "an error is not shared"],
)
def test_a_thread_does_its_own_keys_and_waits_for_the_rest(first_work, second_calls):
    flight, first_began, second_began, calls = SingleFlight(), Event(), Event(), []

    def first(keys):
        first_began.set()
        assert second_began.wait(TIMEOUT)
        return first_work(keys)

    def second(keys):
        calls.append(keys)
        second_began.set()
        return upper(keys)

    with ThreadPoolExecutor() as pool:
        first_run = pool.submit(flight.run, ["a"], first)
        assert first_began.wait(TIMEOUT)
        assert flight.run(["a", "b", "a"], second) == {"a": "A", "b": "B"}
    assert calls == second_calls
    assert isinstance(first_run.exception(), OSError) == (first_work is fail)


def test_nothing_is_cached_and_a_key_that_the_work_leaves_out_is_missing():
    flight = SingleFlight()
    assert flight.run(["a"], upper) == {"a": "A"}
    assert flight.run(["a"], lambda keys: {}) == {}
    assert flight.run([], fail) == {}


def test_work_may_ask_for_its_own_key():
    flight = SingleFlight()
    assert flight.run(["a"], lambda keys: flight.run(keys, upper)) == {"a": "A"}


def test_two_threads_whose_work_needs_the_key_of_the_other_both_finish():
    flights, both_began = {"a": SingleFlight(), "b": SingleFlight()}, Barrier(2, timeout=TIMEOUT)

    def run(key, needed):
        def work(keys):
            both_began.wait()
            assert flights[needed].run([needed], upper) == upper([needed])
            return upper(keys)

        return flights[key].run([key], work)

    with ThreadPoolExecutor() as pool:
        assert list(pool.map(run, "ab", "ba", timeout=TIMEOUT)) == [{"a": "A"}, {"b": "B"}]
