"""Explains the entries that nobody is shown, because their source or their document can no longer be found."""

from collections.abc import Iterator, Sequence

from ..workspace import Workspace

PATHS_NAMED = 20


def stranded_entries(workspace: Workspace) -> Iterator[str]:
    """A message for each source that entries cite and the config lacks. It names the entries, and quotes none."""
    for store, cited in workspace.catalog.cited_sources().items():
        repo, branch = workspace.stores.by_name[store].repo, workspace.settings.wiki.branch
        for source in (name for name in cited if name not in workspace.settings.sources):
            rows = workspace.catalog.cited_documents(store, source)
            successor = _successor(workspace, [document for _, document in rows]) or "ITS_NEW_NAME"
            yield (
                f"The config has no source {source!r}, so nobody is shown the entries that cite it: {_named(rows)}. "
                f"To reattach them, give the source its old name back, or change `source: {source}` to "
                f"`source: {successor}` in each, on the branch {branch} of {repo}. Or delete them."
            )


def entries_without_documents(workspace: Workspace) -> Iterator[str]:
    """A message for each source whose missing documents hide entries. A report does not name those entries."""
    for store, cited in workspace.catalog.cited_sources().items():
        for source in cited:
            may_hide = workspace.audiences.restricted or source in workspace.fetcher.credentialed
            if may_hide and source in workspace.settings.sources and workspace.mirror.count(source):
                missing = set(workspace.catalog.unmirrored(source))
                if rows := [row for row in workspace.catalog.cited_documents(store, source) if row[1] in missing]:
                    yield (
                        f"These entries quote documents that are no longer in {source}, so they may be hidden: "
                        f"{_named(rows)}. `freshwiki lint --fix` follows or withdraws the claims that freshwiki wrote."
                    )


def _successor(workspace: Workspace, documents: Sequence[str]) -> str | None:
    """The one source of the config that has most of these documents, if there is just one."""
    holders = [
        name
        for name in workspace.settings.sources
        if 2 * sum(bool(workspace.mirror.copy(name, document)) for document in documents) > len(documents)
    ]
    return holders[0] if len(holders) == 1 else None


def _named(rows: Sequence[tuple[str, str]]) -> str:
    paths = list(dict.fromkeys(path for path, _ in rows))
    more = f" and {len(paths) - PATHS_NAMED:,} more" if len(paths) > PATHS_NAMED else ""
    return ", ".join(paths[:PATHS_NAMED]) + more
