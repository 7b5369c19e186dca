"""The world behind a source: somewhere that its documents can be written, moved, hidden and lost.

Each kind has a module beside this one that defines `WORLDS`, a list of World classes. test_conformance.py runs against
every one of them. A page is named by a short lower-case word, and its text is one plain sentence.
"""

import pkgutil
from abc import ABC, abstractmethod
from contextlib import ExitStack
from importlib import import_module
from pathlib import Path

import pytest

from freshwiki.config.settings import Config, Settings, SourceSettings
from freshwiki.sources.registry import open_source


class World(ABC):
    """A service under test, with the operations that the conformance tests perform on it.

    Set-up goes in `start`. Leave out an optional method that has no meaning for the kind of source. The tests that need
    that method are then not generated for it.
    """

    kind: str
    page_size = 3
    """A listing of more documents than this takes more than one request."""
    pages_when_empty = 0
    """Documents that the scope itself is made of, such as a root page or a start page."""
    has_tokens = True
    """False where the service has no marker, so that `revisions` must read each document."""

    def __init__(self, root: Path, stack: ExitStack, monkeypatch: pytest.MonkeyPatch):
        self.root = root  # This is the config's folder.
        self.stack = stack  # It is closed after the test. Use it as in stack.enter_context(serve(...)).
        self.monkeypatch = monkeypatch

    @abstractmethod
    def start(self):
        """Brings up a service that holds no documents."""

    @abstractmethod
    def table(self) -> dict:
        """Returns the source's keys in the config, without `kind` and `audience`, once the first pages exist."""

    def env(self) -> dict:
        return {}

    @abstractmethod
    def put(self, name: str, text: str) -> str:
        """Makes or edits a page, long enough ago for its token to be trusted, and returns its id."""

    @abstractmethod
    def touch(self, name: str):
        """Saves the page again with the same text, which moves its token if the service's would move."""

    @abstractmethod
    def move(self, name: str, new_name: str) -> str:
        """Renames or moves the page within the scope, and returns its id, which may be the same."""

    @abstractmethod
    def delete(self, name: str):
        """Deletes or trashes the page as a person would."""

    @abstractmethod
    def put_outside(self, text: str) -> str:
        """Makes a page that the credential can read but the config does not cover, and returns its id."""

    @abstractmethod
    def go_down(self):
        """Every request fails from now on."""

    def forbid(self, name: str):
        """Takes away our right, or the team's, to read the page, without moving its token."""
        raise NotImplementedError

    def throttle(self):
        """Refuses the next one request as the service does at its rate limit, asking for no or a very short wait."""
        raise NotImplementedError

    def expire_credential(self):
        """Makes the service refuse our credential from now on."""
        raise NotImplementedError

    def cut_listing(self):
        """From now on a listing of more than `page_size` documents fails, or is marked incomplete, part of the way."""
        raise NotImplementedError

    def requests(self) -> int:
        """How many requests the service has had."""
        raise NotImplementedError

    @classmethod
    def implements(cls, method: str) -> bool:
        return getattr(cls, method) is not getattr(World, method)

    def open(self):
        """Builds the source as a new process would, with whatever earlier sources left in the cache."""
        for name, value in self.env().items():
            self.monkeypatch.setenv(name, value)
        source = open_table(self.root, self.kind, audience="team", **self.table())
        self.stack.callback(source.close)
        return source


def open_table(root, kind, audience=None, **options):
    table = SourceSettings(kind=kind, audience=audience, options=options)
    return open_source("docs", Config(root / "freshwiki.toml", Settings(sources={"docs": table})))


def discover():
    names = [module.name for module in pkgutil.iter_modules([str(Path(__file__).parent)]) if module.name != "base"]
    return [world for name in names for world in import_module(f"{__package__}.{name}").WORLDS]
