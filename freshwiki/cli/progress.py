"""Shows the progress of work that turns out to be long."""

import sys
import threading
import time
from typing import TYPE_CHECKING, Self

import click

if TYPE_CHECKING:
    import rich.progress

QUIET_SECONDS = 1.0
SECONDS_PER_LOG_LINE = 10.0


class ProgressDisplay:
    """Draws a bar on stderr in a terminal, and otherwise prints a line now and then. Any thread may update it."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._quiet_until = time.monotonic() + QUIET_SECONDS
        self._timer: threading.Timer | None = None
        self._bar: rich.progress.Progress | None = None

    def update(self, what: str, done: int, total: int) -> None:
        with self._lock:
            if done >= total:
                self._clear()
            elif time.monotonic() < self._quiet_until:
                return
            elif sys.stderr.isatty():
                self._draw(what, done, total)
            else:
                click.echo(f"{what}: {done:,} of {total:,}", err=True)
                self._quiet_until = time.monotonic() + SECONDS_PER_LOG_LINE

    def doing(self, what: str) -> None:
        """Reports work of unknown length, such as a model call. Only a terminal shows it, and only if it lasts."""

        def show() -> None:
            with self._lock:
                if time.monotonic() >= self._quiet_until:
                    self._clear()
                    self._draw(what, 0, None)

        if sys.stderr.isatty():
            with self._lock:
                if self._timer:
                    self._timer.cancel()
                self._timer = threading.Timer(QUIET_SECONDS, show)
                self._timer.daemon = True
                self._timer.start()

    def _draw(self, what: str, done: int, total: int | None) -> None:
        if self._bar is None:
            from rich import progress
            from rich.console import Console

            self._bar = progress.Progress(
                progress.TextColumn("{task.description}", markup=False),
                progress.BarColumn(),
                progress.TaskProgressColumn("{task.completed:,} of {task.total:,}"),
                progress.TimeElapsedColumn(),
                console=Console(stderr=True),
                transient=True,
                redirect_stdout=False,
                redirect_stderr=False,  # a model's download draws its own bar
            )
            self._bar.add_task(what, total=total, completed=done)
            self._bar.start()
        self._bar.update(self._bar.task_ids[0], description=what, completed=done, total=total)

    def _clear(self) -> None:
        if self._bar:
            self._bar.stop()
            self._bar = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._quiet_until = float("inf")  # a listing in the background may outlive the command
            self._clear()
