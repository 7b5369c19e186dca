"""Does the work of each kind of stored write."""

from dataclasses import dataclass, replace

from freshwiki.config.settings import Settings
from freshwiki.wiki_branch.store import Deferred

from ..access import restricted_sources
from ..catalog.stores import Stores
from ..ledger.ledger import Ledger
from ..mirror.fetching import DocumentFetcher, FetchSession
from ..questions import question_key
from ..results import Change
from ..usage import Meter
from .committer import sources_of
from .correction import CorrectionChecker
from .distil import Distiller
from .jobs import NO_SUPPORT, CorrectJob, DistilJob, Job, RecompileJob
from .planning import RatedAnswer
from .question_links import QuestionLinks
from .rated_surveys import RatedSurveys
from .recompile import ClaimUpdater
from .record import AnswerLine, AnswerRecord


@dataclass(frozen=True, kw_only=True)
class JobRunner:
    """Turns a job into at most a few commits. Running one twice does no harm."""

    settings: Settings
    stores: Stores
    ledger: Ledger
    fetcher: DocumentFetcher
    distiller: Distiller
    updater: ClaimUpdater
    corrections: CorrectionChecker
    links: QuestionLinks
    surveys: RatedSurveys

    def run(self, job: Job) -> Change:
        """Raises Deferred, or another FreshwikiError, if the job has to wait."""
        if isinstance(job, RecompileJob):
            return self.updater.recompile(job.claim, FetchSession(self.fetcher, Meter()))
        row = self.ledger.answer(job.answer)
        if row is None or row.category is None:
            return Change("nothing", message="There is no answer to keep.")
        record = AnswerRecord.decode(row.record)
        answer = RatedAnswer(row.id, self._category_for(row.category, record), row.question, row.private, record.lines)
        return self._distil(job, answer, record) if isinstance(job, DistilJob) else self._correct(job, answer, record)

    def _distil(self, job: DistilJob, answer: RatedAnswer, record: AnswerRecord) -> Change:
        reason = f"An answer was rated up by {job.ups} people." if job.ups > 1 else "An answer was rated up."
        distilled = self.distiller.distil(answer, reason, FetchSession(self.fetcher, Meter()))
        if self.ledger.latest_rating(answer.id) == "down":  # it came while this job was waiting or under way
            self.links.rate_down(question_key(answer.question), answer.lines)
        self.surveys.keep(answer.question, record, distilled.statements)
        return distilled.change

    def _correct(self, job: CorrectJob, answer: RatedAnswer, record: AnswerRecord) -> Change:
        sources = [name for name in record.sources if name in self.settings.categories[answer.category].sources]
        if not _needed_sources(record).issubset(sources):
            raise Deferred(f"A source of the answer is no longer in [categories.{answer.category}]. Put it back there.")
        # Someone says that the answer is wrong, so no revision token is believed.
        session = FetchSession(self.fetcher, Meter(), rehash=True)
        updates = [self.updater.recompile(line.claim, session) for line in answer.lines if line.claim]
        given = [line.statement.text for line in answer.lines]
        support = self.corrections.support_for(job.correction, answer.question, given, sources, session)
        if support is None:
            result = Change("nothing", message=NO_SUPPORT)
        else:
            reason = "An answer was rated down, and a source supports the correction."
            result = self.distiller.distil(replace(answer, lines=[AnswerLine(support)]), reason, session).change
        return next((change for change in (result, *updates) if change.commit), result)

    def _category_for(self, answered_in: str, record: AnswerRecord) -> str:
        """The category of today's config in which to keep an answer. Raises Deferred while there is no clear choice."""
        if answered_in in self.settings.categories:
            return answered_in
        # The old category's config is gone. Any of its sources that is restricted, or unknown today, may have limited
        # who read its entries, so the same source must limit the new category.
        limiting = set(record.sources) - (self.settings.sources.keys() - restricted_sources(self.settings))
        fitting = [
            name
            for name, category in self.settings.categories.items()
            if _needed_sources(record).issubset(category.sources)
            and limiting.issubset(self.stores.restricted_sources_of(name))
        ]
        if len(fitting) == 1:
            return fitting[0]
        cause = "several others have its sources" if fitting else "no other has its sources and is as private"
        raise Deferred(f"Its category is no longer in the config, and {cause}. Put [categories.{answered_in}] back.")


def _needed_sources(record: AnswerRecord) -> set[str]:
    """The sources that the answer quotes. If it quotes none, they are all that it could draw on."""
    return sources_of(line.statement for line in record.lines) or set(record.sources)
