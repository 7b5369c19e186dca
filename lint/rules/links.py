"""Links that lead nowhere. One whose entry moved, or was merged into another, is pointed at its new place."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property, partial

from freshwiki.compiler.catalog.catalog import link_key, link_keys
from freshwiki.wiki_branch.format import edits
from freshwiki.wiki_branch.format.model import Entry
from freshwiki.wiki_branch.format.paths import is_entry_path
from freshwiki.wiki_branch.git.snapshot import Snapshot

from .. import records
from ..checked_wiki import CheckedWiki
from ..fixes.editor import FixEditor
from ..fixes.fix import Fix, FixKind
from .problem import Problem

REPOINT = FixKind("Repoint {}", ("link", "links"), "A link follows an entry that has moved.")


def broken_links(wiki: CheckedWiki) -> Iterator[Problem]:
    targets, stores = _Targets(wiki), wiki.workspace.stores
    for entry in wiki.entries.values():
        for link in entry.links:
            if targets.exists(link):
                continue
            moved, fix = targets.successor(entry, link), None
            category = records.category_in(wiki.workspace, stores.name_of(entry.category), [entry.path])
            if moved and category:
                fix = Fix(REPOINT, category, partial(repoint, path=entry.path, link=link, target=moved))
            yield Problem(
                "broken-link",
                (entry.path,),
                f"It links to {link}, which " + (f"is now {moved}." if moved else "is not in the wiki."),
                [entry.name, link],
                "" if moved else "Correct the link, or remove it.",
                fix=fix,
            )


def repoint(editor: FixEditor, path: str, link: str, target: str) -> bool:
    before = editor.entry(path)
    if link.startswith("[["):
        editor.apply(path, _repoint_wikilink, link[2:-2].partition("#")[0], target.removesuffix(".md"))
    else:
        editor.apply(path, edits.repoint_link, link, target)
    return editor.entry(path) is not before


def _repoint_wikilink(entry: Entry, name: str, target: str) -> str:
    return re.sub(rf"(?<=\[\[){re.escape(name)}(?=[#|\]])", lambda _: target, entry.text)


class _Targets:
    def __init__(self, wiki: CheckedWiki) -> None:
        self._wiki = wiki
        self._snapshots = [store.snapshot() for store in wiki.workspace.stores.by_name.values()]

    def exists(self, link: str) -> bool:
        if link.startswith("[["):
            return link_key(link) in self._named
        return link in self._wiki.entries or any(snapshot.exists(link) for snapshot in self._snapshots)

    def successor(self, linking: Entry, link: str) -> str | None:
        """The one entry that has the old one's id, or else its evidence, or else its file name."""
        if not is_entry_path(link):
            return None
        wiki, candidates, then = self._wiki, [], self._last_with(link)
        if then and (old := then.entry(link)):
            for marks in filter(None, ([f"id {old.id}"], _evidence(old))):
                candidates.append(set.intersection(*(self._named.get(mark, set()) for mark in marks)))
        # A namesake that stood beside the old entry is another entry.
        namesakes = self._named.get(link_key(f"[[{link}]]"), ())
        candidates.append({path for path in namesakes if not (then and then.exists(path))})
        for found in candidates:
            # A path can tell of its entry, so a link never leads to one that is more private than itself.
            found = {path for path in found if wiki.guards(path) <= wiki.guards(linking.path)}
            if len(found) == 1:
                return found.pop()
        return None

    def _last_with(self, link: str) -> Snapshot | None:
        """The wiki just before the file left it."""
        store = self._wiki.workspace.stores.of(link.partition("/")[0])
        if revisions := store.history(link, 1):
            return store.snapshot(f"{revisions[0].commit}^")
        return None

    @cached_property
    def _named(self) -> dict[str, set[str]]:
        named = defaultdict(set)
        for path, entry in self._wiki.entries.items():
            for mark in (*link_keys(path, entry.title), *[f"id {entry.id}"] * bool(entry.id), *_evidence(entry)):
                named[mark].add(path)
        return named


def _evidence(entry: Entry) -> list[str]:
    return [f"{cited.document}\0{cited.excerpt}" for claim in entry.claims for cited in claim.cites if cited.excerpt]
