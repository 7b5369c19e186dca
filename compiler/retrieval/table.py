"""What an index is built over: rows of a cache table, each with a text and labels to filter by."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol

LABEL_SEPARATOR = "\n"
Scores = dict[int, float]
"""By row id, best first."""


class IndexedTable(Protocol):
    """Ids only grow, and a row's text never changes: an edit removes the row and adds another."""

    table: str

    def texts_after(self, id: int) -> Iterator[tuple[int, str, str]]:
        """Id, labels and the text to index by words, of each later row."""

    def readable(self, ids: Sequence[int]) -> dict[int, str]:
        """The text for a model to read, of those rows that still exist."""


@dataclass(frozen=True, slots=True)
class Filter:
    each_of: tuple[tuple[str, ...], ...] = ()
    """A row needs at least one label of every group."""
    none_of: tuple[str, ...] = ()

    def passes(self, labels: str) -> bool:
        held = set(labels.split(LABEL_SEPARATOR))
        return held.isdisjoint(self.none_of) and not any(map(held.isdisjoint, self.each_of))
