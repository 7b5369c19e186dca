"""Turns the measurements of serving.py into figures."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks import serving
from benchmarks.figures import Figure
from benchmarks.kit import require


def figures(_data: Path, _scratch: Path) -> Iterator[Figure]:
    served = serving.measure()
    require(served.new_answered, "no slow question was in flight")
    yield Figure("known questions a second, 32 clients, one process", {"": served.per_second}, at_least=300)
    yield Figure("their latency", {"p99": served.p99_ms, "median": served.p50_ms}, "ms", at_most=250)
