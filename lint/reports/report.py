"""What a lint gives back. The attributes are the keys of the JSON output."""

from dataclasses import dataclass, field, replace
from typing import Literal

from freshwiki.compiler.results import Usage

Severity = Literal["error", "warning", "note"]
Rule = Literal[
    "contradiction",
    "invalid",
    "stale",
    "correction",
    "rated-down",
    "disallowed",
    "unreachable",
    "expired",
    "broken-link",
    "duplicate",
    "index",
    "orphan",
    "uncited",
    "oversized",
    "vague",
    "fingerprint",
]
SEVERITIES: dict[Rule, Severity] = {
    "contradiction": "error",
    "invalid": "error",
    "stale": "error",
    "correction": "warning",
    "rated-down": "warning",
    "disallowed": "warning",
    "unreachable": "warning",
    "expired": "warning",
    "broken-link": "warning",
    "duplicate": "warning",
    "index": "warning",
    "orphan": "warning",
    "uncited": "note",
    "oversized": "note",
    "vague": "note",
    "fingerprint": "note",
}
"""The most important rule comes first."""


@dataclass(frozen=True, slots=True)
class Exhibit:
    """Words that a person needs to see to judge a finding."""

    label: str
    text: str
    place: str = ""
    """The page and headings that they stand under."""
    url: str = ""
    date: str = ""
    """The day on which their entry was last written."""


@dataclass(frozen=True, slots=True)
class Finding:
    rule: Rule
    entries: tuple[str, ...]
    message: str
    fixed: bool = False
    id: str = ""
    """The same on every machine, for as long as what it is about is unchanged."""
    severity: Severity = "warning"
    suggestion: str = ""
    exhibits: tuple[Exhibit, ...] = ()
    fixable: bool = False
    """`--fix` mends it."""
    proposed: bool = False
    """Its fix waits for review."""
    new: bool = False
    uses: int = 0
    """Recent answers that drew on its entries."""

    @property
    def is_open(self) -> bool:
        return not (self.fixed or self.proposed)


def without_details(finding: Finding) -> Finding:
    """For a reader who may not see what it is about, but who should know that the wiki needs attention."""
    message = "A claim is hidden, because its document has gone or is not open to you, or its source is not configured."
    suggestion = (
        "Someone who may read every source sees it with `freshwiki lint --as EMAIL`. Or run `freshwiki doctor`."
    )
    return replace(finding, entries=(), message=message, suggestion=suggestion, exhibits=(), uses=0)


@dataclass(frozen=True, slots=True)
class Report:
    findings: tuple[Finding, ...] = ()
    """Those that matter most come first, and those that were mended last."""
    commit: str | None = None
    """The last of `commits`."""
    usage: Usage = field(default_factory=Usage)
    at: float = 0
    """When it ran, in seconds since the epoch."""
    entries: int = 0
    claims: int = 0
    dismissed: int = 0
    commits: tuple[str, ...] = ()
    pull_requests: tuple[str, ...] = ()
    held_back: int = 0
    """Claims that are gone, and are withdrawn only with `withdraw_many`."""
    notices: tuple[str, ...] = ()
    """Such as which rules were skipped."""
    failures: tuple[str, ...] = ()
    """What kept it from finishing. The next run resumes."""

    @property
    def needs_a_person(self) -> bool:
        return any(finding.is_open and finding.severity != "note" for finding in self.findings)
