"""The ledger's tables. A change here needs a migration, and a new REVISION."""

from sqlalchemy import Boolean, Column, Double, Integer, MetaData, Table, Text

REVISION = "0001"
metadata = MetaData()

answers = Table(
    "answers",
    metadata,
    Column("id", Text, primary_key=True),  # sorts by time, so it needs no second index
    Column("at", Double, nullable=False),
    Column("question", Text, nullable=False),
    Column("question_key", Text, nullable=False),
    Column("category", Text),
    Column("origin", Text),
    Column("private", Boolean, nullable=False),
    Column("restricted", Boolean, nullable=False),
    Column("usd", Double, nullable=False),
    Column("ms", Double, nullable=False),
    Column("model_calls", Integer, nullable=False),
    Column("checks", Text, nullable=False),  # its citations' checks, with spaces between
    Column("stale", Integer, nullable=False),  # claims found changed or gone
    Column("record", Text, nullable=False),
)

ratings = Table(
    "ratings",
    metadata,
    Column("answer", Text, primary_key=True),
    Column("rater", Text, primary_key=True),  # empty when nobody is signed in
    Column("rating", Text, nullable=False),
    Column("subject", Text, nullable=False, index=True),  # equal for answers that give one question the same claims
    Column("correction", Text),
    Column("at", Double, nullable=False),
)

marks = Table(
    "marks",
    metadata,
    Column("question_key", Text, primary_key=True),
    Column("kind", Text, primary_key=True),
    Column("entry", Text, primary_key=True),
    Column("claim", Text, primary_key=True),
    Column("at", Double, nullable=False),
)

verdicts = Table(
    "verdicts",
    metadata,
    Column("key", Text, primary_key=True),
    Column("verdict", Text, nullable=False),
    Column("at", Double, nullable=False),
)

writes = Table(
    "writes",
    metadata,
    Column("id", Text, primary_key=True),
    Column("job", Text, nullable=False),
    Column("at", Double, nullable=False),
    Column("due", Double, index=True),  # null once it is done
    Column("attempts", Integer, nullable=False),
    Column("outcome", Text),
)

spend = Table(
    "spend",
    metadata,
    Column("day", Text, primary_key=True),
    Column("usd", Double, nullable=False),
)

notes = Table(
    "notes",
    metadata,
    Column("key", Text, primary_key=True),
    Column("value", Text, nullable=False),
    Column("at", Double, nullable=False),
)
