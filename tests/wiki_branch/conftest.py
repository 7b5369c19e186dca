import pytest

from tests.wiki_branch.kit import git, init, store


@pytest.fixture
def remote(tmp_path):
    return init(tmp_path / "remote.git", "--bare")


@pytest.fixture
def replica(tmp_path, remote):
    def make(name="bot", **settings):
        git(init(tmp_path / name), "remote", "add", "origin", remote)
        return store(tmp_path / name, remote="origin", **settings)

    return make
