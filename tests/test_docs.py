"""The manual's examples run, its links lead somewhere, and what it says about the code and its tests is so."""

import ast
import builtins
import re
import subprocess
import sys
import tomllib
from collections import defaultdict
from functools import cache
from pathlib import Path
from pkgutil import resolve_name

import msgspec
import pytest

from freshwiki.config import settings

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").rglob("*.md"))]
PAGES_ABOUT_CODE = ["CONTRIBUTING.md", "docs/architecture.md", "docs/glossary.md"]
CODE_FOLDERS = ["compiler", "freshwiki", "lint", "sources", "tests", "wiki_branch"]


def blocks(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"))


def prose(page):
    return re.sub(r"(?ms)^(`{3,}).*?^\1|`[^`\n]*`", "", page.read_text(encoding="utf-8"))


def code_spans(page):
    """Returns the page's inline code, leaving out fenced blocks."""
    return re.findall(r"`([^`\n]+)`", re.sub(r"(?ms)^(`{3,}).*?^\1", "", page.read_text(encoding="utf-8")))


@cache
def members_by_class():
    """Returns the names of the methods and fields of each class in the repository. A type alias has none."""
    members = defaultdict(set)
    for file in (file for folder in CODE_FOLDERS for file in (ROOT / folder).rglob("*.py")):
        for node in ast.parse(file.read_text(encoding="utf-8")).body:
            if isinstance(node, ast.ClassDef):
                members[node.name].update(filter(None, map(member_name, ast.walk(node))))
            elif isinstance(node, ast.Assign):
                members.setdefault(ast.unparse(node.targets[0]), set())
    return dict(members)


def member_name(node):
    match node:
        case ast.FunctionDef(name=name) | ast.AsyncFunctionDef(name=name) | ast.AnnAssign(target=ast.Name(id=name)):
            return name
        case ast.Attribute(value=ast.Name(id="self"), attr=name, ctx=ast.Store()):
            return name
    return None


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
    tables = [
        value for value in vars(settings).values() if isinstance(value, type) and issubclass(value, settings.Table)
    ]
    keys = {field.name for table in tables for field in msgspec.structs.fields(table)} - {"options"}
    assert not [key for key in keys if not re.search(rf"[`\[{{ ]{key}(?:[`\].]| =)", manual)]


@pytest.mark.parametrize("name", PAGES_ABOUT_CODE)
def test_every_path_that_a_page_about_the_code_names_exists(name):
    """A path is written from the repository's root. Folders that are made later, such as `.venv/`, are exempt."""
    paths = [span for span in code_spans(ROOT / name) if re.fullmatch(r"[\w.-]+/[\w./-]*|\w+\.py", span)]
    assert not [path for path in paths if not path.startswith((".freshwiki/", ".venv/")) and not (ROOT / path).exists()]


@pytest.mark.parametrize("name", PAGES_ABOUT_CODE)
def test_every_class_and_member_that_a_page_about_the_code_names_exists(name):
    missing = []
    for span in code_spans(ROOT / name):
        if match := re.fullmatch(r"(_?[A-Z][a-z]\w*)(?:\.(\w+))?(?:\(.*\))?", span):
            class_name, member = match.groups()
            members = members_by_class().get(class_name)
            is_defined = members is not None and (member is None or member in members)
            if not is_defined and not hasattr(builtins, class_name):
                missing.append(span)
    assert not missing


@pytest.mark.parametrize(
    ("body", "fails"), [("pass", False), ("with suppress(ModelsUnavailable): no_models().prepare('reranker')", True)]
)
def test_a_quick_test_fails_if_it_asks_for_a_model_even_when_it_copes_without(tmp_path, body, fails):
    imports = "from contextlib import suppress\nfrom tests.compiler.small_models import ModelsUnavailable, no_models\n"
    (tmp_path / "test_example.py").write_text(f"{imports}def test_example():\n    {body}\n", encoding="utf-8")
    command = [sys.executable, "-m", "pytest", "-p", "tests.conftest", "--no-models", "--rootdir", tmp_path, tmp_path]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, encoding="utf-8")
    assert (done.returncode, "tried to load a model (reranker)" in done.stdout) == (int(fails), fails), done.stdout


@pytest.mark.parametrize(
    "name",
    [
        "freshwiki:Wiki",
        "freshwiki.errors:SourceError",
        "freshwiki.config.base:Table",
        *(f"freshwiki.sources.protocol:{name}" for name in ("Document", "Listing", "Missing", "Traits")),
        *(
            f"freshwiki.sources.convert:{name}"
            for name in ("to_markdown", "html_to_markdown", "title_of", "Unreadable")
        ),
    ],
)
def test_what_a_released_manual_told_people_to_import_is_still_there(name):
    assert callable(resolve_name(name))
