"""The pairs of claims that repeat or contradict each other. The rules for both kinds share them."""

from collections import defaultdict
from typing import NamedTuple

from freshwiki.compiler.engines.protocol import Comparison
from freshwiki.compiler.freshness.revalidate import CheckedClaim
from freshwiki.compiler.results import Exhibit

from ..checked_wiki import CheckedWiki
from ..neighbours import ClaimToCompare, IncrementalComparer

STANDING = ("holds", "changed", "uncited", "attested", "unreachable", "unjudged")
"""The states in which a claim still counts. They include outages, because an outage settles nothing."""


class RelatedPair(NamedTuple):
    """Two claims that repeat or contradict each other."""

    first: CheckedClaim
    second: CheckedClaim
    comparison: Comparison

    @property
    def claims(self) -> tuple[CheckedClaim, CheckedClaim]:
        return self.first, self.second


class RelatedPairs(NamedTuple):
    """All the related pairs of the wiki that were found."""

    pairs: list[RelatedPair]
    failure: str
    """Why some claims could not be compared. It is empty if all were."""


class RelatedClaims:
    """Finds the related pairs. It looks again only if the wiki has changed, and not after the engine has failed."""

    def __init__(self, comparer: IncrementalComparer) -> None:
        self._comparer = comparer
        self._found: RelatedPairs | None = None
        self._wiki_version: object = None

    def find(self, wiki: CheckedWiki) -> RelatedPairs:
        if self._found is None or (wiki.version != self._wiki_version and not self._found.failure):
            self._found, self._wiki_version = self._compare(wiki), wiki.version
        return self._found

    def _compare(self, wiki: CheckedWiki) -> RelatedPairs:
        to_compare: dict[str, ClaimToCompare] = {}
        copies: dict[str, list[CheckedClaim]] = defaultdict(list)
        for checked in wiki.claims():
            if checked.state in STANDING:
                claim = ClaimToCompare.as_checked(checked)
                key = claim.key
                to_compare[key] = claim
                copies[key].append(checked)
        results = self._comparer.compare(to_compare, wiki.session.meter)

        # Claims with the same key are the same words in the same entry.
        pairs = [RelatedPair(first, copy, Comparison("same")) for first, *rest in copies.values() for copy in rest]
        for keys, comparison in sorted(results.related.items()):
            claims = (copies[key][0] for key in keys)
            first, second = sorted(claims, key=lambda checked: (checked.entry.path, checked.claim.text))
            if first.current and second.current and first.current.is_apart_from(second.current, wiki.session):
                continue
            if comparison.relation != "contradicts" or not _share_a_section(first, second):
                pairs.append(RelatedPair(first, second, comparison))
        return RelatedPairs(pairs, results.failure)


def _share_a_section(first: CheckedClaim, second: CheckedClaim) -> bool:
    """The author of a section saw both statements, so similar ones are parallel facts and not a contradiction."""
    sections = _sections(first)
    return bool(sections) and sections == _sections(second)


def _sections(checked: CheckedClaim) -> set[tuple[str, str, str]]:
    if not checked.current:
        return set()
    return {(evidence.source, evidence.document, evidence.place) for evidence in checked.current.evidence}


def current_text(checked: CheckedClaim) -> str:
    """The words by which the claim is compared. They are its source's if that has changed."""
    return ClaimToCompare.as_checked(checked).side.text


def exhibit(checked: CheckedClaim) -> Exhibit:
    """Shows one claim of a pair, in the words of its source if it has one."""
    entry = checked.entry
    date = entry.generated_at.date().isoformat() if entry.generated_at else ""
    if not (checked.current and checked.current.evidence):
        return Exhibit(entry.path, checked.claim.text, date=date)
    evidence = checked.current.evidence[0]
    return Exhibit(entry.path, evidence.quote, place=evidence.place, url=evidence.url, date=date)
