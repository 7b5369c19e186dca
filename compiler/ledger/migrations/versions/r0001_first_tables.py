"""The first tables."""

from alembic import op
from sqlalchemy import Boolean, Column, Double, Integer, Text

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "answers",
        Column("id", Text, primary_key=True),
        *(Column(name, Double, nullable=False) for name in ("at", "usd", "ms")),
        *(Column(name, Text, nullable=False) for name in ("question", "question_key", "checks", "record")),
        *(Column(name, Text) for name in ("category", "origin")),
        *(Column(name, Boolean, nullable=False) for name in ("private", "restricted")),
        *(Column(name, Integer, nullable=False) for name in ("model_calls", "stale")),
    )
    op.create_table(
        "ratings",
        *(Column(name, Text, primary_key=True) for name in ("answer", "rater")),
        Column("rating", Text, nullable=False),
        Column("subject", Text, nullable=False, index=True),
        Column("correction", Text),
        Column("at", Double, nullable=False),
    )
    op.create_table(
        "marks",
        *(Column(name, Text, primary_key=True) for name in ("question_key", "kind", "entry", "claim")),
        Column("at", Double, nullable=False),
    )
    for table, value in (("verdicts", "verdict"), ("notes", "value")):
        op.create_table(
            table,
            Column("key", Text, primary_key=True),
            Column(value, Text, nullable=False),
            Column("at", Double, nullable=False),
        )
    op.create_table(
        "writes",
        Column("id", Text, primary_key=True),
        Column("job", Text, nullable=False),
        Column("at", Double, nullable=False),
        Column("due", Double, index=True),
        Column("attempts", Integer, nullable=False),
        Column("outcome", Text),
    )
    op.create_table("spend", Column("day", Text, primary_key=True), Column("usd", Double, nullable=False))
