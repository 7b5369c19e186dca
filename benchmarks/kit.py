"""Helpers that the benchmarks share: timing, the FTS5 baseline, and setting up a project to measure."""

import json
import re
import sqlite3
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

from freshwiki.config.load import load_config
from freshwiki.sources.folder.stamps import SETTLE_NS
from freshwiki.wiki_branch.store import Edit, Store

INPUTS_PER_TURN = 5


class Timed(NamedTuple):
    """An operation, and a test that its result is what the figure's name says."""

    run: Callable[[Any], Any]
    is_expected: Callable[[Any], object]


def require(condition: object, problem: str) -> None:
    """Stops the run unless the condition holds, so that no figure is recorded for the wrong operation."""
    if not condition:
        raise RuntimeError(f"The benchmark did not measure what it says: {problem}")


def clock(run: Callable[..., Any], *arguments: Any) -> tuple[float, Any]:
    """Calls a function, and returns the milliseconds that it took and its result."""
    start = time.perf_counter()
    result = run(*arguments)
    return (time.perf_counter() - start) * 1000, result


def in_turn(inputs: Sequence[Any], *operations: Timed) -> list[float]:
    """Runs each operation on every input, and returns each operation's median milliseconds.

    The operations take turns every few inputs, so that other work on the machine slows them all alike.
    """
    times: list[list[float]] = [[] for _ in operations]
    for start in range(0, len(inputs), INPUTS_PER_TURN):
        for operation, taken in zip(operations, times, strict=True):
            for argument in inputs[start : start + INPUTS_PER_TURN]:
                ms, result = clock(operation.run, argument)
                require(operation.is_expected(result), f"{argument!r:.200} gave {result!r:.1500}")
                taken.append(ms)
    return [median(taken) for taken in times]


class Fts5:
    """The baseline for search: SQLite's FTS5, in memory and with Porter stems."""

    def __init__(self, texts: Mapping[str, str]) -> None:
        self._db = sqlite3.connect(":memory:")
        self._db.execute("create virtual table texts using fts5(name unindexed, text, tokenize = 'porter unicode61')")
        self._db.executemany("insert into texts values (?, ?)", texts.items())
        self._db.commit()

    def search(self, query: str) -> list[str]:
        """Returns the names of the ten best texts, by BM25, that have any of the query's words."""
        words = " OR ".join(map(json.dumps, re.findall(r"[A-Za-z0-9]+", query)))
        found = self._db.execute("select name from texts where texts match ? order by rank limit 10", [words])
        return [name for (name,) in found]


def records(file: Path) -> list[dict[str, Any]]:
    with file.open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def pages_of(folder: Path) -> dict[str, str]:
    files = sorted(folder.rglob("*.md"))
    return {file.relative_to(folder).as_posix(): file.read_text(encoding="utf-8") for file in files}


def write(folder: Path, files: Mapping[str, str]) -> None:
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")


def settle() -> None:
    """Waits until the tokens of files just written are trusted."""
    time.sleep(SETTLE_NS / 1e9 + 0.05)


def configure(root: Path, extra: str = "", **folders: Path | str) -> Path:
    """Writes a config with one category, `team`, whose sources are these folders. Returns the config's path."""
    sources = "".join(
        f'[sources.{name}]\nkind = "folder"\npath = {json.dumps(str(path))}\n' for name, path in folders.items()
    )
    write(root, {"freshwiki.toml": f"{sources}[categories.team]\nsources = {json.dumps([*folders])}\n{extra}"})
    return root / "freshwiki.toml"


def commit(root: Path, entries: Mapping[str, str]) -> None:
    with closing(Store(root, load_config(root).settings.wiki, {"team": ""})) as store:
        store.write("team", lambda _: Edit(entries, "Fill the wiki"))
