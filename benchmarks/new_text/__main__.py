"""Learns an answer, makes one edit, and counts how often the next asker is told of it. It uses the local engine.

The thresholds in compiler/freshness/bearing.py were set on the development edits, and never on the held-out ones.
"""

import json
import subprocess
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from freshwiki import Wiki

CONFIG = '[sources.docs]\nkind = "folder"\npath = "docs"\n[categories.team]\ndescription = "All"\nsources = ["docs"]\n'


def rows(name: str) -> list[dict[str, Any]]:
    return [json.loads(line) for line in Path(__file__).with_name(name).read_text(encoding="utf-8").splitlines()]


def outcome(edit: dict[str, Any], pages: list[dict[str, Any]], root: Path) -> str:
    """`expected` has words that the asker must be shown. It is null for a harmless edit."""
    subprocess.run(["git", "init", "-q"], cwd=root, check=True)
    (root / "freshwiki.toml").write_text(CONFIG, encoding="utf-8")
    (root / "docs").mkdir()
    for page in pages:
        (root / "docs" / page["path"]).write_text(page["text"], encoding="utf-8")
    question = next(page["question"] for page in pages if page["path"] == edit["page"])
    with Wiki.open(root / "freshwiki.toml") as wiki:
        if not wiki.rate(wiki.ask(question).id, "up").entries:
            return "not learned"
    (root / "docs" / edit["path"]).write_text(edit["text"], encoding="utf-8")
    with Wiki.open(root / "freshwiki.toml") as wiki:
        answer = wiki.ask(question)
    warnings = " ".join([*answer.notices, *(conflict.summary for conflict in answer.conflicts)])
    if edit["expected"] is None:
        return "harmless, and shown" if warnings else "harmless, and not shown"
    return "matters, and shown" if edit["expected"] in f"{answer.text} {warnings}" else "matters, and missed"


def main() -> None:
    pages, counts = rows("pages.jsonl"), Counter[tuple[str, str]]()
    for edit in rows("edits.jsonl"):
        with TemporaryDirectory() as scratch:
            result = outcome(edit, pages, Path(scratch))
        counts[edit["set"], result] += 1
        if result not in ("matters, and shown", "harmless, and not shown"):
            print(f"{edit['set']}: {result}: {edit['page']}: …{edit['text'][-90:]!r}")
    for (name, result), count in sorted(counts.items()):
        print(f"{name}: {result}: {count}")


if __name__ == "__main__":
    main()
