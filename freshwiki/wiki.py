"""The one front door. The CLI, the web app, Slack and MCP parse input, call this and show the result."""

import os
import sqlite3
import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Self, TypeVar, get_args

from freshwiki.compiler.answer.context import QuestionContext
from freshwiki.compiler.answer.pipeline import AnswerPipeline
from freshwiki.compiler.answer.search import Search, search_sources, search_wiki
from freshwiki.compiler.answer.walk import index_lines
from freshwiki.compiler.catalog.stores import SHARED
from freshwiki.compiler.engines.protocol import Turn
from freshwiki.compiler.learn.retention import forget_expired
from freshwiki.compiler.learn.write_queue import WriteQueue
from freshwiki.compiler.ledger.database import Database
from freshwiki.compiler.ledger.sessions import Sessions
from freshwiki.compiler.mirror.fetching import FetchSession
from freshwiki.compiler.mirror.polling import Progress
from freshwiki.compiler.privacy.visibility import Visibility
from freshwiki.compiler.questions import MAX_QUESTION_CHARS, clean
from freshwiki.compiler.results import Answer, Change, Hit, Rating, Retriever, Step, Within
from freshwiki.compiler.storage import cache
from freshwiki.compiler.storage.sqlite_file import FileReplaced
from freshwiki.compiler.usage import Meter
from freshwiki.compiler.workspace import DurableServices, Workspace
from freshwiki.wiki_branch.commits.indexes import IndexLine

from .config.load import load_config
from .config.tables import suggestion
from .errors import NotFoundError, ServiceError, UsageError

if TYPE_CHECKING:
    from freshwiki.compiler.ops.doctor import Diagnosis
    from freshwiki.compiler.ops.evaluate import Evaluation
    from freshwiki.compiler.ops.show import EntryView
    from freshwiki.compiler.ops.stats import Stats
    from freshwiki.compiler.ops.sync import Synced
    from freshwiki.lint.reports.report import Report
    from freshwiki.lint.review.review import Review

T = TypeVar("T")
History = Sequence[Turn | Mapping[str, str] | str]
MAX_HITS = 1000
MAX_TURNS = 12
MAX_ATTEMPTS = 3
"""Deleting a folder takes a while, so the second attempt may lose its files too."""
RETRIEVERS: tuple[str, ...] = get_args(Retriever)


class Wiki:
    """Safe to share between threads. An asker is an e-mail address; with none, only the team's sources count."""

    def __init__(self, services: DurableServices, defer: Callable[[str], None] | None = None) -> None:
        self.config = services.config
        self.ledger = services.ledger
        self._services = services
        self._defer = defer
        self._workspace: Workspace | None = None
        self._lock = threading.Lock()
        self._has_caught_up = defer is not None

    @classmethod
    def open(
        cls,
        config: str | os.PathLike[str] | None = None,
        *,
        progress: Progress | None = None,
        defer: Callable[[str], None] | None = None,
    ) -> Self:
        """`progress` is told of long work.

        A server passes `defer`. It is then handed the id of each stored write, to give to `run_write` later, and it
        calls `sync(force=False)` now and then, as questions no longer fetch the remote or retry pending writes.
        """
        loaded = load_config(config)
        try:
            return cls(DurableServices(loaded, progress or (lambda *_: None)), defer)
        except OSError as error:
            raise _disk_failure(error) from error

    @property
    def is_local(self) -> bool:
        """Whether a known question waits on no source's network."""
        return all(source.traits.local for source in self._services.sources.values())

    @property
    def sessions(self) -> Sessions:
        """The web app's sign-in sessions, which every replica shares."""
        return Sessions(self.database)

    @property
    def database(self) -> Database:
        """The database that every replica shares. A server keeps its job queues there."""
        return self._services.ledger.database

    def ask(
        self,
        question: str,
        category: str | None = None,
        use_wiki: bool = True,
        *,
        asker: str | None = None,
        viewers: Iterable[str] = (),
        history: History = (),
        private: bool = False,
        on_step: Callable[[Step], None] | None = None,
        research_slots: threading.Semaphore | None = None,
    ) -> Answer:
        """Answers a question from the wiki, or from the sources if the wiki cannot.

        `viewers` will see the reply. With `private` the wording never enters git, and only the asker may rate it.
        A server passes `research_slots` to limit how many new questions it works on at once. A question that needs
        research and finds no free slot raises BusyError.
        """
        question, turns, viewers = clean(question), _turns(history), _people(viewers)

        def ask(workspace: Workspace) -> Answer:
            context = self._context(workspace, question, category, asker, viewers)
            context.history, context.on_step = turns, on_step
            writer = WriteQueue(workspace, self._defer)
            if self._defer is None:
                for failure in workspace.remotes.fetch(force=False)[0]:
                    context.warn(f"The wiki may be behind its remote. {failure}")
                forget_expired(workspace)
            if not self._has_caught_up:
                self._has_caught_up = True
                writer.catch_up(due_only=True)
            workspace.catalog.refresh()
            with context.limited_by(research_slots):
                return AnswerPipeline(context, writer).answer(use_wiki=use_wiki, asker=asker, private=private)

        return self._run(ask)

    def rate(
        self,
        answer_id: str,
        rating: Rating,
        correction: str | None = None,
        *,
        asker: str | None = None,
        was_shown: bool = False,
    ) -> Change:
        """An up rating is distilled and committed before this returns, or is stored and reported as pending.

        `was_shown` vouches that this person saw the answer, which lets them rate a private one of someone else's.
        """
        from freshwiki.compiler.learn.rating import Rater, rate

        rater = Rater(asker, was_shown)
        return self._run(
            lambda workspace: rate(workspace, WriteQueue(workspace, self._defer), answer_id, rating, correction, rater)
        )

    def outcome(self, answer_id: str, *, asker: str | None = None, was_shown: bool = False) -> Change:
        """What has come of an answer's latest rating."""
        from freshwiki.compiler.learn.rating import Rater, outcome

        return self._run(
            lambda workspace: outcome(workspace, WriteQueue(workspace, self._defer), answer_id, Rater(asker, was_shown))
        )

    def run_write(self, write_id: str) -> Change:
        """Does a write that was handed to `defer`. Harmless if it is done already."""
        return self._run(lambda workspace: WriteQueue(workspace, self._defer).run(write_id))

    def pending_writes(self) -> list[str]:
        """The ids of the writes that any replica has stored and that are not yet done, oldest first."""
        return [write.id for write in self._services.ledger.pending_writes()]

    def search(
        self,
        query: str,
        within: Within = "wiki",
        retriever: Retriever = "hybrid",
        category: str | None = None,
        limit: int = 10,
        *,
        type: str | None = None,
        tag: str | None = None,
        scope: str | None = None,
        rerank: bool | None = None,
        asker: str | None = None,
        warn: Callable[[str], None] | None = None,
    ) -> list[Hit]:
        """Best first. `warn` is told if the search was degraded."""
        query = clean(query, "query")
        _choose("place to search", within, ("wiki", "sources"))
        _choose("retriever", retriever, RETRIEVERS)
        if not 1 <= limit <= MAX_HITS:
            raise UsageError(f"The limit must be from 1 to {MAX_HITS:,}, not {limit}.")
        search = Search(
            retriever, limit, type, tag, scope, self.config.settings.search.rerank if rerank is None else rerank
        )

        def find(workspace: Workspace) -> list[Hit]:
            context = self._context(workspace, query, category, asker)
            workspace.catalog.refresh()
            hits = (search_wiki if within == "wiki" else search_sources)(context, search)
            if warn:
                for notice in context.notices:
                    warn(notice)
            return hits

        return self._run(find)

    def classify(self, question: str, *, asker: str | None = None) -> str | None:
        """The likeliest category, or None when none fits."""
        from freshwiki.compiler.answer.research import classify

        return self._read(lambda workspace: classify(self._context(workspace, clean(question), None, asker)))

    def show(self, entry: str, *, asker: str | None = None) -> "EntryView":
        """By path or id, with each claim checked. It writes nothing."""
        from freshwiki.compiler.ops.show import show

        return self._read(lambda workspace: show(workspace, entry, workspace.audiences.of(asker)))

    def browse(self, folder: str = "", *, asker: str | None = None) -> list[IndexLine]:
        """The lines of a folder's index that this person may see."""
        folder, access = folder.strip("/"), self._services.audiences.of(asker)

        def read_index(workspace: Workspace) -> list[IndexLine]:
            visibility = Visibility.for_lists(workspace, access)
            return index_lines(workspace, folder, visibility, visibility.filter())

        lines = self._read(read_index) if folder.isprintable() else []
        if not lines and folder and folder not in access.categories:
            raise NotFoundError(f"The wiki has no folder {folder[:200]!r}. Start from its root.")
        return lines

    def categories(self, *, asker: str | None = None) -> dict[str, str]:
        """The name and description of each that this person may use."""
        configured = self.config.settings.categories
        return {name: configured[name].description for name in self._services.audiences.of(asker).categories}

    def sync(self, *, embed: bool = True, force: bool = True) -> "Synced":
        """Without `force`, only what is due."""
        from freshwiki.compiler.ops.sync import sync

        return self._run(
            lambda workspace: sync(workspace, WriteQueue(workspace, self._defer), embed=embed, force=force)
        )

    def embed_batch(self) -> int:
        """Embeds a few of the entries or passages that wait for it, and gives their number.

        A server calls this after `sync(embed=False)`, and rests between calls so that questions keep their share of
        the machine. It raises a ServiceError if the embedding model cannot be loaded.
        """
        return self._run(lambda workspace: workspace.entries.embed_batch() or workspace.passages.embed_batch())

    def lint(
        self, fix: bool = False, *, withdraw_many: bool = False, budget: float | None = None, asker: str | None = None
    ) -> "Report":
        """Writes only with `fix`. `budget` is the dollars that this run may spend; the next run resumes."""
        from freshwiki.lint.run import lint

        return self._read(
            lambda workspace: lint(workspace, fix=fix, withdraw_many=withdraw_many, budget=budget, asker=asker)
        )

    def dismiss(self, finding_id: str, reason: str = "", *, asker: str | None = None) -> Change:
        """Keeps a finding out of reports for as long as its claims are unchanged."""
        from freshwiki.lint.run import dismiss

        return self._read(lambda workspace: dismiss(workspace, finding_id, reason, asker))

    def last_report(self) -> "Report | None":
        """Of the latest lint, as the whole team may see it."""
        from freshwiki.lint.reports.saved import last_report

        return self._read(last_report)

    def review(self, base: str, head: str, *, category: str | None = None, asker: str | None = None) -> "Review":
        """The claims that differ between two commits, each checked. `category` picks a repository of its own."""
        from freshwiki.lint.review.review import review

        return self._read(lambda workspace: review(workspace, base, head, category, asker))

    def stats(self, days: int = 30) -> "Stats":
        from freshwiki.compiler.ops.stats import stats

        return self._read(lambda workspace: stats(workspace, days))

    def evaluate(self, questions: str | os.PathLike[str] | None = None, within: Within = "wiki") -> "Evaluation":
        """Scores every retriever on a file of labelled questions, or on the rated history."""
        from freshwiki.compiler.ops.evaluate import evaluate

        return self._read(lambda workspace: evaluate(workspace, self.search, questions, within))

    def doctor(self) -> "list[Diagnosis]":
        from freshwiki.compiler.ops.doctor import examine

        return self._run(examine)

    def export(self, folder: str | os.PathLike[str]) -> None:
        """Writes the team's wiki as plain files."""
        self._services.stores.by_name[SHARED].export(Path(folder))

    def check_ready(self) -> None:
        """Raises a ServiceError unless the ledger, the wiki's branch and the cache can all be read."""
        self.note("ready")
        self.browse()

    def note(self, key: str) -> str | None:
        """The text that any replica last stored under this key with `put_note`."""
        return self._services.ledger.note(key)

    def put_note(self, key: str, value: str, *, expires: bool = False) -> None:
        """Stores a text that every replica can read. With `expires`, it is kept only as long as a question is."""
        self._services.ledger.put_note(key, value, expires=expires)

    def is_first(self, event: str) -> bool:
        """Marks an event as seen. The result is True for exactly one caller, across every replica."""
        return self._services.ledger.is_first(event)

    def close(self) -> None:
        if workspace := self._workspace:
            workspace.close()
        self._services.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _context(
        self, workspace: Workspace, question: str, category: str | None, asker: str | None, viewers: Sequence[str] = ()
    ) -> QuestionContext:
        access = workspace.audiences.of(asker, viewers)
        if category is not None:
            _choose("category", category, access.categories)
        return QuestionContext(workspace, question, access, FetchSession(workspace.fetcher, Meter()), category)

    def _read(self, work: Callable[[Workspace], T]) -> T:
        """Work on the wiki as it stands at its tip."""

        def at_tip(workspace: Workspace) -> T:
            workspace.catalog.refresh()
            return work(workspace)

        return self._run(at_tip)

    def _run(self, work: Callable[[Workspace], T], attempts: int = MAX_ATTEMPTS) -> T:
        """If the cache or the ledger is lost, even halfway, the work is done again on a new one."""
        workspace, generation = None, None
        try:
            generation = self._services.restore_state()
            current = self._workspace
            workspace = current if current and current.cache.is_intact() else self._replace(current)
            result = work(workspace)
            if self._services.restore_state() == generation:  # or the result may promise something that is gone
                return result
            if attempts == 1:
                raise ServiceError(f"The ledger in {self.config.state} keeps being deleted. Stop whatever deletes it.")
        except Exception as error:
            is_damaged = cache.is_damage(error)
            is_lost = (
                isinstance(error, FileReplaced)
                or (workspace is not None and not workspace.cache.is_intact())
                or generation not in (None, self.database.generation())
            )
            if attempts == 1 or not (is_lost or is_damaged):
                if isinstance(error, sqlite3.Error | OSError | cache.DamagedCache):
                    raise _disk_failure(error) from error
                raise
            with self._lock:
                if (
                    is_damaged and not is_lost and self._workspace is workspace
                ):  # any other cache is new, and may be sound
                    cache.discard(self.config.state / "cache")
                    if workspace:
                        workspace.close()
        return self._run(work, attempts - 1)

    def _replace(self, lost: Workspace | None) -> Workspace:
        with self._lock:
            if lost and self._workspace is lost:
                self._workspace = None
                lost.close()
            if self._workspace is None:
                self._workspace = Workspace(self._services)
            return self._workspace


def _disk_failure(error: Exception) -> ServiceError:
    return ServiceError(
        f"Could not use the disk: {error or 'the cache is damaged'}. Check its free space and permissions."
    )


def _choose(what: str, value: str, choices: Iterable[str]) -> None:
    if value not in choices:
        raise UsageError(f"There is no {what} {value[:100]!r}. {suggestion(value[:100], choices)}")


def _people(viewers: Iterable[str]) -> tuple[str, ...]:
    return (viewers,) if isinstance(viewers, str) else tuple(viewers)


def _turns(history: History) -> list[Turn]:
    """A plain string is something that the user said."""
    turns = []
    for given in history[-MAX_TURNS:]:
        role: object
        text: object
        if isinstance(given, Mapping):
            role, text = given.get("role"), given.get("text", given.get("content"))
        else:
            role, text = (given.role, given.text) if isinstance(given, Turn) else ("user", given)
        if not isinstance(text, str):
            raise UsageError("Each item of history must be a Turn, a string, or a mapping with a role and its text.")
        if any(map(str.isalnum, text := text[:MAX_QUESTION_CHARS])):
            turns.append(Turn("assistant" if role == "assistant" else "user", clean(text)))
    return turns
