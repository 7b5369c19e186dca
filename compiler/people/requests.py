"""Stores what people ask of a category's owners. An item of the inbox is all the requests that ask for one thing."""

import time
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, fields
from typing import Literal

import msgspec
import sqlalchemy as sa

from ..learn.jobs import Job
from ..ledger.database import LedgerRow
from ..ledger.ledger import Ledger
from ..ledger.tables import answers, requests
from ..privacy.provenance import Provenance

State = Literal["open", "closed", "told"]
"""A request is `closed` from the moment when an owner decides, and `told` once its person has the news."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Request:
    """One person's question, correction or suggestion."""

    id: str
    """It is made from what was asked for, so that asking again adds nothing."""
    item: str
    kind: Literal["question", "correction", "suggestion"]
    category: str
    question: str
    question_key: str
    private: bool = False
    """Whether the question's wording must stay out of git."""
    origin: Literal["person", "declined", "seed"] = "person"
    """A `declined` question came by itself, so its asker has not agreed to anything."""
    person: str = ""
    text: str = ""
    """The note, the correction or the suggested answer."""
    answer: str | None = None
    """The id of the recorded answer that it is about."""
    until: float | None = None
    at: float
    """When the question was asked. The request is forgotten with the other questions of that day."""
    state: State = "open"
    outcome: str | None = None
    """An `Outcome` in JSON. A request that was never shown to anybody has none."""


class Outcome(msgspec.Struct, frozen=True, omit_defaults=True):
    """How an item was closed."""

    kind: Literal["answered", "dismissed"]
    text: str
    """The answer, or the reason for giving none."""
    by: str = ""
    provenance: Provenance = Provenance()
    source: str = ""
    """This and the next two fields name the document that has come to answer the question, if one has."""
    document: str = ""
    url: str = ""
    at: float = msgspec.field(default_factory=time.time)


_COLUMNS = requests.c[tuple(field.name for field in fields(Request))]


class Requests:
    """The ledger's table of requests."""

    def __init__(self, ledger: Ledger) -> None:
        self._ledger, self._database = ledger, ledger.database

    def add(self, request: Request, *, replace: bool = False) -> None:
        self._database.rows(self._database.upsert(requests, replace=replace), asdict(request))

    def get(self, id: str) -> Request | None:
        return next(iter(self._where(requests.c.id == id)), None)

    def of_item(self, item: str) -> list[Request]:
        return self._where(requests.c.item == item)

    def by_item(self, state: State) -> dict[str, list[Request]]:
        """The requests in this state, oldest first, under the ids of their items."""
        items = defaultdict(list)
        for request in self._where(requests.c.state == state):
            items[request.item].append(request)
        return items

    def dismissed_questions(self) -> set[str]:
        """The keys of the questions that an owner has chosen not to answer."""
        closed = self._where(
            (requests.c.state != "open") & requests.c.outcome.is_not(None) & (requests.c.kind == "question")
        )
        return {request.question_key for request in closed if outcome_of(request).kind == "dismissed"}

    def declined_since(self, moment: float, limit: int) -> list[LedgerRow]:
        """The declined questions that were not asked in private and that have no request yet, oldest first."""
        has_request = sa.exists().where(requests.c.id == sa.literal(question_id("")) + answers.c.id)
        # An answer's id begins with its time, so this reads a range of the primary key.
        is_wanted = (answers.c.id >= f"{int(moment):08x}") & answers.c.origin.is_(None) & ~answers.c.private
        return self._database.rows(answers.select().where(is_wanted, ~has_request).order_by(answers.c.id).limit(limit))

    def answers_of(self, some: Iterable[Request]) -> dict[str, LedgerRow]:
        """The recorded answers that these requests are about, by id."""
        return self._ledger.answers([request.answer for request in some if request.answer])

    def close(self, some: Sequence[Request], outcome: Outcome, job: Job | None = None) -> bool:
        """Closes the requests and stores the job in one transaction. Returns False if someone else was quicker."""
        closing = requests.update().where(_among(some), requests.c.state == "open")
        with self._database.transaction() as connection:
            if not connection.execute(closing.values(state="closed", outcome=_json(outcome))).rowcount:
                return False
            if job:
                self._ledger.add_write(job.id, _json(job), connection)
        return True

    def mark(self, some: Sequence[Request], state: State) -> None:
        self._database.rows(requests.update().where(_among(some)).values(state=state))

    def _where(self, condition: sa.ColumnElement[bool]) -> list[Request]:
        query = sa.select(*_COLUMNS).where(condition).order_by(requests.c.at, requests.c.id)
        return [Request(**row._asdict()) for row in self._database.rows(query)]


def question_id(answer_id: str) -> str:
    """The id of the request for the question of this answer, whether it came by itself or was escalated."""
    return f"question:{answer_id}"


def correction_id(answer_id: str, rater: str) -> str:
    return f"correction:{answer_id}:{rater}"


def outcome_of(request: Request) -> Outcome:
    assert request.outcome is not None  # Only a closed request is asked for it.
    return msgspec.json.decode(request.outcome, type=Outcome)


def _among(some: Sequence[Request]) -> sa.ColumnElement[bool]:
    return requests.c.id.in_([request.id for request in some])


def _json(value: object) -> str:
    return msgspec.json.encode(value).decode()
