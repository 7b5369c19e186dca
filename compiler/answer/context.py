"""One question on its way to an answer: what was asked, by whom, and what has happened so far."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from threading import Semaphore
from typing import TypeVar

from freshwiki.errors import BusyError, EngineError

from ..access import Access
from ..engines.protocol import Engine, Turn
from ..mirror.fetching import FetchSession
from ..privacy.visibility import Visibility
from ..results import Stage, Step
from ..workspace import Workspace

T = TypeVar("T")
BRIEF_WAIT, WAIT, FIRST_WAIT = 1, 5, 20
"""Seconds for a service's listing: before a known question, before a search, and before its first search ever."""


@dataclass
class QuestionContext:
    workspace: Workspace
    question: str
    access: Access
    session: FetchSession
    category: str | None = None
    """The one that the asker chose."""
    history: Sequence[Turn] = ()
    on_step: Callable[[Step], None] | None = None
    steps: list[Step] = field(default_factory=list)
    notices: dict[str, None] = field(default_factory=dict)
    outages: dict[str, str] = field(default_factory=dict)
    engine_failure: EngineError | None = None
    _slots: Semaphore | None = None
    _has_slot: bool = False

    @cached_property
    def visibility(self) -> Visibility:
        return Visibility(self.workspace, self.access, self.session)

    @property
    def categories(self) -> list[str]:
        return [self.category] if self.category else list(self.access.categories)

    @property
    def sources(self) -> tuple[str, ...]:
        return self.access.categories[self.category] if self.category else self.access.sources

    @contextmanager
    def limited_by(self, slots: Semaphore | None) -> Iterator[None]:
        self._slots = slots
        try:
            yield
        finally:
            if slots and self._has_slot:
                slots.release()

    def step(self, stage: Stage, detail: str) -> None:
        if stage in ("classify", "walk", "search") and self._slots and not self._has_slot:
            self._has_slot = self._slots.acquire(blocking=False)
            if not self._has_slot:
                raise BusyError("Too many new questions are being answered. Ask again in a moment.")
        self.steps.append(Step(stage, detail))
        if self.on_step:
            self.on_step(self.steps[-1])

    def warn(self, notice: str) -> None:
        self.notices[notice] = None

    def await_sources(self, sources: Sequence[str], *, briefly: bool = False) -> None:
        """Looks for new documents if that is due. A service that is slow to list goes on in the background."""
        poller = self.workspace.poller
        patience = BRIEF_WAIT if briefly else WAIT if all(map(poller.has_listed, sources)) else FIRST_WAIT
        for name in poller.refresh(sources, self.session.meter, patience=patience):
            if not briefly:
                self.warn(
                    f"{name} is still being read, so some of it was not searched. `freshwiki sync` finishes that."
                )
        for name in sources if poller.problems else ():
            if problem := poller.problems.get(name):
                self.report_outage(name, problem)

    def report_outage(self, source: str, detail: str) -> None:
        if source not in self.outages:
            self.outages[source] = detail
            self.warn(f"Could not reach {source}. {detail}")

    def consult(self, judgement: Callable[[Engine], T]) -> T:
        """Asks the engine. Once it has failed, the rest of this question is the local engine's."""
        if not self.engine_failure:
            try:
                return judgement(self.workspace.engine)
            except EngineError as error:
                self.give_up_on_engine(error)
        return judgement(self.workspace.services.local_engine)

    def give_up_on_engine(self, failure: EngineError) -> None:
        self.engine_failure = failure
        self.warn(f"Answered without the model, in the sources' own words. {failure}")
