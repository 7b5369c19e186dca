"""Has release 0.1.0 answer and remember the questions, and prints the wiki that it wrote.

    PYTHONPATH=<a checkout of 0.1.0> python record.py local > local.yaml
    PYTHONPATH=<a checkout of 0.1.0> python record.py claude > claude.yaml

With `claude`, the claims are in the words of that release's scripted model.
"""

import os
import sys
import tempfile
from pathlib import Path
from subprocess import check_output

import yaml
from documents import HIDDEN, QUESTIONS, documents

from freshwiki import Wiki
from tests.fakes.scripted_model import KEY, scripted_model

CONFIG = """
[sources.docs]
kind = "git"
repo = "."
path = "docs"

[categories.all]
description = "Everything"
sources = ["docs"]
"""


def record(root, engine):
    def git(*arguments):
        identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
        return check_output(["git", *identity, *arguments], cwd=root, encoding="utf-8")

    (root / "docs").mkdir()
    for name, data in documents().items():
        (root / "docs" / name).write_bytes(data)
    git("init", "-q", "-b", "main")
    git("add", "docs")
    git("commit", "-q", "-m", "Add the documents")
    (root / "freshwiki.toml").write_text(CONFIG + engine, encoding="utf-8")
    with Wiki.open(root / "freshwiki.toml") as wiki:
        for question in (*QUESTIONS, *HIDDEN):
            wiki.rate(wiki.ask(question, use_wiki=False).id, "up")
    paths = git("ls-tree", "-r", "--name-only", "wiki").split()
    return {path: git("show", f"wiki:{path}") for path in paths if not path.endswith(("index.md", "README.md"))}


if __name__ == "__main__":
    os.environ["ANTHROPIC_API_KEY"] = KEY
    with tempfile.TemporaryDirectory() as folder, scripted_model() as api:
        engines = {"local": "", "claude": f'[engine]\nkind = "claude"\nbase_url = "{api.url}"\n'}
        print(yaml.safe_dump(record(Path(folder), engines[sys.argv[1]]), default_style="|", allow_unicode=True), end="")
