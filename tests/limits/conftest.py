import socket
import time
from types import SimpleNamespace

import pytest

from freshwiki.sources.net import http, pacing
from tests.fakes.site import only_ours
from tests.limits.kit import Clock
from tests.sources.conftest import patient_clients
from tests.wiki_branch.conftest import remote, replica

__all__ = ["patient_clients", "remote", "replica"]


@pytest.fixture
def start(project, monkeypatch):
    """Starts a world of tests/sources/worlds beside the project."""

    def start(kind):
        world = kind(project.root, project, monkeypatch)
        world.start()
        return world

    return start


@pytest.fixture
def site(monkeypatch):
    with only_ours(monkeypatch) as network:
        yield network.site()


@pytest.fixture
def clock(monkeypatch):
    """A fake of the clock that paces requests and times the pauses after a service fails."""
    clock = Clock()
    monkeypatch.setattr(pacing, "time", clock)
    return clock


@pytest.fixture
def waits(monkeypatch):
    """Collects the seconds for which requests would have slept."""
    waits = []
    monkeypatch.setattr(http, "time", SimpleNamespace(monotonic=time.monotonic, sleep=waits.append))
    return waits


@pytest.fixture
def silent():
    """The address of a server that takes connections and says nothing."""
    with socket.create_server(("127.0.0.1", 0)) as server:
        yield f"127.0.0.1:{server.getsockname()[1]}"
