"""One entry, with each claim checked against its source."""

from dataclasses import dataclass
from datetime import datetime

from freshwiki.compiler.access import Access
from freshwiki.compiler.catalog import visible_to
from freshwiki.compiler.compose import citations_of
from freshwiki.compiler.live import Reading
from freshwiki.compiler.recompile import may_be_restricted
from freshwiki.compiler.results import Check, Citation
from freshwiki.compiler.revalidate import Checked, ClaimState, Subject
from freshwiki.compiler.usage import Meter
from freshwiki.compiler.workspace import Workspace
from freshwiki.errors import NotFoundError
from freshwiki.wiki_branch.store import Revision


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


def show(space: Workspace, path_or_id: str, access: Access) -> EntryView:
    only = visible_to(access)
    wanted = path_or_id.strip().removeprefix("./").lstrip("/")
    entry = space.catalog.find(wanted, only) if wanted.isprintable() else None
    if entry is None:
        problem = dict(invalid_entries(space, access)).get(wanted)
        raise NotFoundError(problem or f"There is no entry {wanted[:200]!r}. Find its path with `freshwiki search`.")
    subjects = [Subject(entry, claim, access.categories.get(entry.category, ())) for claim in entry.claims]
    checked = space.ladder.check(subjects, Reading(space.live, Meter()))
    if any(one.state in ("forbidden", "gone") and may_be_restricted(space, one) for one in checked):
        raise NotFoundError(
            f"{entry.path} quotes a document that may no longer be read. `freshwiki lint --fix` withdraws it."
        )
    # An earlier version may have quoted any of the category's sources.
    sees_all = access.hidden.isdisjoint(getattr(space.settings.categories.get(entry.category), "sources", ()))
    history = space.stores.of(entry.category).history(entry.path) if sees_all else ()
    return EntryView(
        *(entry.path, entry.id, entry.type, entry.title, entry.description, entry.status, entry.tags, entry.questions),
        claims=tuple(map(_view, checked)),
        body=entry.body,
        linked_from=tuple(other.path for other in space.catalog.linking_to(entry, only)),
        history=tuple(history),
        overdue_since=entry.overdue_since,
    )


def invalid_entries(space: Workspace, access: Access) -> list[tuple[str, str]]:
    """Path and problem of each file that does not parse, in the repositories that this reader may see whole."""
    invalid = space.catalog.invalid()
    return [one for one in invalid if access.hidden.isdisjoint(space.stores.guarded_by(one[0].partition("/")[0]))]


def _view(checked: Checked) -> ClaimView:
    now, citations = (checked.now.text, tuple(citations_of(checked))) if checked.now else (None, ())
    return ClaimView(checked.claim.text, checked.state, checked.check, now, citations, checked.detail)
