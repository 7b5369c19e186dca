"""BM25 over a shelf, with tantivy. The index follows the cache's tables, and catches up before a search."""

import errno
import re
import shutil
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import tantivy
from tantivy import Occur, Query

from ..storage.cache import Cache, DamagedCache
from .table import LABEL_SEPARATOR, Filter, IndexedTable, Scores
from .terms import analyzer, identifiers, query_terms, spaced

MAX_TERMS = 64
WRITER_BYTES = 128_000_000
_STATE = "select (select seq from sqlite_sequence where name = ?), (select max(seq) from removed)"


class Keywords:
    """The keyword index of one cache table. It holds row ids, so its folder is named after the cache's epoch."""

    def __init__(self, cache: Cache, shelf: IndexedTable) -> None:
        self._cache = cache
        self._shelf = shelf
        self._folder = cache.folder / f"{shelf.table}-{cache.epoch}"
        self._progress_key = f"indexed:{self._folder.name}"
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
        with _translated():
            hits = searcher.search(wanted, limit, count=False).hits
            ids = searcher.fast_field_values("id", [address for _, address in hits])
        return {int(id): hit[0] for id, hit in zip(ids, hits, strict=True) if id is not None}

    def _labelled(self, labels: tuple[str, ...]) -> Query:
        return Query.boolean_query(
            [(Occur.Should, Query.term_query(self._schema, "label", x, "basic")) for x in labels]
        )

    def catch_up(self) -> None:
        if self._cache.rows(_STATE, self._shelf.table)[0] != self._state:
            with self.following(threads=1):  # one thread makes one segment, the quickest to search
                pass

    @contextmanager
    def following(self, threads: int = 2) -> Iterator[Callable[[], None]]:
        """Catches up at its end. Call what it gives after adding rows, and tantivy's threads index them meanwhile."""
        with self._lock, self._opened() as index:
            batch = _Batch(index, self._cache, self._shelf, self._progress_key, threads)
            try:
                yield batch.add_new_rows
                state = self._cache.rows(_STATE, self._shelf.table)[0]
                batch.commit()
            finally:
                batch.close()
            with _translated():
                index.reload()
                self._searcher, self._state = index.searcher(), state

    @contextmanager
    def _opened(self) -> Iterator[tantivy.Index]:
        """Held against other processes."""
        from filelock import FileLock

        self._cache.require_intact()  # taking the lock would make the folders of a deleted cache again
        with FileLock(self._folder.with_suffix(".lock")):
            if not (self._folder / "meta.json").exists():
                self._start_afresh()
            if self._index is None:
                with _translated():
                    self._index = tantivy.Index(self._schema, str(self._folder))
                self._index.register_tokenizer("words", analyzer())
                self._index.config_reader("manual")
            yield self._index

    def _start_afresh(self) -> None:
        """Also deletes the indexes that earlier databases left in the folder."""
        earlier = [path for path in self._cache.folder.glob(f"{self._shelf.table}*") if path.is_dir()]
        self._cache.require_intact()  # or one of those may be the index of a later database
        for folder in earlier:
            shutil.rmtree(folder, ignore_errors=True)
        self._folder.mkdir(exist_ok=True)
        self._cache.put(self._progress_key, "0 0")
        self._index = None


@contextmanager
def _translated() -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        if full := re.search(r"No space left|File too large|quota exceeded", str(error)):
            raise OSError(errno.ENOSPC, full[0]) from error
        raise DamagedCache from error
    except BaseException as error:
        if type(error).__name__ == "PanicException":  # Rust's, on a garbled file; the class cannot be imported
            raise DamagedCache from error
        raise


class _Batch:
    """What the index lacks, as one commit."""

    def __init__(self, index: tantivy.Index, cache: Cache, shelf: IndexedTable, key: str, threads: int) -> None:
        self._index, self._cache, self._shelf, self._threads = index, cache, shelf, threads
        self._key = key
        self._last_id, self._last_removal = map(int, (cache.get(self._key) or "0 0").split())
        self._open: tantivy.IndexWriter | None = None

    def _writer(self) -> tantivy.IndexWriter:
        if self._open is None:
            self._open = self._index.writer(WRITER_BYTES, self._threads)
            # A run that was killed may have committed more than it recorded.
            later = Query.range_query(self._index.schema, "id", tantivy.FieldType.Unsigned, self._last_id + 1)
            self._open.delete_documents_by_query(later)
        return self._open

    def add_new_rows(self) -> None:
        with _translated():
            for id, labels, text in self._shelf.texts_after(self._last_id):
                document = tantivy.Document()
                document.add_unsigned("id", id)
                document.add_text("text", spaced(text))
                for label in labels.split(LABEL_SEPARATOR):
                    document.add_text("label", label)
                self._writer().add_document(document)
                self._last_id = id

    def commit(self) -> None:
        self.add_new_rows()
        query = "select seq, id from removed where seq > ? and shelf = ?"
        with _translated():
            for seq, id in self._cache.rows(query, self._last_removal, self._shelf.table):
                self._writer().delete_documents_by_term("id", id)
                self._last_removal = seq
            if self._open:
                self._open.commit()
                self._cache.put(self._key, f"{self._last_id} {self._last_removal}")

    def close(self) -> None:
        if self._open:
            with _translated():
                self._open.wait_merging_threads()  # also gives up the writer's lock
