"""Lists what the wiki has learned, changed and withdrawn, from the history of its branch."""

from collections.abc import Iterator
from itertools import islice

from freshwiki.wiki_branch.store import Store

from ..catalog.difference import ClaimInEntry, Difference, differences
from ..privacy.provenance import Provenance
from ..privacy.visibility import Privacy, Visibility
from ..questions import questions_of
from ..results import Update, UpdateKind
from ..retrieval.terms import analyzer

MAX_COMMITS = 1000
"""This many of each repository's latest commits are read."""
MAX_LISTED = 500
_KINDS: dict[str, UpdateKind] = {"added": "answered", "changed": "changed", "withdrawn": "withdrawn"}


def wiki_changes(privacy: Privacy, visibility: Visibility, since: float) -> list[Update]:
    """The changes that this reader may see, in no particular order."""
    return [
        update
        for store in privacy.stores.by_name.values()
        for update in islice(_changes_in(store, privacy, visibility, since), MAX_LISTED)
    ]


def _changes_in(store: Store, privacy: Privacy, visibility: Visibility, since: float) -> Iterator[Update]:
    for commit in store.entry_changes(since, MAX_COMMITS):
        for difference in filter(_changes_the_words, differences(commit.before, commit.after)):
            # A title or a question may draw on any claim of its entry.
            sides = [privacy.provenance(side.entry) for side in (difference.old, difference.new) if side]
            if visibility.allows(Provenance.combined(sides)):
                yield describe(_KINDS[difference.kind], difference.old, difference.new, commit.at)


def _changes_the_words(difference: Difference) -> bool:
    old, new = (side and analyzer().analyze(side.claim.text) for side in (difference.old, difference.new))
    return difference.kind in _KINDS and old != new


def describe(kind: UpdateKind, old: ClaimInEntry | None, new: ClaimInEntry | None, at: float) -> Update:
    """The update for a claim of the wiki. It gives the entry's title if no question is listed."""
    latest = new or old
    assert latest
    entry, claim = latest
    cited = next((cited for cited in claim.cites if cited.source and cited.document), None)
    return Update(
        kind=kind,
        question=next(iter(questions_of(entry, claim)), entry.title),
        old=old.claim.text if old else "",
        new=new.claim.text if new else "",
        source=cited.source if cited else "",
        document=cited.document if cited else "",
        entry=entry.path,
        at=at,
    )
