"""A ledger that release 0.1.0 made and filled opens whole, on SQLite and on PostgreSQL."""

import json
import time
from pathlib import Path

import pytest
import sqlalchemy as sa
from alembic import command, config

from freshwiki.compiler.ledger import migrations, tables
from freshwiki.compiler.ledger.ledger import new_answer_id
from freshwiki.compiler.questions import question_key
from tests.faults.kit import bullets
from tests.project import HOLIDAY, Project


def old_answer(record, **more):
    row = {"id": new_answer_id(), "at": time.time(), "question": HOLIDAY, "question_key": question_key(HOLIDAY)}
    row |= {"category": "people", "origin": "sources", "private": False, "restricted": False, "checks": "live"}
    return row | {"usd": 0.25, "ms": 8.0, "model_calls": 1, "stale": 0, "record": record} | more


@pytest.fixture
def released(engine):
    """The tables of an empty ledger with the released schema."""
    with engine.begin() as connection:
        settings = config.Config(attributes={"connection": connection})
        settings.set_main_option("script_location", str(Path(migrations.__file__).parent))
        command.upgrade(settings, "0001")
        (metadata := sa.MetaData()).reflect(connection)
    return {name: table for name, table in metadata.tables.items() if name != "alembic_version"}


def contents(engine, released):
    with engine.begin() as connection:
        return {name: set(connection.execute(table.select())) for name, table in released.items()}


def test_every_row_is_kept_and_a_pending_rating_is_written(project, engine, released, tmp_path):
    with Project(tmp_path / "other") as other:
        rated = old_answer(other.ledger.answer(other.ask().id).record)
    cited = {'{"cited": ["runbooks", "hr"]}': "hr runbooks", '{"cited": []}': "", "{damaged": tables.UNKNOWN_SOURCES}
    now, job = time.time(), json.dumps({"type": "Distil", "answer": rated["id"], "ups": 1})
    rows = {
        "answers": [rated, *(old_answer(record) for record in cited for _ in range(400))],
        "ratings": [{"answer": rated["id"], "rater": "", "rating": "up", "subject": "s", "at": now}],
        "marks": [{"question_key": "k", "kind": "doubt", "entry": "", "claim": "c", "at": now}],
        "verdicts": [{"key": "k", "verdict": "{}", "at": now}],
        "notes": [{"key": "k", "value": "v", "at": now}],
        "spend": [{"day": time.strftime("%Y-%m-%d", time.gmtime()), "usd": 1.5}],
        "writes": [{"id": f"distil:{rated['id']}", "job": job, "at": now, "due": now, "attempts": 900}],
    }
    rows["writes"][0]["outcome"] = '{"status":"pending","commit":null,"entries":[],"message":"KeyError(\'x\')"}'
    with engine.begin() as connection:
        for name, table in released.items():
            connection.execute(table.insert(), rows[name])
    before = contents(engine, released)

    stats = project.wiki.stats()

    assert contents(engine, released) == before
    assert (stats.rated_up, stats.usd, len(stats.failing_writes)) == (1, 1.5, 1)
    filled = project.ledger.database.rows(sa.select(*tables.answers.c["record", "sources"]).distinct())
    assert dict(filled) == cited | {rated["record"]: "hr"}
    assert (project.wiki.sync(embed=False).pending, bullets(project)) == (0, 1)


def test_a_replica_that_is_not_yet_upgraded_can_still_record_an_answer(project, engine, released):
    ledger, old_row = project.ledger, old_answer("{}")
    with engine.begin() as connection:
        connection.execute(released["answers"].insert(), old_row)
    assert ledger.answer(old_row["id"]).sources == tables.UNKNOWN_SOURCES
    assert ledger.answer(project.ask().id).sources == "hr"
