"""Checks a wiki's set-up part by part. A part that fails does not keep the others from being checked."""

import subprocess
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Literal, get_args

from freshwiki.errors import FreshwikiError, NotSetUpError
from freshwiki.sources.protocol import Caution
from freshwiki.words import counted

from ..learn.failing_writes import failing_writes
from ..models import Role
from ..usage import Meter
from ..workspace import Workspace
from .show import invalid_entries
from .stranded import entries_without_documents, stranded_entries

NAMED = 10
"""How many problems of one kind are spelled out."""
Level = Literal["ok", "warning", "problem"]
Findings = Iterator[tuple[Level, str]]


@dataclass(frozen=True, slots=True)
class Diagnosis:
    subject: str
    level: Level
    """A `problem` keeps something from working. With a `warning` the rest works."""
    message: str
    """Unless all is well, it ends with the mend."""


def examine(workspace: Workspace) -> list[Diagnosis]:
    """It calls each source, remote and model, and writes nothing to the wiki."""
    checks: dict[str, Callable[[Workspace], Findings]] = {"config": _config, "git": _git}
    checks |= {f"wiki {name}".strip(): partial(_store, name=name) for name in workspace.stores.by_name}
    checks |= {f"source {name}": partial(_source, name=name) for name in workspace.settings.sources}
    checks |= {"entries": _entries}  # after the sources, since it looks for documents in what they listed
    checks |= {role: partial(_model, role=role) for role in get_args(Role)}
    checks |= {"engine": _engine, "ledger": _ledger}
    diagnoses = []
    for done, (subject, check) in enumerate(checks.items()):
        workspace.services.progress(f"Checking {subject}", done, len(checks))
        try:
            diagnoses += [Diagnosis(subject, *found) for found in check(workspace)]
        except FreshwikiError as error:
            diagnoses.append(Diagnosis(subject, "problem", str(error)))
    workspace.services.progress("Checking", len(checks), len(checks))
    return diagnoses


def _config(workspace: Workspace) -> Findings:
    settings, restricted = workspace.settings, workspace.audiences.restricted
    yield "ok", str(workspace.services.config.path)
    for name in sorted(settings.sources.keys() - workspace.audiences.everything.sources):
        yield "warning", f"No category uses the source {name}. Add it to a category's sources, or remove it."
    for name, source in settings.sources.items():
        if isinstance(source.audience, tuple) and not any(settings.groups[group] for group in source.audience):
            yield "warning", f"Nobody may read the source {name}. Add people to its audience under [groups]."
    for name, category in settings.categories.items():
        if (hidden := sorted(restricted.intersection(category.sources))) and workspace.stores.is_shared(name):
            cause = f"Answers from {', '.join(hidden)} are restricted, so they are never remembered."
            yield "warning", f"{cause} Give [categories.{name}] a repo of its own."
        if len(settings.categories) > 1 and not (category.description or category.examples):
            yield "warning", f"Questions find [categories.{name}] by its name alone. Give it a description."


def _git(workspace: Workspace) -> Findings:
    try:
        said = subprocess.run(["git", "--version"], capture_output=True, text=True, check=True).stdout
    except (OSError, subprocess.CalledProcessError) as error:
        raise NotSetUpError("git does not run. Install it, and put it on the PATH.") from error
    yield "ok", said.strip()


def _store(workspace: Workspace, name: str) -> Findings:
    store, wiki = workspace.stores.by_name[name], workspace.settings.wiki
    problems = store.diagnose()
    yield from (("problem", problem) for problem in problems)
    if not problems:
        state = f"at {tip[:12]}" if (tip := store.tip()) else "to be made by the first up rating"
        yield "ok", f"Branch {wiki.branch} for {store.repo}, {state}"


def _entries(workspace: Workspace) -> Findings:
    workspace.catalog.refresh()
    invalid = [problem for _, problem in invalid_entries(workspace, workspace.audiences.team)]
    yield from _some("warning", invalid, "`freshwiki lint` lists them all.")
    if withheld := len(workspace.catalog.invalid()) - len(invalid):
        yield "warning", f"Restricted files that do not parse: {withheld:,}. `freshwiki lint --as EMAIL` names them."
    if not invalid and not withheld:
        yield "ok", "Every file parses"
    yield from (("problem", message) for message in stranded_entries(workspace))
    yield from (("warning", message) for message in entries_without_documents(workspace))


def _source(workspace: Workspace, name: str) -> Findings:
    """A service is not listed here, which may take hours: its unreadable files are those of the last sync."""
    source, kind = workspace.fetcher.sources[name], workspace.settings.sources[name].kind
    findings = source.diagnose()
    yield from (("warning", str(found)) for found in findings if isinstance(found, Caution))
    problems = [found for found in findings if not isinstance(found, Caution)]
    if not problems and source.traits.local:
        workspace.poller.refresh([name], Meter(), patience=None, force=True)
        problems += filter(None, [workspace.poller.problems.get(name)])
    yield from (("problem", problem) for problem in problems)
    if not problems:
        documents = workspace.mirror.count(name)
        held = counted(documents, "document") if documents or source.traits.local else "reachable"
        yield "ok", f"{kind}, {held}"
    unreadable = [f"{id}: {why}" for id, why in workspace.mirror.problems(name)]
    if unreadable and name in workspace.audiences.restricted:  # even their names are restricted
        yield "warning", f"Files that cannot be read: {len(unreadable):,}. Look for scans, passwords and huge files."
    else:
        yield from _some("warning", unreadable, "`freshwiki sync` lists them all.")


def _model(workspace: Workspace, role: Role) -> Findings:
    workspace.services.models.prepare(role)
    yield "ok", getattr(workspace.settings.models, role)


def _engine(workspace: Workspace) -> Findings:
    settings = workspace.settings.engine
    problems = workspace.services.engines.configured.diagnose() if settings.kind == "claude" else ()
    yield from (("problem", problem) for problem in problems)
    if not problems:
        models = f"claude: {settings.small_model} and {settings.large_model} answer"
        yield "ok", models if settings.kind == "claude" else "local: it sends nothing anywhere"


def _ledger(workspace: Workspace) -> Findings:
    database, pending = workspace.ledger.database, workspace.ledger.pending_writes()
    yield "ok", f"SQLite, {database.url.database}" if database.is_sqlite else f"PostgreSQL, {database.url.database}"
    if pending:
        yield (
            "warning",
            f"Writes that wait: {len(pending):,}. `freshwiki sync` tries them again, and says why.",
        )
    for failing in failing_writes(workspace.ledger):
        yield "problem" if failing.stopped else "warning", failing.message


def _some(level: Level, messages: Sequence[str], rest: str) -> Findings:
    yield from ((level, message) for message in messages[:NAMED])
    if len(messages) > NAMED:
        yield level, f"And {len(messages) - NAMED:,} more. {rest}"
