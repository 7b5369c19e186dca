"""Which repository each category reads and writes."""

from collections.abc import Collection
from functools import partial

import msgspec

from freshwiki.config.settings import Config
from freshwiki.wiki_branch.store import Store

from ..access import restricted_sources
from .private_repos import check_private_repos, recheck_private_repos

SHARED = ""
"""The name of the team's store. A category's own repository is named after the first category that uses it."""


class Stores:
    """Holds a `Store` for the team's repository, and one for each repository that a category has to itself."""

    def __init__(self, config: Config) -> None:
        check_private_repos(config)
        recheck = partial(recheck_private_repos, config)
        settings = config.settings
        names_by_repo = {config.resolve(settings.wiki.repo): SHARED}
        self._names = {
            name: names_by_repo.setdefault(config.resolve(category.repo), name) if category.repo else SHARED
            for name, category in settings.categories.items()
        }
        restricted = restricted_sources(settings)
        self.by_name: dict[str, Store] = {}
        self._has_remote: dict[str, bool] = {}
        for repo, store in names_by_repo.items():
            wiki = settings.wiki
            if store != SHARED:
                remote = settings.categories[store].remote
                wiki = msgspec.structs.replace(wiki, remote=remote, review=wiki.review if remote else "none")
            # The root index lists these, so the team's must not name a category that is all secret.
            descriptions = {
                name: category.description
                for name, category in settings.categories.items()
                if self._names[name] == store and not (store == SHARED and restricted.issuperset(category.sources))
            }
            self.by_name[store] = Store(repo, wiki, descriptions, own_repo=store != SHARED, check_setup=recheck)
            self._has_remote[store] = bool(wiki.remote)
        self.with_remotes = [store for name, store in self.by_name.items() if self._has_remote[name]]
        self._restricted_sources = {
            name: sorted(restricted.intersection(category.sources))
            for name, category in settings.categories.items()
            if self._names[name] != SHARED
        }
        self.layout = repr(self._names)
        """Changes when a category moves to another store, which tells the catalog to start again."""

    def name_of(self, category: str) -> str:
        """The name of the store that holds the category."""
        return self._names.get(category, SHARED)

    def of(self, category: str) -> Store:
        """The store that holds the category."""
        return self.by_name[self.name_of(category)]

    def is_shared(self, category: str) -> bool:
        """Whether the category is in the team's own wiki, where nothing restricted may go."""
        return self.name_of(category) == SHARED

    def has_remote(self, category: str) -> bool:
        return self._has_remote[self.name_of(category)]

    def restricted_sources_of(self, category: str) -> Collection[str]:
        """The restricted sources of a category that has a repository of its own."""
        return self._restricted_sources.get(category, ())

    def close(self) -> None:
        for store in self.by_name.values():
            store.close()
