"""Turns escalations, declined questions, corrections and suggestions into requests, and groups those into items."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from freshwiki.sources.secrets import looks_like_credential

from ..access import Audiences
from ..freshness.evidence import key_of
from ..learn.jobs import CorrectJob
from ..learn.record import AnswerRecord
from ..ledger.database import LedgerRow
from ..ledger.ledger import DAY, Ledger
from ..models import Models
from ..news.heard import person_of
from ..questions import question_key
from .owners import ANONYMOUS, Owners
from .requests import Request, Requests, correction_id, question_id
from .rewordings import Rewordings

COLLECTED_DAYS = 30
"""How far back the first look for declined questions goes."""
COLLECTED_AT_ONCE = 200
ITEMS_COMPARED = 500
"""A new question is compared with this many of the latest items."""
OVERLAP_SECONDS = 600
"""Each look goes back this far, because another replica's clock may be behind."""
_COLLECTED_UNTIL = "inbox:collected-until"


@dataclass(frozen=True, kw_only=True)
class Intake:
    """Adds to the inbox."""

    requests: Requests
    ledger: Ledger
    owners: Owners
    audiences: Audiences
    models: Models
    likeliest: Callable[[str, Sequence[str]], str]
    """Gives the one of some categories that a question fits best, without a model call."""

    def who_sees(self, answer: LedgerRow, asker: str | None) -> str:
        categories = self._categories_for(asker)
        category = categories[0] if self.owners.are_alike(categories) else self._category_of(answer, asker)
        return f"Your question and what you write will be seen by {self.owners.describe(category)}."

    def escalate(self, answer: LedgerRow, note: str, asker: str | None) -> Request:
        """The same person escalating the same answer again only replaces their note."""
        self.collect()
        person, first_asker = person_of(asker), person_of(AnswerRecord.decode(answer.record).asker)
        id = question_id(answer.id if person == first_asker else f"{answer.id}:{person}")
        request = replace(self._about(answer, id, asker), person=person, text=note)
        earlier = self.requests.get(id)
        if earlier and earlier.state == "open":
            request = replace(request, item=earlier.item, category=earlier.category, text=note or earlier.text)
        else:
            request = self._grouped(request, self.open_questions(), Rewordings(self.models))
        self.requests.add(request, replace=True)
        return request

    def collect(self) -> None:
        """Adds the questions that were declined since the last look. Doing it here costs an asker no time."""
        started = time.time()
        until = float(self.ledger.note(_COLLECTED_UNTIL) or 0)
        since = max(min(until, started) - OVERLAP_SECONDS, started - COLLECTED_DAYS * DAY)
        rows = self.requests.declined_since(since, COLLECTED_AT_ONCE)
        if rows:
            self._add_declined(rows)
        if rows or started - until > OVERLAP_SECONDS:
            self.ledger.put_note(_COLLECTED_UNTIL, str(rows[-1].at if len(rows) == COLLECTED_AT_ONCE else started))

    def _add_declined(self, rows: Sequence[LedgerRow]) -> None:
        waiting, rewordings = self.open_questions(), Rewordings(self.models)
        dismissed = self.requests.dismissed_questions()
        for row in rows:
            asker = AnswerRecord.decode(row.record).asker
            request = replace(self._about(row, question_id(row.id), asker), origin="declined", person=person_of(asker))
            if row.question_key in dismissed or looks_like_credential(row.question):
                request = replace(request, state="told", question="")  # It is stored so that it is not read again.
            else:
                request = self._grouped(request, waiting, rewordings)
                waiting.append(request)
            self.requests.add(request)

    def add_correction(self, job: CorrectJob) -> None:
        """Adds a correction that no document supports. Only its own asker can hand over a private question."""
        answer, correction, rater = self.ledger.answer(job.answer), job.correction, job.rater or ANONYMOUS
        if answer is None:
            return
        request = self._about(answer, correction_id(answer.id, rater), rater)
        asker = AnswerRecord.decode(answer.record).asker
        is_its_asker = job.rater is not None and rater == person_of(asker or ANONYMOUS)
        person = person_of(asker) if is_its_asker else rater  # A rating does not tell the local user from nobody.
        if answer.private and not is_its_asker:
            request = replace(request, question="")
        earlier = self.requests.get(request.id)
        item = _item_id("correction", request.category, request.question_key, question_key(correction))
        if not (earlier and earlier.item == item):
            self.requests.add(
                replace(request, item=item, kind="correction", person=person, text=correction), replace=True
            )

    def suggest(
        self,
        question: str,
        category: str,
        *,
        by: str | None,
        text: str | None = None,
        answer_id: str | None = None,
        seeded: bool = False,
        private: bool = False,
        until: float | None = None,
    ) -> str:
        """Adds a typed answer, or a recorded one that accepting it rates up. Returns the item's id."""
        key = question_key(question)
        item = _item_id("suggestion", category, key, question_key(text or ""))
        request = Request(
            id=f"{item}:{person_of(by)}",
            item=item,
            kind="suggestion",
            category=category,
            question=question,
            question_key=key,
            private=private,
            origin="seed" if seeded else "person",
            person=person_of(by),
            text=text or "",
            answer=answer_id,
            until=until,
            at=time.time(),
        )
        self.requests.add(request, replace=not seeded)  # Seeding again does not bring back what was decided.
        return item

    def open_questions(self) -> list[Request]:
        items = self.requests.by_item("open").values()
        return [request for requests in items for request in requests if request.kind == "question"]

    def _grouped(self, request: Request, waiting: Sequence[Request], rewordings: Rewordings) -> Request:
        """Joins the item of the same question, if that has the owners who were promised to the asker."""
        usable = self.audiences.of(request.person).categories
        alike = {name for name in usable if self.owners.are_alike([name, request.category])}
        others = [other for other in waiting if other.category in alike]
        twin = same_question(request.question, others, rewordings)
        return replace(request, item=twin.item, category=twin.category) if twin else request

    def _about(self, answer: LedgerRow, id: str, asker: str | None) -> Request:
        return Request(
            id=id,
            item=_item_id(id),
            kind="question",
            category=self._category_of(answer, asker),
            question=answer.question,
            question_key=answer.question_key,
            private=answer.private,
            answer=answer.id,
            at=answer.at,
        )

    def _category_of(self, answer: LedgerRow, asker: str | None) -> str:
        """A declined answer may have no category."""
        usable = self._categories_for(asker)
        return str(answer.category) if answer.category in usable else self.likeliest(answer.question, usable)

    def _categories_for(self, asker: str | None) -> list[str]:
        """Someone who may use no category can still ask a person."""
        return list(self.audiences.of(asker).categories or self.audiences.everything.categories)


def same_question(question: str, waiting: Sequence[Request], rewordings: Rewordings) -> Request | None:
    """A request that asks the same. Only an item's first wording is compared by meaning, so that it cannot drift."""
    key = question_key(question)
    if exact := next((other for other in waiting if other.question_key == key), None):
        return exact
    firsts: dict[str, Request] = {}
    for other in waiting:
        firsts.setdefault(other.item, other)
    by_wording = {other.question: other for other in list(firsts.values())[-ITEMS_COMPARED:]}
    same = rewordings.same_as(question, list(by_wording))
    return by_wording[same] if same else None


def _item_id(*parts: str) -> str:
    """It is longer than a finding's id, so the two cannot be taken for each other."""
    return key_of(["item", *parts])[:12]
