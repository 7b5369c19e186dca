"""When pages and sections appeared in a source and left it, which is what tells a move from a sibling.

Time is counted in listings of the source, because the two halves of a move are seen by one listing in either order.
Nothing is recorded until the first listing has ended, so whatever has no record was there from the start.
"""

from collections.abc import Iterable
from typing import NamedTuple

from freshwiki.sources.page.page import Page, Quote

from ..storage.cache import Cache, content_hash

WHOLE_PAGE = ""
"""The place that stands for a page itself."""


class Presence(NamedTuple):
    """The listings in which a page or section last appeared and last left. 0 means that it was not seen to."""

    arrived: int = 0
    departed: int = 0
    digest: str = ""
    """The digest that a page had when it left."""

    def existed_beside(self, lost: "Presence") -> bool:
        """Whether this was in the source at some time when `lost`, which has since left, was there too."""
        return self.arrived < lost.departed or self.departed > lost.arrived


class History:
    """Records arrivals and departures. It keeps names only as hashes, since a removed page may now be a secret."""

    def __init__(self, cache: Cache) -> None:
        self._cache = cache

    def has_begun(self, source: str) -> bool:
        """Whether a listing of the source has ever ended."""
        return self._listing(source) > 0

    def of(self, source: str, document: str, place: str = WHOLE_PAGE) -> Presence:
        query = "select arrived, departed, digest from history where source = ? and place = ?"
        rows = self._cache.rows(query, source, _key(document, place))
        return Presence(*rows[0]) if rows else Presence()

    def departed_with(self, source: str, digest: str) -> list[Presence]:
        """The pages that had this digest when they left."""
        query = "select arrived, departed, digest from history where source = ? and digest = ?"
        return [Presence(*row) for row in self._cache.rows(query, source, digest)]

    def note_added(self, source: str, document: str) -> None:
        self._note("arrived", source, document, [WHOLE_PAGE])

    def note_removed(self, source: str, document: str, digest: str) -> None:
        self._note("departed", source, document, [WHOLE_PAGE], digest)

    def note_edited(self, old: Page, new: Page) -> None:
        """A section has not arrived if the page already had its heading or its text, since that is only an edit."""
        before, after = _sections(old), _sections(new)
        headings = {body.headings[-1:] for body in before.values()}
        gained = [
            place
            for place, body in after.items()
            if body.headings[-1:] not in headings and new.text[body.start : body.end].strip() not in old.text
        ]
        self._note("arrived", new.source, new.document.id, gained)
        self._note("departed", new.source, new.document.id, before.keys() - after.keys())
        if after.keys() <= before.keys():  # Otherwise a section that is missing may have been renamed.
            lost = {
                place: old.text[body.start : body.end].strip() for place, body in before.items() if place not in after
            }
            cut = [place for place, text in lost.items() if new.text.count(text) < old.text.count(text)]
            self._note("cut", new.source, new.document.id, cut)

    def was_cut(self, source: str, document: str, place: str) -> bool:
        """Whether a section last left its page with its text, so that the sections which remain are its siblings."""
        query = "select cut = departed from history where source = ? and place = ?"
        return bool(self._cache.value(query, source, _key(document, place)))

    def end_listing(self, source: str) -> None:
        """Changes from now on belong to the next listing. One that saw no change is not counted, to save a write."""
        current = self._listing(source)
        if not current or self._cache.get(f"last-change:{source}") == current:
            self._cache.put(f"listing:{source}", current + 1)

    def _listing(self, source: str) -> int:
        return int(self._cache.get(f"listing:{source}") or 0)

    def _note(self, event: str, source: str, document: str, places: Iterable[str], digest: str = "") -> None:
        listing = self._listing(source)
        if listing and (rows := [(source, _key(document, place), listing, digest) for place in places]):
            upsert = f"""insert into history (source, place, {event}, digest) values (?1, ?2, ?3, ?4)
                on conflict do update set {event} = ?3, digest = ?4"""
            with self._cache.writing() as db:
                db.executemany(upsert, rows)
                self._cache.put(f"last-change:{source}", listing)


def _key(document: str, place: str) -> int:
    return content_hash(f"{document}\0{place}")


def _sections(page: Page) -> dict[str, Quote]:
    """The text under each heading, by its place."""
    bodies = (Quote(page, section.body, section.end) for section in page.sections if section.body < section.end)
    return {body.place: body for body in bodies}
