import pytest

from tests.interfaces.cli.shell import in_process
from tests.project import Project


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    return in_process(capsys)


@pytest.fixture
def project(tmp_path, run):
    with Project(tmp_path) as project:
        yield project
