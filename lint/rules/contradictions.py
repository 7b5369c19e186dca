"""Claims that cannot both hold, though each still does by its own source. No winner is picked."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from freshwiki.compiler.catalog.disputes import Dispute, Party
from freshwiki.compiler.engines.protocol import Comparison
from freshwiki.compiler.freshness.revalidate import Checked
from freshwiki.compiler.learn import admission
from freshwiki.lint import records
from freshwiki.lint.checked_wiki import Stock, side_of
from freshwiki.lint.fixes.fix import Fix, Kind
from freshwiki.lint.neighbours import Node, Pair, compare_new
from freshwiki.lint.reports.report import Exhibit
from freshwiki.lint.rules.problem import Problem
from freshwiki.wiki_branch.store import Deferred

RECORD = Kind(
    "Update the record of {}", ("contradiction", "contradictions"), "Answers show a contradiction while it is open."
)
STANDING = ("holds", "changed", "uncited", "unreachable", "unjudged")
"""An outage settles nothing."""


class Related(NamedTuple):
    one: Checked
    other: Checked
    comparison: Comparison


def related(stock: Stock) -> tuple[list[Related], str]:
    """Standing claims that contradict or repeat each other, and why some could not be compared, if so."""
    claims: dict[str, list[Checked]] = defaultdict(list)
    nodes: dict[str, Node] = {}
    for one in stock.claims():
        if one.state in STANDING:
            node = Node(one.entry.path, side_of(one), one.entry.scope)
            nodes[key := node.key] = node
            claims[key].append(one)
    compared = compare_new(stock.space, nodes, stock.reading.meter)
    found = [Related(first, again, Comparison("same")) for first, *rest in claims.values() for again in rest]
    return [*found, *_pairs(compared.related, claims)], compared.failure


def _pairs(verdicts: Mapping[Pair, Comparison], claims: Mapping[str, Sequence[Checked]]) -> Iterator[Related]:
    for pair, comparison in sorted(verdicts.items()):
        one, other = sorted((claims[key][0] for key in pair), key=lambda it: (it.entry.path, it.claim.text))
        if comparison.relation != "contradicts" or not _are_siblings(one, other):
            yield Related(one, other, comparison)


def _are_siblings(one: Checked, other: Checked) -> bool:
    """An author saw both while writing their section, so like items in it are parallel facts."""
    places = [{(e.source, e.document, e.place) for e in it.now.evidence} if it.now else set() for it in (one, other)]
    return bool(places[0]) and places[0] == places[1]


class Contradictions:
    def __init__(self, stock: Stock, pairs: Sequence[Related], on_record: Sequence[records.OnRecord]) -> None:
        """One that is on record stays open while both claims stand, whatever this machine's engine would say."""
        self._stock, self._on_record = stock, on_record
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
        stock, wanted = self._stock, {}
        for id, (problem, pair) in self._open.items():
            category = records.home(stock.space, problem.entries, stock.provenance(problem.entries), stock.reading)
            if category and id not in dismissed and all(self._may_quote(it, category) for it in (pair.one, pair.other)):
                dispute = Dispute(pair.comparison.reason, (_party(pair.one), _party(pair.other)))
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
            yield _fix(record, wanted[record].intersection(stock.space.live.sources))

    def _may_quote(self, checked: Checked, category: str) -> bool:
        """A changed claim's new words are not in the wiki yet, so they are admitted as any others would be."""
        if checked.state != "changed" or not checked.now:
            return True
        try:
            return not admission.objection(self._stock.space, category, checked.now)
        except Deferred:
            return False

    def _awaits_a_draft(self, dispute: Dispute) -> bool:
        """An edit that only this checkout has settles nothing for the team."""
        sides = (
            one for party in dispute.sides for one in self._stock.claims(party.entry) if one.claim.key == party.claim
        )
        return any(one.state in ("changed", "gone") and self._stock.draft(one) for one in sides)

    def _still_open(self) -> Iterator[Related]:
        for _, _, dispute in self._on_record:
            if dispute:
                one, other = map(self._standing, dispute.sides)
                if one and other:
                    yield Related(one, other, Comparison("contradicts", dispute.summary))

    def _standing(self, party: Party) -> Checked | None:
        claims = (one for one in self._stock.claims(party.entry) if one.state in STANDING)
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


def exhibit(checked: Checked) -> Exhibit:
    """In the source's own words, where there is one."""
    entry, side = checked.entry, side_of(checked)
    date = entry.generated_at.date().isoformat() if entry.generated_at else ""
    if not (checked.now and checked.now.evidence):
        return Exhibit(entry.path, side.text, date=date)
    evidence = checked.now.evidence[0]
    return Exhibit(entry.path, evidence.quote, evidence.place, evidence.url, date)


def _party(checked: Checked) -> Party:
    return Party(checked.entry.path, checked.claim.key, side_of(checked).text)


def _fix(record: records.OnRecord, sources: Collection[str]) -> Fix:
    return Fix(RECORD, record.category, lambda editor: editor.record(record.path, record.dispute), sources)
