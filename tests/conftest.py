import os
from contextlib import nullcontext, suppress
from pathlib import Path
from typing import get_args

import pytest
from hypothesis import HealthCheck, settings

from freshwiki.compiler.models import Models, ModelsUnavailable, Role
from freshwiki.compiler.models.origin import Origin
from freshwiki.config.settings import ModelSettings
from tests.caps import CAN_CAP, capped

pytest_plugins = ["tests.fakes.spec_summary"]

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


@pytest.fixture(autouse=True, scope="session")
def models_on_disk():
    """Or whichever test came first on a fresh machine would see the download, in its output and its deadlines."""
    settings = ModelSettings()
    for role in get_args(Role):
        if not Origin.find(role, getattr(settings, role), Path()).home.exists():
            with suppress(ModelsUnavailable):  # the tests that need it say so
                Models(settings).prepare(role)


@pytest.fixture
def project(tmp_path):
    from tests.project import Project

    with Project(tmp_path / "team") as project:
        yield project


@pytest.fixture(autouse=True)
def no_key_from_another_test(monkeypatch):
    monkeypatch.delenv("ANTHROPIC_API_KEY", raising=False)
