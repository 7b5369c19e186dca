"""The calls to Confluence Cloud that we make, and the parts of their replies that we read."""

from base64 import b64encode
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, Generic, TypeVar
from urllib.parse import parse_qs, urlsplit

from msgspec import Struct, field

from ..net.http import Client, HttpError, secret

T = TypeVar("T")

BATCH = 250
RATE = 10
_SPACE_SCOPE = "read:space:confluence"
READERS = "restrictions.read.restrictions.user", "restrictions.read.restrictions.group"


class Links(Struct, frozen=True):
    next: str = ""
    webui: str = ""


class Results(Struct, Generic[T], frozen=True):
    results: list[T]
    links: Links = field(name="_links", default=Links())

    @property
    def cursor(self) -> str | None:
        """Only this is taken from the next link, whose path has /wiki in one API and not in the other."""
        if not self.links.next:
            return None
        cursors = parse_qs(urlsplit(self.links.next).query).get("cursor")
        if not cursors:
            raise HttpError("Confluence has more results but sent no cursor to them. Try again later.")
        return cursors[0]


class Space(Struct, frozen=True, rename="camel"):
    id: str
    key: str
    current_active_alias: str | None = None


class Principal(Struct, frozen=True):
    type: str = "user"
    id: str = ""


class Group(Struct, frozen=True):
    name: str


class Operation(Struct, frozen=True, rename="camel"):
    key: str = ""
    target_type: str = ""


class Permission(Struct, frozen=True):
    principal: Principal = Principal()
    operation: Operation = Operation()


class Version(Struct, frozen=True, rename="camel"):
    number: int
    created_at: str


class Text(Struct, frozen=True):
    value: str = ""


class Body(Struct, frozen=True):
    storage: Text = Text()


class Page(Struct, frozen=True, rename="camel"):
    id: str
    title: str
    space_id: str
    version: Version
    subtype: str | None = None
    body: Body | None = None
    links: Links = field(name="_links", default=Links())

    @property
    def live(self) -> bool:
        """A live doc changes without a new version."""
        return self.subtype == "live"


class Readers(Struct, frozen=True):
    user: Results[Any] | None = None
    group: Results[Any] | None = None


class Restriction(Struct, frozen=True):
    restrictions: Readers = Readers()

    @property
    def restricted(self) -> bool | None:
        """None when the reply does not say."""
        user, group = self.restrictions.user, self.restrictions.group
        return bool(user.results or group.results) if user and group else None


class Restrictions(Struct, frozen=True):
    read: Restriction = Restriction()


class Content(Struct, frozen=True):
    id: str
    restrictions: Restrictions = Restrictions()
    ancestors: "list[Content] | None" = None


class Refused(HttpError):
    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status


class Api:
    """Every call raises HttpError, which is a Refused when Confluence said no."""

    def __init__(self, url: str, email_env: str, token_env: str, cache: Path) -> None:
        self._email_env, self._token_env = email_env, token_env
        self._client = Client(
            url, authorization=self._basic, headers={"Accept": "application/json"}, rate=RATE, burst=50, cache=cache
        )

    def spaces(self, keys: Sequence[str], paced: bool = False) -> list[Space]:
        return list(self._all("/api/v2/spaces", Results[Space], _SPACE_SCOPE, paced, keys=",".join(keys)))

    def viewers(self, space: str, paced: bool = False) -> Iterator[Principal]:
        """Who may view a space. Further results are asked for only as these are read."""
        permissions = self._all(f"/api/v2/spaces/{space}/permissions", Results[Permission], _SPACE_SCOPE, paced)
        return (one.principal for one in permissions if one.operation == Operation("read", "space"))

    def group_name(self, id: str, paced: bool = False) -> str:
        """Empty for a group that has been deleted."""
        try:
            return self._get("/rest/api/group/by-id", Group, "read:group:confluence", paced, id=id).name
        except Refused as error:
            if error.status == 404:
                return ""
            raise

    def pages(self, ids: Sequence[str], *, bodies: bool, paced: bool = False) -> list[Page]:
        """Those of up to BATCH pages that are current. The call for one page would answer 200 for a trashed one."""
        query = {"id": ",".join(ids), **_page_query(bodies)}
        return list(self._all("/api/v2/pages", Results[Page], "read:page:confluence", paced, **query))

    def pages_in(self, spaces: Sequence[str], sort: str, cursor: str | None, *, bodies: bool) -> Results[Page]:
        query = {"space-id": ",".join(spaces), "sort": sort, "cursor": cursor, **_page_query(bodies)}
        limit = BATCH // 5 if bodies else BATCH
        return self._get("/api/v2/pages", Results[Page], "read:page:confluence", True, limit=limit, **query)

    def ancestors(self, id: str, paced: bool = False) -> list[str]:
        path = f"/api/v2/pages/{id}/ancestors"
        found = self._get(path, Results[Content], "read:content.metadata:confluence", paced, limit=BATCH).results
        if len(found) >= BATCH:
            raise HttpError(f"Page {id} is nested {BATCH} or more deep. Move it up.", "unreadable")
        return [ancestor.id for ancestor in found]

    def restricted(self, id: str, paced: bool = False) -> bool:
        """Whether this content itself names who may view it. What it inherits is not counted."""
        path = f"/rest/api/content/{id}/restriction/byOperation/read"
        query = {"expand": "restrictions.user,restrictions.group", "limit": 1}
        restricted = self._get(path, Restriction, "read:content-details:confluence", paced, **query).restricted
        if restricted is None:
            raise HttpError(f"Confluence did not say who may view page {id}. Try again later.")
        return restricted

    def with_restrictions(self, ids: Sequence[str]) -> list[Content]:
        """Many pages' own and inherited restrictions at once, for those that the search index has caught up with."""
        expand = ",".join([*READERS, *(f"ancestors.{part}" for part in READERS)])
        query = {"cql": f"id in ({','.join(ids)})", "expand": expand}
        scope = "read:content-details:confluence"
        return list(self._all("/rest/api/content/search", Results[Content], scope, True, **query))

    def close(self) -> None:
        self._client.close()

    def _basic(self) -> str:
        pair = f"{secret(self._email_env)}:{secret(self._token_env)}"
        return f"Basic {b64encode(pair.encode(errors='replace')).decode()}"

    def _all(self, path: str, shape: type[Results[T]], scope: str, paced: bool, /, **query: Any) -> Iterator[T]:
        cursor = None
        for _ in range(BATCH):  # each of these calls asks for BATCH results at most
            batch = self._get(path, shape, scope, paced, limit=BATCH, cursor=cursor, **query)
            yield from batch.results
            if not (cursor := batch.cursor):
                return
        raise HttpError("Confluence's results do not end. Try again later.")

    def _get(self, path: str, shape: type[T], scope: str, paced: bool, /, **query: Any) -> T:
        reply = self._client.get(path, params={key: value for key, value in query.items() if value}, paced=paced)
        if reply.status == 200:
            return reply.json(shape)
        if reply.status in (401, 403) and b"scope" in reply.body.lower():
            message = f"The token in {self._token_env} lacks the scope {scope}. Create a token that has it."
        elif reply.status == 401:
            message = (
                f"Confluence rejects the token in {self._token_env} for the account in {self._email_env}. Create a "
                "new API token for that account; one with scopes also needs `api_url`."
            )
        elif reply.status == 403:
            message = (
                f"The account in {self._email_env} may not use Confluence, or the token in {self._token_env} has "
                "expired. Give the account access to Confluence, or create a new token."
            )
        else:
            message = f"Confluence answered HTTP {reply.status} for {path}. Check `url` and the token."
        raise Refused(message, reply.status)


def _page_query(bodies: bool) -> dict[str, str | None]:
    return {"status": "current", "body-format": "storage" if bodies else None}


def batches(ids: Sequence[str], size: int = BATCH) -> list[Sequence[str]]:
    return [ids[start : start + size] for start in range(0, len(ids), size)]
