"""What goes on after Slack has had its acknowledgement."""

import logging
import threading
import time
from collections.abc import Callable

from .api import SlackError

log = logging.getLogger(__name__)


def report(error: Exception) -> None:
    """Slack's refusals quote nobody, so they are logged in full."""
    if isinstance(error, SlackError):
        log.warning("%s", error)
    else:
        log.error("The Slack bot failed", exc_info=error)


class Work:
    """A thread for each task, so that a slow question holds up no other and does not keep the process from ending."""

    def __init__(self) -> None:
        self.stopping = threading.Event()
        self._threads: set[threading.Thread] = set()

    def start(self, task: Callable[[], None]) -> None:
        def run() -> None:
            try:
                task()
            except Exception as error:
                report(error)
            finally:
                self._threads.discard(thread)

        thread = threading.Thread(target=run, daemon=True)
        self._threads.add(thread)
        thread.start()

    def drain(self, seconds: float) -> None:
        self.stopping.set()
        deadline = time.monotonic() + seconds
        for thread in tuple(self._threads):
            thread.join(max(0, deadline - time.monotonic()))
