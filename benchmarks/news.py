"""Counts the messages that real edits would send, and the changed facts of which nobody would be told."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from benchmarks.drift import END, MONTH, Fact, Replay, holds, replays
from benchmarks.figures import Figure
from benchmarks.kit import require
from freshwiki import Wiki
from freshwiki.compiler.results import Update


def tells_of(fact: Fact, message: Sequence[Update]) -> bool:
    """Whether a message takes back the fact's old value, gives its new one, or withdraws its labelled passage."""
    return fact.kind != "unchanged" and any(
        holds(update.old, fact.old)
        or (fact.new and holds(update.new, fact.new))
        or (update.kind == "withdrawn" and update.old and holds(fact.quote, update.old))  # The value is its heading.
        for update in message
    )


def _message_to(wiki: Wiki, person: str) -> list[Update]:
    """What the person would be sent now. Reading it in this way needs no day between two messages."""
    message = wiki.changes(asker=person, mine=True)[: wiki.news.unseen(person)]
    wiki.news.mark_seen(person)
    return message


def _replay(replay: Replay, tally: Counter[str]) -> None:
    """Each question is asked by a person of its own, who rates nothing and never asks again."""
    askers = {f"person{number}@example.com": fact for number, fact in enumerate(replay.facts)}
    with replay.at("before") as wiki:
        answers = {person: wiki.ask(fact.question, asker=person) for person, fact in askers.items()}
    misled = {
        person for person, fact in askers.items() if fact.kind != "unchanged" and holds(answers[person].text, fact.old)
    }
    told = set()
    for moment in (MONTH, END):
        earlier = replay.pages
        with replay.at(moment) as wiki:
            synced = wiki.sync(embed=False)
            require(not synced.notices and not synced.failures, f"the sync did not finish: {synced}")
            for person, fact in askers.items():
                cited = {citation.document for citation in answers[person].citations}
                tally["edited"] += any(earlier.get(path) != replay.pages.get(path) for path in cited)
                if not (message := _message_to(wiki, person)):
                    continue
                tally.update(("messages", moment))
                if tells_of(fact, message):
                    tally["labelled"] += 1
                    told.add(person)
                else:
                    _print_for_reading(fact, message)
    tally.update(people=len(askers), misled=len(misled), missed=len(misled - told))


def _print_for_reading(fact: Fact, message: Sequence[Update]) -> None:
    """The labels cover one fact of each answer, so they cannot say whether a message about another is right."""
    print(f"Not about the labelled fact: {fact.question}")
    for update in message:
        print(f"  was {update.old!r}\n  now {update.new!r}")


def figures(data: Path, scratch: Path) -> Iterator[Figure]:
    tally: Counter[str] = Counter()
    for replay in replays(data, scratch):
        _replay(replay, tally)
    yield Figure(
        f"messages to {tally['people']} people, who each asked one question",
        {"all": tally["messages"], "after a month": tally[MONTH], "at the end": tally[END]},
        baseline=f"one whenever a cited file changes: {tally['edited']}",
    )
    share = 100 * tally["labelled"] / (tally["messages"] or 1)
    yield Figure("messages about a change to the very fact that was asked for", {"": share}, "%", at_least=90)
    yield Figure(
        f"changed facts that were given and never corrected, of {tally['misled']}", {"": tally["missed"]}, at_most=0
    )
