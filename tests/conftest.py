import os
from contextlib import nullcontext

import pytest
from hypothesis import HealthCheck, settings

from tests.caps import CAN_CAP, capped

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

CREDENTIALS = ("ANTHROPIC_", "FRESHWIKI_", "GITHUB_", "SLACK_", "NOTION_", "CONFLUENCE_", "GOOGLE_")


def pytest_configure():
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # its buffers and its spinning, on each core, would count against a cap


@pytest.hookimpl(wrapper=True, trylast=True)
def pytest_runtest_call(item):
    mark = item.get_closest_marker("capped")
    with capped(*mark.args, **mark.kwargs) if mark and CAN_CAP else nullcontext():
        return (yield)


@pytest.fixture(autouse=True, scope="session")
def no_real_credentials():
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith(CREDENTIALS)]:
            patch.delenv(name)
        patch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
        yield


@pytest.fixture
def project(tmp_path):
    from tests.project import Project

    with Project(tmp_path / "team") as project:
        yield project


@pytest.fixture(autouse=True)
def no_key_from_another_test(monkeypatch):
    monkeypatch.delenv("ANTHROPIC_API_KEY", raising=False)
