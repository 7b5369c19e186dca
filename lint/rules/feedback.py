"""What people made of the answers. Only the ledger of whatever gave those answers knows."""

import time
from collections import Counter
from collections.abc import Iterator

import msgspec
import sqlalchemy as sa

from freshwiki.compiler.learn.jobs import NO_SUPPORT, CorrectJob
from freshwiki.compiler.learn.record import AnswerRecord
from freshwiki.compiler.ledger.ledger import Ledger
from freshwiki.compiler.ledger.tables import answers, ratings, writes
from freshwiki.compiler.privacy.provenance import Provenance
from freshwiki.compiler.results import Change
from freshwiki.sources.secrets import looks_like_credential
from freshwiki.words import counted

from ..checked_wiki import CheckedWiki
from ..reports.report import Exhibit
from .problem import Problem

SKIPPED = "Skipped rated-down and correction, and ranked without use: this machine's ledger holds no answers."
RECENT_SECONDS = 90 * 24 * 3600
RECENT_ANSWERS = 20_000


def has_answers(ledger: Ledger) -> bool:
    return bool(ledger.database.rows(sa.select(answers.c.id).limit(1)))


def uses(ledger: Ledger) -> Counter[str]:
    """For each entry's path, the recent answers that drew on it."""
    recent = sa.select(answers.c.record, answers.c.at).order_by(answers.c.id.desc()).limit(RECENT_ANSWERS).subquery()
    rows = ledger.database.rows(sa.select(recent.c.record).where(recent.c.at > time.time() - RECENT_SECONDS))
    return Counter(path for (record,) in rows for path in _entries(msgspec.json.decode(record, type=AnswerRecord)))


def rated_down(wiki: CheckedWiki) -> Iterator[Problem]:
    doubts = wiki.workspace.ledger.doubts()
    for one in wiki.claims():
        if one.claim.key in doubts and one.state in ("holds", "uncited"):
            evidence = one.now.evidence if one.now else ()
            yield Problem(
                "rated-down",
                (one.entry.path,),
                f"It stands rated down for {counted(doubts[one.claim.key], 'question')}.",
                [one.entry.name, one.claim.text],
                "If the source is wrong, edit the source. If the claim misses the question, remove that question.",
                (Exhibit("wiki", one.claim.text, *((evidence[0].place, evidence[0].url) if evidence else ())),),
            )


def corrections(wiki: CheckedWiki) -> Iterator[Problem]:
    """Those that no source supports. Nothing that was said in private is repeated, nor who said it."""
    looked_again = writes.c.id == sa.literal(CorrectJob("", "").id) + answers.c.id
    query = (
        sa.select(answers, ratings.c.rater, ratings.c.correction, writes.c.outcome)
        .select_from(ratings.join(answers, answers.c.id == ratings.c.answer).outerjoin(writes, looked_again))
        .where(ratings.c.correction.is_not(None), ratings.c.at > time.time() - RECENT_SECONDS)
    )
    for row in wiki.workspace.ledger.database.rows(query):
        outcome = row.outcome and msgspec.json.decode(row.outcome, type=Change).message
        if row.category and outcome != NO_SUPPORT:
            continue
        record = msgspec.json.decode(row.record, type=AnswerRecord)
        said = [
            Exhibit("answer", one.statement.text, *(it for e in one.statement.evidence[:1] for it in (e.place, e.url)))
            for one in record.lines
        ]
        exhibits = (
            said if row.private else [Exhibit("question", row.question), *said, Exhibit("correction", row.correction)]
        )
        who = "In private, someone" if row.private else row.rater or "Someone who was not signed in"
        yield Problem(
            "correction",
            tuple(path for path in _entries(record) if path in wiki.entries),
            f"{who} corrected an answer, and no source supports it.",
            [row.id, row.rater, row.correction],
            "If they are right, edit the source. Then, or otherwise, dismiss this.",
            tuple(exhibit for exhibit in exhibits if not looks_like_credential(exhibit.text)),
            # The correction is in a person's own words, which may draw on any source that their question could.
            provenance=Provenance.combined([record.provenance, Provenance(frozenset(record.sources))]),
        )


def _entries(record: AnswerRecord) -> list[str]:
    return list(dict.fromkeys(said.entry for said in record.lines if said.entry))
