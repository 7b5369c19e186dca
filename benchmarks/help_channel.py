"""Measures how often the Slack bot would answer everyday questions in a help channel, and how often rightly.

Run it as `python -m benchmarks.help_channel CORPUS`, where CORPUS is the folder of a drift corpus.
"""

import subprocess
import sys
from collections import Counter
from pathlib import Path
from shutil import copytree
from tempfile import TemporaryDirectory

from freshwiki import Wiki
from freshwiki.compiler.ops.grading import grade
from freshwiki.compiler.ops.labels import QuestionFile
from freshwiki.slack_bot.channels import is_question


def outcomes(corpus: Path, root: Path) -> Counter[str]:
    """Counts each grade of answer, and each reason for silence. Follow-ups are left out, since they open no thread."""
    counts: Counter[str] = Counter()
    copytree(corpus / "before", root / "docs")
    init = [sys.executable, "-m", "freshwiki", "init", "docs", "--config", "freshwiki.toml"]
    for command in (["git", "init", "--quiet"], init):
        subprocess.run(command, cwd=root, check=True, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL)
    with Wiki.open(root / "freshwiki.toml") as wiki:
        wiki.sync()
        for labelled in QuestionFile(corpus / "everyday.jsonl").for_answers():
            if labelled.history:
                continue
            if not is_question(labelled.question):
                counts["silent: not worded as a question"] += 1
            elif wiki.is_sure(labelled.question) and (answer := wiki.ask(labelled.question)).status == "answered":
                counts[grade(answer.text, labelled.needs)[0]] += 1
            else:
                counts["silent: not sure"] += 1
    return counts


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        for outcome, count in outcomes(Path(sys.argv[1]), Path(scratch)).most_common():
            print(f"{count:4} {outcome}")
