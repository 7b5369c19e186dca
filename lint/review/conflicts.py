"""Finds the claims of a change that contradict the rest of the wiki, each other or, if they cite none, a document."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from freshwiki.compiler.answer.second_opinion import SecondOpinion
from freshwiki.compiler.engines.protocol import Comparison
from freshwiki.compiler.freshness.revalidate import CheckedClaim, ClaimToCheck
from freshwiki.compiler.mirror.fetching import FetchSession
from freshwiki.compiler.privacy.provenance import Provenance
from freshwiki.compiler.privacy.visibility import Visibility
from freshwiki.wiki_branch.format.model import Entry

from ..claim_checker import ClaimChecker
from ..neighbours import ClaimComparer, ClaimToCompare
from ..records import Records
from ..rules.contradictions import contradiction
from ..rules.persons_words import ask_documents, contradicted
from ..rules.related import STANDING, RelatedPair


class ConflictVerdict(NamedTuple):
    """Says that a new claim contradicts another claim, or that it could not be compared."""

    position: int
    """The number under which the new claim was given."""
    verdict: Literal["fails", "unchecked"]
    reason: str


@dataclass(frozen=True, kw_only=True)
class ConflictFinder:
    """Compares new claims with the claims that the reader may see.

    A contradiction counts only if the other claim still stands by its own source, and nobody has dismissed that pair.
    """

    comparer: ClaimComparer
    checker: ClaimChecker
    second_opinion: SecondOpinion
    records: Records
    reader: Visibility
    session: FetchSession

    def find(self, new_claims: Mapping[int, CheckedClaim], entries: Sequence[Entry]) -> Iterator[ConflictVerdict]:
        if new_claims:
            dismissed_ids = self.records.dismissed_ids()
            yield from self._with_claims(new_claims, entries, dismissed_ids)
            yield from self._with_documents(new_claims, dismissed_ids)

    def _with_documents(
        self, new_claims: Mapping[int, CheckedClaim], dismissed_ids: Collection[str]
    ) -> Iterator[ConflictVerdict]:
        for position, checked in new_claims.items():
            if not checked.is_persons_word or checked.entry.category not in self.reader.access.categories:
                continue
            said = ask_documents(self.second_opinion, checked, self.session)
            if said.contradiction:
                found = said.contradiction.found
                problem = contradicted(checked, said.contradiction)
                if problem.id not in dismissed_ids and self.reader.allows(Provenance.of_statements([found])):
                    place, reason = found.evidence[0].place, said.contradiction.reason
                    yield ConflictVerdict(position, "fails", f"It contradicts “{place}” ({reason}): “{found.text}”")
            elif said.failure:
                yield ConflictVerdict(position, "unchecked", f"It was not compared with the documents. {said.failure}")

    def _with_claims(
        self, new_claims: Mapping[int, CheckedClaim], entries: Sequence[Entry], dismissed_ids: Collection[str]
    ) -> Iterator[ConflictVerdict]:
        positions = {ClaimToCompare.as_checked(checked): position for position, checked in new_claims.items()}
        filed = {
            claim: (new_claims[position].entry, new_claims[position].claim) for claim, position in positions.items()
        }
        new_places = {(checked.entry.path, checked.claim.key) for checked in new_claims.values()}
        filed |= {
            ClaimToCompare.as_stored(entry, claim): (entry, claim)
            for entry in entries
            if entry.status != "deprecated"
            for claim in entry.claims
            if (entry.path, claim.key) not in new_places and self.reader.allows(Provenance.of_claims([claim]))
        }
        by_key = {claim.key: claim for claim in filed}

        results = self.comparer.compare(by_key, {claim.key for claim in positions}, self.session.meter)
        for key in results.unsettled:
            reason = f"It was not compared with the rest of the wiki. {results.failure}"
            yield ConflictVerdict(positions[by_key[key]], "unchecked", reason)
        for key, other_key, comparison in _contradictions_both_ways(results.related):
            position = positions.get(by_key[key])
            if position is None:
                continue
            entry, claim = filed[by_key[other_key]]
            sources = self.reader.access.categories.get(entry.category, ())
            (other,) = self.checker.check([ClaimToCheck(entry, claim, sources)], self.session)
            still_stands = other.state in STANDING and other.state != "changed"
            if (
                still_stands
                and contradiction(RelatedPair(new_claims[position], other, comparison)).id not in dismissed_ids
            ):
                reason = f"It contradicts {entry.path} ({comparison.reason}): “{claim.text}”"
                yield ConflictVerdict(position, "fails", reason)


def _contradictions_both_ways(related: Mapping[tuple[str, str], Comparison]) -> Iterator[tuple[str, str, Comparison]]:
    for (first, second), comparison in related.items():
        if comparison.relation == "contradicts":
            yield first, second, comparison
            yield second, first, comparison
