"""Remembers what the mirror used to hold, so that the new sentences of an edited passage can be told from the old.

It keeps hashes and no text, because what an author has deleted may be a secret.
"""

import re
from collections.abc import Collection, Iterable, Sequence

from freshwiki.sources.page.page import Page, Quote
from freshwiki.sources.page.plain import plain

from ..storage.cache import Cache, content_hash, listed

_WORD = re.compile(r"[^\W_]+|[%$€£<>=]")


def sentences_of(passage: Quote) -> list[Quote]:
    """A quote for each sentence, item, row and piece of code that the passage touches."""
    return [Quote(passage.page, unit.start, unit.end) for unit in passage.units if unit.kind != "list"]


class ReplacedText:
    """The sentences and documents that were replaced, each with the sequence numbers between which it stood."""

    def __init__(self, cache: Cache) -> None:
        self._cache = cache

    def record(self, page: Page, kept_ids: Collection[int] = ()) -> None:
        """Call this before the mirror drops this version of a page, and with it each passage that is not kept."""
        query = 'select id, start, "end" from passages where source = ? and document = ?'
        with self._cache.writing() as db:
            # An edit that only deletes adds no passage, and must still be later than what it replaces.
            db.execute("update sqlite_sequence set seq = seq + 1 where name = 'passages'")
            now = self._cache.sequence("passages")
            rows = [(content_hash(page.digest), 0, now)]
            for id, start, end in self._cache.rows(query, *page.address):
                if id not in kept_ids:
                    sentences = sentences_of(Quote(page, start, end))
                    rows += [(hash, id, now) for sentence in sentences for hash in _hashes(sentence)]
            db.executemany("insert or replace into replaced values (?, ?, ?)", rows)

    def new_since(self, sequence: int, sentences: Sequence[Quote]) -> list[Quote]:
        """Of the sentences of passages with a higher id than `sequence`, those that did not stand at that time."""
        hashes = [_hashes(sentence) for sentence in sentences]
        query = """select hash from replaced
            where hash in (select value from json_each(?1)) and since <= ?2 and until > ?2"""
        rows = self._cache.rows(query, listed([hash for pair in hashes for hash in pair]), sequence)
        old = {hash for (hash,) in rows}
        return [sentence for sentence, pair in zip(sentences, hashes, strict=True) if old.isdisjoint(pair)]

    def last_held(self, digests: Iterable[str]) -> int | None:
        """The last sequence number at which a replaced document had one of these digests, or None if none ever did."""
        query = "select max(until) - 1 from replaced where hash in (select value from json_each(?))"
        last: int | None = self._cache.value(query, listed([content_hash(digest) for digest in digests]))
        return last


def _hashes(sentence: Quote) -> tuple[int, int]:
    """A sentence is the same one anywhere in its document, and in another if it moved there with its heading."""
    page, heading = sentence.page, "".join(sentence.headings[-1:])
    words = " ".join(_WORD.findall(plain(sentence.shown).casefold()))
    return (
        content_hash(f"{page.source}\0{page.document.id}\0{words}"),
        content_hash(f"{page.source}\0\0{heading}\0{words}"),
    )
