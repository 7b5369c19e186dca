"""Decides which source serves a document that several reach.

The source with the narrower audience keeps it. When neither audience contains the other, the source whose root is
nearer to the document keeps it. Sources with the same readers all serve it.
"""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from freshwiki.config.settings import Settings
from freshwiki.errors import ConfigError, SourceError

from .protocol import (
    Caution,
    Coverage,
    Document,
    Drafted,
    Listable,
    Listing,
    Missing,
    Searchable,
    SearchBudget,
    Source,
    Token,
)

Relation = Literal["narrower", "unrelated"]
# Whoever reads these two may be outside the other audience, so they name neither the document nor the source.
TAKEN = Missing("forbidden", "It belongs to a source with a different audience.")
UNDECIDED = Missing(
    "unreachable", "A restricted source that may share its documents cannot be read. Run `freshwiki doctor`."
)


def competing_sources(name: str, settings: Settings) -> dict[str, Relation]:
    """The other sources that some of this source's readers may not read, and how their audiences compare with its."""

    def readers(source: str) -> set[str] | None:
        audience = settings.sources[source].audience
        if not isinstance(audience, tuple):
            return None
        return {person.casefold() for group in audience for person in settings.groups.get(group, ())}

    ours = readers(name)
    relations: dict[str, Relation] = {}
    for other in settings.sources:
        if (theirs := readers(other)) is None:
            continue
        if ours is None or theirs < ours:
            relations[other] = "narrower"
        elif not ours <= theirs:
            relations[other] = "unrelated"
    return relations


def coverage_of(source: Source, kind: str, options: Mapping[str, object]) -> Coverage:
    coverage = getattr(source, "coverage", None)
    return coverage if isinstance(coverage, Coverage) else _WholeSource(repr((kind, sorted(options.items()))))


@dataclass(frozen=True, slots=True)
class _WholeSource:
    """Stands in for a source that does not say what it covers. It overlaps only a source with the same settings."""

    system: str

    def roots(self) -> Collection[str]:
        return ["all"]

    def addresses(self, ids: Collection[str]) -> Mapping[str, Sequence[str]]:
        return dict.fromkeys(ids, ("all",))

    def depths(self, addresses: Collection[str]) -> Mapping[str, int | Missing]:
        return dict.fromkeys(addresses, 0)


@dataclass(frozen=True, slots=True)
class Competitor:
    """Another source that may have the better right to a document."""

    name: str
    relation: Relation
    source: Source
    coverage: Coverage
    definition: str
    """Its kind and options, as text."""


@dataclass(frozen=True, slots=True)
class _Objection:
    """Why a document is withheld."""

    competitor: Competitor
    is_tie: bool = False
    outage: Missing | None = None
    """Set when the competitor could not say whether it reaches the document."""


class GuardedSource:
    """A source without the documents that belong to its competitors. It has the same optional methods."""

    def __init__(self, name: str, source: Source, coverage: Coverage, competitors: Sequence[Competitor]) -> None:
        self._name, self._source, self._coverage, self._competitors = name, source, coverage, competitors
        self.Settings, self.traits, self.link = source.Settings, source.traits, source.link
        self.restrictions = sorted((other.relation, other.definition) for other in competitors)
        """When these change, a mirror of this source holds the wrong documents."""
        if isinstance(source, Listable):
            self.changes = self._changes
        if isinstance(source, Searchable):
            self.search = self._search
        if isinstance(source, Drafted):
            self.unpublished = source.unpublished

    def refuse_ties(self) -> None:
        """Raises ConfigError if this source has the same root as one with an unrelated audience."""
        for other in self._competitors:
            if other.relation == "unrelated" and not set(self._coverage.roots()).isdisjoint(other.coverage.roots()):
                raise ConfigError(self._advice(_Objection(other, is_tie=True)))

    def revisions(self, known: Mapping[str, Token]) -> Mapping[str, Token | Document | Missing]:
        results = self._source.revisions(known)
        return {**results, **self._overruled(results)}

    def fetch(self, id: str) -> Document | Missing:
        result = self._source.fetch(id)
        return self._overruled({id: result}).get(id, result)

    def diagnose(self) -> Sequence[str]:
        """Giving up some documents is normal. Giving up a whole root, a tie and an outage are reported."""
        faults = self._source.diagnose()
        if not all(isinstance(fault, Caution) for fault in faults):
            return faults
        try:
            if self.traits.local and isinstance(self._source, Listable):
                ids = {id for listing in self._source.changes(None) for id in listing.tokens}
                found = self._objections(self._coverage.addresses(ids)).values()
                objections = [it for it in found if it.is_tie or it.outage or len(found) == len(ids)]
            else:
                objections = list(self._objections({root: [root] for root in self._coverage.roots()}).values())
        except SourceError as error:
            return [str(error)]
        return [*faults, *dict.fromkeys(map(self._advice, objections))]

    def close(self) -> None:
        for source in (self._source, *(other.source for other in self._competitors)):
            source.close()

    def _changes(self, cursor: str | None) -> Iterator[Listing]:
        assert isinstance(self._source, Listable)
        for listing in self._source.changes(cursor):
            withheld = self._withheld(listing.tokens)
            if UNDECIDED in withheld.values():
                raise SourceError(UNDECIDED.detail)
            yield replace(
                listing,
                tokens={id: token for id, token in listing.tokens.items() if id not in withheld},
                removed=[*listing.removed, *withheld],
                documents={id: document for id, document in listing.documents.items() if id not in withheld},
            )

    def _search(self, query: str, limit: int, budget: SearchBudget) -> Sequence[str]:
        assert isinstance(self._source, Searchable)
        ids = self._source.search(query, limit, budget)
        withheld = self._withheld(ids)
        return [id for id in ids if id not in withheld]

    def _overruled(self, results: Mapping[str, Token | Document | Missing]) -> dict[str, Missing]:
        """What to give in place of some of the source's own results. A document that moved counts where it went."""
        moves = {
            id: result.moved_to for id, result in results.items() if isinstance(result, Missing) and result.moved_to
        }
        withheld = self._withheld({*results, *moves.values()})
        overruled = {}
        for id, result in results.items():
            verdicts = (withheld.get(id), withheld.get(moves[id]) if id in moves else None)
            gives_nothing_away = isinstance(result, Missing) and id not in moves
            if TAKEN in verdicts:
                overruled[id] = TAKEN
            elif UNDECIDED in verdicts and not gives_nothing_away:
                overruled[id] = UNDECIDED
        return overruled

    def _withheld(self, ids: Collection[str]) -> dict[str, Missing]:
        try:
            objections = self._objections(self._coverage.addresses(ids))
        except SourceError:
            return dict.fromkeys(ids, UNDECIDED)
        return {id: UNDECIDED if objection.outage else TAKEN for id, objection in objections.items()}

    def _objections(self, documents: Mapping[str, Sequence[str]]) -> dict[str, _Objection]:
        """For those of the documents, each given with its addresses, that this source may not serve."""
        addresses = {address for its_addresses in documents.values() for address in its_addresses}
        certain, doubtful = {}, {}
        for other in self._competitors:
            if not (theirs := other.coverage.depths(addresses)):
                continue
            ours = self._coverage.depths(addresses) if other.relation == "unrelated" else {}
            for id, its_addresses in documents.items():
                if not (reached := [theirs[address] for address in its_addresses if address in theirs]):
                    continue
                their_depth, our_depth = _least(reached), _least([ours.get(address) for address in its_addresses])
                if their_depth == math.inf:
                    doubtful[id] = _Objection(other, outage=next(it for it in reached if isinstance(it, Missing)))
                elif their_depth <= our_depth:
                    certain[id] = _Objection(other, is_tie=their_depth == our_depth)
        return doubtful | certain

    def _advice(self, objection: _Objection) -> str:
        ours, theirs = f"[sources.{self._name}]", f"[sources.{objection.competitor.name}]"
        if objection.outage:
            return f"{ours} withholds what may belong to {theirs}, which cannot be read. {objection.outage.detail}"
        if objection.is_tie:
            return (
                f"{ours} and {theirs} reach the same documents, and neither audience contains the other. "
                "Leave those documents to one source, and name both groups in its audience."
            )
        return (
            f"All that is under a root of {ours} also belongs to {theirs}, and is served only to that source's "
            f"audience. Remove that root from {ours}, or narrow {theirs} so that it leaves the root out."
        )


def _least(depths: Sequence[int | Missing | None]) -> float:
    return min((depth for depth in depths if isinstance(depth, int)), default=math.inf)
