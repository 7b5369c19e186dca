"""Claims that cannot both be true, although each still holds by its own source. The lint never picks a winner."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from freshwiki.compiler.catalog.conflicts import ConflictSide, RecordedConflict
from freshwiki.compiler.engines.protocol import Comparison
from freshwiki.compiler.freshness.revalidate import CheckedClaim
from freshwiki.compiler.learn.committer import Committer
from freshwiki.wiki_branch.store import Deferred

from ..checked_wiki import CheckedWiki
from ..fixes.fix import Fix, FixKind
from ..records import ConflictFile, Records, conflict_path
from .problem import Problem, Unfinished
from .related import STANDING, RelatedClaims, RelatedPair, current_text, exhibit

RECORD = FixKind(
    "Update the record of {}", ("contradiction", "contradictions"), "Answers show a contradiction while it is open."
)


@dataclass(frozen=True)
class Contradictions:
    """Reports the open contradictions, and keeps a file on the branch for each, so that answers show both sides."""

    related: RelatedClaims
    conflict_files: Sequence[ConflictFile]
    """The files that were on the branch when the run began."""
    records: Records
    committer: Committer

    def find(self, wiki: CheckedWiki) -> Iterator[Problem | Unfinished]:
        yield from map(contradiction, self._open_pairs(wiki))
        if failure := self.related.find(wiki).failure:
            yield Unfinished(f"Not every claim was compared. {failure}")

    def update_files(self, wiki: CheckedWiki, dismissed_ids: Collection[str]) -> Iterator[Fix]:
        """Removes the files of contradictions that are settled, and writes those that are new or have changed."""
        sources_by_file = self._wanted_files(wiki, dismissed_ids)
        wanted_paths = {(file.category, file.path) for file in sources_by_file}
        for file in self.conflict_files:
            is_wanted = (file.category, file.path) in wanted_paths
            if file.conflict and not is_wanted and not _is_settled_only_by_a_draft(wiki, file.conflict):
                yield _write(file._replace(conflict=None), sources=())
        for file in sorted(sources_by_file.keys() - self.conflict_files):
            yield _write(file, sources_by_file[file].intersection(wiki.session.fetcher.sources))

    def _open_pairs(self, wiki: CheckedWiki) -> list[RelatedPair]:
        """A recorded contradiction stays open while both claims stand, whatever this machine's engine would say."""
        pairs = [pair for pair in self.related.find(wiki).pairs if pair.comparison.relation == "contradicts"]
        for file in self.conflict_files:
            if file.conflict:
                first, second = (_standing_claim(wiki, side) for side in file.conflict.sides)
                if first and second:
                    pairs.append(RelatedPair(first, second, Comparison("contradicts", file.conflict.summary)))
        return list({contradiction(pair).id: pair for pair in pairs}.values())

    def _wanted_files(self, wiki: CheckedWiki, dismissed_ids: Collection[str]) -> dict[ConflictFile, set[str]]:
        """The files that should be on the branch, each with the sources whose words it holds."""
        wanted = {}
        for pair in self._open_pairs(wiki):
            problem = contradiction(pair)
            category = self.records.category_for(problem.entries, wiki.provenance(problem.entries), wiki.session)
            if not category or problem.id in dismissed_ids:
                continue
            if all(self._may_quote(checked, category) for checked in pair.claims):
                conflict = RecordedConflict(pair.comparison.reason, (_side(pair.first), _side(pair.second)))
                sources = {cited.source for checked in pair.claims for cited in checked.claim.cites}
                wanted[ConflictFile(category, conflict_path(problem.id), conflict)] = sources
        return wanted

    def _may_quote(self, checked: CheckedClaim, category: str) -> bool:
        """A changed claim's new words are not in the wiki yet, so they must pass the same checks as any others."""
        if checked.state != "changed" or not checked.current:
            return True
        try:
            return not self.committer.objection(category, checked.current)
        except Deferred:
            return False


def contradiction(pair: RelatedPair) -> Problem:
    reason = pair.comparison.reason.rstrip(".")
    if all(checked.state in ("holds", "changed") for checked in pair.claims):
        suggestion = (
            "Their sources say so today. Correct the document that is wrong, or dismiss this if both are right."
        )
    else:
        suggestion = (
            "At least one of them was not checked against a source. "
            "Correct the one that is wrong, or dismiss this if both are right."
        )
    return Problem(
        rule="contradiction",
        entries=tuple(dict.fromkeys(checked.entry.path for checked in pair.claims)),
        message=f"Two claims disagree: {reason}." if reason else "Two claims disagree.",
        identity=sorted(f"{checked.entry.name}\0{current_text(checked)}" for checked in pair.claims),
        suggestion=suggestion,
        exhibits=tuple(map(exhibit, pair.claims)),
    )


def _standing_claim(wiki: CheckedWiki, side: ConflictSide) -> CheckedClaim | None:
    for checked in wiki.claims_of(side.entry):
        if checked.state in STANDING and current_text(checked) == side.text:
            return checked
    return None


def _is_settled_only_by_a_draft(wiki: CheckedWiki, conflict: RecordedConflict) -> bool:
    """An edit that only this checkout has settles nothing for the team."""
    return any(
        checked.claim.key == side.claim and checked.state in ("changed", "gone") and wiki.reason_to_wait(checked)
        for side in conflict.sides
        for checked in wiki.claims_of(side.entry)
    )


def _side(checked: CheckedClaim) -> ConflictSide:
    return ConflictSide(checked.entry.path, checked.claim.key, current_text(checked))


def _write(file: ConflictFile, sources: Collection[str]) -> Fix:
    """A fix that writes the file, or that removes it if its `conflict` is None."""
    return Fix(RECORD, file.category, lambda editor: editor.record(file.path, file.conflict), sources)
