"""Brings the wiki, the mirrors and the indexes up to date, and finishes what was left pending."""

import time
from dataclasses import dataclass

from freshwiki.compiler.freshness.revalidate import Subject
from freshwiki.compiler.learn.write_queue import Writer
from freshwiki.compiler.logs import get_logger
from freshwiki.compiler.mirror.fetching import Reading
from freshwiki.compiler.models import ModelsUnavailable
from freshwiki.compiler.ops.show import invalid_entries
from freshwiki.compiler.results import Usage
from freshwiki.compiler.retrieval.index import without_models
from freshwiki.compiler.retrieval.table import Filter
from freshwiki.compiler.usage import Meter
from freshwiki.compiler.workspace import Workspace
from freshwiki.sources.convert.office import installed_readers
from freshwiki.sources.net.http import syncing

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


def source_states(space: Workspace, names: tuple[str, ...]) -> tuple[SourceState, ...]:
    mirror, settings, problems = space.mirror, space.settings.sources, space.poller.problems
    return tuple(
        SourceState(n, settings[n].kind, mirror.count(n), len(mirror.problems(n)), problems.get(n)) for n in names
    )


def sync(space: Workspace, writer: Writer, *, embed: bool, force: bool) -> Synced:
    """Without `force`, only the sources, remotes and writes that are due."""
    meter, names, team = Meter(), space.audiences.everything.sources, space.audiences.team
    failures, notices = space.remotes.fetch(force=force)
    space.catalog.refresh()
    _retry_unreadable(space, names, Reading(space.live, meter))
    space.poller.refresh(names, meter, patience=None, force=force)
    failures += [f"Could not reach {name}. {problem}" for name, problem in space.poller.problems.items()]
    if force:
        for name in set(names) - space.poller.problems.keys():
            with syncing():
                _recheck(space, writer, name, Reading(space.live, meter))
    notices += [change.message for change in writer.catch_up(due_only=not force) if change.status == "pending"]
    notices += [f"Skipped {id} in {name}. {why}" for name in team.sources for id, why in space.mirror.problems(name)]
    notices += [problem for _, problem in invalid_entries(space, team)]
    embedded = 0
    for index in (space.entries, space.passages):
        index.keywords.catch_up()
        try:
            embedded += index.embed_all(space.grounds.progress) if embed else 0
        except ModelsUnavailable as error:
            notices.append(without_models(error))
    pending = len(space.ledger.pending_writes())
    if force:
        log.info("Synced %d sources, with %d failures and %d pending writes", len(names), len(failures), pending)
    return Synced(
        source_states(space, names),
        space.catalog.count(),
        embedded,
        pending,
        (*failures,),
        (*dict.fromkeys(notices),),
        meter.read(),
    )


def _retry_unreadable(space: Workspace, names: tuple[str, ...], reading: Reading) -> None:
    """Once an extra has been installed, which moves no token."""
    if space.cache.get("readers") != (readers := " ".join(installed_readers())):
        with syncing():
            reading.check([(name, id) for name in names for id, _ in space.mirror.problems(name)])
        if not reading.unreachable():
            space.cache.put("readers", readers)


def _recheck(space: Workspace, writer: Writer, name: str, reading: Reading) -> None:
    """What a listing cannot show: an edit that moved no token, and a cited document that has become restricted."""
    traits = space.live.sources[name].traits
    if not traits.local:
        overdue = space.mirror.read_before(name, time.time() - traits.rehash_after)
        reading.check([(name, id) for id in overdue[:REHASHED_A_RUN]])
    for document in space.catalog.unmirrored(name) if traits.credential else ():
        state = reading.check([(name, document)])[name, document]
        for entry in (
            space.catalog.citing(name, document, Filter()) if getattr(state, "reason", "") == "forbidden" else ()
        ):
            subjects = [
                Subject(entry, claim, space.audiences.everything.categories.get(entry.category, ()))
                for claim in entry.claims
            ]
            for checked in space.ladder.check(subjects, reading):
                writer.follow_up(checked, reading)
