"""Explains the entries that nobody is shown, because their source or their document can no longer be found."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from freshwiki.config.settings import Settings

from ..access import Audiences
from ..catalog.catalog import Catalog
from ..catalog.stores import Stores
from ..mirror.fetching import DocumentFetcher
from ..mirror.mirror import Mirror

PATHS_SHOWN = 20


@dataclass(frozen=True, kw_only=True)
class StrandedEntries:
    """Words the doctor's messages about hidden entries. A message gives the entries' paths, and quotes none of them."""

    settings: Settings
    stores: Stores
    audiences: Audiences
    catalog: Catalog
    fetcher: DocumentFetcher
    mirror: Mirror

    def without_sources(self) -> Iterator[str]:
        """A message for each source that entries cite and the config lacks."""
        for store, source in self._cited_sources():
            if source in self.settings.sources:
                continue
            cited = self.catalog.cited_documents(store, source)
            paths = _list_paths(path for path, _ in cited)
            new_name = self._likely_new_name([document for _, document in cited]) or "ITS_NEW_NAME"
            repo, branch = self.stores.by_name[store].repo, self.settings.wiki.branch
            yield (
                f"The config has no source {source!r}, so nobody is shown the entries that cite it: {paths}. "
                f"To reattach them, give the source its old name back, or change `source: {source}` to "
                f"`source: {new_name}` in each, on the branch {branch} of {repo}. You can also delete them."
            )

    def without_documents(self) -> Iterator[str]:
        """A message for each source whose missing documents hide entries. A lint report does not name those entries."""
        for store, source in self._cited_sources():
            may_hide = self.audiences.restricted or source in self.fetcher.credentialed
            if not (may_hide and source in self.settings.sources and self.mirror.count(source)):
                continue
            missing = set(self.catalog.unmirrored(source))
            paths = [path for path, document in self.catalog.cited_documents(store, source) if document in missing]
            if paths:
                yield (
                    f"These entries quote documents that are no longer in {source}, so they may be hidden: "
                    f"{_list_paths(paths)}. Run `freshwiki lint --fix` to update or withdraw the claims that "
                    "freshwiki wrote."
                )

    def _cited_sources(self) -> list[tuple[str, str]]:
        """Pairs the name of each store with each source that its entries cite."""
        return [(store, source) for store, sources in self.catalog.cited_sources().items() for source in sources]

    def _likely_new_name(self, documents: Sequence[str]) -> str | None:
        """The source of the config that has more than half of these documents, if there is exactly one."""
        holders = []
        for source in self.settings.sources:
            held = [document for document in documents if self.mirror.state(source, document)]
            if len(held) > len(documents) / 2:
                holders.append(source)
        return holders[0] if len(holders) == 1 else None


def _list_paths(paths: Iterable[str]) -> str:
    distinct = list(dict.fromkeys(paths))
    more = f" and {len(distinct) - PATHS_SHOWN:,} more" if len(distinct) > PATHS_SHOWN else ""
    return ", ".join(distinct[:PATHS_SHOWN]) + more
