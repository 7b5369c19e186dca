"""Runs the work that continues after an event has been acknowledged to Slack."""

import logging
import threading
import time
from collections.abc import Callable

from .api import SlackError

TASK = "slack-task"
"""The name of a task's thread."""

log = logging.getLogger(__name__)


def log_failure(error: Exception) -> None:
    """Logs a failure. Slack's refusals never quote a person's words, so only their messages are logged in full."""
    if isinstance(error, SlackError):
        log.warning("%s", error)
    else:
        log.error("The Slack bot failed", exc_info=error)


class BackgroundTasks:
    """Runs each task on its own thread, so that a slow question delays neither other questions nor the exit."""

    def __init__(self) -> None:
        self.stopping = threading.Event()
        self._threads: set[threading.Thread] = set()

    def start(self, task: Callable[[], None]) -> None:
        def run() -> None:
            try:
                task()
            except Exception as error:
                log_failure(error)
            finally:
                self._threads.discard(thread)

        thread = threading.Thread(target=run, name=TASK, daemon=True)
        self._threads.add(thread)
        thread.start()

    def drain(self, seconds: float) -> None:
        """Tells the tasks that the bot is stopping, and waits at most this long for them."""
        self.stopping.set()
        deadline = time.monotonic() + seconds
        for thread in tuple(self._threads):
            thread.join(max(0, deadline - time.monotonic()))
