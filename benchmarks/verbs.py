"""Times every verb of one wiki, through each door that has it."""

import os
import subprocess
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import median
from typing import Any

from benchmarks.corpus import PLANTED, Planted
from benchmarks.doors import Door, in_python, in_shell, over_http, over_mcp, shell
from benchmarks.figures import Figure, amount
from benchmarks.kit import Timed, clock, in_turn, require, settle
from freshwiki import Wiki

KNOWN = 12
SLOW_SAMPLES = len(PLANTED) // 4
WORD = "encryption"
SEARCHES = [
    *(("wiki", retriever) for retriever in ("grep", "bm25", "vector", "walk", "hybrid")),
    *(("sources", retriever) for retriever in ("grep", "bm25", "vector", "hybrid")),
]


def is_remembered(answer: Any) -> bool:
    return answer.origin == "wiki" and answer.usage.judgements == 0 and _checks(answer) == {"token"}


def is_researched(answer: Any) -> bool:
    return answer.origin == "sources" and _checks(answer) == {"live"}


def _checks(answer: Any) -> set[str]:
    return {citation.check for citation in answer.citations}


def learn(wiki: Wiki, questions: Sequence[str]) -> list[str]:
    """Rates each answer up, and gives the questions that are then answered from the wiki alone."""
    for question in questions:
        if (answer := wiki.ask(question, use_wiki=False)).status == "answered":
            wiki.rate(answer.id, "up")
    return remembered(wiki, questions)


def remembered(wiki: Wiki, questions: Sequence[str]) -> list[str]:
    for question in questions:  # the first asking looks at what is new to it
        wiki.ask(question)
    known = [question for question in questions if is_remembered(wiki.ask(question))]
    require(2 * len(known) >= len(questions), f"only {len(known)} of {len(questions)} rated questions are reused")
    return known


class Verbs:
    """`known` are remembered questions, and `unasked` are used up as new ones."""

    def __init__(self, wiki: Wiki, known: Sequence[str], unasked: Sequence[str]) -> None:
        self._wiki, self._root = wiki, wiki.config.root
        self._known, self._unasked = known, iter(unasked)
        self._ms: dict[str, dict[str, float]] = defaultdict(dict)
        self._baselines: dict[str, str] = {}
        self.server_mb = 0.0

    def measure(self, docs: Path, shell_samples: int) -> Iterator[Figure]:
        wiki = self._wiki
        require(len(learn(wiki, [fact.question for fact in PLANTED])) == len(PLANTED), "a planted fact was not learned")
        self._through(in_python(wiki), PLANTED[0::4], 20)
        for at, opened in enumerate((in_shell, over_http, over_mcp), 1):
            with opened(self._root) as door:
                samples = shell_samples if opened is in_shell else 20
                self._through(door, PLANTED[at::4][:samples], samples)
                self.server_mb = door.peak_mb() if door.peak_mb else self.server_mb
        self._grep(docs)
        self._review()
        for verb, times in self._ms.items():
            yield Figure(verb, times, "ms", self._baselines.get(verb, ""))

    def _through(self, door: Door, facts: Sequence[Planted], samples: int) -> None:
        def record(verb: str, inputs: Sequence[Any], operation: Timed) -> None:
            (self._ms[verb][door.name],) = in_turn(inputs, operation)

        known = [*self._known, *self._known][:samples]
        remembered(self._wiki, known)
        if door.name != "CLI":  # a process that stays is timed with its models and indexes loaded
            door.ask("Is there a warm welcome for a question?")
            door.ask(f"Tell me: {facts[0].question}")
        record("ask, known", known, Timed(door.ask, is_remembered))
        record("ask, reworded", [fact.reworded for fact in facts], Timed(door.ask, lambda one: one.origin == "wiki"))
        for within, retriever in SEARCHES:
            queries = [WORD] * min(samples, SLOW_SAMPLES) if retriever == "grep" else known
            queries = [fact.question for fact in facts] if retriever == "walk" else queries
            search = Timed(lambda query, where=within, by=retriever: door.search(query, where, by), len)
            record(f"search {within}, {retriever}", queries, search)
        for fact in facts:
            fact.write(self._root, 45)
        changed = Timed(door.ask, lambda one: one.origin == "wiki" and "judged" in _checks(one) and "45" in one.text)
        record("ask, changed", [fact.question for fact in facts], changed)
        new = self._new(door, len(facts))
        self._ms["ask, new"][door.name] = median(new.values())
        record("rate, until committed", [*new], Timed(lambda id: self._rate(door, id), lambda change: change.commit))

    def _new(self, door: Door, samples: int) -> dict[str, float]:
        """By answer id. A question that the wiki happens to answer, or that nothing does, is passed over."""
        times = {}
        for question in self._unasked:
            ms, answer = clock(door.ask, question)
            if is_researched(answer):
                times[answer.id] = ms
            if len(times) == samples:
                break
        require(times, "no new question was answered from the sources")
        return times

    def _rate(self, door: Door, id: str) -> Any:
        change, deadline = door.rate_up(id), time.monotonic() + 60
        while change.status == "pending" and time.monotonic() < deadline:
            time.sleep(0.01)
            change = self._wiki.outcome(id)
        return change

    def _grep(self, docs: Path) -> None:
        def run(command: Sequence[str]) -> bytes:
            return subprocess.run(command, cwd=self._root, capture_output=True).stdout

        repository = self._root / self._wiki.config.settings.wiki.repo
        for within, name, command in (
            ("sources", "grep -r", ["grep", "-rci", WORD, str(docs)]),
            ("wiki", "git grep", ["git", "-C", str(repository), "grep", "-ci", WORD, "wiki"]),
        ):
            verb, ours = f"search {within}, grep", Timed(lambda _, at=within: self._wiki.search(WORD, at, "grep"), len)
            self._ms[verb]["Python"], theirs = in_turn([command] * SLOW_SAMPLES, ours, Timed(run, len))
            self._baselines[verb] = f"`{name}` {amount(theirs, 'ms')}"

    def _review(self) -> None:
        """Of the latest rating's commit."""
        for door, review in (("Python", self._wiki.review), ("CLI", lambda *at: shell(self._root, "review", *at))):
            timed = Timed(lambda _, review=review: review("wiki~1", "wiki"), lambda done: done.claims)
            (self._ms["review, one commit"][door],) = in_turn([None], timed)


def syncing(wiki: Wiki, docs: Path) -> Iterator[Figure]:
    def scan(folder: Path) -> int:
        return len([os.stat(os.path.join(at, name)) for at, _, names in os.walk(folder) for name in names])

    def read(documents: int) -> Any:
        return lambda synced: synced.usage.fetches == documents and not synced.failures

    doors = {"Python": lambda _: wiki.sync(), "CLI": lambda _: shell(wiki.config.root, "sync")}
    settle()
    wiki.sync()
    unchanged, bare = in_turn([docs] * SLOW_SAMPLES, Timed(doors["Python"], read(0)), Timed(scan, bool))
    (from_shell,) = in_turn([docs], Timed(doors["CLI"], read(0)))
    yield Figure("sync, unchanged", {"Python": unchanged, "CLI": from_shell}, "ms", f"one scan {amount(bare, 'ms')}")
    edited, fetches = {}, 0
    for (door, sync), page in zip(doors.items(), docs.rglob("*.md"), strict=False):
        with page.open("a", encoding="utf-8") as file:
            file.write(f"\nThis page was last edited for the {door} door.\n")
        settle()
        edited[door], synced = clock(sync, None)
        require(synced.usage.fetches, "an edit was not noticed")
        fetches = max(fetches, synced.usage.fetches)
    yield Figure("sync, one page edited", edited, "ms", f"one scan {amount(bare, 'ms')}")
    yield Figure("pages read to notice that edit", {"": fetches}, at_most=1)
