import errno
import os
import time

from tests.fakes.git_host import write
from tests.sources.worlds.base import World


def settle(monkeypatch):
    """Moves the clock on, so that files written so far are old enough for their tokens to be trusted."""
    time.sleep(0.012)  # This outlasts the kernel's tick, so that the next write has a timestamp of its own.
    monkeypatch.setattr(time, "time_ns", lambda: int((time.time() + 5) * 1e9))


def fail(monkeypatch, function, path, code):
    """Makes a system call fail for one path. File modes cannot do it, since they do not bind root."""
    real = getattr(os, function)

    def failing(target, *arguments, **options):
        if str(target).rstrip("/") != str(path):
            return real(target, *arguments, **options)
        if function == "access":
            return False
        raise OSError(code, os.strerror(code))

    monkeypatch.setattr(os, function, failing)


class FolderWorld(World):
    """A real folder of Markdown files."""

    kind = "folder"

    def start(self):
        self.docs = self.root / "docs"
        (self.docs / "pages").mkdir(parents=True)

    def table(self):
        return {"path": "docs"}

    def put(self, name, text):
        write(self.docs, {f"pages/{name}.md": f"# {name}\n\n{text}\n"})
        settle(self.monkeypatch)
        return f"pages/{name}.md"

    def touch(self, name):
        (self.docs / f"pages/{name}.md").touch()

    def move(self, name, new_name):
        (self.docs / f"pages/{name}.md").rename(self.docs / f"{new_name}.md")
        return f"{new_name}.md"

    def delete(self, name):
        (self.docs / f"pages/{name}.md").unlink()

    def put_outside(self, text):
        write(self.root, {"private.md": text})
        return "../private.md"

    def go_down(self):
        self.docs.rename(self.root / "unmounted")
        self.docs.mkdir()

    def forbid(self, name):
        page = self.docs / f"pages/{name}.md"
        page.chmod(0)
        fail(self.monkeypatch, "access", page, errno.EACCES)
        fail(self.monkeypatch, "open", page, errno.EACCES)

    def cut_listing(self):
        fail(self.monkeypatch, "open", self.docs / "pages", errno.EIO)


WORLDS = [FolderWorld]
