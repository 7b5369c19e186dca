"""Counts what one question, write or lint spends."""

import threading
import time

from .results import Usage


class Meter:
    """Adds up the fetches, judgements, tokens and dollars of one piece of work. Many threads may add to it."""

    def __init__(self, budget: float | None = None) -> None:
        """`budget` is the dollars that this work may spend. Without it, the engine's budget for a question applies."""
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
        return Usage(
            fetches=self.fetches,
            judgements=self.judgements,
            model_calls=self.model_calls,
            input_tokens=self.input_tokens,
            output_tokens=self.output_tokens,
            usd=round(self.usd, 6),
            ms=round((time.perf_counter() - self._started) * 1000, 2),
        )
