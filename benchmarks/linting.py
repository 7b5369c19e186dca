"""Measures how long a lint of an unchanged wiki takes, and how that time grows with the wiki.

The entries are generated. Each has one claim, and ten of them cite each document. A lint from the shell starts a new
process, as a weekly job does.
"""

import random
import shutil
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

from benchmarks.corpus import claim_of
from benchmarks.figures import Figure
from benchmarks.interfaces import shell
from benchmarks.kit import clock, commit, configure, require, settle, write
from freshwiki import Wiki
from freshwiki.sources.page.page import Page
from freshwiki.sources.protocol import Document
from freshwiki.wiki_branch.format.edits import new_entry
from freshwiki.wiki_branch.format.model import Entry

SMALL, FEW, MANY, MOST = 100, 2_500, 10_000, 100_000
CLAIMS_PER_DOCUMENT, DOCUMENTS_PER_FOLDER = 10, 10
FACTS = (
    "The {} service listens on port {}.",
    "Backups of {} are kept for {} days.",
    "The {} queue holds up to {} messages.",
    "A request to {} times out after {} seconds.",
    "The {} cluster runs on {} machines.",
)


def _documents(size: int, docs: Path) -> Iterator[tuple[str, str]]:
    """Writes the documents, and yields the path and text of each entry."""
    generator, now = random.Random(0), datetime.now(UTC)
    for number in range(size // CLAIMS_PER_DOCUMENT):
        names = ["".join(generator.choices("bcdfgklmnprstvaeiou", k=9)) for _ in range(CLAIMS_PER_DOCUMENT)]
        sentences = {name: generator.choice(FACTS).format(name, generator.randrange(2, 9000)) for name in names}
        id, text = f"{number}.md", "# Systems\n" + "".join(f"\n## {name}\n\n{sentences[name]}\n" for name in names)
        write(docs, {id: text})
        page = Page("docs", Document(id, "Systems", text, "", None, f"docs/{id}"))
        for name, sentence in sentences.items():
            path, claims = f"team/part-{number // DOCUMENTS_PER_FOLDER}/{name}.md", (claim_of(page, sentence),)
            entry = Entry(path, "Fact", name, f"How {name} is set up.", None, (f"How is {name} set up?",), claims)
            yield path, new_entry(entry, now)


def measure(root: Path, size: int) -> dict[str, float]:
    """Returns the seconds of a repeated lint through each interface, of the first lint, and of one with no cache."""

    def seconds(lint, *arguments: object, may_judge: bool = False) -> float:
        ms, report = clock(lint, *arguments)
        require(report.claims == size, f"the lint checked {report.claims} of {size} claims")
        require(may_judge or not report.usage.judgements, "a lint of an unchanged wiki made judgements")
        return ms / 1000

    configure(root, docs="docs")
    commit(root, dict(_documents(size, root / "docs")))
    settle()
    first = seconds(shell, root, "lint", may_judge=True)
    with Wiki.open(root) as wiki:
        times = {"CLI": seconds(shell, root, "lint"), "Python": seconds(wiki.lint), "the first": first}
    shutil.rmtree(root / ".freshwiki" / "cache")
    return times | {"cache deleted": seconds(shell, root, "lint")}


def figures(_: Path, scratch: Path) -> Iterator[Figure]:
    times = {size: measure(scratch / str(size), size) for size in (SMALL, FEW, MANY)}
    for size, taken in times.items():
        yield Figure(f"lint, {size:,} unchanged entries", taken, "s", at_most=30 if size == MANY else None)
    growth = {run: times[MANY][run] / times[FEW][run] for run in ("CLI", "the first")}
    yield Figure(f"growth from {FEW:,} to {MANY:,} entries", growth, "×", f"linear {MANY // FEW}×")


def large(_: Path, scratch: Path) -> Iterator[Figure]:
    yield Figure(f"lint, {MOST:,} unchanged entries", measure(scratch, MOST), "s")
