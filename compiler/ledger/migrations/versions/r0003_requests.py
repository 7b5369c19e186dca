"""What people ask of a category's owners."""

from alembic import op
from sqlalchemy import Boolean, Column, Double, Text

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.create_table(
        "requests",
        Column("id", Text, primary_key=True),
        Column("item", Text, nullable=False, index=True),
        *(Column(name, Text, nullable=False) for name in ("kind", "category", "question", "question_key")),
        Column("private", Boolean, nullable=False),
        *(Column(name, Text, nullable=False) for name in ("origin", "person", "text")),
        Column("answer", Text),
        Column("until", Double),
        Column("at", Double, nullable=False),
        Column("state", Text, nullable=False, index=True),
        Column("outcome", Text),
    )
