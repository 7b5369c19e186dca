"""Finds what has become of a person's words, which have no source but the wiki."""

import re
from dataclasses import dataclass

from msgspec.structs import replace

from freshwiki.wiki_branch.format.model import Claim, Entry

from ..access import Audiences
from ..catalog.catalog import Catalog
from ..engines.extract import ALIKE, likeness
from ..freshness.revalidate import ClaimToCheck, Revalidator
from ..mirror.fetching import FetchSession
from ..questions import claims_answering, question_key
from ..retrieval.table import Filter
from .heard import Difference, Edit, Heard
from .meaning import Meaning
from .pieces import Piece, pieces_of

_BLOCK_OR_LINE = re.compile(r"(?m)^```(?s:.*?)^```+$|^.+$")


@dataclass(frozen=True)
class StatementComparer:
    """Compares an owner's statement, or a claim that was written by hand, with what the wiki holds now."""

    catalog: Catalog
    revalidator: Revalidator
    audiences: Audiences
    meaning: Meaning

    def is_held(self, claim_key: str) -> bool:
        return bool(self.catalog.holding(claim_key, Filter()))

    def compare(self, heard: Heard, question: str, session: FetchSession) -> Difference | None:
        """Returns None if that cannot be told now."""
        if heard.entry in dict(self.catalog.invalid()):
            return None  # A slip in a hand edit withdraws nothing.
        if not (found := self._successor(heard, question)):
            return Difference((), replace(heard, is_withdrawn=True))
        entry, claim = found
        subject = ClaimToCheck(entry, claim, self.audiences.everything.categories.get(entry.category, ()))
        (checked,) = self.revalidator.check([subject], session, retry=False)
        if not checked.current:
            return None
        now = Heard(replace(checked.current, passages=()), (), entry.path, claim.key)
        return Difference(self._edits(heard.statement.text, now.statement.text), now)

    def _successor(self, heard: Heard, question: str) -> tuple[Entry, Claim] | None:
        """The same claim, or else the one that has taken its place in its entry or as the question's answer."""
        if held := self.catalog.holding(heard.claim or "", Filter()):
            return held[0]
        if entry := self.catalog.find(heard.entry or "", Filter()):
            alike = [claim for claim in entry.claims if likeness(claim.text, heard.statement.text) >= ALIKE]
            if claim := entry.statement or next(iter(alike), None):
                return entry, claim
        key = question_key(question)
        entries = self.catalog.with_question(key, Filter())
        return next(((entry, claim) for entry in entries for claim in claims_answering(entry, key)), None)

    def _edits(self, old_text: str, new_text: str) -> tuple[Edit, ...]:
        old, new = (pieces_of(_BLOCK_OR_LINE.findall(text)) for text in (old_text, new_text))
        edit = Edit(_lacking_in(new, old), _lacking_in(old, new))
        is_same = not (edit.old or edit.new) or not self.meaning.differs(edit.old, edit.new, old_text, new_text)
        return () if is_same else (edit,)


def _lacking_in(others: list[Piece], pieces: list[Piece]) -> str:
    keys = {other.key for other in others}
    return "\n".join(piece.text for piece in pieces if piece.key not in keys)
