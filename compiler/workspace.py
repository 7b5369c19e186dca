"""The long-lived parts of one wiki, wired together."""

import os
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from freshwiki.config.settings import Config
from freshwiki.config.state import make_private
from freshwiki.sources.registry import open_source

from .access import Audiences
from .catalog.catalog import Catalog
from .catalog.remotes import Remotes
from .catalog.stores import Stores
from .engines.budget import Budget
from .engines.protocol import Engine
from .freshness.judging import Judge
from .freshness.new_evidence import NewEvidenceScanner
from .freshness.revalidate import Revalidator
from .ledger.database import Database, database_url
from .ledger.ledger import Ledger
from .mirror.fetching import DocumentFetcher
from .mirror.mirror import Mirror
from .mirror.passages import PassageRanker
from .mirror.polling import Poller, Progress
from .mirror.relocate import Relocator
from .models import Models
from .retrieval.index import Index
from .retrieval.relevance import Relevance
from .storage import git_clean
from .storage.cache import Cache

if TYPE_CHECKING:
    from .retrieval.classify import Classifier
    from .retrieval.vectors import Matrix

PASSAGE_FEEDBACK = 0.5


class DurableServices:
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
        from .engines.local.engine import LocalEngine

        return LocalEngine(self.models)

    @cached_property
    def engine(self) -> Engine:
        if self.settings.engine.kind == "local":
            return self.local_engine
        from .engines.claude import ClaudeEngine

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

    def __init__(self, services: DurableServices) -> None:
        self.services = services
        self.settings = settings = services.settings
        self.ledger, self.stores, self.audiences = services.ledger, services.stores, services.audiences
        self.cache = cache = Cache(services.config.state / "cache")
        self.mirror = Mirror(cache)
        self.fetcher = DocumentFetcher(services.sources, settings.sources, self.mirror)
        self.catalog = Catalog(cache, services.stores)
        self.remotes = Remotes(cache, services.stores, settings.wiki.poll)
        self.passages = Index(cache, self.mirror, services.models, settings.search.fusion, PASSAGE_FEEDBACK)
        self.entries = Index(cache, self.catalog, services.models, settings.search.fusion)
        self.poller = Poller(cache, self.fetcher, self.passages.keywords, settings.sources, services.progress)
        self.relevance = Relevance(services.models)
        self.ranker = PassageRanker(self.passages, self.relevance, Budget(settings.engine, services.ledger))
        self.judge = Judge(lambda: services.engine, services.ledger)
        self.relocator = Relocator(self.poller, self.passages)
        self.revalidator = Revalidator(cache, self.judge, self.relocator)
        self.scanner = NewEvidenceScanner(cache, self.ranker, self.judge)

    @property
    def engine(self) -> Engine:
        return self.services.engine

    @cached_property
    def classifier(self) -> "Classifier":
        from .retrieval.classify import Classifier

        return Classifier(self.services.models, self.settings.categories, self.embed)

    def embed(self, texts: Sequence[str]) -> "Matrix":
        from .retrieval.vectors import embed_cached

        return embed_cached(self.cache, self.services.models, texts)

    def close(self) -> None:
        self.poller.close()
        self.cache.close()
