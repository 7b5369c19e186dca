"""Tells the scanner for new evidence what was already there when an answer was rated up."""

from collections.abc import Sequence
from dataclasses import dataclass

from ..freshness.evidence import StoredStatement
from ..freshness.new_evidence import NewEvidence, NewEvidenceScanner
from ..retrieval.terms import terms
from .record import AnswerRecord


@dataclass(frozen=True)
class RatedSurveys:
    """Stores the survey that later askers of a rated answer start from."""

    scanner: NewEvidenceScanner
    cache_epoch: str

    def keep(self, question: str, record: AnswerRecord, statements: Sequence[StoredStatement]) -> None:
        """The answer has looked at every passage up to its time, so the next person to ask need not.

        `statements` are what the wiki now says to the question.
        """
        if record.epoch != self.cache_epoch or len(statements) != len(record.lines):
            return
        conflicts = tuple(new for new in record.new_evidence.findings if new.against)
        texts = {statement.text for statement in statements}
        # A model worded the conflicts for one asker, and may have repeated what only that person said.
        worded = terms(" ".join(f"{conflict.found.text} {conflict.reason}" for conflict in conflicts))
        sides = (*statements, *(conflict.found for conflict in conflicts))
        quoted = terms(" ".join(f"{evidence.place} {evidence.quote}" for side in sides for evidence in side.evidence))
        echoes = set(terms(question)).intersection(worded).difference(quoted)
        if not echoes and all(conflict.against in texts for conflict in conflicts):
            self.scanner.store(
                question, statements, record.sources, NewEvidence(record.new_evidence.sequence, conflicts)
            )
