"""The ledger's record of the statements that each person was given, which is built from the recorded answers."""

import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import msgspec
import sqlalchemy as sa
from msgspec.structs import replace

from ..learn.record import AnswerLine, AnswerRecord
from ..ledger.database import LedgerRow
from ..ledger.ledger import DAY, MAX_CLOCK_SKEW_SECONDS, WORDING_DAYS, Ledger
from ..ledger.tables import answers, followed
from ..logs import get_logger
from ..mirror.fetching import DocumentKey
from .heard import Difference, Heard, person_of, with_evidence_first

_BATCH = 200
_CURSOR_NOTE = "answers-followed-until"

log = get_logger(__name__)


class Version(NamedTuple):
    """The state of a document with which a statement was last compared.

    The digest is empty for a document that was missing. For a statement that cites none, the source is empty, the
    document is its entry's path, and the digest is its claim's key.
    """

    source: str
    document: str
    digest: str

    @property
    def address(self) -> DocumentKey:
        return self.source, self.document

    @classmethod
    def of(cls, heard: Heard) -> "Version":
        if not heard.statement.evidence:
            return cls("", heard.entry or "", heard.claim or "")
        first = heard.statement.evidence[0]
        return cls(first.source, first.document, first.digest)


class Result(NamedTuple):
    """What a comparison found, and with which version."""

    difference: Difference
    version: Version
    checked_at: float


class Followed(NamedTuple):
    """A statement that one person was given, and any change to it that they have not been told."""

    id: str
    person: str
    question: str
    asked_at: float
    heard_at: float
    """When the person was given it, or was last told of a change to it."""
    heard: Heard
    version: Version
    checked_at: float
    """A copy of the document from before this time may be older than `version`."""
    difference: Difference | None
    found_at: float | None
    row: LedgerRow
    """The row as it was read. It is changed only while it is still the same, since replicas share it."""

    @classmethod
    def of(cls, row: LedgerRow) -> "Followed":
        heard = msgspec.json.decode(row.heard, type=Heard)
        difference = msgspec.json.decode(row.difference, type=Difference) if row.difference else None
        times, version = (row.asked_at, row.heard_at), Version(row.source, row.document, row.digest)
        return cls(
            row.id, row.person, row.question, *times, heard, version, row.checked_at, difference, row.found_at, row
        )

    def update(self) -> sa.Update:
        """An update of its row that does nothing if another process has changed the row meanwhile."""
        return followed.update().filter_by(id=self.id, heard=self.row.heard, difference=self.row.difference)


def encoded(value: object) -> str:
    return msgspec.json.encode(value).decode()


def oldest_kept() -> float:
    """An answer is followed for as long as its question is kept."""
    return time.time() - WORDING_DAYS * DAY


@dataclass
class Following:
    """Keeps each person's latest answer to each question. A question itself does none of this work."""

    ledger: Ledger
    shows_passages: bool
    answers_read: int = 0
    """It rises whenever this process has followed more answers."""

    def read_new_answers(self) -> None:
        """Follows the answers that no replica has followed yet."""
        database, now = self.ledger.database, time.time()
        cursor = float(self.ledger.note(_CURSOR_NOTE) or 0)
        # An id begins with its time. A replica with a slow clock stores answers somewhat before the cursor.
        start = max(min(cursor, now) - MAX_CLOCK_SKEW_SECONDS, oldest_kept())
        is_new = answers.c.followed.is_(None)
        batch, last = sa.select(answers.c.id).where(is_new).order_by(answers.c.id).limit(_BATCH), f"{int(start):08x}"
        while ids := [id for (id,) in database.rows(batch.where(answers.c.id > last))]:
            take = answers.update().where(answers.c.id.in_(ids), is_new).values(followed=True)
            with database.transaction() as connection:
                taken = connection.execute(take.returning(*answers.c["id", "at", "question", "question_key", "record"]))
                for person, answer, record in _latest(taken.all()):
                    self._follow(connection, person, answer, record)
            self.answers_read += len(ids)
            last = ids[-1]
        if abs(now - cursor) > MAX_CLOCK_SKEW_SECONDS:
            self.ledger.put_note(_CURSOR_NOTE, str(now))

    def versions(self) -> list[Version]:
        query = sa.select(*followed.c[Version._fields]).distinct().order_by(*followed.c[Version._fields])
        return [Version(*row) for row in self.ledger.database.rows(query)]

    def at_version(self, version: Version) -> list[Followed]:
        return self._where(*(followed.c[name] == value for name, value in version._asdict().items()))

    def of_person(self, person: str) -> list[Followed]:
        return self._where(followed.c.person == person)

    def with_news(self, person: str) -> list[Followed]:
        return self._where(followed.c.person == person, followed.c.found_at.is_not(None))

    def record(self, results: Mapping[Followed, Result]) -> None:
        """Stores what comparisons found. A change keeps the time at which it was first found."""
        with self.ledger.database.transaction() as connection:
            for given in sorted(results, key=lambda given: given.id):
                difference, version, checked_at = results[given]
                values = {**version._asdict(), "checked_at": checked_at}
                if difference.edits:
                    is_known = given.difference and given.difference.edits == difference.edits
                    values |= {
                        "difference": encoded(difference),
                        "found_at": given.found_at if is_known else time.time(),
                    }
                else:
                    values |= {"heard": encoded(difference.now), "difference": None, "found_at": None}
                connection.execute(given.update().values(values))

    def _where(self, *conditions: sa.ColumnElement[bool]) -> list[Followed]:
        query = followed.select().where(*conditions, followed.c.asked_at > oldest_kept())
        return list(map(Followed.of, self.ledger.database.rows(query.order_by(followed.c.id))))

    def _follow(self, connection: sa.Connection, person: str, answer: LedgerRow, record: AnswerRecord) -> None:
        is_same_question = (followed.c.person == person) & (followed.c.question_key == answer.question_key)
        if connection.scalar(sa.select(followed.c.id).where(is_same_question, followed.c.asked_at > answer.at)):
            return
        # An answer in a channel draws on fewer sources, and says nothing of what the others hold.
        connection.execute(followed.delete().where(is_same_question, followed.c.source.in_(["", *record.sources])))
        shared = {"person": person, "question": answer.question, "question_key": answer.question_key}
        times = dict.fromkeys(("asked_at", "heard_at", "checked_at"), answer.at)
        statements = [
            replace(heard, epoch=record.epoch, sequence=record.new_evidence.sequence)
            for number, line in enumerate(record.lines)
            for heard in self._heard(line, is_brief=number > 0)
        ]
        rows = [
            {"id": f"{answer.id}-{position:03}", "heard": encoded(heard), **Version.of(heard)._asdict()}
            for position, heard in enumerate(statements)
        ]
        if rows:
            connection.execute(followed.insert(), [row | shared | times for row in rows])

    def _heard(self, line: AnswerLine, *, is_brief: bool) -> Iterator[Heard]:
        """A statement is followed once for each of its passages, or else once for each document that it quotes."""
        statement = replace(line.statement, passages=())
        if self.shows_passages and line.statement.passages:
            for evidence, passage in zip(statement.evidence, line.statement.passages, strict=True):
                yield Heard(replace(statement, evidence=(evidence,)), passage.lines, line.entry, line.claim, is_brief)
        elif statement.evidence:
            for address in dict.fromkeys(statement.addresses):
                yield Heard(with_evidence_first(statement, address), (), line.entry, line.claim)
        elif line.entry:
            yield Heard(statement, (), line.entry, line.claim)


def _latest(rows: Sequence[LedgerRow]) -> Iterator[tuple[str, LedgerRow, AnswerRecord]]:
    """Yields each person's latest answer to each question."""
    latest = {}
    for row in sorted(rows, key=lambda row: row.at):
        try:
            record = AnswerRecord.decode(row.record)
        except msgspec.DecodeError:  # One damaged row must not stop everybody's news.
            log.warning("The record of answer %s is damaged, so changes to it will not be told", row.id)
            continue
        if (person := person_of(record.asker)) and row.question:
            latest[person, row.question_key] = row, record
    yield from ((person, *latest[person, key]) for person, key in sorted(latest))
