"""The latest lint's findings as items of the inbox. They are read from its report, so the inbox stores none."""

from freshwiki.compiler.learn.jobs import TeachJob
from freshwiki.compiler.people.inbox import Reply, no_such_item
from freshwiki.compiler.results import Change, Exhibit, Item
from freshwiki.compiler.retrieval.table import Filter
from freshwiki.compiler.workspace import Workspace
from freshwiki.errors import UsageError

from .reports.report import Finding
from .reports.saved import drop_finding, last_report
from .run import fix_finding


def finding_items(workspace: Workspace, asker: str | None) -> list[Item]:
    owned = workspace.owners.categories_of(asker)
    report = last_report(workspace) if owned else None
    if report is None:
        return []
    items = (_item(workspace, finding, report.at, owned) for finding in report.findings if _needs_an_owner(finding))
    return [item for item in items if item.category or workspace.owners.owns_everything(asker)]


def resolve_finding(workspace: Workspace, id: str, reply: Reply) -> Change:
    """Makes the finding's fix, or keeps the owner's answer to the question of the finding's entry."""
    item = next((item for item in finding_items(workspace, reply.by) if item.id == id), None)
    if item is None:
        raise no_such_item(id)
    if not reply.answer:
        if not item.accept:
            raise UsageError("The lint has no fix for this. Give the right answer, edit the source, or dismiss it.")
        return fix_finding(workspace, id, reply.by)
    question = reply.question or item.question
    if not (question and item.category):
        raise UsageError("This finding is about no question. Give one with your answer, or use `freshwiki teach`.")
    change = workspace.inbox.teach(TeachJob(question, reply.answer, item.category, reply.by, reply.until))
    if change.status != "nothing":
        drop_finding(workspace.ledger, id, is_dismissed=False)
    return change


def _needs_an_owner(finding: Finding) -> bool:
    """A correction has an item of its own, which shows more."""
    return finding.is_open and finding.severity != "note" and finding.rule != "correction"


def _item(workspace: Workspace, finding: Finding, at: float, owned: list[str]) -> Item:
    """Its category is None if the reader owns none of the finding's categories."""
    paths = [path for path in finding.entries if path.partition("/")[0] in owned]
    entry = workspace.catalog.find(paths[0], Filter()) if paths else None
    where = Exhibit("entries", ", ".join(finding.entries)) if finding.entries else None
    return Item(
        id=finding.id,
        kind="finding",
        category=paths[0].partition("/")[0] if paths else None,
        question=entry.questions[0] if entry and entry.questions else "",
        detail=finding.message if finding.fixable else f"{finding.message} {finding.suggestion}".strip(),
        count=1,
        at=at,
        exhibits=(*finding.exhibits, *filter(None, [where])),
        accept="Fix it" if finding.fixable else "",
    )
