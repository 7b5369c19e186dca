"""Notion: the pages and database rows under some root pages or databases."""

import re
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Annotated, Any, ClassVar, TypeVar
from urllib.parse import parse_qs, quote, urlsplit
from uuid import UUID

from msgspec import Meta
from msgspec.structs import replace

from freshwiki.config.base import Table
from freshwiki.errors import SourceError

from ..convert.markup import escape
from ..coverage import TreeCoverage
from ..net.ancestry import JUST_CHECKED, Ancestry, Link, is_withheld
from ..net.cursors import LapsedCursor, Progress, paced, resume
from ..net.http import Client, HttpError, at_once, bearer
from ..protocol import Context, Document, Listing, Missing, Token, Traits
from .markdown import commonmark, splice
from .objects import Item, Markdown, Results

T = TypeVar("T")

API_VERSION = "2026-03-11"
REQUESTS_A_SECOND = 3
MOST_PARTS = 200
"""Requests for one truncated page."""
SEARCH_LAG = 15 * 60
SMALL = 500
"""Up to this many results, every look is a whole pass. Only a pass sees what was deleted."""
PASS_EVERY = 3600

_ID = re.compile(r"[0-9a-f]{8}(?:-?[0-9a-f]{4}){3}-?[0-9a-f]{12}\Z", re.IGNORECASE)
_HOST = re.compile(r"(?:.+\.)?notion\.(?:so|site)|(?:app\.|www\.)?notion\.com")
_NOT_A_PAGE = Missing("gone", "That is not the id of a Notion page.")


class NotionSettings(Table, frozen=True):
    roots: Annotated[tuple[str, ...], Meta(min_length=1)]
    token_env: str = "NOTION_TOKEN"
    api: Annotated[str, Meta(pattern="^https?://[^/]")] = "https://api.notion.com/v1"

    def __post_init__(self) -> None:
        for root in self.roots:
            if not _id_in(root):
                raise ValueError(f"{root!r} is not the link or id of a Notion page or database")


class _Progress(Progress, frozen=True):
    passed: float
    """When the last whole pass began."""
    looked: float
    pending: tuple[str, ...] = ()
    """The lists that the pass has yet to read."""
    page: str | None = None
    size: int = 0
    cut: bool = False


class NotionSource:
    Settings: ClassVar[type[Table]] = NotionSettings
    # Synced blocks and rollups change a page without moving its time.
    traits = Traits(credential=True, rehash_after=6 * 3600)

    def __init__(self, settings: NotionSettings, context: Context) -> None:
        self._token_env = settings.token_env
        self._roots = sorted({id for root in settings.roots if (id := _id_in(root))})
        self._client = Client(
            settings.api,
            authorization=bearer(settings.token_env),
            headers={"Notion-Version": API_VERSION},
            rate=REQUESTS_A_SECOND,
            burst=60,
            cache=context.cache,
        )
        roots = [self._key("page", id) for id in self._roots]
        self._ancestry: Ancestry[Item] = Ancestry(roots, self._item, self._link, context.cache)
        # Another source's root may be a page or a database, as ours may.
        self.coverage = TreeCoverage("notion", self._roots, self._lines, lambda id: self._ancestry.depth(f"roots/{id}"))

    @staticmethod
    def table_for(location: str) -> dict[str, Any] | None:
        id = _id_in(location) if "://" in location else None
        return {"roots": [id]} if id else None

    def revisions(self, known: Mapping[str, Token]) -> Mapping[str, Token | Document | Missing]:
        now = time.time()
        pages = self._pages(known, max_age=0)
        return {id: page if isinstance(page, Missing) else page.token(now) for id, page in pages.items()}

    def fetch(self, id: str) -> Document | Missing:
        now = time.time()
        page = self._pages([id], JUST_CHECKED)[id]
        if isinstance(page, Missing):
            return page
        try:
            body = self._markdown(page.id, {page.id})
        except HttpError as error:
            return error.missing
        if isinstance(body, Missing):
            return body
        facts = "\n".join(f"- {escape(name)}: {escape(value)}" for name, value in page.facts)
        text = "\n\n".join(filter(None, [f"# {escape(page.title)}", facts, commonmark(body).rstrip()]))
        return Document(id, page.title, f"{text}\n", page.url, page.token(now), page.url)

    def changes(self, cursor: str | None) -> Iterator[Listing]:
        return paced(self._changes(resume(cursor, _Progress)))

    def link(self, url: str, quote: str, first_line: int, last_line: int) -> str:
        return url  # Notion's Markdown does not give the ids of its blocks

    def diagnose(self) -> Sequence[str]:
        def fault(id: str) -> str | None:
            try:
                root = self._root(id)
                if root.object == "page":
                    self._markdown(id, {id})
            except SourceError as error:
                return str(error)
            return f"The Notion root {id} is in the trash. Restore it or remove it." if root.in_trash else None

        return list(dict.fromkeys(filter(None, at_once(fault, self._roots))))

    def close(self) -> None:
        self._ancestry.save()
        self._client.close()

    def _pages(self, ids: Iterable[str], max_age: float) -> dict[str, Item | Missing]:
        keys = {id: self._key("page", id) if _ID.match(id) else "" for id in ids}
        items = self._ancestry.locate(set(filter(None, keys.values())), max_age)
        found = {id: items.get(key, _NOT_A_PAGE) for id, key in keys.items()}
        return {id: _NOT_A_PAGE if isinstance(it, Item) and it.object != "page" else it for id, it in found.items()}

    def _lines(self, id: str) -> list[list[str]]:
        if not _ID.match(id):
            return []
        return [[key.partition("/")[2] for key in self._ancestry.last_line(self._key("page", id))]]

    def _key(self, kind: str, id: str) -> str:
        """The item's path in the API. The config does not say whether a root is a page or a database."""
        id = str(UUID(id))
        return f"roots/{id}" if id in self._roots else f"{kind}s/{id}"

    def _link(self, item: Item) -> Link:
        kinds = (kind for kind in ("database", "data_source", "page", "block") if f"{kind}_id" in item.parent)
        parent = next((self._key(kind, item.parent[f"{kind}_id"]) for kind in kinds), None)
        return Link(parent, item.in_trash or item.is_archived)

    def _item(self, key: str) -> Item | Missing:
        kind, id = key.split("/")
        item = self._get(f"/{'pages' if kind == 'roots' else kind}/{id}", Item)
        if kind == "roots" and isinstance(item, Missing) and item.reason == "gone":
            return self._get(f"/databases/{id}", Item)
        return item

    def _root(self, id: str) -> Item:
        root = self._item(self._key("page", id))
        if isinstance(root, Item):
            return root
        if root.reason == "forbidden":
            raise self._refusal(403)
        raise SourceError(f"Notion does not show us the root {id}. Open it, choose Connections, and add ours.")

    def _get(self, path: str, shape: type[T]) -> T | Missing:
        reply = self._client.get(path)
        if reply.status == 200:
            return reply.json(shape)
        if reply.status == 403:
            return Missing("forbidden", "Notion does not let this connection read it.")
        # The id of a block or a database, where a page's is wanted, is a validation error.
        code = reply.json(dict[str, Any]).get("code") if reply.status in (400, 404) else None
        if code in ("object_not_found", "validation_error"):
            return Missing("gone", "It is deleted, or no longer shared with the connection.")
        raise self._refusal(reply.status)

    def _refusal(self, status: int) -> HttpError:
        if status == 401:
            return HttpError(f"Notion rejects the token in {self._token_env}. Copy the connection's token again.")
        if status == 403:
            return HttpError('The Notion connection lacks the capability "Read content". Turn it on in its settings.')
        return HttpError(f"Notion answered HTTP {status}. Check `api` in the config.")

    def _markdown(self, id: str, asked: set[str]) -> str | Missing:
        """A page or block with all that Notion left out of its first reply. `asked` gathers the ids requested."""
        reply = self._get(f"/pages/{quote(id, safe='')}/markdown", Markdown)
        if isinstance(reply, Missing):
            if reply.reason == "forbidden" and len(asked) == 1:
                raise self._refusal(403)
            return reply
        rest = [block for block in dict.fromkeys(reply.unknown_block_ids) if block not in asked]
        asked.update(rest)
        if len(asked) > MOST_PARTS or (reply.truncated and not reply.unknown_block_ids):
            raise HttpError("The page is too long for Notion to give whole. Split it.", "unreadable")
        parts = zip(rest, at_once(lambda block: self._markdown(block, asked), rest, REQUESTS_A_SECOND), strict=True)
        return splice(reply.markdown, {block: text for block, text in parts if isinstance(text, str)})

    def _changes(self, last: _Progress | None) -> Iterator[Listing]:
        since = time.monotonic()
        roots = [self._root(id) for id in self._roots]
        try:
            if last and last.pending:
                yield from self._pass(last, since)
            elif last and last.size > SMALL and 0 <= time.time() - last.passed < PASS_EVERY:
                yield from self._recent(last, since)
            else:
                yield from self._new_pass(roots, since)
        except LapsedCursor:
            yield from self._new_pass(roots, since)
        finally:
            self._ancestry.save()

    def _new_pass(self, roots: Sequence[Item], since: float) -> Iterator[Listing]:
        now = time.time()
        queries = [_query(source.id) for root in roots for source in root.data_sources]
        progress = _Progress(now, now, ("/search", *queries))
        tokens, _, _ = self._sort(roots, since)
        yield Listing(tokens, cursor=progress.cursor, starts=True)
        yield from self._pass(progress, since)

    def _pass(self, progress: _Progress, since: float) -> Iterator[Listing]:
        """Search finds the pages. It may miss rows, so each database is asked for its own."""
        while progress.pending:
            # Oldest first: a page that is edited meanwhile moves to the part not yet read.
            results = self._list(progress.pending[0], progress.page, "ascending")
            tokens, removed, queries = self._sort(results.results, since)
            pending = tuple(dict.fromkeys([*progress.pending, *queries]))
            progress = replace(
                progress,
                pending=pending if results.next_cursor else pending[1:],
                page=results.next_cursor,
                size=progress.size + len(results.results),
                cut=progress.cut or results.request_status.type == "incomplete",
            )
            yield Listing(tokens, removed, progress.cursor, completes=not (progress.pending or progress.cut))
        if progress.cut:
            raise SourceError("Notion cut its list of pages short. Share fewer pages with the connection.")

    def _recent(self, last: _Progress, since: float) -> Iterator[Listing]:
        done, page = replace(last, looked=time.time()), None
        while True:
            results = self._list("/search", page, "descending")
            recent = [it for it in results.results if it.last_edited_time.timestamp() > last.looked - SEARCH_LAG]
            page = results.next_cursor if len(recent) == len(results.results) else None
            tokens, removed, _ = self._sort(recent, since)
            yield Listing(tokens, removed, (last if page else done).cursor)
            if not page:
                return

    def _list(self, path: str, page: str | None, direction: str) -> Results:
        body: dict[str, Any] = {"page_size": 100} | ({"start_cursor": page} if page else {})
        if path == "/search":
            body["sort"] = {"timestamp": "last_edited_time", "direction": direction}
        reply = self._client.post(path, json=body)
        if reply.status == 400 and page:
            raise LapsedCursor("Notion lost its place in the list of pages. Sync again.")
        if reply.status == 404 and path != "/search":  # deleted since it was found
            return Results(())
        if reply.status != 200:
            raise self._refusal(reply.status)
        return reply.json(Results)

    def _sort(self, items: Sequence[Item], since: float) -> tuple[dict[str, Token], list[str], list[str]]:
        """The tokens of the pages inside, the ids of the other pages, and the queries for the databases inside."""
        now = time.time()
        keyed = {self._key(item.object, item.id): item for item in items}
        tokens, removed, queries = {}, [], []
        for key, placed in self._ancestry.place(keyed, since).items():
            item = keyed[key]
            if is_withheld(placed):
                removed.append(item.id)
            elif isinstance(placed, Missing):
                raise SourceError(placed.detail)
            elif item.object == "page":
                tokens[item.id] = item.token(now)
            elif item.object == "data_source":
                queries.append(_query(item.id))
        return tokens, removed, queries


def _query(data_source: str) -> str:
    return f"/data_sources/{quote(data_source, safe='')}/query"


def _id_in(location: str) -> str | None:
    """The id in a link, or a bare id."""
    if _ID.match(location):
        return str(UUID(location))
    try:
        url = urlsplit(location)
    except ValueError:
        return None
    # A page that is open beside its database is named by `p`.
    found = _ID.search(parse_qs(url.query).get("p", [url.path.rstrip("/")])[0])
    return str(UUID(found[0])) if found and _HOST.fullmatch(url.hostname or "") else None
