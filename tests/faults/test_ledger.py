"""The ledger's schema and connections, on SQLite and on PostgreSQL."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from freshwiki.compiler.ledger import tables
from freshwiki.compiler.ledger.database import upgrade
from freshwiki.errors import ServiceError
from tests.faults.kit import bullets
from tests.faults.processes import Running, run
from tests.project import HOLIDAY, ILL


def test_the_migrations_give_exactly_the_tables_of_a_new_ledger(project, engine):
    with engine.begin() as connection:
        upgrade(connection)
        context = MigrationContext.configure(connection, opts={"compare_type": True, "compare_server_default": True})
        assert (compare_metadata(context, tables.metadata), context.get_current_revision()) == ([], tables.REVISION)
        for name, table in tables.metadata.tables.items():  # Alembic does not compare these
            assert sa.inspect(connection).get_pk_constraint(name)["constrained_columns"] == table.primary_key.c.keys()
    assert project.learn().status == "committed"


def test_a_ledger_of_a_newer_release_is_refused_and_left_alone(project, engine):
    project.wiki.stats()
    with engine.begin() as connection:
        connection.exec_driver_sql("update alembic_version set version_num = '9999'")
    assert "newer freshwiki" in run(project, "ask", HOLIDAY).refusal(3)
    with engine.begin() as connection:
        assert connection.exec_driver_sql("select version_num from alembic_version").all() == [("9999",)]


def test_many_processes_may_create_it_at_once(project, engine):
    start = time.time() + 1.5
    crowd = [Running(project, "stats", "--json", fault=(wait_until, start)) for _ in range(6)]
    assert [(done.status, done.err) for done in map(Running.wait, crowd)] == [(0, "")] * 6
    with engine.begin() as connection:
        assert connection.exec_driver_sql("select version_num from alembic_version").all() == [(tables.REVISION,)]


def wait_until(moment):
    time.sleep(max(0, moment - time.time()))


def test_a_database_that_is_down_is_one_line_and_its_return_needs_no_restart(project, postgres, on_postgres):
    answer = project.ask()
    with postgres.down():
        assert "database server" in run(project, "ask", HOLIDAY).refusal(4)
        with pytest.raises(ServiceError, match="database server"):
            project.wiki.rate(answer.id, "up")
    assert project.wiki.rate(answer.id, "up").status == "committed"
    with postgres.down():
        pass
    assert project.ask().origin == "wiki"


def test_a_wrong_password_is_one_line_that_does_not_show_it(project, on_postgres, monkeypatch):
    monkeypatch.setenv("PGPASSWORD", "not-the-one")
    told = run(project, "ask", HOLIDAY).refusal(4)
    assert "password" in told and "not-the-one" not in told


@pytest.mark.capped
def test_a_hung_server_fails_every_question_and_holds_none(project, postgres, on_postgres, monkeypatch):
    project.learn()
    unrated = project.ask(ILL)
    project.restart()
    monkeypatch.setattr("freshwiki.compiler.ledger.postgres.REPLY_SECONDS", 1)
    monkeypatch.setattr("freshwiki.compiler.ledger.postgres.CONNECT_SECONDS", 2)
    project.ask()
    with ThreadPoolExecutor(30) as pool, postgres.frozen():
        for asking in [pool.submit(project.ask) for _ in range(30)]:
            assert isinstance(asking.exception(30), ServiceError)
    assert project.wiki.rate(unrated.id, "up").status == "committed" and bullets(project, "10am") == 1


@pytest.mark.capped
def test_a_statement_that_waits_on_a_lock_holds_up_no_other(project, postgres, on_postgres):
    project.learn()
    ledger = project.ledger
    ledger.settle("first", 0.25)
    with ThreadPoolExecutor() as pool, postgres.connect(on_postgres) as other, other.transaction():
        other.execute("select * from spend for update")
        waiting = pool.submit(ledger.settle, "second", 0.5)
        assert project.ask().origin == "wiki" and not waiting.done()
    assert project.wiki.stats().usd == 0.75
