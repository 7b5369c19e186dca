"""Remembers the open findings of the latest run. That tells which findings are new, and what an id refers to."""

import msgspec

from freshwiki.compiler.ledger.ledger import Ledger
from freshwiki.compiler.privacy.provenance import Provenance

from .reports.report import Rule

_NOTE_KEY = "lint:findings"


class Sighting(msgspec.Struct, frozen=True):
    """An open finding of the latest run."""

    since: float
    """When a run first found it."""
    rule: Rule
    entries: tuple[str, ...]
    provenance: Provenance | None = None
    """This is None if an older release stored the sighting."""


def load_sightings(ledger: Ledger) -> dict[str, Sighting]:
    """Returns the sightings by the ids of their findings."""
    return msgspec.json.decode(ledger.note(_NOTE_KEY) or "{}", type=dict[str, Sighting])


def save_sightings(ledger: Ledger, sightings: dict[str, Sighting]) -> dict[str, Sighting]:
    """Replaces the stored sightings, and returns them as stored: a finding that was open before keeps its `since`."""
    earlier = load_sightings(ledger)
    merged = {
        id: msgspec.structs.replace(sighting, since=earlier.get(id, sighting).since)
        for id, sighting in sightings.items()
    }
    ledger.put_note(_NOTE_KEY, msgspec.json.encode(merged).decode())
    return merged
