"""BM25 over a shelf, with tantivy. The index follows the cache's tables, and catches up before a search."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

import tantivy
from tantivy import Occur, Query

from freshwiki.compiler.cache import Cache, DamagedCache
from freshwiki.compiler.retrieval.shelf import LABEL_SEPARATOR, Filter, Scores, Shelf
from freshwiki.compiler.retrieval.terms import analyzer, identifiers, query_terms, spaced

MAX_TERMS = 64
WRITER_BYTES = 128_000_000
_STATE = "select (select seq from sqlite_sequence where name = ?), (select max(seq) from removed)"


class Keywords:
    def __init__(self, cache: Cache, shelf: Shelf) -> None:
        self._cache = cache
        self._shelf = shelf
        self._folder = cache.folder / shelf.table
        self._lock = threading.Lock()
        self._state: tuple[int | None, int | None] | None = None
        self._index: tantivy.Index | None = None
        self._searcher: tantivy.Searcher
        builder = tantivy.SchemaBuilder()
        builder.add_unsigned_field("id", indexed=True, fast=True)
        builder.add_text_field("text", tokenizer_name="words")
        builder.add_text_field("label", tokenizer_name="raw", index_option="basic")
        self._schema = builder.build()

    def search(self, query: str, only: Filter, limit: int) -> Scores:
        words = query_terms(query)[:MAX_TERMS]
        if not words:
            return {}
        self.catch_up()
        schema, searcher = self._schema, self._searcher
        clauses = [(Occur.Should, Query.term_query(schema, "text", word, "freq")) for word in words]
        clauses += [(Occur.Should, Query.phrase_query(schema, "text", [*parts])) for parts in identifiers(query)[:8]]
        wanted = Query.boolean_query(clauses)
        if only.each_of or only.none_of:
            clauses = [(Occur.Must, wanted), (Occur.MustNot, self._labelled(only.none_of))]
            clauses += [(Occur.Must, Query.const_score_query(self._labelled(group), 0)) for group in only.each_of]
            wanted = Query.boolean_query(clauses)
        try:
            hits = searcher.search(wanted, limit, count=False).hits
            ids = searcher.fast_field_values("id", [address for _, address in hits])
        except ValueError as error:
            raise DamagedCache from error
        return {int(id): hit[0] for id, hit in zip(ids, hits, strict=True) if id is not None}

    def _labelled(self, labels: tuple[str, ...]) -> Query:
        return Query.boolean_query(
            [(Occur.Should, Query.term_query(self._schema, "label", x, "basic")) for x in labels]
        )

    def catch_up(self) -> None:
        state = self._cache.rows(_STATE, self._shelf.table)[0]
        if state != self._state:
            with self._lock, self._opened() as index:
                self._write(index, state[0] or 0, state[1] or 0)
                index.reload()
                self._searcher, self._state = index.searcher(), state

    @contextmanager
    def _opened(self) -> Iterator[tantivy.Index]:
        """Held against other processes."""
        from filelock import FileLock

        with FileLock(self._folder.with_suffix(".lock")):
            try:
                if not (self._folder / "meta.json").exists():
                    self._folder.mkdir(exist_ok=True)
                    self._cache.put(f"indexed:{self._shelf.table}", "0 0")
                    self._index = None
                if self._index is None:
                    self._index = tantivy.Index(self._schema, str(self._folder))
                    self._index.register_tokenizer("words", analyzer())
                    self._index.config_reader("manual")
                yield self._index
            except ValueError as error:  # tantivy raises nothing else
                if "No space left" in str(error):
                    raise OSError(28, "No space left on device", str(self._folder)) from error
                raise DamagedCache from error

    def _write(self, index: tantivy.Index, last_id: int, last_removal: int) -> None:
        table = self._shelf.table
        indexed, pruned = map(int, (self._cache.get(f"indexed:{table}") or "0 0").split())
        removed = self._cache.rows(
            "select id from removed where seq > ? and shelf = ? and id <= ?", pruned, table, indexed
        )
        if last_id <= indexed and not removed:
            return
        # One thread makes one segment, which is the quickest to search; more pay only for a large load.
        writer = index.writer(WRITER_BYTES, 2 if last_id - indexed > 20_000 else 1)
        # A run that was killed may have committed more than it recorded.
        writer.delete_documents_by_query(Query.range_query(self._schema, "id", tantivy.FieldType.Unsigned, indexed + 1))
        for (id,) in removed:
            writer.delete_documents_by_term("id", id)
        for id, labels, text in self._shelf.texts_after(indexed):
            document = tantivy.Document()
            document.add_unsigned("id", id)
            document.add_text("text", spaced(text))
            for label in labels.split(LABEL_SEPARATOR):
                document.add_text("label", label)
            writer.add_document(document)
            last_id = max(last_id, id)
        writer.commit()
        writer.wait_merging_threads()
        self._cache.put(f"indexed:{table}", f"{max(last_id, indexed)} {max(last_removal, pruned)}")
