"""Runs the rules in order, and applies the fixes of each before the next one looks at the wiki."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field

from freshwiki.compiler.learn.recompile import ClaimUpdater
from freshwiki.compiler.privacy.provenance import Provenance

from .checked_wiki import CheckedWiki
from .fixes.fixer import Fixer, FixOutcome, FixResults
from .rules.problem import Problem, Unfinished
from .rules.registry import FixOnlyStep, LintStep
from .rules.stale import WITHDRAW
from .sightings import Sighting


@dataclass
class RunResults:
    """All that the rules found and the fixes did, whoever may see it."""

    dismissed_ids: Collection[str]
    problems: dict[str, Problem] = field(default_factory=dict)
    """The problems by their ids, including those that were dismissed or fixed."""
    provenances: dict[str, Provenance] = field(default_factory=dict)
    """For the id of each problem, where everything that it shows came from."""
    held_back: list[str] = field(default_factory=list)
    """The category of each claim whose withdrawal was held back."""
    unfinished: list[str] = field(default_factory=list)
    fixes: FixResults = field(default_factory=FixResults)

    def outcome(self, problem: Problem) -> FixOutcome:
        if problem.fix and problem.fix in self.fixes.outcomes:
            return self.fixes.outcomes[problem.fix]
        return FixOutcome("open")

    def sightings(self, now: float) -> dict[str, Sighting]:
        """The problems that are neither dismissed nor fixed, by their ids."""
        return {
            id: Sighting(now, problem.rule, problem.entries, self.provenances[id])
            for id, problem in self.problems.items()
            if id not in self.dismissed_ids and self.outcome(problem).status != "fixed"
        }


@dataclass(frozen=True)
class RuleRunner:
    """Runs rules on the wiki. Without a `fixer` it changes nothing."""

    wiki: CheckedWiki
    updater: ClaimUpdater
    fixer: Fixer | None
    only: str | None = None
    """The id of the one problem to fix, if not all are to be fixed."""

    def run(self, steps: Iterable[LintStep], dismissed_ids: Collection[str]) -> RunResults:
        results = RunResults(dismissed_ids)
        for step in steps:
            if isinstance(step, FixOnlyStep):
                if self.fixer and not self.only:
                    results.fixes += self.fixer.apply(step.fixes(self.wiki))
                continue
            found = list(step(self.wiki))
            results.unfinished += [item.message for item in found if isinstance(item, Unfinished)]
            problems = [item for item in found if isinstance(item, Problem)]
            for problem in problems:
                results.problems[problem.id] = problem
                results.provenances[problem.id] = self._provenance(problem)
                results.held_back += problem.held_back
            if self.fixer:
                wanted = [problem for problem in problems if problem.id not in dismissed_ids]
                results.fixes += self._fix(self.fixer, [one for one in wanted if self.only in (None, one.id)])
        return results

    def _provenance(self, problem: Problem) -> Provenance:
        """This must be worked out before the problem's fix, which may remove the words that the problem shows."""
        of_entries = self.wiki.provenance(problem.entries)
        return Provenance.combined([of_entries, problem.provenance or Provenance()])

    def _fix(self, fixer: Fixer, problems: Sequence[Problem]) -> FixResults:
        """An edit writes its whole file again, so secrets are withdrawn before anything else is fixed."""
        fixable = [(problem, problem.fix) for problem in problems if problem.fix]
        withdrawn = fixer.apply(fix for _, fix in fixable if fix.kind is WITHDRAW)
        others = [fix for problem, fix in fixable if fix.kind is not WITHDRAW and not self._may_hold_a_secret(problem)]
        return withdrawn + fixer.apply(others)

    def _may_hold_a_secret(self, problem: Problem) -> bool:
        """Whether the problem's entries still have a claim that has lost its evidence and may be restricted."""
        lost = (checked for path in problem.entries for checked in self.wiki.claims_of(path) if not checked.current)
        return any(self.updater.may_be_restricted(checked, self.wiki.session) for checked in lost)
