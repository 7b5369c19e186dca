"""The pages of some Confluence Cloud spaces. A document's id is the page's."""

import re
import time
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial
from hashlib import sha256
from typing import Annotated, Any
from urllib.parse import unquote, urlsplit

from msgspec import Meta
from msgspec.structs import replace

from freshwiki.config.base import Table
from freshwiki.errors import SourceError, UsageError

from ..coverage import ContainerCoverage
from ..net.addresses import Origin
from ..net.cursors import Progress, resume
from ..net.http import HttpError, at_once, secret
from ..notes import Memo
from ..page.text_fragment import link_to_text
from ..protocol import Context, Document, Listing, Missing, Token, Traits
from .access import RESTRICTED, Access
from .api import BATCH, Api, Page, Refused, batches

PAGE_ID = re.compile(r"[1-9][0-9]{0,17}")
PASS_EVERY = 3600
"""Seconds between passes over a large site. Only a pass sees deletions and restrictions, which leave no date."""
OVERLAP = 600
"""Seconds by which our clock may be ahead of Confluence's."""
GONE = Missing("gone", "It was deleted, archived, hidden from our account, or is not in the configured spaces.")


class ConfluenceSettings(Table, frozen=True):
    url: str
    spaces: Annotated[tuple[Annotated[str, Meta(pattern=r"^[^,\s]+$")], ...], Meta(min_length=1, max_length=100)]
    team: tuple[str, ...] = ()  # ids of groups
    email_env: str = "CONFLUENCE_EMAIL"
    token_env: str = "CONFLUENCE_TOKEN"
    api_url: str | None = None  # Atlassian's gateway, for a token with scopes

    def __post_init__(self) -> None:
        for url in (self.url, self.api_url or self.url):
            origin = Origin.of(url)
            if origin.scheme != "https" and origin.host not in ("localhost", "127.0.0.1", "::1"):
                raise ValueError("the address must start with https://, or the token would travel in the clear")
            if "@" in urlsplit(url).netloc:
                raise ValueError("the address must not hold a user name or password")


class Cursor(Progress, frozen=True):
    scope: str
    """What was being listed. A cursor for other spaces is void."""
    passed: float = 0
    """When the last whole pass began, or 0 before the first is complete."""
    since: float = 0
    """When the last look for edits began, or the pass that is under way."""
    pages: int = 0
    next: str | None = None
    """Where the pass that is under way goes on."""


class ConfluenceSource:
    Settings = ConfluenceSettings
    traits = Traits(credential=True)

    def __init__(self, settings: ConfluenceSettings, context: Context) -> None:
        self._settings = settings
        self._site = _wiki_root(settings.url)
        root = _wiki_root(settings.api_url or settings.url)
        self._api = Api(root, settings.email_env, settings.token_env, context.cache)
        host = Origin.of(settings.url).host
        self._access = Access(self._api, host, settings.team, context.cache) if context.team_wide else None
        # Each page's space as last seen, so that a check can ask about both in one round trip.
        self._homes = Memo(context.cache / "spaces.json", dict[str, str])
        self._scope = f"{self._site} {sorted(settings.spaces)} {context.team_wide}"
        self._space_keys: dict[str, list[str]] = {}  # By the space's id. A space whose key was changed has two.
        self.coverage = ContainerCoverage(
            f"confluence {Origin.of(settings.url)}",
            {key.casefold() for key in settings.spaces},
            lambda id: self._space_keys.get(self._homes.get(id) or "", ()),
        )

    @staticmethod
    def table_for(location: str) -> dict[str, Any] | None:
        with suppress(ValueError):
            origin = Origin.of(location)
            space = re.match(r"/wiki/(?:spaces|display)/([^/]+)", urlsplit(location).path)
            if space and origin.host.endswith(".atlassian.net"):
                return {"kind": "confluence", "url": f"https://{origin.host}/wiki", "spaces": [unquote(space[1])]}
            if origin.host.endswith(".atlassian.net") and urlsplit(location).path.startswith("/wiki/x/"):
                raise UsageError("That short Confluence link names no space. Open it, and paste where it leads.")
        return None

    def revisions(self, known: Mapping[str, Token]) -> Mapping[str, Token | Document | Missing]:
        return self._look_up(list(known), bodies=False)

    def fetch(self, id: str) -> Document | Missing:
        found = self._look_up([id], bodies=True)[id]
        assert not isinstance(found, str)
        return found

    def changes(self, cursor: str | None) -> Iterator[Listing]:
        spaces, hidden = self._open_spaces()
        if hidden and not spaces:
            raise SourceError(hidden[0])
        state = Cursor(f"{self._scope} {spaces}")
        if (stored := resume(cursor, Cursor)) and stored.scope == state.scope:
            state = stored
        if not spaces:
            yield Listing({}, starts=True, completes=True)
        elif state.next or state.pages <= BATCH or not 0 <= time.time() - state.passed < PASS_EVERY:
            yield from self._pass(spaces, state)
        else:
            yield from self._edits(spaces, state)
        self._homes.save()

    def link(self, url: str, quote: str, first_line: int, last_line: int) -> str:
        return link_to_text(url, quote)

    def diagnose(self) -> Sequence[str]:
        faults = _faults(partial(secret, self._settings.email_env), partial(secret, self._settings.token_env))
        if faults:
            return faults
        try:
            spaces, faults = self._spaces()
            pages = self._api.pages_in(list(spaces), "id", None, bodies=False).results if spaces else []
        except HttpError as error:
            return [*faults, str(error)]
        for space, bar in self._space_bars(spaces).items():
            if bar == RESTRICTED and self._access:
                groups = ", ".join(self._access.groups_viewing(space))
                choice = f" It is open to {groups}. If one of these is the whole team, add its id to `team`."
                faults.append(
                    f"The space {spaces[space]} is not open to the whole team, so it is skipped. Let the team's group "
                    f"view it, or give it a source with a narrower `audience`.{choice if groups else ''}"
                )
            elif bar:
                faults.append(bar.detail)
        if pages and self._access:
            id = pages[0].id
            faults += _faults(
                partial(self._api.ancestors, id),
                partial(self._api.restricted, id),
                partial(self._api.with_restrictions, [id]),
            )
        return faults

    def close(self) -> None:
        self._homes.save()
        self._api.close()

    def _spaces(self, paced: bool = False) -> tuple[dict[str, str], list[str]]:
        """The keys, by id, of the configured spaces that we can see, and a complaint about each of the rest."""
        seen = self._api.spaces(self._settings.spaces, paced)
        ids = {key.casefold(): one.id for one in seen for key in (one.key, one.current_active_alias) if key}
        self._space_keys |= {space.id: [key for key, id in ids.items() if id == space.id] for space in seen}
        hidden = [
            f"The account in {self._settings.email_env} cannot see the space {key}. Check the key, and give the "
            "account View permission in that space's settings."
            + ("" if seen else f" If it has that, the token in {self._settings.token_env} has expired: renew it.")
            for key in self._settings.spaces
            if key.casefold() not in ids
        ]
        return {ids[key.casefold()]: key for key in self._settings.spaces if key.casefold() in ids}, hidden

    def _space_bars(self, spaces: Collection[str], paced: bool = False) -> dict[str, Missing | None]:
        return self._access.spaces(spaces, paced) if self._access else dict.fromkeys(spaces)

    def _open_spaces(self) -> tuple[list[str], list[str]]:
        """The ids of the spaces to list, and a complaint about each that we cannot see. Raises SourceError."""
        spaces, hidden = self._spaces(paced=True)
        bars = self._space_bars(spaces, paced=True)
        for bar in bars.values():
            if bar and bar != RESTRICTED:
                raise SourceError(bar.detail)
        return sorted(space for space, bar in bars.items() if not bar), hidden

    def _look_up(self, asked: Sequence[str], *, bodies: bool) -> dict[str, str | Document | Missing]:
        found: dict[str, str | Document | Missing] = dict.fromkeys(asked, GONE)
        ids = list(filter(PAGE_ID.fullmatch, asked))
        if not ids:
            return found
        calls: list[Callable[[], Any]] = [
            self._spaces,
            partial(self._space_bars, set(filter(None, map(self._homes.get, ids)))),
            lambda: self._access.barred(ids) if self._access else {},
            *(partial(self._pages, batch, bodies) for batch in batches(ids)),
        ]
        try:
            (spaces, hidden), bars, barred, *replies = at_once(lambda call: call(), calls)
        except HttpError as error:
            return found | dict.fromkeys(ids, Missing("unreachable", str(error)))
        pages: dict[str, Page] = {page.id: page for reply in replies for page in reply}
        bars |= self._space_bars({page.space_id for page in pages.values() if page.space_id in spaces} - bars.keys())
        for id in ids:
            if page := pages.get(id):
                if page.space_id in spaces:
                    self._homes.set(id, page.space_id)
                    found[id] = bars[page.space_id] or barred.get(id) or self._read(page, bodies)
            elif hidden:  # Confluence can take a dead token for an anonymous visitor, who finds nothing
                found[id] = Missing("unreachable", hidden[0])
        return found

    def _pages(self, ids: Sequence[str], bodies: bool) -> list[Page]:
        pages = self._api.pages(ids, bodies=bodies)
        return pages if bodies else self._with_live_bodies(pages, paced=False)

    def _with_live_bodies(self, pages: list[Page], paced: bool) -> list[Page]:
        live = batches([page.id for page in pages if page.live], BATCH // 5)
        read = at_once(partial(self._api.pages, bodies=True, paced=paced), live)
        return [page for page in pages if not page.live] + [page for batch in read for page in batch]

    def _read(self, page: Page, bodies: bool) -> str | Document | Missing:
        """Its token, or the page whole when we have its body."""
        token = str(page.version.number)
        if not (bodies or page.live):
            return token
        from ..convert.convert import Unreadable, html_to_markdown
        from .storage import storage_to_html

        storage = page.body.storage.value if page.body else ""
        if page.live:
            if not storage:
                return Missing("unreachable", "Confluence sent no text for this live doc. Try again later.")
            token += "-" + sha256(storage.encode()).hexdigest()[:12]
        try:
            text = html_to_markdown(storage_to_html(storage, page.title), main_only=False)
        except Unreadable as error:
            return Missing("unreadable", str(error))
        path = page.links.webui if page.links.webui.startswith("/") else f"/pages/viewpage.action?pageId={page.id}"
        return Document(page.id, page.title, text, self._site + path, token, self._site + path)

    def _pass(self, spaces: Sequence[str], state: Cursor) -> Iterator[Listing]:
        """Every page's version. The first pass takes the bodies along, which spares several calls a page."""
        bodies = not state.passed
        resumed = bool(state.next)
        while True:
            starts = not state.next
            if starts:
                state = replace(state, since=time.time(), pages=0)
            try:
                batch = self._api.pages_in(spaces, "id", state.next, bodies=bodies)
            except Refused as error:
                if not (resumed and error.status == 400):
                    raise
                resumed, state = False, replace(state, next=None)  # the stored cursor has expired
                continue
            if batch.cursor and batch.cursor == state.next:
                raise SourceError("Confluence sent the same results twice. Try again later.")
            resumed, state = False, replace(state, next=batch.cursor, pages=state.pages + len(batch.results))
            listing = partial(self._listing, batch.results, spaces, bodies, starts=starts)
            if not state.next:
                break
            yield listing(state)
        # Asked again, since a token that died on the way makes the results end early.
        still, hidden = self._open_spaces()
        if hidden or still != spaces:
            yield listing(replace(state, pages=0))
            raise SourceError(hidden[0] if hidden else "The spaces changed while they were listed. Sync again.")
        yield listing(replace(state, passed=state.since), completes=True)

    def _edits(self, spaces: Sequence[str], state: Cursor) -> Iterator[Listing]:
        """The pages edited since the last look, newest first."""
        began, cursor = time.time(), None
        horizon = datetime.fromtimestamp(state.since - OVERLAP, UTC).strftime("%Y-%m-%dT%H:%M:%S")
        while True:
            batch = self._api.pages_in(spaces, "-modified-date", cursor, bodies=False)
            edited = [page for page in batch.results if page.version.created_at >= horizon]
            last = len(edited) < len(batch.results) or batch.cursor in (None, cursor)
            yield self._listing(edited, spaces, False, replace(state, since=began) if last else state)
            if last:
                return
            cursor = batch.cursor

    def _listing(
        self,
        pages: Sequence[Page],
        spaces: Sequence[str],
        bodies: bool,
        state: Cursor,
        *,
        starts: bool = False,
        completes: bool = False,
    ) -> Listing:
        pages = [page for page in pages if page.space_id in spaces]
        barred = self._access.barred_in_bulk([page.id for page in pages]) if self._access else {}
        for bar in barred.values():
            if bar.reason == "unreachable":
                raise SourceError(bar.detail)
        pages = [page for page in pages if page.id not in barred]
        tokens: dict[str, Token] = {}
        documents = {}
        for page in pages if bodies else self._with_live_bodies(pages, paced=True):
            self._homes.set(page.id, page.space_id)
            found = self._read(page, bodies)
            if isinstance(found, Document):
                documents[page.id], tokens[page.id] = found, found.token
            elif isinstance(found, str) or found.reason == "unreadable":  # a blank live doc has nothing to mirror
                tokens[page.id] = str(page.version.number)
        removed = [id for id, bar in barred.items() if bar == RESTRICTED]
        return Listing(tokens, removed, state.cursor, starts, completes, documents)


def _wiki_root(url: str) -> str:
    return url.rstrip("/").removesuffix("/wiki") + "/wiki"


def _faults(*calls: Callable[[], object]) -> list[str]:
    faults = []
    for call in calls:
        try:
            call()
        except HttpError as error:
            faults.append(str(error))
    return list(dict.fromkeys(faults))
