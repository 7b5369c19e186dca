"""What goes into a freshness check, what comes out of it, and what is remembered for the next one."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal, NamedTuple

import msgspec

from freshwiki.wiki_branch.format.model import Claim, Entry

from ..engines.protocol import Side
from ..results import Check
from .evidence import StoredStatement

ClaimState = Literal[
    "holds",  # Its source still says it.
    "changed",  # Its source now gives the fact in another form.
    "gone",  # Its document, or the fact in that document, no longer exists.
    "forbidden",  # Its document may no longer be read.
    "unreachable",  # Its source did not answer, or its document could not be converted to text.
    "unjudged",  # It needed the engine's verdict, and the engine gave none.
    "uncited",  # It cites no document, so there is nothing to check it against.
    "attested",  # It cites no document, but a person has put their name to it.
    "disallowed",  # It cites only sources that its category may not use.
]

Edits = Literal["none", "some", "unknown"]
"""Whether a claim's files have been edited since it quoted them, which a new conversion keeps a digest from telling."""


class ClaimToCheck(NamedTuple):
    """A claim, and the entry that holds it."""

    entry: Entry
    claim: Claim
    sources: Collection[str]
    """The names of the sources that the claim may use as evidence."""


@dataclass(frozen=True, slots=True)
class CheckedClaim:
    """The result of checking a claim against its sources."""

    entry: Entry
    claim: Claim
    state: ClaimState
    check: Check = "unverified"
    """The check that decided the state."""
    current: StoredStatement | None = None
    """What an answer may say for this claim now. It is None if the claim must be withheld."""
    checked_at: float | None = None
    detail: str = ""
    """A sentence that says why the claim is withheld or could not be verified."""
    had_changed: bool = False
    """Whether it had been found to have changed before its source became unreachable."""
    edits: Edits | None = None
    """It is None unless the claim is ours and is older than the conversion."""

    @property
    def is_stale(self) -> bool:
        """Whether the wiki's words are known not to be what the source says."""
        return self.state in ("changed", "gone") or self.had_changed

    @property
    def is_persons_word(self) -> bool:
        """Whether the claim rests on a person's word, and on no document."""
        return self.state in ("uncited", "attested")

    @property
    def words(self) -> Side:
        """The claim as it is compared with the documents."""
        return Side(self.current.text if self.current else self.claim.text, self.entry.title)

    @property
    def shown_check(self) -> Check:
        """The check that a reader is told of.

        A changed claim passes the cheap checks too, but they compare with its verdict and not with the wiki. To report
        one of them would say that the source is unchanged.
        """
        return "judged" if self.state == "changed" else self.check


class LastVerified(msgspec.Struct, frozen=True):
    """What a claim's sources said when the claim was last verified. The next check starts from here."""

    now: StoredStatement
    changed: bool = False
    """Whether `now` is a new form of the fact, which the wiki does not have yet."""
    left: tuple[str, ...] = ()
    """The digests of the cited documents that the claim's evidence has moved out of, with "" for a missing one.

    If such a document comes back or changes, this record no longer applies.
    """
    edits: Edits | None = None
