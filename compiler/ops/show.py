"""One entry, with each claim checked against its source."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime

from freshwiki.errors import NotFoundError
from freshwiki.wiki_branch.format.model import Entry
from freshwiki.wiki_branch.git.versions import versions
from freshwiki.wiki_branch.store import Revision

from ..access import Access
from ..answer.compose import citations_of
from ..freshness.revalidate import CheckedClaim, ClaimState, ClaimToCheck
from ..mirror.fetching import FetchSession
from ..privacy.provenance import Provenance
from ..privacy.visibility import Visibility
from ..results import Check, Citation
from ..usage import Meter
from ..workspace import Workspace

_QUOTED_TITLE = re.compile("“([^”…]*)")


@dataclass(frozen=True, slots=True)
class ClaimView:
    text: str
    """As the entry has it."""
    state: ClaimState
    check: Check
    now: str | None
    """What an answer would say, or None if it would be withheld."""
    citations: tuple[Citation, ...]
    detail: str


@dataclass(frozen=True, slots=True)
class EntryView:
    path: str
    id: str | None
    type: str
    title: str
    description: str
    status: str
    tags: tuple[str, ...]
    questions: tuple[str, ...]
    claims: tuple[ClaimView, ...]
    body: str
    """Markdown that anyone with a pull request may have written."""
    linked_from: tuple[str, ...]
    history: tuple[Revision, ...]
    overdue_since: datetime | None = None
    """Its `stale_after`, once that has passed."""


def show(workspace: Workspace, path_or_id: str, access: Access) -> EntryView:
    session = FetchSession(workspace.fetcher, Meter())
    visibility = workspace.privacy.for_reader(access, session)
    wanted = path_or_id.strip().removeprefix("./").lstrip("/")
    entry = workspace.catalog.find(wanted, visibility.filter()) if wanted.isprintable() else None
    if entry is None or not visibility.allows_entry(entry):
        problem = dict(invalid_entries(workspace, access)).get(wanted)
        raise NotFoundError(
            problem or f"There is no entry {wanted[:200]!r} that you may read. Find its path with `freshwiki search`."
        )
    subjects = [ClaimToCheck(entry, claim, access.categories.get(entry.category, ())) for claim in entry.claims]
    checked = workspace.revalidator.check(subjects, session)
    linking = visibility.entries(workspace.catalog.linking_to(entry, visibility.filter()))
    return EntryView(
        *(entry.path, entry.id, entry.type, entry.title, entry.description, entry.status, entry.tags, entry.questions),
        claims=tuple(map(_view, checked)),
        body=entry.body,
        linked_from=tuple(other.path for other in linking),
        history=tuple(_history(workspace, entry, visibility)),
        overdue_since=entry.overdue_since,
    )


def _history(workspace: Workspace, entry: Entry, visibility: Visibility) -> Iterator[Revision]:
    """Back to the first revision that shows a version which the reader may not see."""
    store = workspace.stores.of(entry.category)
    snapshot, titles = store.snapshot(), {entry.title}
    for revision in store.history(entry.path) if visibility.may_read_repository(entry.category) else ():
        for version in versions(snapshot, entry.path, revision):
            if not (version and visibility.allows_entry(version)):
                return
            titles.add(version.title)
        named = _QUOTED_TITLE.search(revision.subject)
        is_about_another = named and not any(title.startswith(named[1]) for title in titles)
        yield replace(revision, subject="Changed along with another entry") if is_about_another else revision


def invalid_entries(workspace: Workspace, access: Access) -> list[tuple[str, str]]:
    """Path and problem of each file that does not parse, in the repositories that this reader may see whole."""
    visibility = workspace.privacy.for_lists(access)
    return [
        (path, problem) for path, problem in workspace.catalog.invalid() if visibility.allows(Provenance.of_path(path))
    ]


def _view(checked: CheckedClaim) -> ClaimView:
    now, citations = (checked.now.text, tuple(citations_of(checked))) if checked.now else (None, ())
    return ClaimView(checked.claim.text, checked.state, checked.check, now, citations, checked.detail)
