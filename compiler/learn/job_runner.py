"""Does the work of each kind of stored write."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

from freshwiki.config.settings import Settings
from freshwiki.wiki_branch.store import Deferred

from ..access import Audiences, restricted_sources
from ..catalog.stores import Stores
from ..freshness.evidence import StoredStatement
from ..ledger.ledger import Ledger
from ..mirror.fetching import DocumentFetcher, FetchSession
from ..questions import question_key
from ..results import Change
from ..usage import Meter
from .committer import sources_of
from .correction import Correction, CorrectionChecker
from .distil import Distiller
from .jobs import NO_SUPPORT, ConfirmJob, CorrectJob, DistilJob, Job, RecompileJob, TeachJob, WithdrawJob
from .planning import RatedAnswer
from .question_links import QuestionLinks, in_category
from .rated_surveys import RatedSurveys
from .recompile import ClaimUpdater
from .record import AnswerLine, AnswerRecord
from .teacher import Teacher


@dataclass(frozen=True, kw_only=True)
class JobRunner:
    """Turns a job into at most a few commits. Running one twice does no harm."""

    settings: Settings
    audiences: Audiences
    stores: Stores
    ledger: Ledger
    fetcher: DocumentFetcher
    distiller: Distiller
    updater: ClaimUpdater
    corrections: CorrectionChecker
    links: QuestionLinks
    surveys: RatedSurveys
    teacher: Teacher
    pass_to_owners: Callable[[CorrectJob], None]

    def run(self, job: Job) -> Change:
        """Raises Deferred, or another FreshwikiError, if the job has to wait."""
        if isinstance(job, RecompileJob):
            return self.updater.recompile(job.claim, FetchSession(self.fetcher, Meter()))
        if isinstance(job, TeachJob):
            return self.teacher.teach(job, FetchSession(self.fetcher, Meter()))
        if isinstance(job, ConfirmJob):
            return self.teacher.confirm(job, FetchSession(self.fetcher, Meter()))
        if isinstance(job, WithdrawJob):
            return self.teacher.withdraw(job)
        row = self.ledger.answer(job.answer)
        if row is None or (row.category is None and isinstance(job, DistilJob)):
            return Change("nothing", message="There is no answer to keep.")
        record = AnswerRecord.decode(row.record)
        category = self._category_for(row.category, record) if row.category else ""  # A declined answer may have none.
        answer = RatedAnswer(row.id, category, row.question, row.private, record.lines)
        return self._distil(job, answer, record) if isinstance(job, DistilJob) else self._correct(job, answer, record)

    def _distil(self, job: DistilJob, answer: RatedAnswer, record: AnswerRecord) -> Change:
        reason = f"An answer was rated up by {job.ups} people." if job.ups > 1 else "An answer was rated up."
        distilled = self.distiller.distil(answer, reason, FetchSession(self.fetcher, Meter()))
        if self.ledger.latest_rating(answer.id) == "down":  # it came while this job was waiting or under way
            self.links.rate_down(answer.question, answer.lines)
        self.surveys.keep(answer.question, record, distilled.statements)
        return distilled.change

    def _correct(self, job: CorrectJob, answer: RatedAnswer, record: AnswerRecord) -> Change:
        configured = self.settings.categories[answer.category].sources if answer.category else ()
        sources = tuple(name for name in record.sources if name in configured)
        if answer.category and not _needed_sources(record).issubset(sources):
            raise Deferred(f"A source of the answer is no longer in [categories.{answer.category}]. Put it back there.")
        categories = {answer.category: sources} if job.rater is None else self.audiences.of(job.rater).categories
        # Someone says that the answer is wrong, so no revision token is believed.
        session = FetchSession(self.fetcher, Meter(), rehash=True)
        updates = [self.updater.recompile(line.claim, session) for line in answer.lines if line.claim]
        update = next((change for change in updates if change.commit), None)

        correction = Correction(job.correction, answer.question, [line.statement.text for line in answer.lines])
        searched = list(dict.fromkeys(name for names in categories.values() for name in names))
        support = self.corrections.support_for(correction, searched, session)
        category = self._category_of(support, answer.category, categories) if support else None
        if category is None:
            self.pass_to_owners(job)
            return update or Change("nothing", message=NO_SUPPORT)

        corrected = RatedAnswer(
            id=answer.id,
            category=category,
            question=answer.question,
            private=self._must_hide_question(answer, record, category),
            lines=list(map(AnswerLine, support)),
        )
        reason = "An answer was rated down, and a source supports the correction."
        change, saved, _ = self.distiller.distil(corrected, reason, session)
        if update and not change.commit:  # The update of the answer's own claim has already written it.
            change = replace(update, entries=change.entries or update.entries)
        return replace(change, message=" ".join([*map(_describe, saved), change.message]).strip())

    def _category_of(
        self, support: Sequence[StoredStatement], answered_in: str, categories: Mapping[str, Sequence[str]]
    ) -> str | None:
        """The one of these categories in which to keep the statements. It is None if none has all their sources."""
        needed = sources_of(support)
        is_restricted = not needed.isdisjoint(self.audiences.restricted)

        def preference(name: str) -> tuple[bool, bool]:
            # Restricted text can only be kept in a repository of its own, and all else should reach the whole team.
            return self.stores.is_shared(name) == is_restricted, name != answered_in

        fitting = [name for name, sources in categories.items() if needed.issubset(sources)]
        if answered_in in fitting and not is_restricted:
            return answered_in
        return min(fitting, key=preference, default=None)

    def _must_hide_question(self, answer: RatedAnswer, record: AnswerRecord, category: str) -> bool:
        """Whether the question's wording must stay out of this category's repository."""
        if self.links.catalog.with_question(question_key(answer.question), in_category(category)):
            return False  # It is there already, and must now lead to the correction's claims.
        was_restricted = not self.audiences.restricted.isdisjoint(record.cited)
        return answer.private or (was_restricted and category != answer.category)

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


def _describe(saved: StoredStatement) -> str:
    evidence = saved.evidence[0]
    return f"Kept “{saved.text}”, from {evidence.place} ({evidence.document})."
