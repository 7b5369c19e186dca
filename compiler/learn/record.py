"""What the ledger keeps of an answer, so that it can be rated later and on another machine."""

import msgspec

from ..freshness.evidence import StoredStatement
from ..freshness.new_evidence import NewEvidence
from ..privacy.provenance import Provenance


class AnswerLine(msgspec.Struct, frozen=True, omit_defaults=True):
    """One statement of an answer."""

    statement: StoredStatement
    entry: str | None = None
    """The path of the entry that it came from. It is None for a statement that was read from the sources."""
    claim: str | None = None
    """The key of that entry's claim."""


class AnswerRecord(msgspec.Struct, frozen=True, omit_defaults=True, rename={"lines": "said", "new_evidence": "survey"}):
    """An answer as it is stored. Ledgers hold it as JSON, so its keys must not change."""

    lines: tuple[AnswerLine, ...]
    sources: tuple[str, ...]
    """The sources that the answer could draw on."""
    cited: tuple[str, ...]
    """The sources that it shows anything of."""
    new_evidence: NewEvidence
    epoch: str
    """The epoch of the cache whose sequence numbers `new_evidence` uses."""
    asker: str | None = None

    @classmethod
    def decode(cls, stored: str) -> "AnswerRecord":
        return msgspec.json.decode(stored, type=cls)

    @property
    def provenance(self) -> Provenance:
        quoted = Provenance.of_statements(line.statement for line in self.lines)
        return Provenance.combined([quoted, Provenance(frozenset(self.cited) - {""})])
