"""A PostgreSQL server that the test suite starts for itself, on loopback."""

import os
import pwd
import secrets
import shutil
import signal
import subprocess
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from tests.interfaces.servers import free_port

USER = "freshwiki"


class Postgres:
    """A server that a test can start, crash and freeze."""

    def __init__(self, programs, folder, account):
        self.programs, self._folder, self._account = programs, folder, account
        self.port, self.password = free_port(), secrets.token_hex(8)
        (folder / "password").write_text(self.password)
        self._run("initdb", "-D", "data", "-U", USER, "--pwfile=password", "-A", "scram-sha-256", "-E", "UTF8", "-N")

    def _run(self, program, *arguments):
        command = [self.programs / program, *arguments]
        done = subprocess.run(command, cwd=self._folder, capture_output=True, text=True, **self._account)
        assert done.returncode == 0, done.stderr

    def start(self):
        options = f"-p {self.port} -h 127.0.0.1 -k '' -c fsync=off"
        self._run("pg_ctl", "-D", "data", "-l", "log", "-o", options, "start")

    def crash(self):
        self._run("pg_ctl", "-D", "data", "-m", "immediate", "stop")

    def connect(self, url=None):
        import psycopg

        return psycopg.connect(url or self._url("postgres"), password=self.password, autocommit=True)

    def _url(self, name):
        return f"postgresql://{USER}@127.0.0.1:{self.port}/{name}"

    def new_database(self):
        name = f"wiki_{secrets.token_hex(4)}"
        with self.connect() as connection:
            connection.execute(f"create database {name}")
        return self._url(name)

    @contextmanager
    def down(self):
        self.crash()
        try:
            yield
        finally:
            self.start()

    @contextmanager
    def frozen(self):
        """The server's connections stay open and the kernel acknowledges what is sent, but no reply comes."""
        with self.connect() as connection:
            pids = [pid for (pid,) in connection.execute("select pid from pg_stat_activity")]
        pids.append(int((self._folder / "data/postmaster.pid").read_text().split()[0]))

        def send(number):
            for pid in pids:
                with suppress(ProcessLookupError):
                    os.kill(pid, number)

        send(signal.SIGSTOP)
        try:
            yield
        finally:
            send(signal.SIGCONT)


@contextmanager
def started():
    pytest.importorskip("psycopg", reason="PostgreSQL needs the `postgres` extra")
    found = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    if found is None:
        pytest.skip("PostgreSQL's initdb is neither on the PATH nor under /usr/lib/postgresql")
    with TemporaryDirectory() as folder:
        account = {}
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root
            nobody = pwd.getpwnam("nobody")
            account = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
            os.chown(folder, nobody.pw_uid, nobody.pw_gid)
        server = Postgres(Path(found).resolve().parent, Path(folder), account)
        server.start()
        try:
            yield server
        finally:
            server.crash()
