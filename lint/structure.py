"""The shape of the branch: files that are no entries, indexes, and entries outside every category."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial

from freshwiki.compiler.evidence import key_of
from freshwiki.lint import records
from freshwiki.lint.editor import FixEditor
from freshwiki.lint.problem import Fix, Kind, Problem, name_of
from freshwiki.lint.stock import Stock
from freshwiki.wiki_branch import indexes
from freshwiki.wiki_branch.model import Entry
from freshwiki.wiki_branch.paths import INDEX, join
from freshwiki.wiki_branch.snapshot import Snapshot

REINDEX = Kind("Regenerate {}", ("index", "indexes"), "They did not match their folders.")
SPLIT = Kind("Split {}", ("folder", "folders"), f"An index had grown past {indexes.MAX_LINES} lines.")
NAMED = 5


class _Parsed(Snapshot):
    """Spares reading again the entries that the lint holds."""

    def __init__(self, snapshot: Snapshot, entries: Mapping[str, Entry]) -> None:
        super().__init__(snapshot.objects, snapshot.commit)
        self._entries = entries

    def entry(self, path: str) -> Entry | None:
        return self._entries.get(path) or super().entry(path)


def invalid(stock: Stock, on_record: Sequence[records.OnRecord]) -> Iterator[Problem]:
    for path, problem in stock.space.catalog.invalid():
        data = stock.space.stores.of(path.partition("/")[0]).snapshot().read(path) or b""
        yield Problem("invalid", (path,), problem, [path, key_of([data.hex()])])
    for _, path, dispute in on_record:
        if dispute is None:
            yield Problem("invalid", (path,), "It is no record of a contradiction.", [path], "Delete the file.")


def orphans(stock: Stock) -> Iterator[Problem]:
    for path, entry in stock.entries.items():
        if entry.claims and entry.category not in stock.space.settings.categories:
            suggestion = "Move it into a category's folder, or add its folder to the config as a category."
            yield Problem(
                "orphan", (path,), "It is in no category, so no answer uses it.", [name_of(entry)], suggestion
            )


def wrong_indexes(stock: Stock) -> Iterator[Problem]:
    for name, store in stock.space.stores.by_name.items():
        snapshot = _Parsed(store.snapshot(), stock.entries)
        for folder in indexes.wrong_indexes(snapshot, store.categories):
            path = join(folder, INDEX)
            written = snapshot.read(path)
            listed = {line.target for line in indexes.parse_index(folder, (written or b"").decode(errors="replace"))}
            members = (join(folder, member) for member in snapshot.listing(folder))
            unlisted = [member for member in members if member in stock.entries and member not in listed]
            if written is None:
                message = "It is missing."
            elif unlisted:
                message = f"It does not list {', '.join(unlisted[:NAMED])}{' and more' * (len(unlisted) > NAMED)}."
            else:
                message = "It does not match its folder."
            category = records.category_in(stock.space, name, [path])
            fix = Fix(REINDEX, category, partial(FixEditor.reindex, folder=folder)) if category else None
            yield Problem("index", (path,), message, [name, path, *unlisted], fix=fix)


def long_indexes(stock: Stock) -> Iterator[Problem]:
    for name, store in stock.space.stores.by_name.items():
        snapshot = _Parsed(store.snapshot(), stock.entries)
        for folder in indexes.long_indexes(snapshot):
            path = join(folder, INDEX)
            category, fix = records.category_in(stock.space, name, [path]), None
            if folder and category and len(snapshot.listing(folder)) > indexes.MAX_LINES // 2 + 1:
                fix = Fix(SPLIT, category, partial(FixEditor.split, folder=folder))
            suggestion = "" if fix else "Move its prose into an entry."
            yield Problem("oversized", (path,), f"It is over {indexes.MAX_LINES} lines.", [path], suggestion, fix=fix)
