"""The wiki as one lint sees it: each entry, who may see it, and what the ladder says of its claims."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from freshwiki.compiler.engines.protocol import Side
from freshwiki.compiler.freshness.revalidate import CheckedClaim, ClaimToCheck, Revalidator
from freshwiki.compiler.learn.committer import Drafts
from freshwiki.compiler.mirror.fetching import FetchSession
from freshwiki.compiler.privacy.provenance import Provenance
from freshwiki.compiler.workspace import Workspace
from freshwiki.wiki_branch.format.model import Claim, Entry

BATCH = 96
"""Claims to a climb. Each batch's verdicts are stored, so a run that is killed loses one batch at most."""


class CheckedWiki:
    def __init__(self, workspace: Workspace, session: FetchSession) -> None:
        self.workspace, self.session = workspace, session
        self.entries: dict[str, Entry] = {}
        self.team = workspace.privacy.for_reader(workspace.audiences.team, session)
        self._checked: dict[str, list[CheckedClaim]] = {}
        self._drafts = Drafts(workspace.fetcher.sources)
        self._tips = {name: workspace.catalog.tip(name) for name in workspace.stores.by_name}
        self._take(dict(workspace.catalog.every()))

    def follow(self) -> None:
        """Takes in what has been committed since."""
        catalog, found, paths = self.workspace.catalog, {}, []
        for name, store in self.workspace.stores.by_name.items():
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
        workspace = self.workspace
        self.entries |= {entry.path: entry for entry in entries.values()}
        allowed = workspace.audiences.everything.categories
        subjects = [
            ClaimToCheck(entry, claim, allowed.get(entry.category, ()))
            for entry in entries.values()
            if entry.status != "deprecated"  # it is kept for links and history, and answers nothing
            for claim in entry.claims
        ]
        checked = climb(workspace, workspace.revalidator, subjects, self.session)
        self._checked |= {path: [*group] for path, group in groupby(checked, key=lambda one: one.entry.path)}

    def claims(self, path: str | None = None) -> Iterator[CheckedClaim]:
        """Of one entry, or of all."""
        for at in sorted(self._checked) if path is None else [path]:
            yield from self._checked.get(at, ())

    def provenance(self, paths: Iterable[str]) -> Provenance:
        """Of all that a finding about these files could show: what they hold, and what their sources say now."""
        parts = []
        for path in paths:
            entry = self.entries.get(path)
            parts.append(self.workspace.privacy.provenance(entry) if entry else Provenance.of_path(path))
            parts.append(Provenance.of_statements(result.now for result in self.claims(path) if result.now))
        return Provenance.combined(parts)

    def guards(self, path: str) -> frozenset[str]:
        """What keeps this entry from the team. Claims may move only between entries for which it is the same."""
        provenance, workspace = self.provenance([path]), self.workspace
        if not self.is_open_to_its_repository(path):
            return frozenset([path])
        written = (source for category in provenance.written_in for source in workspace.stores.guarded_by(category))
        return provenance.sources.union(written) - workspace.audiences.team.readable

    def is_open_to_its_repository(self, path: str) -> bool:
        """False for an entry that has become a secret to some who can read its repository, or may have."""
        entry = self.entries.get(path)
        return entry is None or self.workspace.privacy.for_repository(entry.category, self.session).allows_entry(entry)

    def draft(self, checked: CheckedClaim) -> str | None:
        """Why what was found of a claim may be true only of this checkout, and so must not be written yet.

        A wiki with no remote may follow a draft, since a changed claim changes back with its document. A withdrawn
        one would not come back.
        """
        is_shared = self.workspace.stores.has_remote(checked.entry.category)
        addresses = [(one.source, one.document) for one in checked.now.evidence] if checked.now else []
        addresses += [(one.source, one.document) for one in checked.claim.cites if one.document]
        if is_shared or checked.state == "gone":
            return self._drafts.reason_to_wait(addresses, is_shared=is_shared)
        return None

    def is_reviewed(self, category: str) -> bool:
        """Whether a person sees a change there before it counts."""
        return self.workspace.settings.wiki.review == "pull-request" and self.workspace.stores.has_remote(category)


def climb(
    workspace: Workspace,
    revalidator: Revalidator,
    subjects: Sequence[ClaimToCheck],
    session: FetchSession,
    *,
    trust: bool = True,
    remember: bool = True,
) -> list[CheckedClaim]:
    """The ladder, in batches. A claim counts as gone only once all of its source has been searched for it."""
    named = {cited.source for one in subjects for cited in one.claim.cites if cited.source in one.sources}
    session.list_once(
        sorted(named), lambda names: workspace.poller.refresh(names, session.meter, patience=None, force=True)
    )
    results: dict[int, CheckedClaim] = {}
    # Claims of one document go together, so that it is parsed once and shown to a model once.
    order = sorted(range(len(subjects)), key=lambda at: [(c.source, c.document) for c in subjects[at].claim.cites])
    for start in range(0, len(order), BATCH):
        batch = order[start : start + BATCH]
        checked = revalidator.check([subjects[at] for at in batch], session, trust=trust, remember=remember)
        results.update(zip(batch, checked, strict=True))
        workspace.services.progress("Checking claims", len(results), len(order))
    return [_unless_unseen(results[at], workspace) for at in range(len(subjects))]


def _unless_unseen(checked: CheckedClaim, workspace: Workspace) -> CheckedClaim:
    """In a source that could not be listed, the document may only have moved."""
    for cited in checked.claim.cites if checked.state == "gone" else ():
        if problem := workspace.poller.problems.get(cited.source):
            return CheckedClaim(checked.entry, checked.claim, "unreachable", detail=problem)
    return checked


def side_of(checked: CheckedClaim) -> Side:
    """What a claim says now, and what it is about."""
    entry, claim, now = checked.entry, checked.claim, checked.now
    if not (now and now.evidence):
        return stored_side(entry, claim)
    return Side(now.text if checked.state == "changed" else claim.text, now.evidence[0].place)


def stored_side(entry: Entry, claim: Claim) -> Side:
    return Side(claim.text, claim.cites[0].title if claim.is_ours else entry.title)
