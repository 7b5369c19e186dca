import os

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

CREDENTIALS = ("ANTHROPIC_", "FRESHWIKI_", "GITHUB_", "SLACK_", "NOTION_", "CONFLUENCE_", "GOOGLE_")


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
