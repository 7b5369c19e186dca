"""Open files, threads and memory of one `freshwiki serve`, over thousands of ratings that each make a commit.

Run it on Linux, from the repository's root: python -m benchmarks.soak
"""

import argparse
import random
import re
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace
from typing import NamedTuple

from benchmarks.kit import configure, require, settle, write
from tests.doors.servers import Server, eventually
from tests.project import git

FACTS_A_PAGE = 10
CLIENTS = 2
ROUND = 20
"""Ratings between two looks at the server, and at the clock."""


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


def _write_pages(folder: Path, facts: int) -> list[str]:
    """Gives a question for each fact."""
    chance = random.Random(0)
    names = ["".join(chance.choices("bcdfgklmnprstvaeiou", k=9)) for _ in range(facts)]
    sections = [f"## {name}\n\nThe {name} service listens on port {1024 + at}.\n" for at, name in enumerate(names)]
    for at in range(0, facts, FACTS_A_PAGE):
        write(folder, {f"{at}.md": "\n".join(["# Services\n", *sections[at : at + FACTS_A_PAGE]])})
    return [f"Which port does the {name} service listen on?" for name in names]


def _sample(pid: int, ratings: int, seconds: float) -> Sample:
    status = Path(f"/proc/{pid}/status").read_text(encoding="utf-8")
    threads, kilobytes = (int(re.findall(rf"{field}:\s*(\d+)", status)[0]) for field in ("Threads", "VmRSS"))
    files = [descriptor.resolve().name for descriptor in Path(f"/proc/{pid}/fd").iterdir()]
    on_cache = sum(name.startswith("cache.db") for name in files)
    return Sample(ratings, seconds, len(files), on_cache, threads, kilobytes / 1024)


def soak(ratings: int, seconds: float) -> Iterator[Sample]:
    """Gives a sample after the first rating, which loads the models, and then one after each round."""
    with TemporaryDirectory() as folder:
        root = Path(folder)
        first, *questions = _write_pages(root / "docs", ratings + 1)
        configure(root, docs="docs")
        git(root, "init", "--quiet")
        settle()
        with Server(SimpleNamespace(root=root)) as server, ThreadPoolExecutor(CLIENTS) as clients:

            def learn(question: str) -> None:
                answer = server.http.ask(question, category="team", use_wiki=False)
                server.http.rate(answer).raise_for_status()
                change = server.http.outcome(answer)
                require(change["status"] == "committed", f"the rating of {question!r} gave {change}")

            eventually(lambda: "X-Degraded" not in server.http.get("/api/search?q=port&within=sources").headers, 600)
            learn(first)
            began, done = time.monotonic(), 0
            yield _sample(server.process.pid, done, 0)
            while done < ratings and time.monotonic() - began < seconds:
                done += len(list(clients.map(learn, questions[done : done + ROUND])))
                yield _sample(server.process.pid, done, time.monotonic() - began)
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
