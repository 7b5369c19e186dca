"""The result of a survey, which is a search for text that bears on a remembered claim and that its answer leaves out.

Ledgers hold these types as JSON, so a field may be added, with a default, and never renamed.
"""

from msgspec import Struct

from .evidence import StoredStatement


class NewStatement(Struct, frozen=True, omit_defaults=True):
    """A statement in the sources that bears on a remembered answer and is not part of it."""

    found: StoredStatement
    against: str | None = None
    """The text of the claim that it contradicts. If this is None, the statement is quoted in a notice."""
    reason: str = ""
    may_be_old: bool = False
    """Whether this cache cannot tell if the text was already there when the answer was rated up."""


class Baseline(Struct, frozen=True, omit_defaults=True):
    """The state of the sources when a claim's answer was last rated up. Whatever came later is new."""

    sequence: int
    """The mirror's sequence number at that time, or when this cache first met the claim."""
    digests: tuple[str, ...]
    """The digests that the claim's documents had. There are none if a person wrote the claim and nobody rated it."""
    subsections: int = 0
    """How many subsections the rated answer showed. An edit can make them too long to be shown."""
    accepted: tuple[str, ...] = ()
    """The keys of later texts that were shown to someone who then rated the answer up elsewhere."""


class NewEvidence(Struct, frozen=True, omit_defaults=True):
    """What has been found so far, and how far the search has got."""

    sequence: int = 0
    """The mirror's sequence number at the time of the survey. Passages with a higher id have not been looked at."""
    findings: tuple[NewStatement, ...] = ()
    baseline: Baseline | None = None
