"""Tracks the open files, threads and memory of one `freshwiki serve` over thousands of committed ratings.

Run it on Linux, from the repository's root: python -m benchmarks.soak
"""

import argparse
import random
import re
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace
from typing import NamedTuple

from benchmarks.kit import require, write
from tests.interfaces.servers import Caller, Server
from tests.project import git

FACTS_PER_PAGE = 5
RATINGS_PER_SAMPLE = 100
CONFIG = """
[sources.docs]
kind = "folder"
path = "docs"
poll = 0

[categories.team]
sources = ["docs"]
"""


class Sample(NamedTuple):
    """What the server holds after some number of ratings."""

    ratings: int
    seconds: float
    files: int
    files_on_cache: int
    threads: int
    resident_mb: float

    @property
    def row(self) -> str:
        return "| " + " | ".join(f"{value:,.0f}" for value in self) + " |"


def _replace_page(folder: Path, generator: random.Random) -> list[str]:
    """Replaces the source's page with new facts, and returns a question about each.

    The source has only one page, so that little time is spent on ranking passages.
    """
    names = ["".join(generator.choices("bcdfgklmnprstvaeiou", k=9)) for _ in range(FACTS_PER_PAGE)]
    sections = [
        f"## {name}\n\nThe {name} service listens on port {generator.randrange(1024, 9000)}.\n" for name in names
    ]
    earlier = list(folder.glob("*.md"))
    write(folder, {f"{names[0]}.md": "\n".join(["# Services\n", *sections])})
    for page in earlier:
        page.unlink()
    return [f"Which port does the {name} service listen on?" for name in names]


def _learn(http: Caller, questions: Sequence[str]) -> None:
    answers = [http.ask(question, category="team", use_wiki=False) for question in questions]
    for answer in answers:
        http.rate(answer).raise_for_status()
    for answer in answers:
        change = http.outcome(answer)
        require(change["status"] == "committed", f"the rating of {answer['question']!r} gave {change}")


def _sample(pid: int, ratings: int, seconds: float) -> Sample:
    status = Path(f"/proc/{pid}/status").read_text(encoding="utf-8")
    threads, kilobytes = (int(re.findall(rf"{field}:\s*(\d+)", status)[0]) for field in ("Threads", "VmRSS"))
    files = [descriptor.resolve().name for descriptor in Path(f"/proc/{pid}/fd").iterdir()]
    on_cache = sum(name.startswith("cache.db") for name in files)
    return Sample(ratings, seconds, len(files), on_cache, threads, kilobytes / 1024)


def soak(ratings: int, seconds: float) -> Iterator[Sample]:
    """Yields samples until either limit is reached. The first page only loads the models, and is not counted."""
    with TemporaryDirectory() as folder:
        root, generator = Path(folder), random.Random(0)
        write(root, {"freshwiki.toml": CONFIG})
        git(root, "init", "--quiet")
        questions = _replace_page(root / "docs", generator)
        with Server(SimpleNamespace(root=root)) as server:
            _learn(server.http, questions)
            began, done, is_over = time.monotonic(), 0, False
            yield _sample(server.process.pid, done, 0)
            while not is_over:
                _learn(server.http, _replace_page(root / "docs", generator))
                done, elapsed = done + FACTS_PER_PAGE, time.monotonic() - began
                is_over = done >= ratings or elapsed >= seconds
                if is_over or done % RATINGS_PER_SAMPLE == 0:
                    yield _sample(server.process.pid, done, elapsed)
            commits = int(git(root, "rev-list", "--count", "wiki"))
            require(commits > done, f"{done} ratings made {commits} commits")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.soak", description=__doc__)
    parser.add_argument("--ratings", type=int, default=5000, help="stop after this many (default: %(default)s)")
    parser.add_argument("--minutes", type=float, default=60, help="or after this long (default: %(default)s)")
    options = parser.parse_args()
    print("| Ratings | Seconds | Open files | Of those, on `cache.db` | Threads | Resident MB |")
    for sample in soak(options.ratings, options.minutes * 60):
        print(sample.row, flush=True)


if __name__ == "__main__":
    main()
