"""Checks a change to the wiki claim by claim. Nothing in the change is trusted, and nothing of it is kept."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from freshwiki.compiler.access import Access
from freshwiki.compiler.freshness.evidence import StoredStatement
from freshwiki.compiler.freshness.revalidate import CheckedClaim, ClaimToCheck
from freshwiki.compiler.mirror.fetching import FetchSession
from freshwiki.compiler.privacy.provenance import Provenance
from freshwiki.compiler.privacy.visibility import Visibility
from freshwiki.compiler.results import Usage
from freshwiki.compiler.usage import Meter
from freshwiki.compiler.workspace import Workspace
from freshwiki.config.tables import suggestion
from freshwiki.errors import UsageError
from freshwiki.wiki_branch.changes import NOT_SHOWN
from freshwiki.wiki_branch.format.entry import InvalidEntry, is_entry_path, parse_entry
from freshwiki.wiki_branch.format.model import Claim, Entry
from freshwiki.wiki_branch.format.paths import INDEX
from freshwiki.wiki_branch.store import Deferred

from .. import records
from ..checked_wiki import climb, side_of, stored_side
from ..neighbours import Node, compare
from ..rules.contradictions import STANDING, Related, contradiction
from ..unmerged import wary
from .difference import Difference, Held, Kind, differences, reframed

Verdict = Literal["passes", "fails", "unchecked", "unverified", ""]
NEAR_ENTRIES = 20
_DANGLING = re.compile(r"\[\^[\w-]{1,80}\](?=\.?$)")


@dataclass(frozen=True, slots=True)
class Row:
    change: Kind | Literal["invalid"]
    entry: str
    text: str
    before: str = ""
    quote: str = ""
    """From the live source. For a withdrawal, the excerpt that it had."""
    place: str = ""
    url: str = ""
    verdict: Verdict = ""
    """`unverified` has no source to check, which is allowed. A withdrawal has no verdict."""
    reason: str = ""


@dataclass(frozen=True, slots=True)
class Review:
    base: str
    head: str
    verdict: Literal["passes", "fails", "unchecked"]
    claims: tuple[Row, ...]
    other_files: tuple[str, ...]
    """Changed in something other than a claim, such as prose or a status. Indexes are left out."""
    notices: tuple[str, ...]
    usage: Usage


def review(workspace: Workspace, base: str, head: str, category: str | None, asker: str | None) -> Review:
    access, stores = workspace.audiences.of(asker), workspace.stores
    open_to = [*filter(workspace.privacy.for_lists(access).may_read_repository, access.categories)]
    if category is not None and category not in open_to:
        raise UsageError(f"There is no category {category[:100]!r}. {suggestion(category[:100], open_to)}")
    store = stores.of(category or "")
    # The names are resolved before a fetch can move them.
    old, new = store.snapshot(base), store.snapshot(head)
    assert old.commit and new.commit
    failures, _ = workspace.remotes.fetch(force=True)
    workspace.catalog.refresh()
    files = dict(store.changed(old.commit, new.commit))
    after, invalid = _parsed(files)
    before = [*filter(None, map(old.entry, files))]
    found = list(differences(before, after))
    reviewer = _Reviewer(workspace, access, stores.name_of(category or ""))
    rows = [*invalid, *reviewer.rows(found, [*after, *_rest(workspace, reviewer.visibility, files, after)])]
    verdicts = {row.verdict for row in rows}
    told = ({row.entry for row in rows} | {one.old.entry.path for one in found if one.old}) - reframed(before, after)
    return Review(
        old.commit,
        new.commit,
        "fails" if "fails" in verdicts else "unchecked" if "unchecked" in verdicts else "passes",
        tuple(sorted(rows, key=lambda row: (row.verdict != "fails", row.verdict != "unchecked", row.entry))),
        tuple(sorted(path for path in files if path not in told and path.rpartition("/")[2] != INDEX)),
        tuple(f"The wiki may be behind its remote. {failure}" for failure in failures),
        reviewer.session.meter.read(),
    )


def _parsed(files: Mapping[str, bytes | None]) -> tuple[list[Entry], list[Row]]:
    entries, invalid = [], []
    for path, data in files.items():
        if data is not None and is_entry_path(path):
            try:
                entries.append(parse_entry(path, data))
            except InvalidEntry as error:
                invalid.append(Row("invalid", path, "", verdict="fails", reason=str(error)))
    return entries, invalid


def _rest(
    workspace: Workspace, visibility: Visibility, changed: Mapping[str, object], after: Sequence[Entry]
) -> list[Entry]:
    """The entries of today's wiki, which the change would join, that are near any of its claims."""
    queries = {f"{entry.title} {claim.text}" for entry in after for claim in entry.claims}
    near = {
        id for query in queries for id in workspace.entries.keywords.search(query, visibility.filter(), NEAR_ENTRIES)
    }
    entries = [entry for id in sorted(near) if (entry := workspace.catalog.entry(id)) and entry.path not in changed]
    return visibility.entries(entries)


class _Reviewer:
    def __init__(self, workspace: Workspace, access: Access, store: str) -> None:
        self._workspace, self._access, self._store = workspace, access, store
        self.session = FetchSession(workspace.fetcher, Meter(workspace.settings.lint.budget), rehash=True)
        self.visibility = workspace.privacy.for_reader(access, self.session)
        self._judge, self._revalidator = wary(workspace)

    def rows(self, found: Sequence[Difference], wiki: Sequence[Entry]) -> list[Row]:
        arrivals = [(one, one.new) for one in found if one.new]
        subjects = [ClaimToCheck(*held, self._sources(held.entry.category)) for _, held in arrivals]
        checked = climb(self._workspace, self._revalidator, subjects, self.session, trust=False, remember=False)
        rows = [self._row(one, result) for (one, _), result in zip(arrivals, checked, strict=True)]
        # A claim that only moved, or was refreshed, brings no disagreement that the wiki did not have.
        worded = {
            at: checked[at]
            for at, row in enumerate(rows)
            if row.change in ("added", "changed") and row.verdict in ("passes", "unverified")
        }
        for at, (verdict, reason) in self._clashes(worded, wiki):
            if rows[at].verdict != "fails":
                rows[at] = replace(rows[at], verdict=verdict, reason=reason)
        gone = [one.old for one in found if one.old and not one.new]
        return [*rows, *map(self._withdrawal, gone)]

    def _withdrawal(self, held: Held) -> Row:
        row = Row("withdrawn", held.entry.path, self._shown(held.claim))
        if row.text == NOT_SHOWN or not held.claim.cites:
            return row
        cited = held.claim.cites[0]
        return replace(row, quote=cited.excerpt, place=cited.title, url=cited.resource)

    def _recheck(self, rival: Held) -> CheckedClaim:
        subject = ClaimToCheck(*rival, self._access.categories.get(rival.entry.category, ()))
        return climb(self._workspace, self._revalidator, [subject], self.session, remember=False)[0]

    def _sources(self, category: str) -> Sequence[str]:
        """By our own config. Whoever reads a review of the team's wiki is never quoted a restricted source."""
        workspace = self._workspace
        if workspace.stores.name_of(category) != self._store:
            return ()
        barred = workspace.audiences.restricted if workspace.stores.is_shared(category) else ()
        return [name for name in self._access.categories.get(category, ()) if name not in barred]

    def _shown(self, claim: Claim) -> str:
        return claim.text if self.visibility.allows(Provenance.of_claims([claim])) else NOT_SHOWN

    def _row(self, difference: Difference, checked: CheckedClaim) -> Row:
        old, entry, now = difference.old, checked.entry, checked.now
        before = self._shown(old.claim) if old and difference.kind == "changed" else ""
        if self._workspace.stores.name_of(entry.category) != self._store:
            verdict: tuple[Verdict, str] = "fails", "Its folder is that of a category in another repository."
        elif checked.state == "uncited" and old and any(cited.source for cited in old.claim.cites):
            verdict = "fails", "It has lost its source."
        else:
            verdict = self._verdict(checked)
        evidence = now.evidence[0] if now and now.evidence and checked.state != "unreachable" else None
        source = (evidence.quote, evidence.place, evidence.url) if evidence else ("", "", "")
        return Row(difference.kind, entry.path, self._shown(checked.claim), before, *source, *verdict)

    def _verdict(self, checked: CheckedClaim) -> tuple[Verdict, str]:
        if checked.state == "uncited" and (label := _DANGLING.search(checked.claim.text)):
            return "fails", f"Its footnote {label[0]} is the id of no item of `sources`."
        if checked.state == "uncited":
            return "unverified", "It cites no source that can be checked."
        if checked.state in ("unreachable", "unjudged"):
            return "unchecked", checked.detail
        if checked.state == "changed":
            return "fails", "Its source says otherwise."
        if checked.state != "holds" or not checked.now:
            return "fails", checked.detail or "Its document may not be read."
        return self._objection(checked, checked.now) or ("passes", "")

    def _objection(self, checked: CheckedClaim, now: StoredStatement) -> tuple[Verdict, str] | None:
        claim = checked.claim
        # Answers give a fingerprinted claim word for word, so those very words must be what was vouched for.
        if claim.is_ours and not " ".join(now.text.split()).endswith(" ".join(claim.text.split())):
            return "fails", "It has a fingerprint, but is not in its source's words. Remove the fingerprint."
        if barred := {cited.source for cited in claim.cites} - {"", *self._sources(checked.entry.category)}:
            return "fails", f"Its category may not draw on the source {min(barred)!r}."
        try:
            objection = self._workspace.committer.objection(
                checked.entry.category, StoredStatement(claim.text, now.evidence)
            )
        except Deferred as error:
            return "unchecked", str(error)
        return ("fails", objection) if objection else None

    def _clashes(
        self, worded: Mapping[int, CheckedClaim], wiki: Sequence[Entry]
    ) -> Iterator[tuple[int, tuple[Verdict, str]]]:
        """With claims that still stand by their own sources, unless the wiki has dismissed that very pair."""
        if not worded:
            return
        new = {Node(one.entry.path, side_of(one), one.entry.scope): at for at, one in worded.items()}
        own = {(one.entry.path, one.claim.key) for one in worded.values()}
        held = {node: Held(worded[at].entry, worded[at].claim) for node, at in new.items()} | {
            Node(entry.path, stored_side(entry, claim), entry.scope): Held(entry, claim)
            for entry in wiki
            for claim in entry.claims
            if entry.status != "deprecated" and (entry.path, claim.key) not in own and self._shown(claim) != NOT_SHOWN
        }
        nodes, dismissed = {node.key: node for node in held}, records.dismissed(self._workspace)
        compared = compare(self._workspace, self._judge, nodes, {node.key for node in new}, self.session.meter)
        for key in compared.unsettled:
            yield new[nodes[key]], ("unchecked", f"It was not compared with the rest of the wiki. {compared.failure}")
        for pair, comparison in compared.related.items():
            for ours, theirs in (pair, pair[::-1]) if comparison.relation == "contradicts" else ():
                if (at := new.get(nodes[ours])) is not None:
                    rival = self._recheck(held[nodes[theirs]])
                    stands = rival.state in STANDING and rival.state != "changed"
                    if stands and contradiction(Related(worded[at], rival, comparison)).id not in dismissed:
                        reason = f"It contradicts {rival.entry.path} ({comparison.reason}): “{rival.claim.text}”"
                        yield at, ("fails", reason)
