"""The wiki as one lint sees it: each entry, who may see it, and what the ladder says of its claims."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from freshwiki.compiler.engines.protocol import Side
from freshwiki.compiler.freshness.revalidate import Checked, Ladder, Subject
from freshwiki.compiler.mirror.fetching import Reading
from freshwiki.compiler.privacy.provenance import Provenance
from freshwiki.compiler.privacy.visibility import Visibility
from freshwiki.compiler.workspace import Workspace
from freshwiki.sources.protocol import Drafted
from freshwiki.wiki_branch.format.model import Claim, Entry

BATCH = 96
"""Claims to a climb. Each batch's verdicts are stored, so a run that is killed loses one batch at most."""


class Stock:
    def __init__(self, space: Workspace, reading: Reading) -> None:
        self.space, self.reading = space, reading
        self.entries: dict[str, Entry] = {}
        self.team = Visibility(space, space.audiences.team, reading)
        self._checked: dict[str, list[Checked]] = {}
        self._drafts: dict[tuple[str, str], str | None] = {}
        self._tips = {name: space.catalog.tip(name) for name in space.stores.by_name}
        self._take(dict(space.catalog.every()))

    def follow(self) -> None:
        """Takes in what has been committed since."""
        catalog, found, paths = self.space.catalog, {}, []
        for name, store in self.space.stores.by_name.items():
            old, new = self._tips[name], catalog.tip(name)
            self._tips[name] = new
            paths += [path for path, _ in store.changed(old, new)] if new and new != old else []
        for path in paths:
            self.entries.pop(path, None)
            self._checked.pop(path, None)
            if (id := catalog.id_of(path)) is not None and (entry := catalog.entry(id)):
                found[id] = entry
        self._take(found)

    def _take(self, entries: dict[int, Entry]) -> None:
        space = self.space
        self.entries |= {entry.path: entry for entry in entries.values()}
        allowed = space.audiences.everything.categories
        subjects = [
            Subject(entry, claim, allowed.get(entry.category, ()))
            for entry in entries.values()
            if entry.status != "deprecated"  # it is kept for links and history, and answers nothing
            for claim in entry.claims
        ]
        checked = climb(space, space.ladder, subjects, self.reading)
        self._checked |= {path: [*group] for path, group in groupby(checked, key=lambda one: one.entry.path)}

    def claims(self, path: str | None = None) -> Iterator[Checked]:
        """Of one entry, or of all."""
        for at in sorted(self._checked) if path is None else [path]:
            yield from self._checked.get(at, ())

    def provenance(self, paths: Iterable[str]) -> Provenance:
        """Of all that a finding about these files could show: what they hold, and what their sources say now."""
        parts = []
        for path in paths:
            entry = self.entries.get(path)
            parts.append(self.team.provenance(entry) if entry else Provenance.of_path(path))
            parts.append(Provenance.of_statements(result.now for result in self.claims(path) if result.now))
        return Provenance.combined(parts)

    def guards(self, path: str) -> frozenset[str]:
        """What keeps this entry from the team. Claims may move only between entries for which it is the same."""
        provenance, space = self.provenance([path]), self.space
        if not self.is_open_to_its_repository(path):
            return frozenset([path])
        written = (source for category in provenance.written_in for source in space.stores.guarded_by(category))
        return provenance.sources.union(written) - space.audiences.team.readable

    def is_open_to_its_repository(self, path: str) -> bool:
        """False for an entry that has become a secret to some who can read its repository, or may have."""
        entry = self.entries.get(path)
        return entry is None or Visibility.of_repository(self.space, entry.category, self.reading).allows_entry(entry)

    def draft(self, checked: Checked) -> str | None:
        """Why what was found of a claim may be true only of this checkout, and so must not be written yet.

        A wiki with no remote may follow a draft, since a changed claim changes back with its document. A withdrawn
        one would not come back.
        """
        is_shared = self.space.stores.has_remote(checked.entry.category)
        addresses = [(one.source, one.document) for one in checked.now.evidence] if checked.now else []
        addresses += [(one.source, one.document) for one in checked.claim.cites if one.document]
        for name, document in addresses if is_shared or checked.state == "gone" else ():
            if isinstance(source := self.space.live.sources.get(name), Drafted):
                if (name, document) not in self._drafts:
                    self._drafts[name, document] = source.unpublished(document)
                if why := self._drafts[name, document]:
                    return f"The wiki is shared, and {why}" if is_shared else f"It was not withdrawn, because {why}"
        return None

    def is_reviewed(self, category: str) -> bool:
        """Whether a person sees a change there before it counts."""
        return self.space.settings.wiki.review == "pull-request" and self.space.stores.has_remote(category)


def climb(
    space: Workspace, ladder: Ladder, subjects: Sequence[Subject], reading: Reading, *, trust: bool = True
) -> list[Checked]:
    """The ladder, in batches. A claim counts as gone only once all of its source has been searched for it."""
    named = {cited.source for one in subjects for cited in one.claim.cites if cited.source in one.sources}
    unlisted = [name for name in sorted(named) if reading.first_time(f"list {name}")]
    space.poller.refresh(unlisted, reading.meter, patience=None, force=True)
    results: dict[int, Checked] = {}
    # Claims of one document go together, so that it is parsed once and shown to a model once.
    order = sorted(range(len(subjects)), key=lambda at: [(c.source, c.document) for c in subjects[at].claim.cites])
    for start in range(0, len(order), BATCH):
        batch = order[start : start + BATCH]
        results.update(zip(batch, ladder.check([subjects[at] for at in batch], reading, trust=trust), strict=True))
        space.grounds.progress("Checking claims", len(results), len(order))
    return [_unless_unseen(results[at], space) for at in range(len(subjects))]


def _unless_unseen(checked: Checked, space: Workspace) -> Checked:
    """In a source that could not be listed, the document may only have moved."""
    for cited in checked.claim.cites if checked.state == "gone" else ():
        if problem := space.poller.problems.get(cited.source):
            return Checked(checked.entry, checked.claim, "unreachable", detail=problem)
    return checked


def side_of(checked: Checked) -> Side:
    """What a claim says now, and what it is about."""
    entry, claim, now = checked.entry, checked.claim, checked.now
    if not (now and now.evidence):
        return stored_side(entry, claim)
    return Side(now.text if checked.state == "changed" else claim.text, now.evidence[0].place)


def stored_side(entry: Entry, claim: Claim) -> Side:
    return Side(claim.text, claim.cites[0].title if claim.is_ours else entry.title)
