"""A shared remote, and what the tests of faults ask of a wiki."""

from tests.project import git

FACT = "Full-time staff get 25 days of paid holiday a year."


class Remote:
    """A bare repository that projects can use as their wiki's remote."""

    def __init__(self, root):
        self.root = root
        root.mkdir()
        self.git("init", "-q", "--bare")

    def git(self, *arguments):
        return git(self.root, *arguments)

    def serve(self, project, poll=0):
        project.git("remote", "add", "origin", str(self.root))
        project.configure(f'[wiki]\nremote = "origin"\npoll = {poll}\n')

    def hook(self, name, script):
        path = self.root / "hooks" / name
        path.write_text(f"#!/bin/sh\n{script}\n")
        path.chmod(0o755)
        return path


def bullets(repository, words=FACT):
    """How many claims of the wiki's tip hold these words."""
    lines = repository.git("grep", "-h", "^- ", "wiki", "--", ":!*index.md").splitlines()
    return sum(words in line for line in lines)


def commits(repository, words=FACT):
    """How many commits of the wiki add or remove these words."""
    return len(repository.git("log", "--format=%H", "-S", words, "wiki").split())


def is_sound(repository):
    """Whether git finds no damage. `git` gives nothing when it fails, and this form of fsck always prints the root."""
    return "root" in repository.git("fsck", "--root", "--no-dangling")


def use_database(project, url):
    project.write("freshwiki.toml", f'database = "{url}"\n' + project.config.read_text(encoding="utf-8"))
    project.restart()
