"""What the ledger keeps of an answer, so that it can be rated later and on another machine."""

import msgspec

from ..freshness.evidence import StoredStatement
from ..freshness.new_evidence import NewEvidence
from ..privacy.provenance import Provenance


class AnswerLine(msgspec.Struct, frozen=True, omit_defaults=True):
    statement: StoredStatement
    entry: str | None = None
    claim: str | None = None
    """The key of the wiki's claim behind it."""


class AnswerRecord(msgspec.Struct, frozen=True, omit_defaults=True):
    said: tuple[AnswerLine, ...]
    sources: tuple[str, ...]
    """Those that it could draw on."""
    cited: tuple[str, ...]
    """Those that it shows anything of."""
    survey: NewEvidence
    epoch: str
    """Of the cache whose sequence numbers the survey uses."""
    asker: str | None = None

    @property
    def provenance(self) -> Provenance:
        quoted = Provenance.of_statements(said.statement for said in self.said)
        return Provenance.combined([quoted, Provenance(frozenset(self.cited) - {""})])
