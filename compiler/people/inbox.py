"""Lists an owner's items, and carries out what the owner decides."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from msgspec import structs

from freshwiki.errors import NotFoundError, UsageError

from ..learn.expiring import Expiring, Statements
from ..learn.jobs import ConfirmJob, DistilJob, Job, TeachJob, WithdrawJob
from ..learn.record import AnswerRecord
from ..learn.teaching import checked_answer
from ..learn.write_queue import WriteQueue
from ..news.heard import person_of
from ..privacy.provenance import Provenance
from ..privacy.visibility import Privacy, Visibility
from ..results import Change, Item
from .intake import Intake, same_question
from .items import OwnerView, expiring_item, main_request
from .owners import Owners
from .replies import Replies
from .requests import Outcome, Request, Requests, outcome_of
from .rewordings import Rewordings

MAX_ID_CHARS = 40


@dataclass(frozen=True)
class Reply:
    """What an owner gives for an item. Without an `answer`, they accept what the item proposes."""

    by: str | None
    answer: str | None = None
    question: str | None = None
    """The owner's own wording of the question."""
    until: float | None = None


@dataclass(frozen=True, kw_only=True)
class Inbox:
    """The requests and the expiring statements of every category. The lint adds its findings to these."""

    requests: Requests
    intake: Intake
    owners: Owners
    privacy: Privacy
    statements: Statements
    writes: WriteQueue
    replies: Replies

    def items(self, asker: str | None) -> list[Item]:
        if not self.owners.categories_of(asker):
            return []
        self.intake.collect()
        waiting = self.requests.by_item("open").values()
        view = self._view([request for requests in waiting for request in requests], asker)
        visible = (self._visible(requests, view, asker) for requests in waiting)
        return [*(view.item(requests) for requests in visible if requests), *map(expiring_item, self._expiring(asker))]

    def as_seen_by_its_asker(self, request: Request, asker: str | None) -> Item:
        """The item with only this person's own words, and the number of people who wait for it."""
        waiting = [other for other in self.requests.of_item(request.item) if other.state == "open"]
        count = len({other.person or other.id for other in waiting})
        category = request.category if request.category in self.privacy.audiences.of(asker).categories else ""
        return replace(self._view([request], asker).item([request]), count=max(count, 1), category=category)

    def has(self, id: str, asker: str | None) -> bool:
        return bool(self.requests.of_item(id)) or self._expiring_with(id, asker) is not None

    def resolve(self, id: str, reply: Reply) -> Change:
        if statement := self._expiring_with(id, reply.by):
            return self.writes.submit_now(ConfirmJob(statement.entry, reply.by, reply.answer, reply.until))
        requests, view = self._find(id, reply.by)
        if requests[0].state != "open":
            return _already_closed(requests[0])
        first = main_request(requests)
        if not reply.answer and first.kind == "suggestion" and first.answer:
            record = AnswerRecord.decode(view.answers[first.answer].record)
            outcome = Outcome("answered", view.item(requests).detail, person_of(reply.by), record.provenance)
            return self._close(requests, outcome, DistilJob(first.answer, 1))
        return self._answer(requests, _with_an_answer(reply, first))

    def dismiss(self, id: str, reason: str, asker: str | None) -> Change:
        if statement := self._expiring_with(id, asker):
            return self.writes.submit_now(WithdrawJob(statement.entry, asker, reason))
        requests, _ = self._find(id, asker)
        if requests[0].state != "open":
            return _already_closed(requests[0])
        if not self.requests.close(requests, Outcome("dismissed", reason, person_of(asker))):
            return self._closed_meanwhile(requests)
        self.replies.send(requests[0].item)
        return Change("nothing", message="It is dismissed.")

    def suggest(self, reply: Reply, category: str, *, private: bool) -> Change:
        """Leaves somebody's answer for the category's owners to decide on."""
        assert reply.question is not None
        self.intake.suggest(
            reply.question, category, by=reply.by, text=reply.answer, private=private, until=reply.until
        )
        return Change("pending", message=f"It waits as a suggestion for {self.owners.describe(category)}.")

    def teach(self, job: TeachJob) -> Change:
        """Keeps an owner's answer. If people are waiting with the same question, their item is closed with it."""
        self.intake.collect()
        waiting = self.intake.open_questions()
        waiting = self._visible(waiting, self._view(waiting, job.by), job.by)
        twin = same_question(job.question, waiting, Rewordings(self.intake.models))
        if twin is None:
            return self.writes.submit_now(job)
        return self._teach_to([request for request in waiting if request.item == twin.item], job)

    def _answer(self, requests: Sequence[Request], reply: Reply) -> Change:
        first = main_request(requests)
        assert reply.answer is not None
        question = reply.question or first.question
        if not question:
            raise UsageError("Its question was asked in private and is not shown. Give a wording of your own too.")
        owned = self.owners.categories_of(reply.by)
        job = TeachJob(
            question=question,
            answer=reply.answer,
            category=first.category if first.category in owned else self.intake.likeliest(question, owned),
            by=reply.by,
            until=reply.until or first.until,
            wording="own" if reply.question else _wording_of(first),
        )
        return self._teach_to(requests, job)

    def _teach_to(self, requests: Sequence[Request], job: TeachJob) -> Change:
        answers = {request.question_key: request.answer for request in requests if request.answer}
        outcome = Outcome("answered", job.answer, person_of(job.by), Provenance(written_in=frozenset([job.category])))
        return self._close(requests, outcome, structs.replace(job, answers=tuple(answers.values())))

    def _close(self, requests: Sequence[Request], outcome: Outcome, job: Job) -> Change:
        if not self.requests.close(requests, outcome, job):
            return self._closed_meanwhile(requests)
        change = self.writes.run(job.id)
        if change.status == "nothing" and not change.entries:
            self.requests.mark(requests, "open")
            return replace(change, message=f"{change.message} The item stays open.")
        self.replies.send(requests[0].item, entry=next(iter(change.entries), None))
        return change

    def _closed_meanwhile(self, requests: Sequence[Request]) -> Change:
        return _already_closed(self.requests.get(requests[0].id) or requests[0])

    def _find(self, id: str, asker: str | None) -> tuple[list[Request], OwnerView]:
        """The item's open requests, or else its closed ones. Raises NotFoundError if this person may see none."""
        self.intake.collect()  # Whoever has just asked the same is then answered too.
        requests = self.requests.of_item(id)
        view = self._view(requests, asker)
        visible = self._visible(requests, view, asker)
        if not visible:
            raise no_such_item(id)
        return [request for request in visible if request.state == "open"] or visible, view

    def _view(self, requests: Sequence[Request], asker: str | None) -> OwnerView:
        return OwnerView(self._visibility(asker), self.requests.answers_of(requests))

    def _visible(self, requests: Sequence[Request], view: OwnerView, asker: str | None) -> list[Request]:
        owned, configured = self.owners.categories_of(asker), self.privacy.audiences.everything.categories

        def owns(category: str) -> bool:
            return category in owned if category in configured else self.owners.owns_everything(asker)

        return [request for request in requests if owns(request.category) and view.may_see(request)]

    def _expiring(self, asker: str | None) -> list[Expiring]:
        owned = self.owners.categories_of(asker)
        return [due for due in self.statements.expiring(self._visibility(asker)) if due.category in owned]

    def _expiring_with(self, id: str, asker: str | None) -> Expiring | None:
        return next((due for due in self._expiring(asker) if due.id == id), None)

    def _visibility(self, asker: str | None) -> Visibility:
        return self.privacy.for_lists(self.privacy.audiences.of(asker))


def no_such_item(id: str) -> NotFoundError:
    return NotFoundError(f"Your inbox has no item {id[:MAX_ID_CHARS]!r}. Use an id that `freshwiki inbox` gives.")


def _with_an_answer(reply: Reply, first: Request) -> Reply:
    """An owner who gives no answer of their own accepts the correction or the suggestion."""
    if reply.answer:
        return reply
    if first.kind == "question":
        raise UsageError("A question needs an answer. Give one, or dismiss the item.")
    return replace(reply, answer=checked_answer(first.text))


def _wording_of(request: Request) -> Literal["own", "asked", "private"]:
    """A suggestion was worded for the wiki. Anything else was worded by someone who wanted an answer."""
    if request.private:
        return "private"
    return "own" if request.kind == "suggestion" else "asked"


def _already_closed(request: Request) -> Change:
    if request.outcome is None:
        return Change("nothing", message="That item is already closed.")
    outcome = outcome_of(request)
    who = f" by {outcome.by}" if "@" in outcome.by else ""
    advice = "That answer stands. To replace it, teach your own." if outcome.kind == "answered" else ""
    return Change("nothing", message=f"That item was already {outcome.kind}{who}. {advice}".strip())
