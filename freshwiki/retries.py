"""When to repeat a request to a remote service, and how long to wait first."""

import math
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import TypeVar

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class RetryPolicy:
    """How often a caller tries a request. All times are in seconds."""

    attempts: int
    first_wait: float
    """The wait doubles after each attempt."""
    jitter: bool = False
    """Whether to wait a random part of that time, so that requests which failed together do not return together."""
    longest_wait: float = math.inf
    """The caller gives up rather than wait for longer than this."""

    def run(
        self,
        attempt: Callable[[], T],
        *,
        retry_if: Callable[[BaseException], bool],
        asked_wait: Callable[[BaseException], float] = lambda error: 0,
        deadline: float = math.inf,
    ) -> T:
        """Returns the result of the first attempt that succeeds, or raises the error of the last.

        `asked_wait` gives the time for which the service asked us to wait after an error. No wait is begun that would
        end after `deadline`, which is a moment of `time.monotonic`.
        """
        import tenacity

        waits = tenacity.wait_random_exponential if self.jitter else tenacity.wait_exponential
        backoff = waits(multiplier=self.first_wait)

        def wait(state: tenacity.RetryCallState) -> float:
            error = state.outcome.exception() if state.outcome else None
            return max(backoff(state), asked_wait(error) if error else 0)

        def should_stop(state: tenacity.RetryCallState) -> bool:
            return (
                state.attempt_number >= self.attempts
                or state.upcoming_sleep > self.longest_wait
                or time.monotonic() + state.upcoming_sleep >= deadline
            )

        retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception(retry_if), wait=wait, stop=should_stop, sleep=time.sleep, reraise=True
        )
        return retrying(attempt)


def retry_after(headers: Mapping[str, str]) -> float | None:
    """The seconds for which a reply's Retry-After header asks us to wait, or None if it has no usable one."""
    from email.utils import parsedate_to_datetime

    value = headers.get("Retry-After", "")
    with suppress(ValueError):
        return max(0.0, float(value))
    with suppress(ValueError, OverflowError):
        return max(0.0, parsedate_to_datetime(value).timestamp() - time.time())
    return None
