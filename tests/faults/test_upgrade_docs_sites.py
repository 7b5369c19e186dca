"""Claims that release 0.1.0 drew from unconverted pages are found again in the converted text."""

from pathlib import Path

import pytest
import yaml

from tests.project import SOURCE_CHANGED, Project

RELEASED = yaml.safe_load(Path(__file__).with_name("released_docs_sites.yaml").read_text(encoding="utf-8"))
CONFIG = """
[sources.docs]
kind = "folder"
path = "docs"
poll = 0

[categories.all]
description = "Everything"
sources = ["docs"]
"""
# Each question has the words that its answer must have, and an edit that changes its claim.
QUESTIONS = {
    "How long are backups kept?": ("`Archiver` keeps backups for 14 days", "Archiver", "Pruner"),
    "What does restoring a backup delete?": ("deletes all newer uploads", "newer uploads", "newer uploads and logs"),
    "How do I start a backup by hand?": ("relay backup --now", "by hand", "at night"),
    "What is the storage quota of the Team plan?": ("Team; Storage quota: 900 GB", "900 GB", "800 GB"),
    "Which Java version is required?": ("Java 21 or later", ": 21", ": 25"),
    "How much memory does the server need?": ("4 GB of memory", "4 GB", "8 GB"),
    "How do I upgrade the server?": ("2. Run `relay migrate`", "migrate", "upgrade"),
    "Where are logs written?": ("ProgramData", "ProgramData", "Temp"),
    "How long do tokens last?": ("12 hours", "12 hours", "2 hours"),
    "Where do I book train tickets?": ("tickets in travel or on the portal", '"travel"', '"trips"'),
    "How much may a hotel cost?": ("up to 80 euros", "a night", "a week"),
    "When are visa fees refunded?": ("within 30 days", "are refunded", "are not refunded"),
}


@pytest.fixture
def upgraded(tmp_path):
    with Project(tmp_path, CONFIG) as project:
        for name, text in RELEASED["docs"].items():
            project.write(f"docs/{name}", text)
        project.commit(RELEASED["wiki"])
        yield project


def announces_a_change(answer):
    return any(notice.startswith(SOURCE_CHANGED) or "withheld" in notice for notice in answer.notices)


def test_every_claim_holds_and_the_lint_withdraws_none(upgraded):
    for _ in range(2):
        for question, (words, _, _) in QUESTIONS.items():
            answer = upgraded.ask(question)
            assert answer.origin == "wiki" and not announces_a_change(answer), question
            assert words in answer.text and not any(mark in answer.text for mark in ("{%", "{{", ".. ", ":::"))
        upgraded.wiki.lint(fix=True)


def test_an_edit_that_was_made_before_the_upgrade_is_still_announced(upgraded):
    for name, text in RELEASED["docs"].items():
        for _, old, new in QUESTIONS.values():
            text = text.replace(old, new)
        upgraded.write(f"docs/{name}", text)
    for question in QUESTIONS:
        assert announces_a_change(upgraded.ask(question)), question
