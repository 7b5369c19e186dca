"""The sources of each answer, totals of forgotten answers, reservations, sign-in sessions, and which notes expire."""

import json
from collections import defaultdict

import sqlalchemy as sa
from alembic import op
from sqlalchemy import Boolean, Column, Double, Integer, Text

revision = "0002"
down_revision = "0001"

BATCH = 500


def upgrade() -> None:
    op.add_column("answers", Column("sources", Text, nullable=False, server_default="?"))
    _fill_sources(op.get_bind())
    op.add_column("marks", Column("answer", Text))
    op.create_index("ix_marks_entry", "marks", ["entry"])
    op.create_table(
        "totals",
        Column("day", Integer, primary_key=True, autoincrement=False),
        Column("sources", Text, primary_key=True),
        *(Column(name, Text, primary_key=True) for name in ("origin", "checks")),
        *(Column(name, Integer, nullable=False) for name in ("answers", "stale", "rated_up", "rated_down")),
        *(Column(name, Double, nullable=False) for name in ("usd", "ms")),
    )
    op.create_table(
        "reservations",
        Column("id", Text, primary_key=True),
        *(Column(name, Double, nullable=False) for name in ("usd", "at", "expires")),
    )
    op.create_table(
        "sessions",
        Column("key", Text, primary_key=True),
        Column("email", Text, nullable=False),
        Column("expires", Double, nullable=False),
    )
    op.add_column("notes", Column("expires", Boolean, nullable=False, server_default=sa.true()))
    _keep_lasting_notes(op.get_bind())


def _keep_lasting_notes(connection: sa.Connection) -> None:
    """Before this revision, only the start of a note's key showed that it was a short-lived one."""
    notes = sa.table("notes", sa.column("key", Text), sa.column("expires", Boolean))
    is_short_lived = notes.c.key.startswith("event:") | notes.c.key.startswith("slack:")
    connection.execute(notes.update().where(~is_short_lived).values(expires=False))


def _fill_sources(connection: sa.Connection) -> None:
    """In batches, so that a large ledger needs little memory and no statement outlasts the reply deadline."""
    answers = sa.table("answers", sa.column("id"), sa.column("record"), sa.column("sources"))
    batch, last = sa.select(answers.c.id, answers.c.record).order_by(answers.c.id).limit(BATCH), ""
    while rows := connection.execute(batch.where(answers.c.id > last)).all():
        ids_by_sources = defaultdict(list)
        for id, record in rows:
            ids_by_sources[_cited(record)].append(id)
        for sources, ids in ids_by_sources.items():
            connection.execute(answers.update().where(answers.c.id.in_(ids)).values(sources=sources))
        last = rows[-1].id


def _cited(record: str) -> str:
    try:
        return " ".join(sorted(json.loads(record)["cited"]))
    except (ValueError, KeyError, TypeError):  # one damaged row must not keep the ledger from opening
        return "?"
