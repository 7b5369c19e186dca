"""One lint from start to end, and what can be done with its findings."""

import time
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

import msgspec

from freshwiki.compiler import admission
from freshwiki.compiler.access import Access
from freshwiki.compiler.live import Reading
from freshwiki.compiler.questions import clean
from freshwiki.compiler.results import Change
from freshwiki.compiler.usage import Meter
from freshwiki.compiler.workspace import Workspace
from freshwiki.errors import NotFoundError, UsageError
from freshwiki.lint import conformance, feedback, records, stale, structure, unmerged
from freshwiki.lint.contradictions import Contradictions, related
from freshwiki.lint.duplicates import duplicates
from freshwiki.lint.editor import FixEditor
from freshwiki.lint.links import broken_links
from freshwiki.lint.long_entries import long_entries
from freshwiki.lint.mending import Mender, Outcome
from freshwiki.lint.problem import Problem
from freshwiki.lint.quality import quality
from freshwiki.lint.report import SEVERITIES, Finding, Report, Rule
from freshwiki.lint.stock import Stock
from freshwiki.wiki_branch.store import Edit, Snapshot
from freshwiki.words import counted

NEW_SECONDS = 6 * 24 * 3600
"""A finding is new for just under a week, so that a run in between takes nothing from the weekly report."""
_REPORT, _SIGHTINGS = "lint:report", "lint:findings"
_RESTRICTED_FAILURE = "A fix in a restricted category could not be written. `freshwiki lint --fix --as EMAIL` says why."


class _Sighting(msgspec.Struct, frozen=True):
    """An open finding of the latest run."""

    since: float
    rule: Rule
    entries: tuple[str, ...]
    guards: frozenset[str]


def lint(space: Workspace, *, fix: bool, withdraw_many: bool, budget: float | None, asker: str | None) -> Report:
    if budget is not None and not budget >= 0:
        raise UsageError(f"A budget is dollars, from 0 up, not {budget}.")
    run = _Run(space, Meter(space.settings.lint.budget if budget is None else budget), fix=fix)
    run.examine(withdraw_many=withdraw_many)
    report = run.report(space.audiences.team)
    space.ledger.put_note(_REPORT, msgspec.json.encode(report).decode())
    access = space.audiences.of(asker)
    return report if access == space.audiences.team else run.report(access)


def last_report(space: Workspace) -> Report | None:
    stored = space.ledger.note(_REPORT)
    return msgspec.json.decode(stored, type=Report) if stored else None


def dismiss(space: Workspace, finding_id: str, reason: str, asker: str | None) -> Change:
    id, reason = clean(finding_id, "id"), clean(reason, "reason") if reason.strip() else ""
    if id in records.dismissed(space):
        return Change("nothing", message="It is dismissed already.")
    if id not in _sightings(space):  # the report may be another machine's
        lint(space, fix=False, withdraw_many=False, budget=None, asker=asker)
    seen = _sightings(space).get(id)
    if seen is None or not seen.guards.isdisjoint(space.audiences.of(asker).hidden):
        raise NotFoundError(f"There is no open finding {id[:40]!r}. Use an id that `freshwiki lint` gives.")
    category = records.home(space, seen.entries, seen.guards)
    # With no repository that is private enough, the id alone is kept, which tells nothing.
    dismissal = records.Dismissal(seen.rule, *((seen.entries, reason, asker or "") if category else ((),)))

    def build(snapshot: Snapshot) -> Edit | None:
        editor = FixEditor(snapshot)
        editor.record(records.dismissal_path(id), dismissal)
        editor.record(records.dispute_path(id), None)
        return editor.edit(f"Dismiss the {seen.rule} finding {id}", dismissal.reason)

    change = admission.write(space, category or next(iter(space.settings.categories)), (), build)
    if report := last_report(space) if change.status == "committed" else None:
        left = tuple(finding for finding in report.findings if finding.id != id)
        report = replace(report, findings=left, dismissed=report.dismissed + len(report.findings) - len(left))
        space.ledger.put_note(_REPORT, msgspec.json.encode(report).decode())
    return replace(change, message="Dismissed until its claims change.") if change.status == "committed" else change


def _sightings(space: Workspace) -> dict[str, _Sighting]:
    return msgspec.json.decode(space.ledger.note(_SIGHTINGS) or "{}", type=dict[str, _Sighting])


class _Run:
    def __init__(self, space: Workspace, meter: Meter, *, fix: bool) -> None:
        self._space, self._meter, self._fix, self._at = space, meter, fix, time.time()
        self._failures, self._notes = space.remotes.fetch(force=True)
        space.catalog.refresh()
        self._stock = Stock(space, Reading(space.live, meter, rehash=True))
        self._mender = Mender(self._stock)
        self._dismissed = records.dismissed(space)
        self._problems: dict[str, tuple[Problem, frozenset[str]]] = {}
        self._held_back: list[frozenset[str]] = []
        self._sightings: dict[str, _Sighting] = {}
        self._uses: Counter[str] = feedback.uses(space.ledger)

    def examine(self, *, withdraw_many: bool) -> None:
        """Each rule sees the wiki as the fixes before it have left it."""
        stock, on_record = self._stock, records.disputes(self._space)
        self._take(structure.wrong_indexes(stock))  # first, as any other commit would mend some of them unremarked
        held = {} if withdraw_many else stale.held_back(stock)
        self._held_back = [stock.guards([one.entry.path]) for claims in held.values() for one in claims]
        disputed = {side.claim for record in on_record if record.dispute for side in record.dispute.sides}
        if self._fix:  # a proposal that its source has overtaken would fail its review for good
            overtaken = stale.stale(stock, unmerged.proposed(stock), held, disputed)
            self._mender.apply(one.fix for one in overtaken if one.fix and one.rule == "stale")
        self._take(stale.stale(stock, stock.claims(), held, disputed))
        pairs, failure = related(stock)
        written = len(self._mender.changes)
        self._take(duplicates(stock, pairs))
        self._take(long_entries(stock))
        self._take(structure.long_indexes(stock))
        self._take(broken_links(stock))
        if len(self._mender.changes) > written and not failure:
            pairs, failure = related(stock)
        contradictions = Contradictions(stock, pairs, on_record)
        self._take(contradictions.problems)
        if self._fix:
            self._mender.apply(contradictions.fixes(self._dismissed))
        self._take([*conformance.invalid(stock, on_record), *structure.orphans(stock), *quality(stock)])
        self._take([*feedback.rated_down(stock), *feedback.corrections(stock)])
        if unjudged := [one for one in stock.claims() if one.state == "unjudged"]:
            self._failures.append(f"Could not judge {counted(len(unjudged), 'claim')}. {unjudged[0].detail}")
        self._failures += [f"Not every claim was compared. {failure}"] * bool(failure)
        self._remember()

    def _take(self, problems: Iterable[Problem]) -> None:
        found = list(problems)
        self._problems |= {problem.id: (problem, self._stock.guards(problem.entries)) for problem in found}
        if self._fix:
            self._mender.apply(one.fix for one in found if one.fix and one.id not in self._dismissed)

    def _outcome(self, problem: Problem) -> Outcome:
        return (problem.fix and self._mender.outcomes.get(problem.fix)) or Outcome("open")

    def _remember(self) -> None:
        earlier = _sightings(self._space)
        self._sightings = {
            id: _Sighting(earlier[id].since if id in earlier else self._at, problem.rule, problem.entries, guards)
            for id, (problem, guards) in self._problems.items()
            if id not in self._dismissed and self._outcome(problem).status != "fixed"
        }
        self._space.ledger.put_note(_SIGHTINGS, msgspec.json.encode(self._sightings).decode())

    def report(self, access: Access) -> Report:
        space, stock = self._space, self._stock
        visible = [problem for problem, guards in self._problems.values() if guards.isdisjoint(access.hidden)]
        findings = [self._finding(problem) for problem in visible if problem.id not in self._dismissed]
        entries = [entry for path, entry in stock.entries.items() if stock.guards([path]).isdisjoint(access.hidden)]
        barred = {
            name for name in space.settings.categories if access.hidden.intersection(space.stores.guarded_by(name))
        }
        changes = [one for name, one in self._mender.changes if name not in barred]
        unwritten = [_RESTRICTED_FAILURE if name in barred else why for name, why in self._mender.failures]
        commits = tuple(change.commit for change in changes if change.commit)
        notices = self._notes + [one.message for one in changes if one.message and one.status != "committed"]
        return Report(
            findings=tuple(sorted(findings, key=_rank)),
            commit=commits[-1] if commits else None,
            usage=self._meter.read(),
            at=self._at,
            entries=len(entries),
            claims=sum(len(entry.claims) for entry in entries),
            dismissed=len(visible) - len(findings),
            commits=commits,
            pull_requests=tuple(dict.fromkeys(change.pull_request for change in changes if change.pull_request)),
            held_back=sum(guards.isdisjoint(access.hidden) for guards in self._held_back),
            notices=tuple(dict.fromkeys(notices + [feedback.SKIPPED] * (not feedback.has_answers(space.ledger)))),
            failures=tuple(dict.fromkeys(self._failures + unwritten)),
        )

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
