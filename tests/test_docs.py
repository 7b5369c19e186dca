"""The manual's examples run, and its links lead somewhere."""

import re
import tomllib
from pathlib import Path

import msgspec
import pytest

from freshwiki.config import settings

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def blocks(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"))


def prose(page):
    return re.sub(r"(?ms)^(`{3,}).*?^\1|`[^`\n]*`", "", page.read_text(encoding="utf-8"))


def test_the_python_example_runs(project, monkeypatch, capsys):
    monkeypatch.chdir(project.root)
    exec(blocks(ROOT / "docs/python.md", "python")[0])
    assert re.search(r"25 days.*leave\.md.*\ncommitted \['people/", capsys.readouterr().out)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_links_lead_somewhere_and_config_examples_parse(page):
    for path, _, anchor in (link.partition("#") for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", prose(page))):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text(encoding="utf-8"))
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]
    for block in blocks(page, "toml"):
        assert tomllib.loads(block)


def test_every_key_of_the_config_is_documented():
    manual = "".join(page.read_text(encoding="utf-8") for page in PAGES)
    tables = [one for one in vars(settings).values() if isinstance(one, type) and issubclass(one, settings.Table)]
    keys = {field.name for table in tables for field in msgspec.structs.fields(table)} - {"options"}
    assert not [key for key in keys if not re.search(rf"[`\[{{ ]{key}(?:[`\].]| =)", manual)]
