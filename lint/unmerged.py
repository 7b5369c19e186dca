"""Checks claims that are not in the wiki yet, in a way that leaves nothing for answers to believe."""

from collections.abc import Iterable, Mapping, Sequence

from freshwiki.compiler.freshness.judging import Judge
from freshwiki.compiler.freshness.revalidate import Checked, Ladder, Pin, Subject
from freshwiki.compiler.ledger.ledger import Ledger
from freshwiki.compiler.workspace import Workspace
from freshwiki.lint.checked_wiki import Stock, climb
from freshwiki.wiki_branch.format.model import Claim


class _Forgetful(Ladder):
    """Answers believe a pin, and this ladder reads what anyone may have written."""

    def pin(self, pins: Iterable[tuple[Claim, Pin]]) -> None:
        pass


class _ReviewLedger(Ledger):
    """Keeps its verdicts apart from those that answers use: a change's titles and questions can sway a judge."""

    def verdicts(self, keys: Sequence[str]) -> dict[str, str]:
        found = super().verdicts([f"review:{key}" for key in keys])
        return {key.removeprefix("review:"): verdict for key, verdict in found.items()}

    def record_verdicts(self, reached: Mapping[str, str]) -> None:
        super().record_verdicts({f"review:{key}": verdict for key, verdict in reached.items()})


def wary(space: Workspace) -> tuple[Judge, Ladder]:
    judge = Judge(lambda: space.engine, _ReviewLedger(space.ledger.database))
    return judge, _Forgetful(space.cache, judge, space.relocator)


def proposed(stock: Stock) -> list[Checked]:
    """Our claims that wait for review. Their sources go on changing meanwhile."""
    space = stock.space
    subjects = [
        Subject(entry, claim, sources)
        for category, sources in space.audiences.everything.categories.items()
        if stock.is_reviewed(category)
        for entry, claim in space.stores.of(category).proposed(category)
        if claim.is_ours and entry.category == category
    ]
    return climb(space, wary(space)[1], subjects, stock.reading) if subjects else []
