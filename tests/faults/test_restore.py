"""The backup and restore that docs/deployment.md describes."""

import shutil
import sqlite3
import subprocess
from contextlib import closing

import pytest

from tests.faults.kit import bullets, use_database
from tests.project import ILL, Project, git


@pytest.fixture
def spare(tmp_path):
    with Project(tmp_path / "spare") as spare:
        yield spare


def leave_a_rating_pending(project):
    project.learn()
    answer = project.ask(ILL)
    (project.root / "hr").rename(project.root / "unmounted")
    assert project.wiki.rate(answer.id, "up").status == "pending"


def move_the_wiki(project, spare, folder):
    git(project.root, "bundle", "create", folder / "wiki.bundle", "wiki")
    shutil.rmtree(project.root)
    spare.git("fetch", folder / "wiki.bundle", "wiki:wiki")
    assert (bullets(spare), bullets(spare, "10am")) == (1, 0)
    assert (spare.wiki.sync(embed=False).pending, bullets(spare, "10am"), spare.ask().origin) == (0, 1, "wiki")


def test_from_sqlite_while_it_is_open(project, spare, tmp_path):
    leave_a_rating_pending(project)
    (spare.root / ".freshwiki").mkdir()
    with closing(sqlite3.connect(project.root / ".freshwiki/ledger.db")) as ledger:
        ledger.execute("vacuum into ?", [str(spare.root / ".freshwiki/ledger.db")])
    move_the_wiki(project, spare, tmp_path)


def test_from_postgresql(project, spare, tmp_path, postgres, database):
    use_database(project, database)
    leave_a_rating_pending(project)
    use_database(spare, empty := postgres.new_database())
    dump = tmp_path / "ledger.dump"
    subprocess.run(
        [postgres.programs / "pg_dump", "--format=custom", "--exclude-schema=dbos", "--file", dump, database],
        check=True,
    )
    subprocess.run([postgres.programs / "pg_restore", "--no-owner", "--dbname", empty, dump], check=True)
    move_the_wiki(project, spare, tmp_path)
