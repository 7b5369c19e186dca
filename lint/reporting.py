"""Turns the results of a run into the report that one reader may see."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from freshwiki.compiler.privacy.visibility import Visibility

from .checked_wiki import CheckedWiki
from .records import category_of
from .reports.report import SEVERITIES, Finding, Report, without_details
from .rules.problem import Problem
from .runner import RunResults
from .sightings import Sighting

NEW_SECONDS = 6 * 24 * 3600
"""A finding is new for just under a week, so that a run in between takes nothing from the weekly report."""
_RESTRICTED_FAILURE = "A fix in a restricted category could not be written. `freshwiki lint --fix --as EMAIL` says why."
_NO_ANSWERS = (
    "The rules rated-down and correction were skipped, and findings are not ranked by use, "
    "because this machine has no record of any answers."
)


@dataclass(frozen=True, kw_only=True)
class ReportBuilder:
    """Holds what one run learned, and builds a report of it for each reader."""

    wiki: CheckedWiki
    results: RunResults
    started_at: float
    sightings: Mapping[str, Sighting]
    uses: Counter[str]
    """For each entry's path, how many recent answers drew on it."""
    has_answers: bool
    remote_notices: Sequence[str]
    remote_failures: Sequence[str]

    def build(self, reader: Visibility) -> Report:
        results = self.results
        visible = self._visible_findings(reader)
        findings = [finding for finding in visible if finding.id not in results.dismissed_ids]
        entries = reader.entries(list(self.wiki.entries.values()))

        closed = {category for category in self.wiki.settings.categories if not reader.may_read_repository(category)}
        changes = [change for category, change in results.fixes.changes if category not in closed]
        commits = tuple(change.commit for change in changes if change.commit)

        notices = list(self.remote_notices)
        notices += [change.message for change in changes if change.message and change.status != "committed"]
        if not self.has_answers:
            notices.append(_NO_ANSWERS)
        failures = [*self.remote_failures, *results.unfinished]
        failures += [_RESTRICTED_FAILURE if category in closed else error for category, error in results.fixes.failures]

        return Report(
            findings=tuple(sorted(findings, key=_rank)),
            commit=commits[-1] if commits else None,
            usage=self.wiki.session.meter.read(),
            at=self.started_at,
            entries=len(entries),
            claims=sum(len(entry.claims) for entry in entries),
            dismissed=len(visible) - len(findings),
            commits=commits,
            pull_requests=tuple(dict.fromkeys(change.pull_request for change in changes if change.pull_request)),
            held_back=sum(map(reader.may_read_repository, results.held_back)),
            notices=tuple(dict.fromkeys(notices)),
            failures=tuple(dict.fromkeys(failures)),
        )

    def _visible_findings(self, reader: Visibility) -> list[Finding]:
        findings = []
        for id, problem in self.results.problems.items():
            if reader.allows(self.results.provenances[id]):
                findings.append(self._finding(problem))
            elif _is_still_in_their_repository(problem, reader):
                findings.append(without_details(self._finding(problem)))
        return findings

    def _finding(self, problem: Problem) -> Finding:
        outcome, sighting = self.results.outcome(problem), self.sightings.get(problem.id)
        return Finding(
            rule=problem.rule,
            entries=problem.entries,
            message=problem.message,
            fixed=outcome.status == "fixed",
            id=problem.id,
            severity=problem.severity or SEVERITIES[problem.rule],
            suggestion=outcome.why_not or ("" if problem.fix else problem.suggestion),
            exhibits=problem.exhibits,
            fixable=bool(problem.fix) and not outcome.why_not,
            proposed=outcome.status == "proposed",
            new=not sighting or self.started_at - sighting.since < NEW_SECONDS,
            uses=sum(self.uses[path] for path in problem.entries),
        )


def _is_still_in_their_repository(problem: Problem, reader: Visibility) -> bool:
    """Whether the problem is about a claim that is hidden from this reader, but that they can still find in git."""
    categories = map(category_of, problem.entries)
    return problem.rule in ("stale", "disallowed") and all(map(reader.may_read_repository, categories))


def _rank(finding: Finding) -> tuple[object, ...]:
    """A new note does not bury an old error, but otherwise new findings come first."""
    is_note = finding.severity == "note"
    rule_position = list(SEVERITIES).index(finding.rule)
    return (
        not finding.is_open,
        is_note,
        not finding.new,
        finding.severity,
        -finding.uses,
        rule_position,
        finding.entries,
    )
