from types import SimpleNamespace

import pytest

from freshwiki import retries
from freshwiki.retries import RetryPolicy, retry_after


@pytest.mark.parametrize(
    ("options", "waits"),
    [
        ({}, [1, 2, 4]),
        ({"retry_if": lambda error: False}, []),
        ({"asked_wait": lambda error: 3}, [3, 3, 4]),
        ({"asked_wait": lambda error: 6}, []),
        ({"deadline": 3}, [1]),
    ],
)
def test_the_waits_before_the_last_error_is_raised(monkeypatch, options, waits):
    slept, attempts = [], []
    monkeypatch.setattr(retries, "time", SimpleNamespace(monotonic=lambda: sum(slept), sleep=slept.append))

    def fail():
        attempts.append(OSError())
        raise attempts[-1]

    with pytest.raises(OSError) as caught:
        RetryPolicy(attempts=4, first_wait=1, longest_wait=5).run(fail, **{"retry_if": lambda error: True} | options)
    assert (slept, len(attempts), caught.value) == (waits, len(waits) + 1, attempts[-1])


@pytest.mark.parametrize(
    ("value", "seconds"), [("2.5", 2.5), ("-1", 0), ("Sun, 06 Nov 1994 08:49:37 GMT", 0), ("soon", None), ("", None)]
)
def test_retry_after(value, seconds):
    assert retry_after({"Retry-After": value}) == seconds
