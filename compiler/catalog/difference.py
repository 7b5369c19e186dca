"""Which claims differ between two versions of the wiki, whoever wrote them."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import Literal, NamedTuple

from freshwiki.wiki_branch.format.body import without_claims
from freshwiki.wiki_branch.format.model import Claim, Entry

from ..engines.extract import likeness

DifferenceKind = Literal["added", "changed", "withdrawn", "moved", "refreshed"]
MIN_REWORDING_LIKENESS = 0.5
MAX_REWORDING_CANDIDATES = 50


class ClaimInEntry(NamedTuple):
    """A claim together with the entry that holds it."""

    entry: Entry
    claim: Claim


class Difference(NamedTuple):
    """What happened to one claim. An added claim has no `old`, and a withdrawn claim has no `new`."""

    kind: DifferenceKind
    """A `refreshed` claim has kept its words, but has other evidence or fingerprints."""
    old: ClaimInEntry | None
    new: ClaimInEntry | None


class _Pairing(NamedTuple):
    """One way to pair old and new claims: they have the same `key`, and their words are alike enough."""

    kind: DifferenceKind | None
    """What such a pair means. None means that the claim is unchanged."""
    key: Callable[[Entry, Claim], Hashable]
    min_likeness: float = 0


def _exact_key(entry: Entry, claim: Claim) -> Hashable:
    return entry.path, claim.key, *((cited.fingerprint, cited.resource) for cited in claim.cites)


_PAIRINGS = (
    _Pairing(None, _exact_key),
    _Pairing("refreshed", lambda entry, claim: (entry.path, claim.text)),
    _Pairing("moved", lambda entry, claim: claim.text),
    _Pairing("changed", lambda entry, claim: (entry.name, *(cited.id for cited in claim.cites[:1]))),
    _Pairing("changed", lambda entry, claim: entry.name, MIN_REWORDING_LIKENESS),
)
"""The surest way comes first. Each is tried on the claims that are still unpaired."""


def differences(before: Iterable[Entry], after: Iterable[Entry]) -> Iterator[Difference]:
    """Pairs each new claim with the old claim that it most likely replaces, and yields those that differ."""
    old = [ClaimInEntry(entry, claim) for entry in before for claim in entry.claims]
    new = [ClaimInEntry(entry, claim) for entry in after for claim in entry.claims]
    for pairing in _PAIRINGS:
        old_by_key, unpaired = defaultdict(list), []
        for held in old:
            old_by_key[pairing.key(held.entry, held.claim)].append(held)
        for held in new:
            candidates = old_by_key[pairing.key(held.entry, held.claim)]
            index = _most_alike(held, candidates, pairing.min_likeness)
            if index is None:
                unpaired.append(held)
                continue
            replaced = candidates.pop(index)
            if pairing.kind:
                yield Difference(pairing.kind, replaced, held)
        old, new = [held for candidates in old_by_key.values() for held in candidates], unpaired
    yield from (Difference("added", None, held) for held in new)
    yield from (Difference("withdrawn", held, None) for held in old)


def _most_alike(held: ClaimInEntry, candidates: list[ClaimInEntry], min_likeness: float) -> int | None:
    """The index of the candidate whose words are most like the claim's, if any is alike enough."""
    text = held.claim.text
    others = [candidate.claim.text for candidate in candidates[:MAX_REWORDING_CANDIDATES]]
    scores = [1 if other == text else likeness(text, other) for other in others]
    return scores.index(max(scores)) if scores and max(scores) >= min_likeness else None


def changed_outside_claims(before: Iterable[Entry], after: Iterable[Entry]) -> set[str]:
    """The paths of the entries that differ in their prose, or in a key that decides when they are used."""
    old, new = ({entry.path: _outside_claims(entry) for entry in side} for side in (before, after))
    blank = _outside_claims(Entry("", "", ""))
    return {path for path in old.keys() | new.keys() if old.get(path, blank) != new.get(path, blank)}


def _outside_claims(entry: Entry) -> object:
    """What a reviewer must read in an entry besides its claims. Comments count, and line wrapping does not."""
    labels = {cited.id for claim in entry.claims for cited in claim.cites}
    words = without_claims(entry.body, labels, keep_comments=True).encode().split()
    return words, entry.status, entry.scope, entry.skip_when, entry.stale_after
