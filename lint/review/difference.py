"""Which claims differ between two versions of the wiki, whoever wrote them."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import Literal, NamedTuple

from freshwiki.compiler.engines.extract import likeness
from freshwiki.wiki_branch.format.body import scan
from freshwiki.wiki_branch.format.model import Claim, Entry

Kind = Literal["added", "changed", "withdrawn", "moved", "refreshed"]
REWORDING = 0.5
MAX_REWORDING_CANDIDATES = 50


class Held(NamedTuple):
    entry: Entry
    claim: Claim


class Difference(NamedTuple):
    kind: Kind
    """`refreshed` keeps its words, on other evidence or fingerprints."""
    old: Held | None
    new: Held | None


def differences(before: Iterable[Entry], after: Iterable[Entry]) -> Iterator[Difference]:
    """Pairs each new claim with the old one that it most surely stands for."""
    old = [Held(entry, claim) for entry in before for claim in entry.claims]
    new = [Held(entry, claim) for entry in after for claim in entry.claims]
    passes: list[tuple[Kind | None, Callable[[Held], Hashable], float]] = [
        (None, lambda it: (it.entry.path, it.claim.key, *((c.fingerprint, c.resource) for c in it.claim.cites)), 0),
        ("refreshed", lambda it: (it.entry.path, it.claim.text), 0),
        ("moved", lambda it: it.claim.text, 0),
        ("changed", lambda it: (it.entry.id or it.entry.path, *(cited.id for cited in it.claim.cites[:1])), 0),
        ("changed", lambda it: it.entry.id or it.entry.path, REWORDING),
    ]
    for kind, key, least in passes:
        waiting, unpaired = defaultdict(list), []
        for held in old:
            waiting[key(held)].append(held)
        for held in new:
            rivals = waiting[key(held)]
            if (at := _likest(held, rivals, least)) is None:
                unpaired.append(held)
            elif (was := rivals.pop(at)) and kind:
                yield Difference(kind, was, held)
        old, new = [held for rivals in waiting.values() for held in rivals], unpaired
    yield from (Difference("added", None, held) for held in new)
    yield from (Difference("withdrawn", held, None) for held in old)


def _likest(held: Held, rivals: list[Held], least: float) -> int | None:
    text = held.claim.text
    scores = [1 if it.claim.text == text else likeness(text, it.claim.text) for it in rivals[:MAX_REWORDING_CANDIDATES]]
    return scores.index(max(scores)) if scores and max(scores) >= least else None


def reframed(before: Iterable[Entry], after: Iterable[Entry]) -> set[str]:
    """The entries whose prose differs, or that change when they are used."""
    old, new = ({entry.path: _frame(entry) for entry in side} for side in (before, after))
    blank = _frame(Entry("", "", ""))
    return {path for path in old.keys() | new.keys() if old.get(path, blank) != new.get(path, blank)}


def _frame(entry: Entry) -> object:
    body, done, prose = entry.body.encode(), 0, []
    read = scan(entry.body, {cited.id for claim in entry.claims for cited in claim.cites})
    for start, end in sorted((it.start, it.end) for it in (*read.claims, *read.footnotes.values()) if it.end):
        prose += body[done:start].split()
        done = max(done, end)
    return [*prose, *body[done:].split()], entry.status, entry.scope, entry.skip_when, entry.stale_after
