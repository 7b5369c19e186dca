"""Files that do not parse, or do not keep to the format. They are reported and left alone."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from freshwiki.compiler.freshness.evidence import key_of
from freshwiki.wiki_branch.format.entry import lay_out
from freshwiki.wiki_branch.format.model import Entry
from freshwiki.wiki_branch.format.paths import INDEX
from freshwiki.wiki_branch.git.snapshot import Snapshot
from freshwiki.words import clip

from .. import records
from ..checked_wiki import CheckedWiki
from .problem import Problem

STATUSES = ("draft", "stable", "deprecated")
VALUE_CHARS = 60
Fault = tuple[tuple[str, ...], str, str]
"""The files, what is wrong with them, and the mend."""


def invalid(wiki: CheckedWiki, on_record: Sequence[records.OnRecord]) -> Iterator[Problem]:
    for path, problem in wiki.workspace.catalog.invalid():
        data = wiki.workspace.stores.of(path.partition("/")[0]).snapshot().read(path) or b""
        yield Problem("invalid", (path,), problem, [path, key_of([data.hex()])])
    for _, path, dispute in on_record:
        if dispute is None:
            yield Problem("invalid", (path,), "It is no record of a contradiction.", [path], "Delete the file.")
    faults = [*_shared_ids(wiki), *(fault for entry in wiki.entries.values() for fault in _ignored_keys(entry))]
    faults += [fault for store in wiki.workspace.stores.by_name.values() for fault in _reserved(store.snapshot())]
    for paths, message, suggestion in faults:  # these files are still used, so they are no errors
        yield Problem("invalid", paths, message, [*paths, message], suggestion, severity="warning")


def _ignored_keys(entry: Entry) -> Iterator[Fault]:
    if entry.status not in STATUSES:
        message = f"Its status “{clip(entry.status, VALUE_CHARS)}” is unknown, so answers still use it."
        yield (entry.path,), message, "Write draft, stable or deprecated."
    is_unread = entry.stale_after is None and "stale_after" in entry.text
    if is_unread and (written := lay_out(entry.path, entry.text.encode()).root.text("stale_after")):
        message = f"Its stale_after “{clip(written, VALUE_CHARS)}” is no time, so it never comes."
        yield (entry.path,), message, "Write it like 2030-12-31T00:00:00Z."


def _shared_ids(wiki: CheckedWiki) -> Iterator[Fault]:
    holders = defaultdict(list)
    for path, entry in wiki.entries.items():
        if entry.id:
            holders[entry.id].append(path)
    for paths in holders.values():
        if len(paths) > 1:
            yield tuple(sorted(paths)), "They have the same id.", "Remove `id` from the one that is a copy."


def _reserved(snapshot: Snapshot) -> Iterator[Fault]:
    for path in snapshot.paths():
        folder, _, name = path.rpartition("/")
        if name in (INDEX, "log.md") and "/." not in f"/{path}":
            text = (snapshot.read(path) or b"").decode("utf-8-sig", errors="replace")
            if name == INDEX and folder and re.match(r"---\s*\n", text):
                yield (path,), "Only the root index may have front matter.", "Remove it."
            if name != INDEX and re.search(r"(?m)^## (?!\d{4}-\d\d-\d\d\s*$)", text):
                yield (path,), "A log's headings must be dates.", "Write each like `## 2030-12-31`."
