"""What the ledger keeps of an answer, so that it can be rated later and on another machine."""

import msgspec

from freshwiki.compiler.freshness.evidence import Supported
from freshwiki.compiler.freshness.new_evidence import Survey
from freshwiki.compiler.privacy.provenance import Provenance


class Said(msgspec.Struct, frozen=True, omit_defaults=True):
    statement: Supported
    entry: str | None = None
    claim: str | None = None
    """The key of the wiki's claim behind it."""


class Record(msgspec.Struct, frozen=True, omit_defaults=True):
    said: tuple[Said, ...]
    sources: tuple[str, ...]
    """Those that it could draw on."""
    cited: tuple[str, ...]
    """Those that it shows anything of."""
    survey: Survey
    epoch: str
    """Of the cache whose sequence numbers the survey uses."""
    asker: str | None = None

    @property
    def provenance(self) -> Provenance:
        quoted = Provenance.of_statements(said.statement for said in self.said)
        return Provenance.combined([quoted, Provenance(frozenset(self.cited) - {""})])
