"""Every write is first a row in the ledger, then a repeatable function from that row to one commit."""

import sqlite3
from collections.abc import Callable

import msgspec

from freshwiki.errors import FreshwikiError, UsageError
from freshwiki.wiki_branch.changes import Deferred, Refused
from freshwiki.wiki_branch.format.entry import InvalidEntry

from ..freshness.evidence import StoredStatement
from ..freshness.new_evidence import NewEvidence
from ..freshness.revalidate import CheckedClaim
from ..ledger.database import Row
from ..logs import get_logger
from ..mirror.fetching import FetchSession
from ..results import Change
from ..retrieval.terms import terms
from ..storage.cache import is_damage
from ..usage import Meter
from ..workspace import Workspace
from .failing_writes import Postponed, after_fault, is_stopped
from .record import AnswerLine, AnswerRecord
from .retention import forget_expired


class Distil(msgspec.Struct, frozen=True, tag=True):
    answer: str
    ups: int


class Correct(msgspec.Struct, frozen=True, tag=True):
    answer: str
    correction: str


class Recompile(msgspec.Struct, frozen=True, tag=True):
    claim: str


Job = Distil | Correct | Recompile
NO_SUPPORT = "No source supports the correction, so it is kept for a person to look at, in the lint's report."

log = get_logger(__name__)


def job_id(job: Job) -> str:
    return f"recompile:{job.claim}" if isinstance(job, Recompile) else f"{type(job).__name__.lower()}:{job.answer}"


def _outcome(row: Row) -> Change:
    return msgspec.json.decode(row.outcome, type=Change) if row.outcome else Change("pending")


def _sources_of(record: AnswerRecord) -> set[str]:
    """Those that the answer quotes. If it quotes none, all that it could draw on."""
    quoted = {evidence.source for said in record.said for evidence in said.statement.evidence}
    return quoted or set(record.sources)


def _category_for(workspace: Workspace, answered_in: str, record: AnswerRecord) -> str:
    """The category of today's config in which to keep an answer. Raises Deferred while there is no clear choice."""
    categories = workspace.settings.categories
    if answered_in in categories:
        return answered_in
    # The old category's config is gone. Any of its sources that is restricted, or unknown today, may have limited
    # who read its entries, so the same source must limit the new category.
    limiting = {
        name
        for name in record.sources
        if name in workspace.audiences.restricted or name not in workspace.fetcher.sources
    }
    fitting = [
        name
        for name, category in categories.items()
        if _sources_of(record).issubset(category.sources) and limiting.issubset(workspace.stores.guarded_by(name))
    ]
    if len(fitting) == 1:
        return fitting[0]
    cause = "several others have its sources" if fitting else "no other has its sources and is as private"
    raise Deferred(f"Its category is no longer in the config, and {cause}. Put [categories.{answered_in}] back.")


class WriteQueue:
    """Stores writes, runs them, and retries those that could not be done."""

    def __init__(self, workspace: Workspace, defer: Callable[[str], None] | None) -> None:
        """With `defer`, a stored write's id is handed to it, and someone else calls `run`."""
        self._workspace, self._ledger = workspace, workspace.ledger
        self._defer = defer

    def submit(self, job: Job) -> Change:
        self._ledger.add_write(job_id(job), msgspec.json.encode(job).decode())
        if self._defer is None:
            return self.run(job_id(job))
        self._defer(job_id(job))
        return Change("pending", message="It is stored, and will be written in a moment.")

    def follow_up(self, checked: CheckedClaim, session: FetchSession) -> None:
        """The only writes that a question causes."""
        from .recompile import is_newly_restricted

        job, ours = Recompile(checked.claim.key), checked.claim.is_ours
        if (ours and checked.state in ("changed", "unjudged")) or is_newly_restricted(
            self._workspace, checked, session
        ):
            row = self._ledger.write(job_id(job))
            if row is not None and is_stopped(row.outcome):
                return
            if checked.state == "unjudged":  # the engine has just failed, so this is for later
                if row is None or row.due is None:
                    self._ledger.add_write(job_id(job), msgspec.json.encode(job).decode())
            elif row is None or checked.check == "judged" or _outcome(row).status == "committed":
                # A claim that is here though it was replaced has come back, by a force-push or a revert.
                self.submit(job)

    def run(self, id: str) -> Change:
        """Does the write, or leaves it pending and says why."""
        row = self._ledger.write(id)
        if row is None or row.due is None:
            return self.outcome(id) or Change("nothing")
        try:
            change = self._do(msgspec.json.decode(row.job, type=Job), FetchSession(self._workspace.fetcher, Meter()))
        except (Refused, InvalidEntry, UsageError) as error:
            change = Change("nothing", message=f"Nothing was kept. {error}")
        except Exception as error:  # even a bug of ours must not lose this write, or hold up those behind it
            if self._is_cache_failure(error):
                raise  # the caller makes a new cache, and tries again
            return self._postpone(row, error)
        self._ledger.finish_write(row, msgspec.json.encode(change).decode())
        log.info("Write %s is done: %s", id, change.commit or change.status)
        if self._defer and (latest := self._ledger.write(id)) and latest.at != row.at:
            return self.run(id)  # the queue took the newer job for a duplicate of this one
        return change

    def _is_cache_failure(self, error: Exception) -> bool:
        """Any other error from SQLite, such as a broken constraint, is a bug of ours."""
        is_lost = isinstance(error, sqlite3.Error) and not self._workspace.cache.is_intact()
        return is_lost or is_damage(error) or isinstance(error, sqlite3.OperationalError)

    def _postpone(self, row: Row, error: Exception) -> Change:
        attempt = row.attempts + 1
        if isinstance(error, FreshwikiError | OSError):
            outcome = Postponed(message=f"It is stored, and will be written by a later run. {error}")
            log.warning("Write %s has to wait after attempt %d (%s)", row.id, attempt, type(error).__name__)
        else:
            outcome = after_fault(row.outcome, error)
            log.error("Write %s failed unexpectedly at attempt %d", row.id, attempt, exc_info=error)
        self._ledger.postpone_write(row, msgspec.json.encode(outcome).decode())
        return Change("pending", message=outcome.message)

    def outcome(self, id: str) -> Change | None:
        row = self._ledger.write(id)
        return None if row is None else _outcome(row)

    def catch_up(self, *, due_only: bool) -> list[Change]:
        """What earlier runs left pending. A server queues those that are due, or each replica would pay for each."""
        forget_expired(self._workspace)  # every sync comes here, as does the first question of a process that runs none
        # A server also runs full syncs, on a timer. Only one that a person asked for retries a stopped write.
        is_explicit = not due_only and self._defer is None
        pending = self._ledger.pending_writes(due_only=due_only)
        pending = [write for write in pending if is_explicit or not is_stopped(write.outcome)]
        if self._defer is None or not due_only:
            return [self.run(write.id) for write in pending]
        for write in pending:
            self._defer(write.id)
        return []

    def _do(self, job: Job, session: FetchSession) -> Change:
        from .distil import Distilling, cast_doubts
        from .recompile import recompile

        workspace = self._workspace
        if isinstance(job, Recompile):
            return recompile(workspace, job.claim, session)
        answer = self._ledger.answer(job.answer)
        if answer is None or answer.category is None:
            return Change("nothing", message="There is no answer to keep.")
        record = msgspec.json.decode(answer.record, type=AnswerRecord)
        category = _category_for(workspace, answer.category, record)
        if isinstance(job, Distil):
            reason = "An answer was rated up" + (f" by {job.ups} people." if job.ups > 1 else ".")
            distilling = Distilling(workspace, session, category, answer.id, answer.question, answer.private, reason)
            change = distilling.run(record.said)
            if self._ledger.latest_rating(job.answer) == "down":  # it came while this was waiting or under way
                cast_doubts(workspace, answer.question_key, record.said)
            if record.epoch == workspace.cache.epoch and len(distilling.served) == len(record.said):
                self._carry_survey(answer.question, record, distilling.served)
            return change

        from .correction import support_for

        sources = [name for name in record.sources if name in workspace.settings.categories[category].sources]
        if not _sources_of(record).issubset(sources):
            raise Deferred(f"A source of the answer is no longer in [categories.{category}]. Put it back there.")
        session = FetchSession(workspace.fetcher, session.meter, rehash=True)
        changes = [recompile(workspace, said.claim, session) for said in record.said if said.claim]
        given = [said.statement.text for said in record.said]
        support = support_for(workspace, job.correction, answer.question, given, sources, session)
        if support is None:
            return next((change for change in changes if change.commit), Change("nothing", message=NO_SUPPORT))
        reason = "An answer was rated down, and a source supports the correction."
        change = Distilling(workspace, session, category, answer.id, answer.question, answer.private, reason).run(
            [AnswerLine(support)]
        )
        return next((one for one in (change, *changes) if one.commit), change)

    def _carry_survey(self, question: str, record: AnswerRecord, served: list[StoredStatement]) -> None:
        """The answer has looked at every passage up to its time, so its next asker need not."""
        survey = record.survey
        texts = {one.text for one in served}
        conflicts = tuple(finding for finding in survey.findings if finding.against)
        # A model worded these for one asker, and may have repeated what only that person said.
        worded = terms(" ".join(f"{finding.found.text} {finding.reason}" for finding in conflicts))
        statements = (*served, *(finding.found for finding in conflicts))
        quoted = terms(" ".join(f"{e.place} {e.quote}" for statement in statements for e in statement.evidence))
        echoes = set(terms(question)).intersection(worded).difference(quoted)
        if not echoes and all(finding.against in texts for finding in conflicts):
            self._workspace.scanner.keep(question, served, record.sources, NewEvidence(survey.sequence, conflicts))
