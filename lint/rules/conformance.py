"""Files that do not parse, or that break the wiki's format. The lint reports them and leaves them alone."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from freshwiki.compiler.freshness.evidence import key_of
from freshwiki.wiki_branch.format.entry import lay_out
from freshwiki.wiki_branch.format.model import Entry
from freshwiki.wiki_branch.format.paths import INDEX
from freshwiki.wiki_branch.git.snapshot import Snapshot
from freshwiki.words import clip

from ..checked_wiki import CheckedWiki
from ..records import ConflictFile, category_of
from .problem import Problem

STATUSES = ("draft", "stable", "deprecated")
MAX_VALUE_CHARS = 60
_FRONT_MATTER = re.compile(r"---\s*\n")
_UNDATED_HEADING = re.compile(r"(?m)^## (?!\d{4}-\d\d-\d\d\s*$)")


def invalid_files(wiki: CheckedWiki, conflict_files: Sequence[ConflictFile]) -> Iterator[Problem]:
    for path, error in wiki.catalog.invalid():
        content = wiki.stores.of(category_of(path)).snapshot().read(path) or b""
        yield Problem(rule="invalid", entries=(path,), message=error, identity=[path, key_of([content.hex()])])
    for file in conflict_files:
        if file.conflict is None:
            yield Problem(
                rule="invalid",
                entries=(file.path,),
                message="This file is not a valid record of a contradiction.",
                identity=[file.path],
                suggestion="Delete the file.",
            )
    yield from _shared_ids(wiki)
    for entry in wiki.entries.values():
        yield from _ignored_keys(entry)
    for store in wiki.stores.by_name.values():
        yield from _indexes_and_logs(store.snapshot())


def _warning(paths: Sequence[str], message: str, suggestion: str) -> Problem:
    """A problem with files that are still used, which is therefore not an error.

    The message is part of the problem's id, so rewording one would end its dismissals.
    """
    return Problem(
        rule="invalid",
        entries=tuple(paths),
        message=message,
        identity=[*paths, message],
        suggestion=suggestion,
        severity="warning",
    )


def _ignored_keys(entry: Entry) -> Iterator[Problem]:
    if entry.status not in STATUSES:
        message = f"Its status “{clip(entry.status, MAX_VALUE_CHARS)}” is unknown, so answers still use it."
        yield _warning([entry.path], message, "Write draft, stable or deprecated.")
    may_be_misspelled = entry.stale_after is None and "stale_after" in entry.text
    if may_be_misspelled and (written := lay_out(entry.path, entry.text.encode()).root.text("stale_after")):
        message = f"Its stale_after “{clip(written, MAX_VALUE_CHARS)}” is no time, so it never comes."
        yield _warning([entry.path], message, "Write it like 2030-12-31T00:00:00Z.")


def _shared_ids(wiki: CheckedWiki) -> Iterator[Problem]:
    paths_by_id = defaultdict(list)
    for path, entry in wiki.entries.items():
        if entry.id:
            paths_by_id[entry.id].append(path)
    for paths in paths_by_id.values():
        if len(paths) > 1:
            yield _warning(sorted(paths), "They have the same id.", "Remove `id` from the one that is a copy.")


def _indexes_and_logs(snapshot: Snapshot) -> Iterator[Problem]:
    for path in snapshot.paths():
        folder, _, name = path.rpartition("/")
        is_hidden = "/." in f"/{path}"
        if name not in (INDEX, "log.md") or is_hidden:
            continue
        text = (snapshot.read(path) or b"").decode("utf-8-sig", errors="replace")
        if name == INDEX and folder and _FRONT_MATTER.match(text):
            yield _warning([path], "Only the root index may have front matter.", "Remove it.")
        if name != INDEX and _UNDATED_HEADING.search(text):
            yield _warning([path], "A log's headings must be dates.", "Write each like `## 2030-12-31`.")
