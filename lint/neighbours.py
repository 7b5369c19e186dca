"""Finds the claims that contradict or repeat each other, by comparing each new one with its nearest few."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

import msgspec
import tantivy
from tantivy import Occur, Query

from freshwiki.compiler.engines.protocol import Comparison, Side
from freshwiki.compiler.freshness.evidence import key_of
from freshwiki.compiler.freshness.judging import NO_VERDICT, Judge
from freshwiki.compiler.retrieval.terms import terms
from freshwiki.compiler.usage import Meter
from freshwiki.compiler.workspace import Workspace
from freshwiki.errors import EngineError
from freshwiki.version import VERSION

NEAREST = 3
"""The most comparisons that one claim asks for."""
SEARCHED = 12
SHARED_WORDS = 0.4
"""Of the shorter claim's. Below it, two claims are not about one thing."""
MAX_TERMS = 64
BATCH = 200
WRITER_BYTES = 32_000_000
_NOTE = "lint:compared"

Pair = tuple[str, str]
"""The keys of two claims, in order."""


class Node(NamedTuple):
    path: str
    side: Side
    scope: tuple[str, ...] = ()

    @property
    def key(self) -> str:
        return key_of([self.path, *self.side.context.split(), "", *self.side.text.split(), "", *self.scope])


class Compared(NamedTuple):
    related: dict[Pair, Comparison]
    """The pairs that are not merely compatible."""
    unsettled: set[str]
    """Claims with a comparison that could not be had."""
    failure: str = ""


class _Memory(msgspec.Struct):
    engine: str
    seen: set[str] = msgspec.field(default_factory=set)
    related: list[tuple[Pair, Comparison]] = msgspec.field(default_factory=list)


def compare_new(workspace: Workspace, nodes: Mapping[str, Node], meter: Meter) -> Compared:
    """Of two claims the later one looks for the other, so what an earlier run has seen needs no search."""
    engine, stored = f"{workspace.settings.engine.kind} {VERSION}", workspace.ledger.note(_NOTE)
    memory = msgspec.json.decode(stored, type=_Memory) if stored else _Memory(engine)
    if memory.engine != engine:
        memory = _Memory(engine)
    found = compare(workspace, workspace.judge, nodes, [key for key in nodes if key not in memory.seen], meter)
    related = {pair: one for pair, one in memory.related if all(key in nodes for key in pair)} | found.related
    if (seen := nodes.keys() - found.unsettled) != memory.seen:
        workspace.ledger.put_note(_NOTE, msgspec.json.encode(_Memory(engine, seen, [*related.items()])).decode())
    return found._replace(related=related)


def compare(
    workspace: Workspace, judge: Judge, nodes: Mapping[str, Node], new: Collection[str], meter: Meter
) -> Compared:
    """The new claims against all. It stops at the engine's first failure, with what it has."""
    verdicts: dict[Pair, Comparison | None] = dict.fromkeys(_nominate(nodes, new))
    verdicts |= {pair: Comparison("same") for pair in verdicts if nodes[pair[0]].side == nodes[pair[1]].side}
    pairs, failure = [pair for pair, verdict in verdicts.items() if not verdict], ""
    for start in range(0, len(pairs), BATCH):
        batch = pairs[start : start + BATCH]
        try:
            sides = [(nodes[one].side, nodes[other].side) for one, other in batch]
            verdicts.update(zip(batch, judge.compare(sides, meter), strict=True))
        except EngineError as error:
            failure = str(error)
            break
        workspace.services.progress("Comparing claims", start + len(batch), len(pairs))
    unsettled = {key for pair, verdict in verdicts.items() if not verdict for key in pair}.intersection(new)
    related = {pair: verdict for pair, verdict in verdicts.items() if verdict and verdict.relation != "compatible"}
    return Compared(related, unsettled, failure or NO_VERDICT * bool(unsettled))


def _nominate(nodes: Mapping[str, Node], new: Collection[str]) -> Iterator[Pair]:
    if not new:
        return
    keys = sorted(nodes)
    words = {key: set(terms(node.side.text)) for key, node in nodes.items()}
    texts = {key: [*dict.fromkeys(terms(f"{node.side.text} {node.side.context}"))] for key, node in nodes.items()}
    index = _ClaimIndex([texts[key] for key in keys])
    for key in new:
        near = (keys[at] for at in index.nearest(texts[key]) if keys[at] != key)
        alike = [other for other in near if _overlap(words[key], words[other]) and _meet(nodes[key], nodes[other])]
        yield from ((min(key, other), max(key, other)) for other in alike[:NEAREST])


def _overlap(one: set[str], other: set[str]) -> bool:
    return len(one & other) >= max(SHARED_WORDS * min(len(one), len(other)), 1)


def _meet(one: Node, other: Node) -> bool:
    """Entries for different scopes are parallel facts by their own word."""
    return not (one.scope and other.scope) or not set(one.scope).isdisjoint(other.scope)


class _ClaimIndex:
    """BM25 with a row a claim. The catalog's index has a row an entry, and lacks a commit that is under review."""

    def __init__(self, rows: Sequence[Sequence[str]]) -> None:
        builder = tantivy.SchemaBuilder()
        builder.add_unsigned_field("row", fast=True)
        builder.add_text_field("term", tokenizer_name="raw", index_option="freq")
        self._schema = builder.build()
        index = tantivy.Index(self._schema)
        writer = index.writer(WRITER_BYTES, 1)
        for number, row in enumerate(rows):
            document = tantivy.Document(term=list(row))
            document.add_unsigned("row", number)
            writer.add_document(document)
        writer.commit()
        writer.wait_merging_threads()
        index.reload()
        self._searcher = index.searcher()

    def nearest(self, words: Sequence[str]) -> list[int]:
        clauses = [(Occur.Should, Query.term_query(self._schema, "term", word, "freq")) for word in words[:MAX_TERMS]]
        hits = self._searcher.search(Query.boolean_query(clauses), SEARCHED, count=False).hits
        return [int(row) for row in self._searcher.fast_field_values("row", [at for _, at in hits]) if row is not None]
