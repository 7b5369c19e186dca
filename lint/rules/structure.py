"""The shape of the branch: indexes, and entries outside every category."""

from collections.abc import Iterator
from functools import partial

from freshwiki.wiki_branch.commits import indexes
from freshwiki.wiki_branch.format.paths import INDEX, join

from .. import records
from ..checked_wiki import CheckedWiki
from ..fixes.editor import FixEditor
from ..fixes.fix import Fix, FixKind
from .problem import Problem

REINDEX = FixKind("Regenerate {}", ("index", "indexes"), "An index lists what its folder holds.")
SPLIT = FixKind("Split {}", ("folder", "folders"), f"An index had grown past {indexes.MAX_LINES} lines.")
NAMED = 5


def orphans(wiki: CheckedWiki) -> Iterator[Problem]:
    for path, entry in wiki.entries.items():
        if entry.claims and entry.category not in wiki.workspace.settings.categories:
            suggestion = "Move it into a category's folder, or add its folder to the config as a category."
            yield Problem("orphan", (path,), "It is in no category, so no answer uses it.", [entry.name], suggestion)


def wrong_indexes(wiki: CheckedWiki) -> Iterator[Problem]:
    for name, store in wiki.workspace.stores.by_name.items():
        snapshot = store.snapshot()
        for folder in indexes.wrong_indexes(snapshot, store.categories, wiki.entries):
            path = join(folder, INDEX)
            written = snapshot.read(path)
            listed = {line.target for line in indexes.parse_index(folder, (written or b"").decode(errors="replace"))}
            members = (join(folder, member) for member in snapshot.listing(folder))
            unlisted = [member for member in members if member in wiki.entries and member not in listed]
            if written is None:
                message = "It is missing."
            elif unlisted:
                message = f"It does not list {', '.join(unlisted[:NAMED])}{' and more' * (len(unlisted) > NAMED)}."
            else:
                message = "It does not match its folder."
            category = records.category_in(wiki.workspace, name, [path])
            fix = Fix(REINDEX, category, partial(FixEditor.reindex, folder=folder)) if category else None
            named = wiki.provenance(unlisted[:NAMED])
            yield Problem("index", (path,), message, [name, path, *unlisted], fix=fix, provenance=named)


def long_indexes(wiki: CheckedWiki) -> Iterator[Problem]:
    for name, store in wiki.workspace.stores.by_name.items():
        snapshot = store.snapshot()
        for folder in indexes.long_indexes(snapshot):
            path = join(folder, INDEX)
            category, fix = records.category_in(wiki.workspace, name, [path]), None
            if folder and category and len(snapshot.listing(folder)) > indexes.MAX_LINES // 2 + 1:
                fix = Fix(SPLIT, category, partial(FixEditor.split, folder=folder))
            suggestion = "" if fix else "Move its prose into an entry."
            yield Problem("oversized", (path,), f"It is over {indexes.MAX_LINES} lines.", [path], suggestion, fix=fix)
