"""Keeps the latest report in the ledger. Who may see each finding is decided again whenever it is read."""

from collections.abc import Mapping
from dataclasses import replace

import msgspec

from freshwiki.compiler.access import Access
from freshwiki.compiler.ledger.ledger import Ledger
from freshwiki.compiler.privacy.provenance import Provenance
from freshwiki.compiler.workspace import Workspace

from .report import Report, without_details

_NOTE_KEY = "lint:report"
_OUT_OF_DATE = (
    "Part of this report is hidden, because who may read its sources is no longer certain. Run the lint again."
)


class _Provenances(msgspec.Struct):
    """These keys are stored beside the report's own. A finding that has no provenance is shown to nobody."""

    of_findings: dict[str, Provenance] = {}
    of_messages: Provenance | None = None
    """This covers the report's notices and failures, which may name any document that the team could read."""


def save_report(ledger: Ledger, report: Report, provenances: Mapping[str, Provenance], team: Access) -> None:
    """Saves the team's report. `provenances` has the provenance of each finding under its id."""
    # A finding without details shows nothing from any source, so everyone may see it.
    of_findings = {
        finding.id: Provenance() if finding == without_details(finding) else provenances[finding.id]
        for finding in report.findings
    }
    _store(ledger, report, _Provenances(of_findings, Provenance(team.readable)))


def last_report(workspace: Workspace) -> Report | None:
    """The latest report, as the whole team may see it now."""
    if (stored := _load(workspace.ledger)) is None:
        return None
    report, provenances = stored
    team = workspace.privacy.for_lists(workspace.audiences.team)
    team.prefetch(provenances.of_findings.values())
    visible = {id for id, provenance in provenances.of_findings.items() if team.allows(provenance)}
    findings = tuple(finding for finding in report.findings if finding.id in visible)
    is_complete = findings == report.findings
    if is_complete and provenances.of_messages and team.allows(provenances.of_messages):
        return report
    return replace(report, findings=findings, notices=(), failures=(_OUT_OF_DATE,))


def drop_finding(ledger: Ledger, id: str, *, is_dismissed: bool = True) -> None:
    """Takes a finding that has been dealt with out of the saved report."""
    if stored := _load(ledger):
        report, provenances = stored
        remaining = tuple(finding for finding in report.findings if finding.id != id)
        dismissed = report.dismissed + (len(report.findings) - len(remaining) if is_dismissed else 0)
        _store(ledger, replace(report, findings=remaining, dismissed=dismissed), provenances)


def _load(ledger: Ledger) -> tuple[Report, _Provenances] | None:
    text = ledger.note(_NOTE_KEY)
    if not text:
        return None
    return msgspec.json.decode(text, type=Report), msgspec.json.decode(text, type=_Provenances)


def _store(ledger: Ledger, report: Report, provenances: _Provenances) -> None:
    keys = msgspec.to_builtins(report) | msgspec.to_builtins(provenances)
    ledger.put_note(_NOTE_KEY, msgspec.json.encode(keys).decode())
