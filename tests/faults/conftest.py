import pytest

from tests.faults.kit import Remote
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
    """The URL of an empty one. Its password is given as a deployment gives it."""
    monkeypatch.setenv("PGPASSWORD", postgres.password)
    return postgres.new_database()
