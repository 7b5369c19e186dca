"""Visits a web source's pages, and notes what each said, so that no unchanged body is sent twice."""

import mimetypes
import time
from collections import deque
from collections.abc import Container, Iterator
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from msgspec import Struct
from msgspec.structs import replace

from freshwiki.errors import SourceError

from ..convert.formats import MAX_TEXT_BYTES
from ..files.unread import NO_SUFFIX, file_type
from ..net.concurrency import at_once, syncing
from ..net.http import Response
from ..net.urls import canonical
from ..notes import Notes
from ..protocol import Document, Listing, Missing, Token
from .pages import NOT_READ, Declined, PageFetcher, Unchanged, decoded, document_of, token_of
from .scope import Scope

BATCH = 20
WIDTH = 6
TRUSTED_FOR = 24 * 3600
"""The seconds for which a sitemap's unchanged date, or the work of an unfinished pass, saves a request."""
ASSETS = ("image/", "audio/", "video/", "font/", "text/css", "javascript", "zip", "x-tar", "octet-stream")


class PageNote(Struct, frozen=True):
    """What is cached about a page from its last visit. The names of the fields are stored."""

    token: Token = None
    links: tuple[str, ...] = ()
    """The pages that this page links to, or has moved to."""
    exists: bool = True
    listed_at: float = 0
    lastmod: str = ""
    assets: tuple[str, ...] = ()
    """The pictures, archives and the like that this page links to. They are never requested."""
    unread_type: str = ""
    """The type of this file, if it could not be read."""
    is_supported: bool = True


@dataclass(frozen=True, slots=True)
class Visit:
    """The result of requesting a page, and the note that now holds for it."""

    found: Token | Document | Missing
    note: PageNote

    @property
    def failed(self) -> bool:
        return isinstance(self.found, Missing) and self.found.reason == "unreachable"

    @property
    def outage(self) -> bool:
        """Whether the site failed to answer, as opposed to declining this one page."""
        return self.failed and not isinstance(self.found, Declined)


class Crawler:
    """Requests the pages of a scope, either one at a time or in a pass that follows their links."""

    def __init__(self, scope: Scope, fetcher: PageFetcher, cache: Path, max_pages: int) -> None:
        self._scope, self._fetcher, self._max_pages = scope, fetcher, max_pages
        # Links are noted only while crawling, so notes made without a crawl are of no use to one.
        self._notes = Notes(cache / ("crawled" if scope.crawl else "pages"), PageNote)
        self._listings = Notes(cache / "listings", dict[str, str])

    def passed_over(self) -> dict[str, str]:
        return self._listings.get("passed over") or {}

    def file_type(self, id: str) -> str:
        return (self._notes.get(id) or PageNote()).unread_type or _type_of(id)

    def visit(self, id: str, token: Token) -> Visit:
        """Requests a page that is in the scope. Its body is sent only if it has changed since `token`."""
        old = self._notes.get(id)
        reply = self._fetcher.get(id, token, self._scope.redirects_of(id))
        if isinstance(reply, Unchanged):
            return Visit(reply.token, old or PageNote())
        found = document_of(id, reply) if isinstance(reply, Response) else reply
        if isinstance(found, Missing) and found.reason == "unreachable":
            return Visit(found, old or PageNote())
        if isinstance(reply, Response):
            links = _links(reply) if self._scope.crawl else ()
            note = PageNote(
                found.token if isinstance(found, Document) else token_of(reply),
                links=tuple(url for url in links if not _is_asset(url)),
                assets=tuple(url for url in links if _is_asset(url)),
                unread_type="" if isinstance(found, Document) else _type_of(id, reply.headers.get("Content-Type", "")),
                is_supported=found is not NOT_READ,
            )
        else:
            note = PageNote(None, (reply.moved_to,) if reply.moved_to else (), exists=reply.reason == "unreadable")
        self._notes.put(id, note)
        return Visit(found, note)

    def changes(self, cursor: str | None) -> Iterator[Listing]:
        """Lists every page.

        The cursor is the time when the pass began. When a pass resumes, the pages that it already listed come from the
        notes.
        """
        began = _began(cursor)
        starts = began is None
        began = began or time.time()
        with syncing():
            dates = self._scope.seeds()
        queue, seen = deque(dates), set(dates)
        pages_left, root = self._max_pages, self._scope.crawl
        any_read, no_outage = False, True
        passed_over: dict[str, str] = {}
        while True:
            visits, due = self._next_batch(queue, dates, began, pages_left)
            with syncing():
                visited = at_once(lambda id: self._visit_for_listing(id, dates.get(id, "")), due, WIDTH)
            visits.update(zip(due, visited, strict=True))
            for visit in visits.values():
                new = [url for url in visit.note.links if url not in seen and self._scope.covers(url)]
                queue += new
                seen.update(new)
            passed_over |= self._unsupported(visits, dates)
            pages_left -= len(visits)
            is_finished = not queue or pages_left <= 0
            any_read = any_read or not all(visit.failed for visit in visits.values())
            no_outage = no_outage and not any(visit.outage for visit in visited)

            # A site that is down, or whose first page is, is not an empty one.
            if root in visits and isinstance(found := visits[root].found, Missing):
                if not found.moved_to:
                    raise _cannot_read(root, found)
                root = found.moved_to
            nothing_was_read = is_finished and due and not any_read
            whole_batch_failed = len(due) == BATCH and all(visit.outage for visit in visited)
            if nothing_was_read or whole_batch_failed:
                raise _cannot_read(due[0], visited[0].found)

            if is_finished:
                self._listings.put("passed over", passed_over)
            yield _listing(visits, "done" if is_finished else repr(began), starts, completes=no_outage and not queue)
            if is_finished:
                break
            starts = False
        if queue:
            raise SourceError(f"There are more than {self._max_pages} pages. Raise max_pages, or narrow the source.")

    def _unsupported(self, visits: dict[str, Visit], seeds: Container[str]) -> dict[str, str]:
        """Returns the types of the visited files that are of no format that we read, and of the assets in the scope."""
        assets = {url for visit in visits.values() for url in visit.note.assets if url not in seeds}
        visited = {id: visit.note.unread_type for id, visit in visits.items() if not visit.note.is_supported}
        return {url: _type_of(url) for url in assets if self._scope.covers(url)} | visited

    def _next_batch(
        self, queue: deque[str], dates: dict[str, str], began: float, pages_left: int
    ) -> tuple[dict[str, Visit], list[str]]:
        """Takes from the queue the pages whose notes are still good, and up to BATCH pages that must be requested."""
        noted: dict[str, Visit] = {}
        due: list[str] = []
        while queue and len(due) < BATCH and len(noted) + len(due) < pages_left:
            id = queue.popleft()
            note = self._notes.get(id) or PageNote()
            may_have_changed = not note.lastmod or note.lastmod != dates.get(id) or began - note.listed_at > TRUSTED_FOR
            if note.listed_at < began and may_have_changed:
                due.append(id)
            else:
                noted[id] = Visit(note.token, note)
        return noted, due

    def _visit_for_listing(self, id: str, lastmod: str) -> Visit:
        visit = self.visit(id, (self._notes.get(id) or PageNote()).token)
        if not visit.failed:
            # A date without a time is not kept, because it does not move for a second edit on that day.
            self._notes.put(id, replace(visit.note, listed_at=time.time(), lastmod=lastmod if "T" in lastmod else ""))
        return visit


def _cannot_read(id: str, result: Token | Document | Missing) -> SourceError:
    assert isinstance(result, Missing)
    return SourceError(f"{id} cannot be read. {result.detail}")


def _began(cursor: str | None) -> float | None:
    try:
        began = float(cursor or "")
    except ValueError:
        return None
    return began if 0 <= time.time() - began < TRUSTED_FOR else None


def _listing(visits: dict[str, Visit], cursor: str, starts: bool, *, completes: bool) -> Listing:
    """Builds a batch. A page that cannot be reached keeps its last token, so that nothing is deleted for it."""
    never_shown = {id for id, visit in visits.items() if isinstance(visit.found, Declined) and not visit.note.token}
    return Listing(
        tokens={id: visit.note.token for id, visit in visits.items() if visit.note.exists and id not in never_shown},
        removed=[id for id, visit in visits.items() if not visit.note.exists],
        cursor=cursor,
        starts=starts,
        completes=completes,
        documents={id: visit.found for id, visit in visits.items() if isinstance(visit.found, Document)},
    )


def _links(reply: Response) -> tuple[str, ...]:
    if "html" not in reply.headers.get("Content-Type", "html").lower() or len(reply.body) > MAX_TEXT_BYTES:
        return ()
    from ..convert.html_pages import links_in

    declared, targets = links_in(decoded(reply))
    base = canonical(declared, reply.url) or reply.url
    urls = dict.fromkeys(canonical(target, base) for target in targets)
    return tuple(filter(None, urls))


def _type_of(url: str, media_type: str = "") -> str:
    """The suffix of an address may be that of the program that serves the file, so the reply's own type comes first."""
    essence = media_type.partition(";")[0].strip()
    declared = NO_SUFFIX if essence.endswith("octet-stream") else file_type(mimetypes.guess_extension(essence) or "")
    return file_type(urlsplit(url).path) if declared == NO_SUFFIX else declared


def _is_asset(url: str) -> bool:
    media_type = mimetypes.guess_type(url)[0] or ""
    return any(kind in media_type for kind in ASSETS)
