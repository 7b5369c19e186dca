import subprocess
import sys
from pathlib import Path

import pytest

from freshwiki.errors import ConfigError, NotSetUpError
from freshwiki.sources.registry import source_for_location
from tests.fakes.git_host import write
from tests.sources.worlds.base import open_table

PLUGIN = """
from freshwiki.config.base import Table
from freshwiki.sources.protocol import Traits

class Tickets:
    class Settings(Table, frozen=True):
        project: str

    traits = Traits()

    def __init__(self, settings, context):
        self.settings, self.context = settings, context

    @staticmethod
    def table_for(location):
        return {"project": "OPS"} if location.startswith("https://tickets.") else None

    def close(self):
        pass
"""


@pytest.fixture
def install(tmp_path, monkeypatch):
    def install(target):
        points = f"[freshwiki.sources]\ntickets = {target}\n"
        files = {"tickets-1.dist-info/METADATA": "Name: tickets\n", "tickets-1.dist-info/entry_points.txt": points}
        write(tmp_path, files | {"tickets_plugin.py": PLUGIN})
        monkeypatch.syspath_prepend(tmp_path)

    return install


@pytest.mark.parametrize(
    ("kind", "options", "message"),
    [
        ("foldr", {}, "Did you mean 'folder'"),
        ("folder", {}, r"\[sources.docs\] has no 'path'"),
        ("folder", {"path": "x", "exclud": []}, "Did you mean 'exclude'"),
        ("folder", {"path": "x", "audiance": "team"}, "Did you mean 'audience'"),
    ],
)
def test_a_wrong_table_names_its_fix(tmp_path, kind, options, message):
    with pytest.raises(ConfigError, match=message):
        open_table(tmp_path, kind, **options)


def test_a_plugin_is_found_by_its_entry_point(tmp_path, install):
    install("tickets_plugin:Tickets")
    with pytest.raises(ConfigError, match="who may read it"):
        open_table(tmp_path, "tickets", project="OPS")
    source = open_table(tmp_path, "tickets", audience=("managers",), project="OPS")
    assert source.settings.project == "OPS" and not source.context.team_wide
    assert source.context.cache == tmp_path / ".freshwiki/cache/sources/docs"
    assert source_for_location("https://tickets.example.com/OPS") == {"kind": "tickets", "project": "OPS"}


def test_the_manuals_example_works(tmp_path, install):
    manual = (Path(__file__).parents[2] / "docs/sources/custom.md").read_text(encoding="utf-8")
    example = manual.split("```python\n")[1].split("```")[0]
    write(tmp_path, {"glossary_source.py": example, "terms.json": '{"SLA": "A promise of uptime."}'})
    install("glossary_source:GlossarySource")
    source = open_table(tmp_path, "tickets", file="terms.json")
    (listing,) = source.changes(None)
    assert source.fetch("SLA").text == "# SLA\n\nA promise of uptime.\n"
    assert source.revisions(listing.tokens) == listing.tokens == {"SLA": source.fetch("SLA").token}
    assert source.fetch("KPI").reason == "gone" and not source.diagnose()
    (tmp_path / "terms.json").unlink()
    assert source.revisions(listing.tokens)["SLA"].reason == "unreachable" and source.diagnose()


def test_a_broken_plugin_is_named(tmp_path, install):
    install("tickets_plugin:Missing")
    with pytest.raises(NotSetUpError, match="plugin for 'tickets'"):
        open_table(tmp_path, "tickets")


@pytest.mark.parametrize(
    ("location", "options"),
    [
        ("git@example.com:acme/book.git", {"repo": "git@example.com:acme/book.git"}),
        ("https://me:hunter2@example.com/book.git", {"repo": "https://example.com/book.git"}),
        (
            "https://github.com/a/b/tree/v2/my%20docs",
            {"repo": "https://github.com/a/b", "ref": "v2", "path": "my docs"},
        ),
        (
            "https://gitlab.com/a/b/c/-/blob/v2/x.md?ref_type=heads",
            {"repo": "https://gitlab.com/a/b/c", "ref": "v2", "include": ["/x.md"]},
        ),
    ],
)
def test_a_pasted_repository(location, options):
    assert source_for_location(location) == {"kind": "git", **options}


def test_other_pasted_locations(tmp_path):
    assert source_for_location(str(tmp_path)) == {"kind": "folder", "path": str(tmp_path)}
    assert source_for_location("https://github.com/acme/book/issues/1")["kind"] == "web"
    assert source_for_location(str(tmp_path / "absent")) is None


def test_reading_a_folder_imports_nothing_heavy(tmp_path):
    write(tmp_path, {"a.md": "# A\n"})
    script = f"""
import pathlib, sys
from freshwiki.config.settings import *
from freshwiki.sources.registry import open_source
table = SourceSettings("folder", options=dict(path="."))
source = open_source("docs", Config(pathlib.Path({str(tmp_path)!r}, "x"), Settings(sources=dict(docs=table))))
print(source.fetch("a.md").title, *sys.modules.keys() & {{"pathspec", "httpx", "git", "yaml"}})
"""
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "A\n"
