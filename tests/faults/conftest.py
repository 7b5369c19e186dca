import pytest
import sqlalchemy as sa

from freshwiki.compiler.ledger.database import database_url
from tests.faults.kit import Remote, use_database
from tests.faults.postgres import started


@pytest.fixture
def remote(tmp_path, project):
    remote = Remote(tmp_path / "remote.git")
    remote.serve(project)
    return remote


@pytest.fixture(scope="session")
def postgres():
    with started() as server:
        yield server


@pytest.fixture
def database(postgres, monkeypatch):
    """The URL of an empty PostgreSQL database. Its password is in the environment, as in a deployment."""
    monkeypatch.setenv("PGPASSWORD", postgres.password)
    return postgres.new_database()


@pytest.fixture
def on_postgres(project, database):
    use_database(project, database)
    return database


@pytest.fixture(params=["sqlite", "postgresql"])
def engine(request, project):
    """An SQLAlchemy engine for the project's ledger, which is still empty."""
    state = project.root / ".freshwiki"
    state.mkdir()
    url = request.getfixturevalue("on_postgres") if request.param == "postgresql" else None
    return sa.create_engine(database_url(url, state), poolclass=sa.NullPool)
