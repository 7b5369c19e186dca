"""One lint from start to end, and what can be done with its findings."""

import time
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

import msgspec

from freshwiki.compiler.access import Access
from freshwiki.compiler.mirror.fetching import FetchSession
from freshwiki.compiler.privacy.provenance import Provenance
from freshwiki.compiler.privacy.visibility import Visibility
from freshwiki.compiler.questions import clean
from freshwiki.compiler.results import Change
from freshwiki.compiler.usage import Meter
from freshwiki.compiler.workspace import Workspace
from freshwiki.errors import NotFoundError, UsageError
from freshwiki.wiki_branch.format.model import Entry
from freshwiki.wiki_branch.store import Edit, Snapshot
from freshwiki.words import counted

from . import records, unmerged
from .checked_wiki import CheckedWiki
from .fixes.editor import FixEditor
from .fixes.fixer import Fixer, Outcome
from .reports.report import SEVERITIES, Finding, Report, Rule, without_details
from .reports.saved import drop_finding, save_report
from .rules import conformance, feedback, stale, structure
from .rules.contradictions import Contradictions, related
from .rules.duplicates import duplicates
from .rules.links import broken_links
from .rules.long_entries import long_entries
from .rules.problem import Problem
from .rules.quality import quality

NEW_SECONDS = 6 * 24 * 3600
"""A finding is new for just under a week, so that a run in between takes nothing from the weekly report."""
_SIGHTINGS = "lint:findings"
_RESTRICTED_FAILURE = "A fix in a restricted category could not be written. `freshwiki lint --fix --as EMAIL` says why."


class _Sighting(msgspec.Struct, frozen=True):
    """An open finding of the latest run."""

    since: float
    rule: Rule
    entries: tuple[str, ...]
    provenance: Provenance | None = None


def lint(workspace: Workspace, *, fix: bool, withdraw_many: bool, budget: float | None, asker: str | None) -> Report:
    if budget is not None and not budget >= 0:
        raise UsageError(f"A budget is dollars, from 0 up, not {budget}.")
    run = _Run(workspace, Meter(workspace.settings.lint.budget if budget is None else budget), fix=fix)
    run.examine(withdraw_many=withdraw_many)
    save_report(workspace.ledger, run.report(workspace.audiences.team), run.provenances, workspace.audiences.team)
    return run.report(workspace.audiences.of(asker))


def dismiss(workspace: Workspace, finding_id: str, reason: str, asker: str | None) -> Change:
    id, reason = clean(finding_id, "id"), clean(reason, "reason") if reason.strip() else ""
    if id in records.dismissed(workspace):
        return Change("nothing", message="It is dismissed already.")
    seen = _sightings(workspace).get(id)
    if not (seen and seen.provenance):  # the report may be another machine's
        lint(workspace, fix=False, withdraw_many=False, budget=None, asker=asker)
        seen = _sightings(workspace).get(id)
    session = FetchSession(workspace.fetcher, Meter())
    if not (
        seen
        and seen.provenance
        and workspace.privacy.for_reader(workspace.audiences.of(asker), session).allows(seen.provenance)
    ):
        raise NotFoundError(f"There is no open finding {id[:40]!r}. Use an id that `freshwiki lint` gives.")
    category = records.home(workspace, seen.entries, seen.provenance, session)
    # With no repository that is private enough, the id alone is kept, which tells nothing.
    dismissal = records.Dismissal(seen.rule, *((seen.entries, reason, asker or "") if category else ((),)))

    def build(snapshot: Snapshot) -> Edit | None:
        editor = FixEditor(snapshot)
        editor.record(records.dismissal_path(id), dismissal)
        editor.record(records.dispute_path(id), None)
        return editor.edit(f"Dismiss the {seen.rule} finding {id}", dismissal.reason)

    change = workspace.committer.write(category or next(iter(workspace.settings.categories)), (), build)
    if change.status == "committed":
        drop_finding(workspace.ledger, id)
    return replace(change, message="Dismissed until its claims change.") if change.status == "committed" else change


def _sightings(workspace: Workspace) -> dict[str, _Sighting]:
    return msgspec.json.decode(workspace.ledger.note(_SIGHTINGS) or "{}", type=dict[str, _Sighting])


class _Run:
    def __init__(self, workspace: Workspace, meter: Meter, *, fix: bool) -> None:
        self._workspace, self._meter, self._fix, self._at = workspace, meter, fix, time.time()
        self._failures, self._notes = workspace.remotes.fetch(force=True)
        workspace.catalog.refresh()
        self._wiki = CheckedWiki(workspace, FetchSession(workspace.fetcher, meter, rehash=True))
        self._fixer = Fixer(self._wiki)
        self._dismissed = records.dismissed(workspace)
        self._problems: dict[str, Problem] = {}
        self.provenances: dict[str, Provenance] = {}
        """By the id of each problem."""
        self._held_back: list[Entry] = []
        self._sightings: dict[str, _Sighting] = {}
        self._uses: Counter[str] = feedback.uses(workspace.ledger)

    def examine(self, *, withdraw_many: bool) -> None:
        """Each rule sees the wiki as the fixes before it have left it."""
        wiki, on_record = self._wiki, records.disputes(self._workspace)
        self._take(structure.wrong_indexes(wiki))  # first, as any other commit would mend some of them unremarked
        held = {} if withdraw_many else stale.held_back(wiki)
        self._held_back = [checked.entry for claims in held.values() for checked in claims]
        disputed = {side.claim for record in on_record if record.dispute for side in record.dispute.sides}
        if self._fix:  # a proposal that its source has overtaken would fail its review for good
            overtaken = stale.stale(wiki, unmerged.proposed(wiki), held, disputed)
            self._fixer.apply(one.fix for one in overtaken if one.fix and one.rule == "stale")
        self._take(stale.stale(wiki, wiki.claims(), held, disputed))
        pairs, failure = related(wiki)
        written = len(self._fixer.changes)
        self._take(duplicates(wiki, pairs))
        self._take(long_entries(wiki))
        self._take(structure.long_indexes(wiki))
        self._take(broken_links(wiki))
        if len(self._fixer.changes) > written and not failure:
            pairs, failure = related(wiki)
        contradictions = Contradictions(wiki, pairs, on_record)
        self._take(contradictions.problems)
        if self._fix:
            self._fixer.apply(contradictions.fixes(self._dismissed))
        self._take([*conformance.invalid(wiki, on_record), *structure.orphans(wiki), *quality(wiki)])
        self._take([*feedback.rated_down(wiki), *feedback.corrections(wiki)])
        if unjudged := [one for one in wiki.claims() if one.state == "unjudged"]:
            self._failures.append(f"Could not judge {counted(len(unjudged), 'claim')}. {unjudged[0].detail}")
        self._failures += [f"Not every claim was compared. {failure}"] * bool(failure)
        self._remember()

    def _take(self, problems: Iterable[Problem]) -> None:
        found = list(problems)
        for problem in found:
            parts = filter(None, (self._wiki.provenance(problem.entries), problem.provenance))
            self._problems[problem.id], self.provenances[problem.id] = problem, Provenance.combined(parts)
        if self._fix:
            self._apply([problem for problem in found if problem.id not in self._dismissed])

    def _apply(self, problems: Sequence[Problem]) -> None:
        """An edit writes its whole file again, so secrets are withdrawn before anything else is fixed."""
        withdrawals = [problem.fix for problem in problems if problem.fix and problem.fix.kind is stale.WITHDRAW]
        self._fixer.apply(withdrawals)
        self._fixer.apply(
            problem.fix
            for problem in problems
            if problem.fix and problem.fix.kind is not stale.WITHDRAW and self._may_edit(problem)
        )

    def _may_edit(self, problem: Problem) -> bool:
        wiki = self._wiki
        lost = (checked for path in problem.entries for checked in wiki.claims(path) if not checked.now)
        return not any(self._workspace.updater.may_be_restricted(checked, wiki.session) for checked in lost)

    def _outcome(self, problem: Problem) -> Outcome:
        return (problem.fix and self._fixer.outcomes.get(problem.fix)) or Outcome("open")

    def _remember(self) -> None:
        earlier = _sightings(self._workspace)
        self._sightings = {
            id: _Sighting(
                earlier[id].since if id in earlier else self._at, problem.rule, problem.entries, self.provenances[id]
            )
            for id, problem in self._problems.items()
            if id not in self._dismissed and self._outcome(problem).status != "fixed"
        }
        self._workspace.ledger.put_note(_SIGHTINGS, msgspec.json.encode(self._sightings).decode())

    def report(self, access: Access) -> Report:
        workspace, wiki = self._workspace, self._wiki
        visibility = workspace.privacy.for_reader(access, wiki.session)
        visible = {id for id, provenance in self.provenances.items() if visibility.allows(provenance)}
        told = [
            self._finding(problem) if id in visible else without_details(self._finding(problem))
            for id, problem in self._problems.items()
            if id in visible or self._is_in_a_repository_of(visibility, problem)
        ]
        findings = [finding for finding in told if finding.id not in self._dismissed]
        entries = visibility.entries(list(wiki.entries.values()))
        barred = {name for name in workspace.settings.categories if not visibility.may_read_repository(name)}
        changes = [one for name, one in self._fixer.changes if name not in barred]
        unwritten = [_RESTRICTED_FAILURE if name in barred else why for name, why in self._fixer.failures]
        commits = tuple(change.commit for change in changes if change.commit)
        notices = self._notes + [one.message for one in changes if one.message and one.status != "committed"]
        return Report(
            findings=tuple(sorted(findings, key=_rank)),
            commit=commits[-1] if commits else None,
            usage=self._meter.read(),
            at=self._at,
            entries=len(entries),
            claims=sum(len(entry.claims) for entry in entries),
            dismissed=len(told) - len(findings),
            commits=commits,
            pull_requests=tuple(dict.fromkeys(change.pull_request for change in changes if change.pull_request)),
            held_back=sum(visibility.may_read_repository(entry.category) for entry in self._held_back),
            notices=tuple(dict.fromkeys(notices + [feedback.SKIPPED] * (not feedback.has_answers(workspace.ledger)))),
            failures=tuple(dict.fromkeys(self._failures + unwritten)),
        )

    def _is_in_a_repository_of(self, visibility: Visibility, problem: Problem) -> bool:
        """Whether it is about a claim that is hidden from this reader, but that they can still find in git."""
        categories = (path.partition("/")[0] for path in problem.entries)
        return problem.rule in ("stale", "disallowed") and all(map(visibility.may_read_repository, categories))

    def _finding(self, problem: Problem) -> Finding:
        outcome, seen = self._outcome(problem), self._sightings.get(problem.id)
        return Finding(
            problem.rule,
            problem.entries,
            problem.message,
            fixed=outcome.status == "fixed",
            id=problem.id,
            severity=problem.severity or SEVERITIES[problem.rule],
            suggestion=outcome.why_not or ("" if problem.fix else problem.suggestion),
            exhibits=problem.exhibits,
            fixable=bool(problem.fix) and not outcome.why_not,
            proposed=outcome.status == "proposed",
            new=not seen or self._at - seen.since < NEW_SECONDS,
            uses=sum(self._uses[path] for path in problem.entries),
        )


def _rank(finding: Finding) -> tuple[object, ...]:
    """A new note does not bury an old error, but among the rest the new come first."""
    is_minor = finding.severity == "note"
    rule = list(SEVERITIES).index(finding.rule)
    return not finding.is_open, is_minor, not finding.new, finding.severity, -finding.uses, rule, finding.entries
