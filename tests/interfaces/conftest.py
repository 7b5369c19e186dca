import pytest

from tests.interfaces.guarded import guarded_server


@pytest.fixture(scope="package")
def guarded(tmp_path_factory):
    with guarded_server(tmp_path_factory.mktemp("guarded")) as server:
        yield server
