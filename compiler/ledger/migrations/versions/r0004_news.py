"""What each person was told, the updates that they have had, and when they were last sent any."""

from alembic import op
from sqlalchemy import Boolean, Column, Double, Text

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.add_column("answers", Column("followed", Boolean))
    op.create_table(
        "followed",
        Column("id", Text, primary_key=True),
        *(Column(name, Text, nullable=False) for name in ("person", "question", "question_key")),
        *(Column(name, Double, nullable=False) for name in ("asked_at", "heard_at")),
        *(Column(name, Text, nullable=False) for name in ("heard", "source", "document", "digest")),
        Column("checked_at", Double, nullable=False),
        Column("difference", Text),
        Column("found_at", Double, index=True),
    )
    op.create_index("ix_followed_person", "followed", ["person", "question_key"])
    op.create_index("ix_followed_document", "followed", ["source", "document", "digest"])
    op.create_table(
        "updates",
        *(Column(name, Text, primary_key=True) for name in ("person", "key")),
        *(Column(name, Double, nullable=False) for name in ("at", "asked_at")),
        *(Column(name, Text, nullable=False) for name in ("content", "provenance")),
        Column("seen", Boolean, nullable=False),
        Column("sent", Boolean, nullable=False),
    )
    op.create_table(
        "recipients",
        Column("name", Text, primary_key=True),
        Column("is_on", Boolean, nullable=False),
        Column("due", Double, nullable=False),
    )
