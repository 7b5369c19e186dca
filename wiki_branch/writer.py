"""Commits to the wiki branch."""

from collections.abc import Callable, Mapping

from freshwiki.config.settings import WikiSettings
from freshwiki.wiki_branch.changes import Deferred, Edit, Written
from freshwiki.wiki_branch.drafting import prepare
from freshwiki.wiki_branch.refs import Names
from freshwiki.wiki_branch.snapshot import Objects, Snapshot, check_is_wiki


class Writer:
    def __init__(self, objects: Objects, settings: WikiSettings, categories: Mapping[str, str]) -> None:
        self.objects, self.git, self.settings, self.categories = objects, objects.git, settings, categories
        self.names = Names(settings.branch, settings.remote)

    def write(self, category: str, build: Callable[[Snapshot], Edit | None], *, private: bool) -> Written:
        if self.settings.remote or self.settings.review != "none":
            raise Deferred("Remotes and review are not written yet.")
        while True:
            old = self.git.ref(self.names.local)
            base = check_is_wiki(Snapshot(self.objects, old or self.git.ref(self.names.tracking)), self.names.branch)
            if (prepared := prepare(base, build(base), self.categories, private=private)) is None:
                return Written("nothing")
            if place := self.git.checkout_of(self.names.local):
                raise Deferred(f"The wiki branch is checked out in {place}: switch to another branch there.")
            commit = self.git.commit([base.commit] if base.commit else [], prepared.draft.files, prepared.message)
            if self.git.swap({self.names.local: (old, commit)}):
                return Written("committed", commit, prepared.paths)

    def sync(self) -> list[str]:
        return []

    def diagnose(self) -> list[str]:
        return []
