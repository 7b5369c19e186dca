"""Counts what one question, write or lint spends."""

import threading
import time

from .results import Usage


class Meter:
    """Safe to add to from many threads."""

    def __init__(self, budget: float | None = None) -> None:
        """`budget` is the dollars that this piece of work may spend, if not the engine's budget for a question."""
        self.budget = budget
        self.fetches = self.judgements = self.model_calls = self.input_tokens = self.output_tokens = 0
        self.usd = 0.0
        self._started = time.perf_counter()
        self._lock = threading.Lock()

    def count(self, *, fetches: int = 0, judgements: int = 0) -> None:
        with self._lock:
            self.fetches += fetches
            self.judgements += judgements

    def charge(self, input_tokens: int, output_tokens: int, usd: float) -> None:
        """Records one model call, whether or not its reply was usable."""
        with self._lock:
            self.model_calls += 1
            self.input_tokens += input_tokens
            self.output_tokens += output_tokens
            self.usd += usd

    def read(self) -> Usage:
        ms = round((time.perf_counter() - self._started) * 1000, 2)
        usd = round(self.usd, 6)
        return Usage(self.fetches, self.judgements, self.model_calls, self.input_tokens, self.output_tokens, usd, ms)
