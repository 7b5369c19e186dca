"""Runs the command line in a process of its own, with a fault injected. It forks, so that imports happen once."""

import itertools
import multiprocessing
import os
import resource
import signal
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import sqlalchemy as sa

from freshwiki.cli import main
from tests.interfaces.cli.shell import Done

KILLED = -signal.SIGKILL
forks = multiprocessing.get_context("forkserver")
forks.set_forkserver_preload(
    [
        __name__,
        "freshwiki.wiki",
        "freshwiki.compiler.learn.job_runner",
        "freshwiki.wiki_branch.writer",
        "git",
        "filelock",
    ]
)


class Running:
    """A freshwiki command that has been started."""

    def __init__(self, project, *arguments, fault=None):
        """`fault` is a function and its arguments, which the process calls first."""
        self._folder = TemporaryDirectory()
        self._outputs = [Path(self._folder.name, name) for name in ("out", "err")]
        given = (project.root, arguments, dict(os.environ), self._outputs, fault)
        self._process = forks.Process(target=_child, args=given)
        self._process.start()

    def wait(self):
        with self._folder:
            self._process.join(120)
            self._process.kill()
            return Done(self._process.exitcode, *(path.read_text(encoding="utf-8") for path in self._outputs))


def run(project, *arguments, fault=None):
    return Running(project, *arguments, fault=fault).wait()


def _child(folder, arguments, environment, outputs, fault):
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    for descriptor, path in enumerate(outputs, 1):
        os.dup2(os.open(path, os.O_WRONLY | os.O_CREAT), descriptor)
    if fault:
        inject, *fault_arguments = fault
        inject(*fault_arguments)
    main(arguments)


def kill_at(step):
    """Kills this process at the given step.

    A step is the start of a git command or a commit to the ledger, so there is one between any two lasting effects.
    """
    steps = itertools.count()

    def count_step():
        if next(steps) == step:
            os.kill(os.getpid(), signal.SIGKILL)

    def on_audit_event(event, _):
        if event == "subprocess.Popen":
            count_step()

    def on_commit(connection):
        has_written = connection.connection.driver_connection.in_transaction
        if has_written:
            count_step()

    sys.addaudithook(on_audit_event)
    sa.event.listen(sa.Engine, "commit", on_commit)


def limit_files(size):
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))
