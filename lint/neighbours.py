"""Finds the claims that contradict or repeat each other, by comparing each new claim with its nearest few."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import msgspec
import tantivy
from tantivy import Occur, Query

from freshwiki.compiler.engines.protocol import Comparison, Side
from freshwiki.compiler.freshness.evidence import key_of
from freshwiki.compiler.freshness.judging import NO_VERDICT, Judge
from freshwiki.compiler.freshness.revalidate import CheckedClaim
from freshwiki.compiler.ledger.ledger import Ledger
from freshwiki.compiler.mirror.polling import ProgressCallback
from freshwiki.compiler.retrieval.terms import terms
from freshwiki.compiler.usage import Meter
from freshwiki.errors import EngineError
from freshwiki.version import VERSION
from freshwiki.wiki_branch.format.model import Claim, Entry

MAX_COMPARISONS = 3
"""The most comparisons that one claim asks for."""
MAX_HITS = 12
MIN_SHARED_WORDS = 0.4
"""Two claims that share less than this part of the shorter claim's words are not about the same thing."""
MAX_TERMS = 64
BATCH_SIZE = 200
WRITER_BYTES = 32_000_000
_NOTE_KEY = "lint:compared"

KeyPair = tuple[str, str]
"""The keys of two claims, in sorted order."""


class ClaimToCompare(NamedTuple):
    """A claim's words and subject, with the path and the scope of its entry."""

    path: str
    side: Side
    scope: tuple[str, ...] = ()

    @classmethod
    def as_stored(cls, entry: Entry, claim: Claim) -> "ClaimToCompare":
        """The claim as the wiki has it."""
        subject = claim.cites[0].title if claim.is_ours else entry.title
        return cls(entry.path, Side(claim.text, subject), entry.scope)

    @classmethod
    def as_checked(cls, checked: CheckedClaim) -> "ClaimToCompare":
        """The claim as its source has it now."""
        entry, claim, now = checked.entry, checked.claim, checked.current
        if not (now and now.evidence):
            return cls.as_stored(entry, claim)
        text = now.text if checked.state == "changed" else claim.text
        return cls(entry.path, Side(text, now.evidence[0].place), entry.scope)

    @property
    def key(self) -> str:
        return key_of([self.path, *self.side.context.split(), "", *self.side.text.split(), "", *self.scope])


class ComparisonResults(NamedTuple):
    """What came of comparing claims with their neighbours."""

    related: dict[KeyPair, Comparison]
    """The pairs that contradict or repeat each other."""
    unsettled: set[str]
    """The keys of the new claims for which a comparison is missing."""
    failure: str = ""
    """Why comparisons are missing, if any are."""


class _EarlierRuns(msgspec.Struct):
    """What the ledger remembers of earlier comparisons. It applies only to the same engine and release."""

    engine: str
    seen: set[str] = msgspec.field(default_factory=set)
    related: list[tuple[KeyPair, Comparison]] = msgspec.field(default_factory=list)


@dataclass(frozen=True)
class ClaimComparer:
    """Picks the pairs of claims that are worth comparing, and has the judge compare them."""

    judge: Judge
    progress: ProgressCallback

    def compare(
        self, claims: Mapping[str, ClaimToCompare], new_keys: Collection[str], meter: Meter
    ) -> ComparisonResults:
        """Compares the new claims with all claims. If the engine fails, it stops and returns what it has."""
        verdicts: dict[KeyPair, Comparison | None] = {
            (first, second): Comparison("same") if claims[first].side == claims[second].side else None
            for first, second in _candidate_pairs(claims, new_keys)
        }
        to_judge = [pair for pair, verdict in verdicts.items() if not verdict]
        failure = ""
        for start in range(0, len(to_judge), BATCH_SIZE):
            batch = to_judge[start : start + BATCH_SIZE]
            sides = [(claims[first].side, claims[second].side) for first, second in batch]
            try:
                verdicts.update(zip(batch, self.judge.compare(sides, meter), strict=True))
            except EngineError as error:
                failure = str(error)
                break
            self.progress("Comparing claims", start + len(batch), len(to_judge))
        unsettled = {key for pair, verdict in verdicts.items() if not verdict for key in pair}.intersection(new_keys)
        if unsettled and not failure:
            failure = NO_VERDICT
        related = {pair: verdict for pair, verdict in verdicts.items() if verdict and verdict.relation != "compatible"}
        return ComparisonResults(related, unsettled, failure)


@dataclass(frozen=True)
class IncrementalComparer:
    """Compares all the claims of the wiki, and skips those that an earlier run has seen.

    That misses nothing, because the later of two claims searches for the earlier.
    """

    comparer: ClaimComparer
    ledger: Ledger
    engine_kind: str

    def compare(self, claims: Mapping[str, ClaimToCompare], meter: Meter) -> ComparisonResults:
        earlier = self._load()
        results = self.comparer.compare(claims, [key for key in claims if key not in earlier.seen], meter)
        related = {pair: comparison for pair, comparison in earlier.related if all(key in claims for key in pair)}
        related |= results.related
        seen = claims.keys() - results.unsettled
        if seen != earlier.seen:
            note = _EarlierRuns(earlier.engine, seen, list(related.items()))
            self.ledger.put_note(_NOTE_KEY, msgspec.json.encode(note).decode())
        return results._replace(related=related)

    def _load(self) -> _EarlierRuns:
        engine = f"{self.engine_kind} {VERSION}"
        if note := self.ledger.note(_NOTE_KEY):
            earlier = msgspec.json.decode(note, type=_EarlierRuns)
            if earlier.engine == engine:
                return earlier
        return _EarlierRuns(engine)


def _candidate_pairs(claims: Mapping[str, ClaimToCompare], new_keys: Collection[str]) -> Iterator[KeyPair]:
    if not new_keys:
        return
    keys = sorted(claims)
    words = {key: set(terms(claim.side.text)) for key, claim in claims.items()}
    search_terms = {
        key: list(dict.fromkeys(terms(f"{claim.side.text} {claim.side.context}"))) for key, claim in claims.items()
    }
    index = _ClaimIndex([search_terms[key] for key in keys])
    for key in new_keys:
        nearest = (keys[row] for row in index.nearest(search_terms[key]) if keys[row] != key)
        alike = [
            other
            for other in nearest
            if _share_enough_words(words[key], words[other]) and _share_a_scope(claims[key], claims[other])
        ]
        for other in alike[:MAX_COMPARISONS]:
            yield min(key, other), max(key, other)


def _share_enough_words(first: set[str], second: set[str]) -> bool:
    return len(first & second) >= max(MIN_SHARED_WORDS * min(len(first), len(second)), 1)


def _share_a_scope(first: ClaimToCompare, second: ClaimToCompare) -> bool:
    """Entries that name different scopes hold parallel facts. An entry that names none applies everywhere."""
    return not first.scope or not second.scope or not set(first.scope).isdisjoint(second.scope)


class _ClaimIndex:
    """A BM25 index in memory, with a row for each claim.

    The catalog's index would not do. It has a row for each entry, and it lacks a commit that is under review.
    """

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
        """The numbers of the rows that best match these words."""
        clauses = [(Occur.Should, Query.term_query(self._schema, "term", word, "freq")) for word in words[:MAX_TERMS]]
        hits = self._searcher.search(Query.boolean_query(clauses), MAX_HITS, count=False).hits
        rows = self._searcher.fast_field_values("row", [address for _, address in hits])
        return [int(row) for row in rows if row is not None]
