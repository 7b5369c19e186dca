"""`.freshwiki` stays private and out of git, outlives `git clean`, and is made again if it is deleted."""

import shutil
import stat
from contextlib import closing

import pytest

from freshwiki import Wiki
from freshwiki.errors import NotFoundError
from freshwiki.sources.registry import open_source
from tests.project import HANDBOOK, ILL, Project, git


def is_private(project):
    state = project.root / ".freshwiki"
    return stat.S_IMODE(state.stat().st_mode) == 0o700 and "*" in (state / ".gitignore").read_text().split("\n")


def commit_everything(checkout):
    """Gives the paths that are then tracked."""
    git(checkout, "add", "-A")
    assert git(checkout, "commit", "-m", "Add everything")
    return git(checkout, "ls-files")


@pytest.fixture(params=["root", "subfolder", "worktree"])
def checkout(request, tmp_path):
    """A checkout with no uncommitted changes, and a project in it that has never run."""
    top = tmp_path / "team"
    project = Project(top / "docs" if request.param == "subfolder" else top)
    shutil.rmtree(project.root / ".git")
    git(top, "init", "-b", "main")
    commit_everything(top)
    if request.param == "worktree":
        git(top, "worktree", "add", top := tmp_path / "linked")
        project = Project(top)
    with project:
        yield top, project


@pytest.mark.parametrize(
    "command", ["clean -xdf", "clean -Xdf", "clean -xf", "stash --all", "stash --include-untracked"]
)
def test_tidying_a_checkout_leaves_the_ledger_alone(checkout, command):
    top, project = checkout
    answer = project.ask()
    (top / "scratch.txt").write_text("Notes")
    git(top, *command.split())
    assert (top / "scratch.txt").exists() == (command == "clean -Xdf")
    assert is_private(project) and project.wiki.rate(answer.id, "up").status == "committed"
    assert ".freshwiki/" not in git(top, "ls-tree", "-r", "stash^3")


def test_git_shows_and_adds_nothing_of_the_folder(checkout):
    top, project = checkout
    project.learn()
    (top / "new.txt").write_text("New")
    assert git(top, "status", "--porcelain", "--untracked-files=all") == "?? new.txt"
    assert ".freshwiki" not in commit_everything(top)


def test_an_existing_installation_is_protected_at_its_next_start(project):
    commit_everything(project.root)
    project.write(".git/info/exclude", "*.log")
    project.write(".freshwiki/.gitignore", "*\n")
    project.write(".freshwiki/ledger.db", "")
    (project.root / ".freshwiki").chmod(0o755)
    for _ in range(2):
        answer = project.ask()
        project.restart()
    project.git("clean", "-xdf")
    assert is_private(project) and project.wiki.rate(answer.id, "up").status == "committed"
    patterns = (project.root / ".git/info/exclude").read_text().splitlines()
    assert [line for line in patterns if not line.startswith("#")] == ["*.log", ".freshwiki/"]


def test_git_add_works_in_a_repository_that_is_made_afresh(project):
    project.ask()
    project.restart()
    shutil.rmtree(project.root / ".git")
    project.git("init")
    assert ".freshwiki" not in commit_everything(project.root)


def test_git_add_works_when_the_project_is_moved_within_its_checkout(tmp_path):
    git(tmp_path, "init")
    with Project(tmp_path / "docs") as project:
        shutil.rmtree(project.root / ".git")
        project.ask()
    project.root.rename(tmp_path / "handbook")
    assert ".freshwiki" not in commit_everything(tmp_path)


def test_git_add_works_where_the_projects_own_rules_include_every_folder(project):
    project.ask()
    project.write(".gitignore", "*\n!*/\n!*.md\n")
    project.restart()
    project.ask()
    assert ".freshwiki" not in commit_everything(project.root)


def test_the_wiki_branch_can_be_checked_out_over_the_folder(project):
    commit_everything(project.root)
    answer = project.ask(ILL)
    project.learn()
    project.git("checkout", "wiki")
    assert (project.root / ".freshwiki/format").exists() and project.git("status", "--porcelain") == ""
    project.write("people/note.md", "A note")
    assert "ledger.db" not in commit_everything(project.root)
    project.git("checkout", "main")
    assert project.wiki.rate(answer.id, "up").status == "committed"


def test_sources_and_repositories_in_the_folder_work_as_before(tmp_path):
    config = HANDBOOK.replace('path = "hr"', 'path = ".freshwiki/hr"').replace('"runbooks"\npoll', '"."\npoll')
    config = config.replace('sources = ["hr"]', 'sources = ["hr"]\nrepo = ".freshwiki/restricted/people"')
    with Project(tmp_path, config) as project:
        (tmp_path / ".freshwiki").mkdir()
        (tmp_path / "hr").rename(tmp_path / ".freshwiki/hr")
        commit = project.learn().commit
        assert git(tmp_path / ".freshwiki/restricted/people", "rev-parse", "wiki") == commit
        assert project.wiki.search("holiday", "sources", "bm25", "engineering") == []


@pytest.mark.parametrize("lost", ["", ".gitignore"])
def test_the_folder_is_made_private_again_under_a_running_process(project, lost):
    project.learn()
    path = project.root / ".freshwiki" / lost
    if lost:
        path.unlink()
    else:
        shutil.rmtree(path)
    assert project.ask().origin == "wiki" and is_private(project)
    commit_everything(project.root)
    project.git("clean", "-xdf")
    assert (project.root / ".freshwiki/ledger.db").exists()


def test_a_folder_deleted_halfway_through_a_question_is_made_private_again(project):
    steps = []

    def delete_the_folder(step):
        steps.append(step)
        if len(steps) == 1:
            shutil.rmtree(project.root / ".freshwiki")

    answer = project.ask(on_step=delete_the_folder)
    assert is_private(project) and ".freshwiki" not in commit_everything(project.root)
    project.restart()
    assert project.wiki.rate(answer.id, "up").status == "committed"


@pytest.mark.parametrize("files", ["ledger.db", "ledger.db*"])
def test_a_deleted_ledger_is_started_again_and_the_loss_is_logged(project, caplog, files):
    forgotten = project.ask()
    for file in list(project.root.glob(f".freshwiki/{files}")):
        file.unlink()
    with pytest.raises(NotFoundError):
        project.wiki.rate(forgotten.id, "up")
    answer = project.ask()
    project.restart()
    assert project.wiki.rate(answer.id, "up").status == "committed"
    assert caplog.text.count("The ledger was deleted") == 1


def test_a_rating_is_not_acknowledged_if_the_ledger_is_deleted_as_it_is_stored(project):
    with Wiki.open(project.config, defer=lambda _: shutil.rmtree(project.root / ".freshwiki")) as wiki:
        answer = wiki.ask(ILL)
        with pytest.raises(NotFoundError):
            wiki.rate(answer.id, "up")


def test_a_source_that_writes_its_cache_after_the_folder_is_deleted_makes_it_private_first(project):
    """A listing in the background may be the first to write."""
    with closing(open_source("hr", project.wiki.config)) as source:
        shutil.rmtree(project.root / ".freshwiki")
        assert list(source.changes(None))
    assert (project.root / ".freshwiki/cache/sources/hr").is_dir() and is_private(project)
