"""Checks claims that are not in the wiki yet, in a way that leaves nothing for answers to believe."""

from collections.abc import Iterable, Mapping, Sequence

from freshwiki.compiler.freshness.judging import Judge
from freshwiki.compiler.freshness.revalidate import CheckedClaim, ClaimToCheck, LastVerified, Revalidator
from freshwiki.compiler.ledger.ledger import Ledger
from freshwiki.compiler.workspace import Workspace
from freshwiki.wiki_branch.format.model import Claim

from .checked_wiki import CheckedWiki, climb


class _Forgetful(Revalidator):
    """Answers believe a pin, and this ladder reads what anyone may have written."""

    def pin(self, pins: Iterable[tuple[Claim, LastVerified]]) -> None:
        pass


class _ReviewLedger(Ledger):
    """Keeps its verdicts apart from those that answers use: a change's titles and questions can sway a judge."""

    def verdicts(self, keys: Sequence[str]) -> dict[str, str]:
        found = super().verdicts([f"review:{key}" for key in keys])
        return {key.removeprefix("review:"): verdict for key, verdict in found.items()}

    def record_verdicts(self, reached: Mapping[str, str]) -> None:
        super().record_verdicts({f"review:{key}": verdict for key, verdict in reached.items()})


def wary(workspace: Workspace) -> tuple[Judge, Revalidator]:
    judge = Judge(lambda: workspace.services.engines.configured, _ReviewLedger(workspace.ledger.database))
    return judge, _Forgetful(workspace.cache, judge, workspace.relocator)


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
    return climb(workspace, wary(workspace)[1], subjects, wiki.session) if subjects else []
