"""Brings the wiki, the mirrors and the indexes up to date, and finishes what was left pending."""

import time
from dataclasses import dataclass

from freshwiki.sources.convert.office import installed_readers
from freshwiki.sources.net.http import syncing

from ..freshness.revalidate import ClaimToCheck
from ..logs import get_logger
from ..mirror.fetching import FetchSession
from ..models import ModelsUnavailable
from ..results import Usage
from ..retrieval.index import without_models
from ..retrieval.table import Filter
from ..usage import Meter
from ..workspace import Workspace
from .show import invalid_entries

REHASHED_A_RUN = 500

log = get_logger(__name__)


@dataclass(frozen=True, slots=True)
class SourceState:
    name: str
    kind: str
    documents: int
    unreadable: int
    problem: str | None
    """Why its latest listing in this process failed."""


@dataclass(frozen=True, slots=True)
class Synced:
    sources: tuple[SourceState, ...]
    entries: int
    embedded: int
    pending: int
    """Writes that still wait."""
    failures: tuple[str, ...]
    """Sources and remotes that could not be reached."""
    notices: tuple[str, ...]
    usage: Usage


def source_states(workspace: Workspace, names: tuple[str, ...]) -> tuple[SourceState, ...]:
    mirror, settings, problems = workspace.mirror, workspace.settings.sources, workspace.poller.problems
    return tuple(
        SourceState(n, settings[n].kind, mirror.count(n), len(mirror.problems(n)), problems.get(n)) for n in names
    )


def sync(workspace: Workspace, *, embed: bool, force: bool) -> Synced:
    """Without `force`, only the sources, remotes and writes that are due."""
    meter, names, team = Meter(), workspace.audiences.everything.sources, workspace.audiences.team
    failures, notices = workspace.remotes.fetch(force=force)
    workspace.catalog.refresh()
    _retry_unreadable(workspace, names, FetchSession(workspace.fetcher, meter))
    workspace.poller.refresh(names, meter, patience=None, force=force)
    failures += [f"Could not reach {name}. {problem}" for name, problem in workspace.poller.problems.items()]
    if force:
        for name in set(names) - workspace.poller.problems.keys():
            with syncing():
                _recheck(workspace, name, FetchSession(workspace.fetcher, meter))
    workspace.retention.forget_expired()
    retried = workspace.writes.catch_up(due_only=not force)
    notices += [change.message for change in retried if change.status == "pending"]
    notices += [
        f"Skipped {id} in {name}. {why}" for name in team.sources for id, why in workspace.mirror.problems(name)
    ]
    notices += [problem for _, problem in invalid_entries(workspace, team)]
    embedded = 0
    for index in (workspace.entries, workspace.passages):
        index.keywords.catch_up()
        try:
            embedded += index.embed_all(workspace.services.progress) if embed else 0
        except ModelsUnavailable as error:
            notices.append(without_models(error))
    pending = len(workspace.ledger.pending_writes())
    if force:
        log.info("Synced %d sources, with %d failures and %d pending writes", len(names), len(failures), pending)
    return Synced(
        source_states(workspace, names),
        workspace.catalog.count(),
        embedded,
        pending,
        (*failures,),
        (*dict.fromkeys(notices),),
        meter.read(),
    )


def _retry_unreadable(workspace: Workspace, names: tuple[str, ...], session: FetchSession) -> None:
    """Once an extra has been installed, which moves no token."""
    if workspace.cache.get("readers") != (readers := " ".join(installed_readers())):
        with syncing():
            session.check([(name, id) for name in names for id, _ in workspace.mirror.problems(name)])
        if not session.unreachable():
            workspace.cache.put("readers", readers)


def _recheck(workspace: Workspace, name: str, session: FetchSession) -> None:
    """What a listing cannot show: an edit that moved no token, and a cited document that has become restricted."""
    traits = workspace.fetcher.sources[name].traits
    if not traits.local:
        overdue = workspace.mirror.read_before(name, time.time() - traits.rehash_after)
        session.check([(name, id) for id in overdue[:REHASHED_A_RUN]])
    for document in workspace.catalog.unmirrored(name) if traits.credential else ():
        state = session.check([(name, document)])[name, document]
        for entry in (
            workspace.catalog.citing(name, document, Filter()) if getattr(state, "reason", "") == "forbidden" else ()
        ):
            subjects = [
                ClaimToCheck(entry, claim, workspace.audiences.everything.categories.get(entry.category, ()))
                for claim in entry.claims
            ]
            for checked in workspace.revalidator.check(subjects, session):
                if workspace.updater.needs_update(checked, session):
                    workspace.writes.submit_update(checked)
