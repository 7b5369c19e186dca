"""Measures the checking of claims against loopback fakes of Notion, Drive and Slack that take 100 ms to reply."""

import json
import os
import threading
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from statistics import median
from unittest.mock import patch

from benchmarks.corpus import PLANTED
from benchmarks.figures import Figure, amount
from benchmarks.kit import clock, commit, require, write
from freshwiki import Wiki
from freshwiki.wiki_branch.format.edits import new_entry
from freshwiki.wiki_branch.format.model import Claim, Entry, StoredCitation
from tests.fakes.vendor import Vendor
from tests.sources.worlds.drive import DriveFolderWorld
from tests.sources.worlds.notion import NotionWorld
from tests.sources.worlds.slack import SlackWorld

LATENCY, PEOPLE, ROUNDS = 0.1, 50, 5
PAUSE_SECONDS = 1.5
"""The pause between rounds, which keeps the clients within their services' rate limits."""
SERVICES = {NotionWorld: 3, DriveFolderWorld: 3, SlackWorld: 2}
"""The number of cited documents in each service."""
DOCUMENTS = sum(SERVICES.values())
CHANNEL_CHECK = "/api/conversations.info"
QUESTION = "How long are each service's backups kept?"


@contextmanager
def _cited_everywhere(root: Path) -> Iterator[tuple[Wiki, Sequence[Vendor]]]:
    """Yields a wiki whose only answer cites every document, and the fakes that serve those documents."""
    with ExitStack() as stack:
        config, claims, fakes, facts = "", [], [], iter(PLANTED)
        for world_class, documents in SERVICES.items():
            world = world_class(root, stack, None)
            world.start()
            for name in [next(facts).service for _ in range(documents)]:
                text = f"Backups of the {name} service are kept for 30 days."
                document_id = world.put(name, text)
                cited = StoredCitation(name.lower(), name, world.kind, document_id, text, name)
                claims.append(Claim(text, (cited,)))
            table = {"kind": world.kind, "audience": "team", **world.table()}
            config += f"[sources.{world.kind}]\n" + "".join(f"{key} = {json.dumps(table[key])}\n" for key in table)
            stack.enter_context(patch.dict(os.environ, world.env()))
            fakes.append(world.fake)
        sources = json.dumps([world.kind for world in SERVICES])
        write(root, {"freshwiki.toml": f"{config}[categories.team]\nsources = {sources}\n"})
        entry = Entry("team/backups.md", "Fact", "Backups", questions=(QUESTION,), claims=tuple(claims))
        commit(root, {entry.path: new_entry(entry, datetime.now(UTC))})
        wiki = stack.enter_context(Wiki.open(root))
        failures = wiki.sync().failures
        require(not failures, f"a fake was not read: {failures}")
        wiki.ask(QUESTION)
        for fake in fakes:
            fake.latency = LATENCY
        yield wiki, fakes


def figures(_data: Path, scratch: Path, rounds: int = ROUNDS) -> Iterator[Figure]:
    with _cited_everywhere(scratch) as (wiki, fakes), ThreadPoolExecutor(PEOPLE) as pool:

        def ask(together: threading.Barrier) -> float:
            together.wait()
            ms, answer = clock(wiki.ask, QUESTION)
            checked = {
                (citation.source, citation.document)
                for citation in answer.citations
                if citation.check in ("token", "digest")
            }
            require(answer.origin == "wiki" and len(checked) == DOCUMENTS, f"not all were revalidated: {answer}")
            return ms

        def ask_together(people: int) -> tuple[float, float, float]:
            """Has that many people ask at once.

            Returns the longest wait, and the requests per document without and with the checks of Slack channels.
            """
            time.sleep(PAUSE_SECONDS)
            before = [len(fake.exchanges) for fake in fakes]
            longest = max(pool.map(ask, [threading.Barrier(people)] * people))
            paths = [path for fake, seen in zip(fakes, before, strict=True) for path in fake.paths[seen:]]
            return longest, (len(paths) - paths.count(CHANNEL_CHECK)) / DOCUMENTS, len(paths) / DOCUMENTS

        ms, _, alone = map(median, zip(*(ask_together(1) for _ in range(rounds)), strict=True))
        longest, reads, requests = map(median, zip(*(ask_together(PEOPLE) for _ in range(rounds)), strict=True))
    name = f"one answer that revalidates {DOCUMENTS} documents in {len(SERVICES)} services"
    yield Figure(name, {"": ms}, "ms", f"one request {amount(LATENCY * 1000, 'ms')}", at_most=250)
    name = f"requests a document when {PEOPLE} people ask at once"
    values = {"": reads, "with the check that each Slack channel is still public": requests}
    yield Figure(name, values, "", f"one person, in all, {amount(alone)}", at_most=1)
    yield Figure("the longest wait among them", {"": longest}, "ms")
