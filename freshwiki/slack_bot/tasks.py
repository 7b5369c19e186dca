"""Runs the work that continues after an event has been acknowledged to Slack."""

import logging
import threading
import time
from collections.abc import Callable, Sequence

from ..errors import FreshwikiError, NotFoundError, UsageError
from ..words import clip
from .api import SlackError

UNEXPECTED_FAILURE = "Something went wrong. Whoever runs the bot can find the details in its log."
TASK = "slack-task"
"""The name of a task's thread."""

log = logging.getLogger(__name__)


def log_failure(error: Exception) -> None:
    """Logs a failure. Slack's refusals never quote a person's words, so only their messages are logged in full."""
    if isinstance(error, SlackError):
        log.warning("%s", error)
    else:
        log.error("The Slack bot failed", exc_info=error)


def explain(error: Exception) -> str:
    """What to tell the person whose request failed, and nobody else. A failure that is not theirs is also logged."""
    if not isinstance(error, UsageError | NotFoundError):
        log_failure(error)
    return clip(str(error), 1000) if isinstance(error, FreshwikiError) else UNEXPECTED_FAILURE


class BackgroundTasks:
    """Runs each task on its own thread, so that a slow question delays neither other questions nor the exit."""

    def __init__(self) -> None:
        self.stopping = threading.Event()
        self._threads: set[threading.Thread] = set()

    def start(self, task: Callable[[], None], name: str = TASK) -> None:
        def run() -> None:
            try:
                _run_logged(task)
            finally:
                self._threads.discard(thread)

        thread = threading.Thread(target=run, name=name, daemon=True)
        self._threads.add(thread)
        thread.start()

    def repeat(self, tasks: Sequence[Callable[[], None]], seconds: float) -> None:
        """Runs the tasks after each pause, until the bot stops. One that fails is run again after the next."""

        def run() -> None:
            while not self.stopping.wait(seconds):
                for task in tasks:
                    _run_logged(task)

        self.start(run, name="slack-repeat")

    def drain(self, seconds: float) -> None:
        """Tells the tasks that the bot is stopping, and waits at most this long for them."""
        self.stopping.set()
        deadline = time.monotonic() + seconds
        for thread in tuple(self._threads):
            thread.join(max(0, deadline - time.monotonic()))


def _run_logged(task: Callable[[], None]) -> None:
    try:
        task()
    except Exception as error:
        log_failure(error)
