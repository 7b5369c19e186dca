"""What may be written to a category's repository."""

from collections.abc import Callable, Iterable, Sequence

from freshwiki.sources.protocol import Drafted
from freshwiki.sources.secrets import looks_like_credential
from freshwiki.wiki_branch.store import Deferred, Edit, Snapshot

from ..freshness.evidence import StoredStatement
from ..results import Change
from ..workspace import Workspace


def objection(workspace: Workspace, category: str, support: StoredStatement) -> str | None:
    """Why this statement may never be written there, or None. Raises Deferred if it may not be written yet."""
    evidence = support.evidence
    if workspace.stores.is_shared(category) and any(one.source in workspace.audiences.restricted for one in evidence):
        return f"Its source is restricted. Give [categories.{category}] a repo of its own to remember such answers."
    if any(map(looks_like_credential, (support.text, *(text for one in evidence for text in (one.quote, one.place))))):
        return "It holds something that looks like a credential."
    for one in evidence if workspace.stores.has_remote(category) else ():
        source = workspace.fetcher.sources[one.source]
        if isinstance(source, Drafted) and (why := source.unpublished(one.document)):
            raise Deferred(f"The wiki is shared, and {one.document} is not yet: {why}")
    return None


def write(
    workspace: Workspace, category: str, sources: Iterable[str], build: Callable[[Snapshot], Edit | None]
) -> Change:
    """One commit or proposal, of claims from these sources."""
    private = any(name in workspace.fetcher.credentialed or name in workspace.audiences.restricted for name in sources)
    written = workspace.stores.of(category).write(category, build, private_claims=private)
    workspace.catalog.refresh()
    return Change(written.status, written.commit, tuple(written.paths), written.pull_request, written.note)


def sources_of(statements: Sequence[StoredStatement]) -> set[str]:
    return {evidence.source for statement in statements for evidence in statement.evidence}
