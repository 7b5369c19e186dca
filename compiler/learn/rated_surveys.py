"""Records what was already there when an answer was rated up, so that only later text counts as new."""

from collections.abc import Sequence
from dataclasses import dataclass

from freshwiki.sources.page import outline

from ..freshness.evidence import StoredStatement
from ..freshness.new_evidence import Baseline, NewEvidence, NewStatement
from ..freshness.surveys import Surveys, survey_keys
from ..retrieval.terms import terms
from .record import AnswerRecord


@dataclass(frozen=True)
class RatedSurveys:
    """Stores the surveys that later askers of a rated answer start from."""

    surveys: Surveys
    cache_epoch: str

    def keep(self, question: str, record: AnswerRecord, statements: Sequence[StoredStatement]) -> None:
        """The rating ends the notices that the answer had. Its conflicts stay until one side changes.

        `statements` are what the wiki now says to the question.
        """
        sequence, findings = record.new_evidence.sequence, record.new_evidence.findings
        self.surveys.accept(statements, [finding.found for finding in findings if not finding.against])
        if record.epoch != self.cache_epoch:
            return  # Its sequence number is that of another cache.
        conflicts = [finding for finding in findings if finding.against]
        # A conflict that cannot be stored as it is has to be found again, by reading every passage.
        surveyed = sequence if _may_be_stored(conflicts, question, statements) else 0
        # The rater saw the documents as they were at the time of the answer, which may not be how they are now.
        seen = {evidence.address: evidence.digest for line in record.lines for evidence in line.statement.evidence}
        for statement in statements:
            keys = survey_keys(question, statement.text, statement.addresses, record.sources)
            last = self.surveys.load(keys)
            if last and last.baseline and last.baseline.sequence > sequence:
                continue  # A later answer has been rated up already.
            digests = tuple(seen.get(evidence.address, evidence.digest) for evidence in statement.evidence)
            own = tuple(conflict for conflict in conflicts if surveyed and conflict.against == statement.text)
            baseline = Baseline(sequence, digests, _subsections_shown(statement))
            self.surveys.store(keys, NewEvidence(surveyed, own, baseline), is_rated=True)


def _subsections_shown(statement: StoredStatement) -> int:
    return max((len(outline.sections(passage.quote)) - 1 for passage in statement.passages), default=0)


def _may_be_stored(conflicts: Sequence[NewStatement], question: str, statements: Sequence[StoredStatement]) -> bool:
    """A model worded the conflicts for one asker, and may have repeated what only that person said."""
    worded = terms(" ".join(f"{conflict.found.text} {conflict.reason}" for conflict in conflicts))
    sides = (*statements, *(conflict.found for conflict in conflicts))
    quoted = terms(" ".join(f"{evidence.place} {evidence.quote}" for side in sides for evidence in side.evidence))
    echoes = set(terms(question)).intersection(worded).difference(quoted)
    texts = {statement.text for statement in statements}
    return not echoes and all(conflict.against in texts for conflict in conflicts)
