"""The wiki as one run of the lint sees it: its entries, who may see them, and whether their claims still hold."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import groupby

from freshwiki.compiler.catalog.catalog import Catalog
from freshwiki.compiler.catalog.stores import Stores
from freshwiki.compiler.freshness.revalidate import CheckedClaim, ClaimToCheck
from freshwiki.compiler.learn.committer import Drafts
from freshwiki.compiler.mirror.fetching import FetchSession
from freshwiki.compiler.privacy.provenance import Provenance
from freshwiki.compiler.privacy.visibility import Privacy
from freshwiki.config.settings import Settings
from freshwiki.wiki_branch.format.model import Entry

from .claim_checker import ClaimChecker


class CheckedWiki:
    """Every entry of every repository, with each claim already checked against its source. Each rule is given this."""

    def __init__(
        self,
        *,
        settings: Settings,
        stores: Stores,
        catalog: Catalog,
        privacy: Privacy,
        checker: ClaimChecker,
        session: FetchSession,
    ) -> None:
        self.settings = settings
        self.stores = stores
        self.catalog = catalog
        self.session = session
        self.entries: dict[str, Entry] = {}
        """The entries by their paths."""
        self._privacy = privacy
        self._checker = checker
        self._checked: dict[str, list[CheckedClaim]] = {}
        self._drafts = Drafts(session.fetcher.sources)
        self._tips = {name: catalog.tip(name) for name in stores.by_name}
        self._add(dict(catalog.every()))

    @property
    def version(self) -> tuple[str | None, ...]:
        """A value that changes whenever `refresh` finds a new commit."""
        return tuple(self._tips.values())

    def refresh(self) -> None:
        """Reads and checks the entries that have been committed since the last time."""
        changed_paths = []
        for name, store in self.stores.by_name.items():
            old_tip, new_tip = self._tips[name], self.catalog.tip(name)
            self._tips[name] = new_tip
            if new_tip and new_tip != old_tip:
                changed_paths += [path for path, _ in store.changed(old_tip, new_tip)]
        changed_entries = {}
        for path in changed_paths:
            self.entries.pop(path, None)
            self._checked.pop(path, None)
            id = self.catalog.id_of(path)
            if id is not None and (entry := self.catalog.entry(id)):
                changed_entries[id] = entry
        self._add(changed_entries)

    def _add(self, entries: Mapping[int, Entry]) -> None:
        self.entries |= {entry.path: entry for entry in entries.values()}
        allowed_sources = self._privacy.audiences.everything.categories
        claims = [
            ClaimToCheck(entry, claim, allowed_sources.get(entry.category, ()))
            for entry in entries.values()
            if entry.status != "deprecated"  # Such an entry is kept for links and history, and answers nothing.
            for claim in entry.claims
        ]
        results = self._checker.check(claims, self.session)
        self._checked |= {path: list(group) for path, group in groupby(results, key=lambda result: result.entry.path)}

    def claims(self) -> Iterator[CheckedClaim]:
        """Yields the checked claims of all entries, in order of path."""
        for path in sorted(self._checked):
            yield from self.claims_of(path)

    def claims_of(self, path: str) -> Iterator[CheckedClaim]:
        """Yields the checked claims of one entry."""
        return iter(self._checked.get(path, ()))

    def provenance(self, paths: Iterable[str]) -> Provenance:
        """Covers all that a finding about these files could show: what they hold, and what their sources say now."""
        parts = []
        for path in paths:
            entry = self.entries.get(path)
            parts.append(self._privacy.provenance(entry) if entry else Provenance.of_path(path))
            parts.append(
                Provenance.of_statements(checked.current for checked in self.claims_of(path) if checked.current)
            )
        return Provenance.combined(parts)

    def restrictions(self, path: str) -> frozenset[str]:
        """The sources that keep this entry from the team. Claims may move only between entries with the same ones.

        An entry that is closed to readers of its own repository gets a value that no other entry has.
        """
        provenance = self.provenance([path])
        if not self.is_open_to_its_repository(path):
            return frozenset([path])
        of_own_words = (
            source for category in provenance.written_in for source in self.stores.restricted_sources_of(category)
        )
        return provenance.sources.union(of_own_words) - self._privacy.audiences.team.readable

    def is_open_to_its_repository(self, path: str) -> bool:
        """This is false if the entry has become, or may have become, a secret to some readers of its repository."""
        entry = self.entries.get(path)
        return entry is None or self._privacy.for_repository(entry.category, self.session).allows_entry(entry)

    def reason_to_wait(self, checked: CheckedClaim) -> str | None:
        """Why this result must not be written yet, if it rests on a draft that only this checkout has.

        A wiki with no remote may follow a draft, because a changed claim changes back with its document. A withdrawn
        claim would not come back, so a withdrawal always waits.
        """
        is_shared = self.stores.has_remote(checked.entry.category)
        if not is_shared and checked.state != "gone":
            return None
        documents = (
            [(evidence.source, evidence.document) for evidence in checked.current.evidence] if checked.current else []
        )
        documents += [(cited.source, cited.document) for cited in checked.claim.cites if cited.document]
        return self._drafts.reason_to_wait(documents, is_shared=is_shared)

    def is_reviewed(self, category: str) -> bool:
        """Whether a person reviews each change to this category before it counts."""
        return self.settings.wiki.review == "pull-request" and self.stores.has_remote(category)
