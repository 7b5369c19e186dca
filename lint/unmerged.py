"""Checks claims that are not in the wiki yet, in a way that leaves nothing for answers to believe."""

from freshwiki.compiler.freshness.judging import Judge
from freshwiki.compiler.freshness.revalidate import CheckedClaim, ClaimToCheck, Revalidator
from freshwiki.compiler.workspace import Workspace

from .checked_wiki import CheckedWiki, climb


def wary(workspace: Workspace) -> tuple[Judge, Revalidator]:
    judge = Judge(lambda: workspace.services.engines.configured, workspace.ledger, key_prefix="review:")
    return judge, Revalidator(workspace.cache, judge, workspace.relocator)


def proposed(wiki: CheckedWiki) -> list[CheckedClaim]:
    """Our claims that wait for review. Their sources go on changing meanwhile."""
    workspace = wiki.workspace
    subjects = [
        ClaimToCheck(entry, claim, sources)
        for category, sources in workspace.audiences.everything.categories.items()
        if wiki.is_reviewed(category)
        for entry, claim in workspace.stores.of(category).proposed(category)
        if claim.is_ours and entry.category == category
    ]
    return climb(workspace, wary(workspace)[1], subjects, wiki.session, remember=False) if subjects else []
