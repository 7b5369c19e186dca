"""The command line in a real process of its own, under a fault. Forking from a warm parent spares the imports."""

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
        fault[0](*fault[1:])
    main(arguments)


def kill_at(step):
    """A step is the start of a git, or a commit to the ledger, so each gap between lasting effects has one."""
    steps = itertools.count()

    def arrive(*_):
        if next(steps) == step:
            os.kill(os.getpid(), signal.SIGKILL)

    def has_written(connection):
        return connection.connection.driver_connection.in_transaction

    sys.addaudithook(lambda event, _: event == "subprocess.Popen" and arrive())
    sa.event.listen(sa.Engine, "commit", lambda connection: has_written(connection) and arrive())


def limit_files(size):
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))
