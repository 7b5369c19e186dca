"""Runs questions for an event loop, so that slow ones never take the threads that known ones need."""

import asyncio
import threading
from collections.abc import Callable
from functools import partial

import anyio

from freshwiki.compiler.results import Answer, Step

from .wiki import History, Wiki

MAX_QUESTIONS = 256
MAX_NEW_QUESTIONS = 64
TURN_SECONDS = 0.02
"""After this, a question that is still going lets the next one start."""


class Lanes:
    def __init__(self, wiki: Wiki) -> None:
        self._wiki = wiki
        self._threads = anyio.CapacityLimiter(MAX_QUESTIONS)
        self._turn = asyncio.Semaphore(1 if wiki.is_local else MAX_QUESTIONS)  # waiting on a service needs no turn
        self._research_slots = threading.BoundedSemaphore(MAX_NEW_QUESTIONS)

    @property
    def in_flight(self) -> int:
        return self._threads.borrowed_tokens

    async def ask(
        self,
        question: str,
        category: str | None = None,
        use_wiki: bool = True,
        *,
        asker: str | None,
        history: History = (),
        private: bool = False,
        on_step: Callable[[Step], None] | None = None,
    ) -> Answer:
        """As `Wiki.ask`. `on_step` is called on the question's thread."""
        ask = partial(
            self._wiki.ask,
            question,
            category,
            use_wiki,
            asker=asker,
            history=history,
            private=private,
            on_step=on_step,
            research_slots=self._research_slots,
        )
        run = partial(anyio.to_thread.run_sync, limiter=self._threads, abandon_on_cancel=True)
        # Threads that all want the interpreter spend their time handing it over, so quick questions take turns.
        async with self._turn:
            answer = asyncio.ensure_future(run(ask))
            answer.add_done_callback(lambda done: done.cancelled() or done.exception())  # its asker may have left
            await asyncio.wait([answer], timeout=TURN_SECONDS)
        return await answer
