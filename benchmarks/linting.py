"""How long a lint of an unchanged wiki takes, and how that grows with the wiki.

    python benchmarks/linting.py [ENTRIES ...]

The entries are generated: one claim each, ten to a document. Each timed run is a new process, as a weekly job is.
"""

import json
import random
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

from freshwiki.config.load import load_config
from freshwiki.sources.page import Page
from freshwiki.sources.protocol import Document
from freshwiki.wiki_branch.edits import new_entry
from freshwiki.wiki_branch.model import Cited, Claim, Entry, Fingerprint, seal
from freshwiki.wiki_branch.store import Edit, Store

SIZES = (2_500, 5_000, 10_000)
CLAIMS_A_DOCUMENT, DOCUMENTS_A_FOLDER = 10, 10
CONFIG = '[sources.docs]\nkind = "folder"\npath = "docs"\n\n[categories.team]\nsources = ["docs"]\n'
FACTS = (
    "The {} service listens on port {}.",
    "Backups of {} are kept for {} days.",
    "The {} queue holds up to {} messages.",
    "A request to {} times out after {} seconds.",
    "The {} cluster runs on {} machines.",
)


def _documents(size: int, docs: Path) -> Iterator[tuple[str, str]]:
    """Writes the documents, and gives the path and text of each entry."""
    chance, now = random.Random(0), datetime.now(UTC)
    for number in range(size // CLAIMS_A_DOCUMENT):
        names = ["".join(chance.choices("bcdfgklmnprstvaeiou", k=9)) for _ in range(CLAIMS_A_DOCUMENT)]
        said = {name: chance.choice(FACTS).format(name, chance.randrange(2, 9000)) for name in names}
        id, text = f"{number}.md", "# Systems\n" + "".join(f"\n## {name}\n\n{said[name]}\n" for name in names)
        (docs / id).write_text(text, encoding="utf-8")
        page = Page("docs", Document(id, "Systems", text, "", None, f"docs/{id}"))
        for name, sentence in said.items():
            (quote,) = page.locate(sentence)
            fingerprint = Fingerprint(seal(sentence, sentence), page.digest, quote.fingerprint)
            claim = Claim(sentence, (Cited("s", f"docs/{id}", "docs", id, sentence, quote.place, fingerprint),))
            path = f"team/part-{number // DOCUMENTS_A_FOLDER}/{name}.md"
            entry = Entry(path, "Fact", name, f"How {name} is set up.", None, (f"How is {name} set up?",), (claim,))
            yield path, new_entry(entry, now)


def _build(root: Path, size: int) -> None:
    (root / "docs").mkdir()
    (root / "freshwiki.toml").write_text(CONFIG, encoding="utf-8")
    files = dict(_documents(size, root / "docs"))
    config = load_config(root)
    with closing(Store(root, config.settings.wiki, {"team": ""})) as store:
        store.write("team", lambda _: Edit(files, "Fill the wiki"))


def _lint(root: Path, size: int) -> dict[str, float]:
    started = time.perf_counter()
    done = subprocess.run([sys.executable, "-m", "freshwiki", "lint", "--json"], cwd=root, capture_output=True)
    seconds = time.perf_counter() - started
    if done.returncode not in (0, 1) or (report := json.loads(done.stdout))["claims"] != size:
        raise RuntimeError(f"The lint did not check all {size} claims: {done.stderr.decode()[-500:]}")
    return {
        "seconds": round(seconds, 1),
        "judgements": report["usage"]["judgements"],
        "findings": len(report["findings"]),
    }


def measure(sizes: Sequence[int] = SIZES) -> dict[int, dict[str, dict[str, float]]]:
    """For each size: the first lint, the next, and one that has the ledger but has lost the cache."""
    figures = {}
    for size in sizes:
        with tempfile.TemporaryDirectory() as folder:
            root = Path(folder)
            _build(root, size)
            figures[size] = {"first": _lint(root, size), "unchanged": _lint(root, size)}
            shutil.rmtree(root / ".freshwiki" / "cache")
            figures[size]["without_cache"] = _lint(root, size)
    return figures


if __name__ == "__main__":
    print(json.dumps(measure([int(size) for size in sys.argv[1:]] or SIZES), indent=2))
