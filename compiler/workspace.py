"""The long-lived parts of one wiki, wired together."""

import os
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from freshwiki.compiler.access import Audiences
from freshwiki.compiler.catalog.catalog import Catalog
from freshwiki.compiler.catalog.remotes import Remotes
from freshwiki.compiler.catalog.stores import Stores
from freshwiki.compiler.engines.budget import Budget
from freshwiki.compiler.engines.protocol import Engine
from freshwiki.compiler.freshness.judging import Judge
from freshwiki.compiler.freshness.new_evidence import Surveyor
from freshwiki.compiler.freshness.revalidate import Ladder
from freshwiki.compiler.ledger.database import Database, database_url
from freshwiki.compiler.ledger.ledger import Ledger
from freshwiki.compiler.mirror.fetching import Live
from freshwiki.compiler.mirror.mirror import Mirror
from freshwiki.compiler.mirror.passages import Finder
from freshwiki.compiler.mirror.polling import Poller, Progress
from freshwiki.compiler.mirror.relocate import Relocator
from freshwiki.compiler.models import Models
from freshwiki.compiler.retrieval.index import Index
from freshwiki.compiler.retrieval.relevance import Relevance
from freshwiki.compiler.storage import git_clean
from freshwiki.compiler.storage.cache import Cache
from freshwiki.config.settings import Config
from freshwiki.config.state import make_private
from freshwiki.sources.registry import open_source

if TYPE_CHECKING:
    from freshwiki.compiler.retrieval.classify import Classifier
    from freshwiki.compiler.retrieval.vectors import Matrix

PASSAGE_FEEDBACK = 0.5


class Grounds:
    """The parts that hold nothing from the cache, and so outlive it."""

    def __init__(self, config: Config, progress: Progress) -> None:
        self.config = config
        self.settings = settings = config.settings
        self.progress = progress
        self.sources = {name: open_source(name, config) for name in settings.sources}
        self.audiences = Audiences(settings)
        self.stores = Stores(config)
        self.models = Models(settings.models, config.root)
        self._ignore_file = os.fspath(config.state / ".gitignore")
        self._generation = 0
        self._prepare_state()
        self.ledger = Ledger(Database(database_url(settings.database, config.state)))

    def _prepare_state(self) -> None:
        make_private(self.config.state)
        git_clean.protect(self.config.state)

    def restore_state(self) -> int:
        """Makes the state folder and the ledger again if they have been deleted. Gives the ledger's generation."""
        generation = self.ledger.database.generation()
        if generation != self._generation or not os.access(self._ignore_file, os.F_OK):
            self._prepare_state()
            self._generation = generation
        return generation

    @cached_property
    def local_engine(self) -> Engine:
        from freshwiki.compiler.engines.local.engine import LocalEngine

        return LocalEngine(self.models)

    @cached_property
    def engine(self) -> Engine:
        if self.settings.engine.kind == "local":
            return self.local_engine
        from freshwiki.compiler.engines.claude import ClaudeEngine

        return ClaudeEngine(self.settings.engine, self.ledger, self.config.state / "cache" / "engine")

    def close(self) -> None:
        if "engine" in vars(self):
            self.engine.close()
        for source in self.sources.values():
            source.close()
        self.stores.close()
        self.ledger.database.close()


class Workspace:
    """The grounds, and all that is built on one cache. A new one takes its place if the cache is lost."""

    def __init__(self, grounds: Grounds) -> None:
        self.grounds = grounds
        self.settings = settings = grounds.settings
        self.ledger, self.stores, self.audiences = grounds.ledger, grounds.stores, grounds.audiences
        self.cache = cache = Cache(grounds.config.state / "cache")
        self.mirror = Mirror(cache)
        self.live = Live(grounds.sources, settings.sources, self.mirror)
        self.catalog = Catalog(cache, grounds.stores)
        self.remotes = Remotes(cache, grounds.stores, settings.wiki.poll)
        self.passages = Index(cache, self.mirror, grounds.models, settings.search.fusion, PASSAGE_FEEDBACK)
        self.entries = Index(cache, self.catalog, grounds.models, settings.search.fusion)
        self.poller = Poller(cache, self.live, self.passages.keywords, settings.sources, grounds.progress)
        self.relevance = Relevance(grounds.models)
        self.finder = Finder(self.passages, self.relevance, Budget(settings.engine, grounds.ledger))
        self.judge = Judge(lambda: grounds.engine, grounds.ledger)
        self.relocator = Relocator(self.poller, self.passages)
        self.ladder = Ladder(cache, self.judge, self.relocator)
        self.surveyor = Surveyor(cache, self.finder, self.judge)

    @property
    def engine(self) -> Engine:
        return self.grounds.engine

    @cached_property
    def classifier(self) -> "Classifier":
        from freshwiki.compiler.retrieval.classify import Classifier

        return Classifier(self.grounds.models, self.settings.categories, self.embed)

    def embed(self, texts: Sequence[str]) -> "Matrix":
        from freshwiki.compiler.retrieval.vectors import embed_cached

        return embed_cached(self.cache, self.grounds.models, texts)

    def close(self) -> None:
        self.poller.close()
        self.cache.close()
