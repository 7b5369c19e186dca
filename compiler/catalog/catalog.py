"""The wiki's entries in the cache, kept level with each store's tip by diffing commits."""

import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from freshwiki.wiki_branch.format.additions import has_own_words
from freshwiki.wiki_branch.format.entry import InvalidEntry, is_entry_path, parse_entry
from freshwiki.wiki_branch.format.model import Claim, Entry
from freshwiki.wiki_branch.format.paths import slug
from freshwiki.wiki_branch.store import UnknownCommit

from ..mirror.mirror import source_label
from ..questions import question_key
from ..retrieval.table import LABEL_SEPARATOR, Filter
from ..storage.cache import Cache, content_hash, listed
from .disputes import DISPUTES, RecordedConflict
from .stores import SHARED, Stores

SNIPPET_CHARS = 240
SHARED_SCOPE = "scope:"
_PAGE = 2000


class EntrySummary(NamedTuple):
    """What a list of results needs of an entry."""

    id: int
    path: str
    title: str
    category: str
    snippet: str
    labels: str


class QuotedDocument(NamedTuple):
    """A document that an entry quotes, with its digest at that time."""

    entry: int
    source: str
    document: str
    digest: str


def label(kind: str, value: str) -> str:
    return f"{kind}:{' '.join(value.casefold().split())}"


def own_words_label(category: str) -> str:
    """Marks an entry in a category's own repository that holds words which a person wrote."""
    return f"own-words:{category}"


class Catalog:
    table = "entries"

    def __init__(self, cache: Cache, stores: Stores) -> None:
        self._cache = cache
        self._stores = stores
        self._entry = lru_cache(maxsize=4096)(self._read_entry)
        self._cited_sources = lru_cache(maxsize=1)(self._read_cited_sources)
        if cache.get("stores") != stores.layout:
            with cache.writing() as db:
                for table in ("entries", "invalid", "disputes"):
                    db.execute(f"delete from {table}")
                db.execute("delete from meta where key like 'tip:%'")
                cache.put("stores", stores.layout)

    def tip(self, store: str) -> str | None:
        """The commit that the catalog shows for this store."""
        tip: str | None = self._cache.get(f"tip:{store}")
        return tip

    def refresh(self) -> None:
        for name, store in self._stores.by_name.items():
            if store.tip() != self.tip(name):
                with self._cache.writing() as db:
                    self._follow(db, name)

    def _follow(self, db: sqlite3.Connection, name: str) -> None:
        store = self._stores.by_name[name]
        old, new = self.tip(name), store.tip()
        if old == new:
            return
        if old and new:
            try:
                self._apply(db, name, store.changed(old, new))
            except UnknownCommit:
                old = None
        if not (old and new):
            for table in ("entries", "invalid", "disputes"):
                db.execute(f"delete from {table} where store = ?", (name,))
            self._apply(db, name, store.changed(None, new) if new else ())
        self._cache.put(f"tip:{name}", new)

    def _apply(self, db: sqlite3.Connection, store: str, files: Iterable[tuple[str, bytes | None]]) -> None:
        for path, data in files:
            if path.startswith(DISPUTES):
                db.execute("delete from disputes where path = ? and store = ?", (path, store))
                if data and (dispute := RecordedConflict.read(data)):
                    keys = [side.claim for side in dispute.sides]
                    rows = [(path, store, *pair, dispute.summary) for pair in (keys, keys[::-1])]
                    db.executemany("insert into disputes values (?, ?, ?, ?, ?)", rows)
            elif is_entry_path(path) and self._stores.name_of(path.partition("/")[0]) == store:
                db.execute("delete from entries where path = ?", (path,))
                db.execute("delete from invalid where path = ?", (path,))
                try:
                    if data is not None:
                        self._add(db, store, parse_entry(path, data))
                except InvalidEntry as error:
                    db.execute("insert into invalid values (?, ?, ?)", (path, store, str(error)))

    def _add(self, db: sqlite3.Connection, store: str, entry: Entry) -> None:
        said = " ".join(claim.text for claim in entry.claims)
        parts = (
            entry.title,
            *entry.questions,
            entry.symptom,
            entry.decision,
            said,
            entry.description,
            *entry.read_when,
        )
        summary = " ".join(dict.fromkeys(filter(None, parts)))[:2000]
        snippet = " ".join((said or entry.description or entry.body)[: 2 * SNIPPET_CHARS].split())[:SNIPPET_CHARS]
        labels = LABEL_SEPARATOR.join(dict.fromkeys(self._labels(store, entry)))
        row = (content_hash(summary), labels, store, entry.path, entry.id, entry.category, entry.title, snippet)
        insert = "insert into entries values (null, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"
        words = f"{entry.title}\n{summary}\n{' '.join(entry.tags)}\n{'' if entry.generated_at and said else entry.body}"
        id = db.execute(insert, (*row, entry.path.rpartition("/")[0], summary, words, entry.text)).lastrowid
        questions = [(id, question_key(question), entry.category, question) for question in entry.questions]
        db.executemany("insert into questions values (?, ?, ?, ?)", questions)
        cites = [
            (id, claim.key, store, cited.source, cited.document, claim.digest(cited))
            for claim in entry.claims
            for cited in claim.cites
        ]
        db.executemany("insert into claims values (?, ?, ?, ?, ?, ?)", cites)
        db.executemany("insert into links values (?, ?)", [(id, link_key(link)) for link in entry.links])

    def _labels(self, store: str, entry: Entry) -> Iterator[str]:
        yield from (label("category", entry.category), label("type", entry.type), label("status", entry.status))
        yield from ["conditional"] if entry.read_when or entry.skip_when else []
        yield from (label("tag", tag) for tag in entry.tags)
        yield from [label("scope", scope) for scope in entry.scope] or [SHARED_SCOPE]
        yield from (source_label(cited.source) for claim in entry.claims for cited in claim.cites)
        if store != SHARED and has_own_words(entry):
            yield own_words_label(entry.category)

    def cited_sources(self) -> Mapping[str, Sequence[str]]:
        """For each store, the names of the sources that its entries cite, whether or not the config has them."""
        return self._cited_sources(tuple([self.tip(store) for store in self._stores.by_name]))

    def _read_cited_sources(self, tips: tuple[str | None, ...]) -> dict[str, list[str]]:
        # Each step jumps to the next name in the index, so the time does not grow with the number of claims.
        query = "select min(source) from claims where store = ? and source > ?"
        cited: dict[str, list[str]] = {store: [] for store in self._stores.by_name}
        for store, names in cited.items():
            while name := self._cache.one(query, store, names[-1] if names else ""):
                names.append(name)
        return cited

    def cited_documents(self, store: str, source: str) -> list[tuple[str, str]]:
        """The path of each entry of this store that cites this source, with the document that it cites."""
        query = """select distinct path, document from claims join entries on id = entry
            where claims.store = ? and source = ? order by path"""
        return self._cache.rows(query, store, source)

    def entry(self, id: int) -> Entry | None:
        return self._entry(id)

    def _read_entry(self, id: int) -> Entry | None:
        rows = self._cache.rows("select path, text from entries where id = ?", id)
        return parse_entry(rows[0][0], rows[0][1].encode()) if rows else None

    def _entries(self, where: str, only: Filter, *parameters: object) -> list[Entry]:
        rows = self._cache.rows(f"select id, labels from entries where {where} order by path", *parameters)
        return [entry for id, labels in rows if only.passes(labels) and (entry := self.entry(id))]

    def find(self, path_or_id: str, only: Filter) -> Entry | None:
        found = self._entries("path = ?1 or path = ?1 || '.md' or entry_id = ?1", only, path_or_id)
        return found[0] if found else None

    def listing(self, question: str, only: Filter) -> list[Entry]:
        """The entries that list the question with this key."""
        return self._entries("id in (select entry from questions where key = ?)", only, question)

    def citing(self, source: str, document: str, only: Filter) -> list[Entry]:
        return self._entries(
            "id in (select entry from claims where source = ? and document = ?)", only, source, document
        )

    def holding(self, claim: str, only: Filter) -> list[tuple[Entry, Claim]]:
        entries = self._entries("id in (select entry from claims where key = ?)", only, claim)
        return [(entry, held) for entry in entries for held in entry.claims if held.key == claim]

    def linking_to(self, entry: Entry, only: Filter) -> list[Entry]:
        query = "id in (select entry from links where target in (select value from json_each(?)))"
        return self._entries(query, only, listed(link_keys(entry.path, entry.title)))

    def links(self, ids: Sequence[int]) -> list[tuple[int, str]]:
        return self._cache.rows(
            "select entry, target from links where entry in (select value from json_each(?))", listed(ids)
        )

    def id_of(self, path: str) -> int | None:
        id: int | None = self._cache.one("select id from entries where path = ?", path)
        return id

    def unmirrored(self, source: str) -> list[str]:
        """Documents of this source that are cited and that the mirror does not hold."""
        query = "select document from claims where source = ?1 except select id from documents where source = ?1"
        return [document for (document,) in self._cache.rows(query, source)]

    def disputes(self, claims: Sequence[str]) -> list[tuple[str, str, str]]:
        """For each open contradiction of these claims: the claim's key, the other side's, and the summary."""
        query = "select claim, other, summary from disputes where claim in (select value from json_each(?))"
        return self._cache.rows(query, listed(claims))

    def questions(self, category: str, limit: int) -> list[str]:
        query = "select text from questions where category = ? order by rowid desc limit ?"
        return [text for (text,) in self._cache.rows(query, category, limit)]

    def folders(self, category: str) -> list[str]:
        """Its topics, as paths within it."""
        query = "select distinct folder from entries where folder > ?1 || '/' and folder < ?1 || '0' limit 200"
        return [folder.partition("/")[2] for (folder,) in self._cache.rows(query, category)]

    def cards(self, ids: Sequence[int]) -> list[EntrySummary]:
        query = """select entries.id, entries.path, title, category, snippet, labels
            from json_each(?) as wanted join entries on entries.id = wanted.value order by wanted.key"""
        return [EntrySummary(*row) for row in self._cache.rows(query, listed(ids))]

    def beneath(self, folder: str) -> list[EntrySummary]:
        """Some of the entries in and below it."""
        query = "select id from entries where path > ?1 || '/' and path < ?1 || '0' limit 200"
        return self.cards([id for (id,) in self._cache.rows(query, folder)])

    def labels_beneath(self, folder: str) -> list[str]:
        query = "select distinct labels from entries where path > ?1 || '/' and path < ?1 || '0'"
        return [labels for (labels,) in self._cache.rows(query, folder)]

    def quoted_by(self, ids: Sequence[int]) -> list[QuotedDocument]:
        query = """select distinct entry, source, document, digest from claims
            where entry in (select value from json_each(?)) and document != '' """
        return [QuotedDocument(*row) for row in self._cache.rows(query, listed(ids))]

    def quoted_beneath(self, folder: str) -> list[QuotedDocument]:
        query = """select distinct entry, source, document, digest from entries join claims on entry = id
            where path > ?1 || '/' and path < ?1 || '0' and document != '' """
        return [QuotedDocument(*row) for row in self._cache.rows(query, folder)]

    def containing(self, word: str) -> list[tuple[int, str]]:
        return self._cache.rows("select id, text from entries where text like ?", f"%{word}%")

    def has_entries(self) -> bool:
        return bool(self._cache.one("select 1 from entries"))

    def count(self) -> int:
        return int(self._cache.one("select count(*) from entries"))

    def invalid(self) -> list[tuple[str, str]]:
        """Path and problem of each file that does not parse."""
        return self._cache.rows("select path, problem from invalid order by path")

    def every(self) -> Iterator[tuple[int, Entry]]:
        for (id,) in self._cache.rows("select id from entries order by path"):
            if entry := self._read_entry(id):
                yield id, entry

    def texts_after(self, id: int) -> Iterator[tuple[int, str, str]]:
        while rows := self._cache.rows(f"select id, labels, words from entries where id > ? limit {_PAGE}", id):
            yield from rows
            id = rows[-1][0]

    def readable(self, ids: Sequence[int]) -> dict[int, str]:
        query = "select id, summary from entries where id in (select value from json_each(?))"
        return dict(self._cache.rows(query, listed(ids)))


def link_key(link: str) -> str:
    """A path stays as it is. A wikilink names an entry by its title or file name."""
    if not link.startswith("[["):
        return link
    name = link.strip("[]").partition("|")[0].partition("#")[0].rpartition("/")[2]
    return f"[[{slug(name.removesuffix('.md'))}]]"


def link_keys(path: str, title: str) -> list[str]:
    """Each way to link to an entry."""
    return [path, link_key(f"[[{path}]]"), f"[[{slug(title)}]]"]
