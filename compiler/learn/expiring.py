"""Finds the statements that are due to be confirmed."""

import time
from dataclasses import dataclass

from freshwiki.wiki_branch.format.model import Entry

from ..catalog.catalog import Catalog, label
from ..freshness.evidence import key_of
from ..ledger.ledger import DAY
from ..privacy.visibility import Visibility
from ..retrieval.table import Filter

NOTICE_DAYS = 14
"""A statement comes back to its owners this long before it expires."""


@dataclass(frozen=True, slots=True)
class Expiring:
    """A statement that expires soon, or has expired. Times are seconds since the epoch."""

    id: str
    """It changes when the statement is confirmed or replaced, and not when its entry moves."""
    category: str
    entry: str
    question: str
    """The entry's title, if the question's wording stayed out of git."""
    text: str
    by: str
    at: float
    until: float


@dataclass(frozen=True)
class Statements:
    """Lists the statements that people have made."""

    catalog: Catalog

    def expiring(self, visibility: Visibility) -> list[Expiring]:
        """Those that this reader may see and that are due for confirmation, the earliest first."""
        self.catalog.refresh()
        deadline = time.time() + NOTICE_DAYS * DAY
        entries = visibility.entries(self.catalog.statements(Filter((), (label("status", "deprecated"),))))
        due = [found for entry in entries if (found := _expiring(entry)) and found.until <= deadline]
        return sorted(due, key=lambda found: found.until)


def _expiring(entry: Entry) -> Expiring | None:
    stated = entry.statement.attestation if entry.statement else None
    if not (stated and entry.stale_after):
        return None
    return Expiring(
        id=key_of([entry.name, stated.text, stated.at.isoformat(), entry.stale_after.isoformat()])[:12],
        category=entry.category,
        entry=entry.path,
        question=next(iter(entry.questions), entry.title),
        text=stated.text,
        by=stated.by,
        at=stated.at.timestamp(),
        until=entry.stale_after.timestamp(),
    )
