"""Claims that cannot both hold, though each still does by its own source. No winner is picked."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from freshwiki.compiler.catalog.disputes import ConflictSide, RecordedConflict
from freshwiki.compiler.engines.protocol import Comparison
from freshwiki.compiler.freshness.revalidate import CheckedClaim
from freshwiki.wiki_branch.store import Deferred

from .. import records
from ..checked_wiki import CheckedWiki, side_of
from ..fixes.fix import Fix, FixKind
from ..neighbours import Node, Pair, compare_new
from ..reports.report import Exhibit
from .problem import Problem

RECORD = FixKind(
    "Update the record of {}", ("contradiction", "contradictions"), "Answers show a contradiction while it is open."
)
STANDING = ("holds", "changed", "uncited", "unreachable", "unjudged")
"""An outage settles nothing."""


class Related(NamedTuple):
    one: CheckedClaim
    other: CheckedClaim
    comparison: Comparison


def related(wiki: CheckedWiki) -> tuple[list[Related], str]:
    """Standing claims that contradict or repeat each other, and why some could not be compared, if so."""
    claims: dict[str, list[CheckedClaim]] = defaultdict(list)
    nodes: dict[str, Node] = {}
    for one in wiki.claims():
        if one.state in STANDING:
            node = Node(one.entry.path, side_of(one), one.entry.scope)
            nodes[key := node.key] = node
            claims[key].append(one)
    compared = compare_new(wiki.workspace, nodes, wiki.session.meter)
    found = [Related(first, again, Comparison("same")) for first, *rest in claims.values() for again in rest]
    return [*found, *_pairs(compared.related, claims)], compared.failure


def _pairs(verdicts: Mapping[Pair, Comparison], claims: Mapping[str, Sequence[CheckedClaim]]) -> Iterator[Related]:
    for pair, comparison in sorted(verdicts.items()):
        one, other = sorted((claims[key][0] for key in pair), key=lambda it: (it.entry.path, it.claim.text))
        if comparison.relation != "contradicts" or not _are_siblings(one, other):
            yield Related(one, other, comparison)


def _are_siblings(one: CheckedClaim, other: CheckedClaim) -> bool:
    """An author saw both while writing their section, so like items in it are parallel facts."""
    places = [{(e.source, e.document, e.place) for e in it.now.evidence} if it.now else set() for it in (one, other)]
    return bool(places[0]) and places[0] == places[1]


class Contradictions:
    def __init__(self, wiki: CheckedWiki, pairs: Sequence[Related], on_record: Sequence[records.OnRecord]) -> None:
        """One that is on record stays open while both claims stand, whatever this machine's engine would say."""
        self._wiki, self._on_record = wiki, on_record
        self._open: dict[str, tuple[Problem, Related]] = {}
        for pair in (*pairs, *self._still_open()):
            if pair.comparison.relation == "contradicts":
                problem = contradiction(pair)
                self._open[problem.id] = problem, pair

    @property
    def problems(self) -> list[Problem]:
        return [problem for problem, _ in self._open.values()]

    def fixes(self, dismissed: Collection[str]) -> Iterator[Fix]:
        """Those that bring the files on the branch into line."""
        wiki, wanted = self._wiki, {}
        for id, (problem, pair) in self._open.items():
            category = records.home(wiki.workspace, problem.entries, wiki.provenance(problem.entries), wiki.session)
            if category and id not in dismissed and all(self._may_quote(it, category) for it in (pair.one, pair.other)):
                dispute = RecordedConflict(pair.comparison.reason, (_party(pair.one), _party(pair.other)))
                sources = {cited.source for one in (pair.one, pair.other) for cited in one.claim.cites}
                wanted[records.OnRecord(category, records.dispute_path(id), dispute)] = sources
        kept = {(record.category, record.path) for record in wanted}
        for record in self._on_record:
            if (
                record.dispute
                and (record.category, record.path) not in kept
                and not self._awaits_a_draft(record.dispute)
            ):
                yield _fix(record._replace(dispute=None), ())
        for record in sorted(wanted.keys() - self._on_record):
            yield _fix(record, wanted[record].intersection(wiki.workspace.fetcher.sources))

    def _may_quote(self, checked: CheckedClaim, category: str) -> bool:
        """A changed claim's new words are not in the wiki yet, so they are admitted as any others would be."""
        if checked.state != "changed" or not checked.now:
            return True
        try:
            return not self._wiki.workspace.committer.objection(category, checked.now)
        except Deferred:
            return False

    def _awaits_a_draft(self, dispute: RecordedConflict) -> bool:
        """An edit that only this checkout has settles nothing for the team."""
        sides = (
            one for party in dispute.sides for one in self._wiki.claims(party.entry) if one.claim.key == party.claim
        )
        return any(one.state in ("changed", "gone") and self._wiki.draft(one) for one in sides)

    def _still_open(self) -> Iterator[Related]:
        for _, _, dispute in self._on_record:
            if dispute:
                one, other = map(self._standing, dispute.sides)
                if one and other:
                    yield Related(one, other, Comparison("contradicts", dispute.summary))

    def _standing(self, party: ConflictSide) -> CheckedClaim | None:
        claims = (one for one in self._wiki.claims(party.entry) if one.state in STANDING)
        return next((one for one in claims if side_of(one).text == party.text), None)


def contradiction(pair: Related) -> Problem:
    sides, reason = (pair.one, pair.other), pair.comparison.reason.rstrip(".")
    is_checked = all(one.state in ("holds", "changed") for one in sides)
    return Problem(
        "contradiction",
        tuple(dict.fromkeys(one.entry.path for one in sides)),
        f"Two claims disagree: {reason}." if reason else "Two claims disagree.",
        sorted(f"{one.entry.name}\0{side_of(one).text}" for one in sides),
        "Their sources say so today. Correct the document that is wrong, or dismiss this if both are right."
        if is_checked
        else "Not both were checked against a source. Correct the wrong one, or dismiss this if both are right.",
        tuple(map(exhibit, sides)),
    )


def exhibit(checked: CheckedClaim) -> Exhibit:
    """In the source's own words, where there is one."""
    entry, side = checked.entry, side_of(checked)
    date = entry.generated_at.date().isoformat() if entry.generated_at else ""
    if not (checked.now and checked.now.evidence):
        return Exhibit(entry.path, side.text, date=date)
    evidence = checked.now.evidence[0]
    return Exhibit(entry.path, evidence.quote, evidence.place, evidence.url, date)


def _party(checked: CheckedClaim) -> ConflictSide:
    return ConflictSide(checked.entry.path, checked.claim.key, side_of(checked).text)


def _fix(record: records.OnRecord, sources: Collection[str]) -> Fix:
    return Fix(RECORD, record.category, lambda editor: editor.record(record.path, record.dispute), sources)
