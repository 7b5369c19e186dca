"""All the SQL that the lint runs on the ledger's tables."""

import time
from collections import Counter
from typing import NamedTuple

import msgspec
import sqlalchemy as sa

from freshwiki.compiler.learn.jobs import CorrectJob
from freshwiki.compiler.learn.question_links import FiledClaim
from freshwiki.compiler.learn.record import AnswerRecord
from freshwiki.compiler.ledger.ledger import Ledger
from freshwiki.compiler.ledger.tables import answers, marks, ratings, requests, writes
from freshwiki.compiler.results import Change

RECENT_SECONDS = 90 * 24 * 3600
MAX_RECENT_ANSWERS = 20_000


class CorrectedAnswer(NamedTuple):
    """An answer, with the correction that one person gave for it."""

    id: str
    question: str
    category: str | None
    is_private: bool
    record: AnswerRecord
    rater: str
    correction: str
    outcome: str | None
    """The message of the job that looked for the correction in the sources, or None if no such job has finished."""


def has_answers(ledger: Ledger) -> bool:
    return bool(ledger.database.rows(sa.select(answers.c.id).limit(1)))


def recent_uses(ledger: Ledger) -> Counter[str]:
    """Counts, for each entry's path, the recent answers that drew on it."""
    latest = (
        sa.select(answers.c.record, answers.c.at).order_by(answers.c.id.desc()).limit(MAX_RECENT_ANSWERS).subquery()
    )
    rows = ledger.database.rows(sa.select(latest.c.record).where(latest.c.at > time.time() - RECENT_SECONDS))
    records = (msgspec.json.decode(row.record, type=AnswerRecord) for row in rows)
    return Counter(path for record in records for path in entries_used(record))


def entries_used(record: AnswerRecord) -> list[str]:
    return list(dict.fromkeys(line.entry for line in record.lines if line.entry))


def recent_corrections(ledger: Ledger) -> list[CorrectedAnswer]:
    """Leaves out those that an owner has dealt with in the inbox."""
    job_id_prefix = CorrectJob("", "").id
    is_its_job = writes.c.id == sa.literal(job_id_prefix) + answers.c.id
    is_its_request = (requests.c.answer == answers.c.id) & (requests.c.text == ratings.c.correction)
    is_closed = sa.exists().where(is_its_request, requests.c.state != "open")
    query = (
        sa.select(answers, ratings.c.rater, ratings.c.correction, writes.c.outcome)
        .select_from(ratings.join(answers, answers.c.id == ratings.c.answer).outerjoin(writes, is_its_job))
        .where(ratings.c.correction.is_not(None), ratings.c.at > time.time() - RECENT_SECONDS, ~is_closed)
    )
    return [
        CorrectedAnswer(
            id=row.id,
            question=row.question,
            category=row.category,
            is_private=row.private,
            record=msgspec.json.decode(row.record, type=AnswerRecord),
            rater=row.rater,
            correction=row.correction,
            outcome=msgspec.json.decode(row.outcome, type=Change).message if row.outcome else None,
        )
        for row in ledger.database.rows(query)
    ]


def move_wordings(ledger: Ledger, old: FiledClaim, new: FiledClaim) -> None:
    """Leads the questions that were asked in private to a claim's new place. Only the ledger knows those questions."""
    old_place = {"entry": old.entry.name, "claim": old.claim.cites[0].id}
    new_place = {"entry": new.entry.name, "claim": new.claim.cites[0].id}
    is_linked = sa.and_(
        marks.c.kind != "doubt", marks.c.entry == old_place["entry"], marks.c.claim == old_place["claim"]
    )
    with ledger.database.transaction() as connection:
        for row in connection.execute(sa.select(marks).where(is_linked)).mappings().all():
            connection.execute(ledger.database.upsert(marks, replace=True), {**row, **new_place})
        if old_place != new_place:
            connection.execute(marks.delete().where(is_linked))
