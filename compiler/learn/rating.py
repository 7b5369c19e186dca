"""Stores a rating, and starts what follows from it."""

from typing import NamedTuple

import msgspec

from freshwiki.errors import NotFoundError, UsageError

from ..freshness.evidence import key_of
from ..ledger.database import Row
from ..privacy.visibility import Visibility
from ..questions import clean
from ..results import Change, Rating
from ..workspace import Workspace
from .distil import cast_doubts, lift_doubts, rated_claims
from .record import AnswerRecord
from .write_queue import Correct, Distil, WriteQueue, job_id

MAX_ID_CHARS = 64


class Rater(NamedTuple):
    address: str | None
    was_shown: bool


def _rateable(workspace: Workspace, id: str, rater: Rater) -> tuple[Row, AnswerRecord]:
    """An answer that this person could not have been shown does not exist for them."""
    row = workspace.ledger.answer(id) if id.isalnum() and id.isascii() else None
    if row is not None:
        record = msgspec.json.decode(row.record, type=AnswerRecord)
        is_theirs = rater.was_shown or (record.asker or "").casefold() == (rater.address or "").casefold()
        if (is_theirs or not row.private) and workspace.audiences.of(rater.address).may_read(record.provenance.sources):
            return row, record
    raise NotFoundError(
        f"There is no answer {id[:MAX_ID_CHARS]!r}. Use the id that `ask` gave, as the person who asked."
    )


def rate(
    workspace: Workspace, writer: WriteQueue, id: str, rating: Rating, correction: str | None, rater: Rater
) -> Change:
    if rating not in ("up", "down"):
        raise UsageError(f"A rating is 'up' or 'down', not {rating!r}.")
    correction = clean(correction, "correction") if correction and correction.strip() else None
    if correction and rating == "up":
        raise UsageError("A correction goes with a down rating. Leave it out, or rate the answer down.")
    answer, record = _rateable(workspace, id, rater)
    texts = [said.statement.text for said in record.said]
    quotes = [evidence.quote for said in record.said for evidence in said.statement.evidence]
    subject = key_of([answer.question_key, *sorted(quotes or texts)])
    ups = workspace.ledger.record_rating(id, (rater.address or "").strip().casefold(), rating, subject, correction)

    if rating == "down":
        cast_doubts(workspace, answer.question_key, record.said)
        if correction and answer.category:
            return writer.submit(Correct(id, correction))
        return Change("nothing", message="Noted. This question goes back to the sources until its answer is mended.")

    needed = workspace.settings.wiki.up_ratings
    if not record.said:
        return Change("nothing", message="That answer has no claims to keep.")
    if ups < needed:
        return Change("nothing", message=f"Noted. It is kept once {needed} people have rated it up; {ups} so far.")
    lift_doubts(workspace, answer.question_key, rated_claims(record.said))
    return writer.submit(Distil(id, ups))


def outcome(workspace: Workspace, writer: WriteQueue, id: str, rater: Rater) -> Change:
    """What has come of an answer's latest rating."""
    _, record = _rateable(workspace, id, rater)
    rows = [row for job in (Distil(id, 0), Correct(id, "")) if (row := workspace.ledger.write(job_id(job)))]
    change = (writer.outcome(max(rows, key=lambda row: row.at).id) if rows else None) or Change("nothing")
    is_open = Visibility.for_lists(workspace, workspace.audiences.of(rater.address)).allows(record.provenance)
    return change if is_open else Change(change.status)
