"""Whatever happens to the cache, the next answer is current and the wiki is untouched."""

import random
import shutil
import sqlite3
from contextlib import closing

import pytest

from tests.compiler.small_models import real_models
from tests.faults.kit import bullets
from tests.faults.processes import run
from tests.project import HANDBOOK, HOLIDAY, ILL, LEAVE, ROLLBACK, Project, git


def delete(path):
    shutil.rmtree(path) if path.is_dir() else path.unlink()


def in_place(change):
    def damage(path):
        for file in [one for one in (path, *path.rglob("*")) if one.is_file()]:
            data = change(file.read_bytes())
            file.chmod(0o644)
            with file.open("r+b") as opened:
                opened.write(data)
                opened.truncate()

    return damage


def noise(data):
    return random.Random(0).randbytes(len(data))


def middle(data):
    third = len(data) // 3
    return data[:third] + noise(data[third : 2 * third]) + data[2 * third :]


overwrite, spoil, halve, empty = map(in_place, (noise, middle, lambda data: data[: len(data) // 2], lambda _: b""))

BETWEEN_RUNS = {
    "all deleted": ("", delete),
    "all overwritten": ("", overwrite),
    "database deleted": ("*/cache.db", delete),
    "database spoilt": ("*/cache.db", spoil),
    "database halved": ("*/cache.db", halve),
    "database emptied": ("*/cache.db", empty),
    "index deleted": ("*/passages", delete),
    "index overwritten": ("*/passages", overwrite),
    "segments deleted": ("*/*/*.idx", delete),
    "postings overwritten": ("*/*/*.idx", overwrite),
    "terms spoilt": ("*/*/*.term", spoil),
    "ids spoilt": ("*/*/*.fast", spoil),
    "segments emptied": ("*/*/*.term", empty),
}
WHILE_RUNNING = ["all deleted", "database deleted", "index deleted", "index overwritten", "segments deleted"]


def harm(project, how):
    pattern, damage = BETWEEN_RUNS[how]
    cache = project.root / ".freshwiki/cache"
    paths = list(cache.glob(pattern)) if pattern else [cache]
    assert paths
    for path in paths:
        damage(path)


@pytest.mark.parametrize("how", BETWEEN_RUNS)
def test_a_cache_damaged_between_runs_is_rebuilt(project, how):
    learned = project.learn().commit
    project.restart()
    harm(project, how)
    found = run(project, "search", "shipit", "--in", "sources", "--retriever", "bm25")
    assert (found.status, "releases.md" in found.out) == (0, True), found.err[-300:]
    assert (project.ask().origin, project.tip()) == ("wiki", learned)
    project.write("hr/leave.md", LEAVE.replace("25", "28"))
    assert "28 days" in project.ask().text


@pytest.mark.parametrize("how", WHILE_RUNNING)
def test_a_cache_damaged_under_a_running_process_is_rebuilt(project, how):
    project.learn()
    unrated = project.ask(ILL)
    harm(project, how)
    project.write("hr/leave.md", LEAVE.replace("25", "28"))
    answer = project.ask()
    assert (answer.origin, "28 days" in answer.text, "25" in answer.text) == ("wiki", True, False)
    assert project.wiki.rate(unrated.id, "up").status == "committed"
    assert "shipit" in project.ask(ROLLBACK).text


def test_a_cache_overwritten_under_a_running_process_is_rebuilt(project):
    project.learn()
    for file in project.root.glob(".freshwiki/cache/*/cache.db*"):
        overwrite(file)
    project.write("hr/leave.md", LEAVE.replace("25", "28"))
    assert "28 days" in project.ask().text and bullets(project, "28 days") == 1


@pytest.mark.parametrize(
    "statement",
    [
        "drop table pins",
        "update pins set pin = x'00ff'",
        "update entries set title = cast(x'ff' as text), text = cast(x'ff' as text)",
    ],
    ids=["a table gone", "a value spoilt", "text spoilt"],
)
def test_damage_that_leaves_the_database_sound_is_mended_too(project, statement):
    project.learn()
    project.restart()
    with closing(sqlite3.connect(next(project.root.glob(".freshwiki/cache/*/cache.db")))) as cache, cache:
        cache.execute(statement)
    assert project.ask().origin == "wiki"


@pytest.mark.parametrize("damage", [delete, overwrite, empty], ids=["deleted", "overwritten", "emptied"])
@pytest.mark.parametrize("is_running", [False, True], ids=["between runs", "running"])
def test_a_sources_own_cache_is_rebuilt(tmp_path, damage, is_running):
    upstream = tmp_path / "upstream"

    def publish(text):
        (upstream / "leave.md").write_text(text)
        git(upstream, "add", ".")
        assert git(upstream, "commit", "-m", "Edit")

    git(tmp_path, "init", "-b", "main", "upstream")
    publish(LEAVE)
    config = HANDBOOK.replace('kind = "folder"\npath = "hr"', f'kind = "git"\nrepo = "{upstream.as_uri()}"')
    with Project(tmp_path / "team", config) as project:
        project.wiki.sync(embed=False)
        assert project.learn().status == "committed"
        if not is_running:
            project.restart()
        damage(project.root / ".freshwiki/cache/sources")
        publish(LEAVE.replace("25", "28"))
        answer = project.ask()
        assert "28 days" in answer.text and "25" not in answer.text, answer.notices


def test_vectors_of_one_model_are_never_compared_with_anothers(project):
    def nearest():
        return [(hit.path, round(hit.score, 2)) for hit in project.wiki.search("vacation", "sources", "vector")]

    other = "sentence-transformers/all-MiniLM-L12-v2"  # as wide as the default, so that a mix-up would raise nothing
    project.learn()
    project.wiki.sync()
    before = nearest()
    project.configure(f'[models]\nembedder = "{other}"\n')
    real_models(project.wiki.config.settings.models, ["embedder"])
    assert project.ask(HOLIDAY).origin == "wiki"
    assert project.wiki.sync().embedded > 0
    after = nearest()
    harm(project, "all deleted")
    project.wiki.sync()
    assert before != after == nearest() and after[0][0] == "leave.md"
