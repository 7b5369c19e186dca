"""The inbox, the form for teaching, the list of changes, and their counts in the navigation."""

from collections import Counter
from typing import Annotated, Literal

from fastapi import APIRouter, Query, Request
from starlette.responses import Response

from freshwiki.compiler.questions import MAX_QUESTION_CHARS
from freshwiki.compiler.results import Item, ItemKind

from ..wiki import Wiki
from .paging import PageNumber, paged
from .views import page

ITEMS_PER_PAGE = 50
UPDATES_PER_PAGE = 50
PERIODS = (7, 30, 90)
Tab = ItemKind | Literal["seeded"]


def _tab_of(item: Item) -> Tab:
    return "seeded" if item.seeded and item.accept else item.kind


def routes(wiki: Wiki) -> APIRouter:
    router = APIRouter(include_in_schema=False)

    @router.get("/inbox")
    def inbox(request: Request, tab: Tab | None = None, number: PageNumber = 1) -> Response:
        items = wiki.inbox(asker=request.state.asker)
        listed = [item for item in items if tab in (None, _tab_of(item))]
        return page(
            request,
            "inbox.html",
            items=paged(listed, number, ITEMS_PER_PAGE),
            tab=tab,
            counts=Counter(map(_tab_of, items)),
        )

    @router.get("/teach")
    def teach(request: Request) -> Response:
        asker = request.state.asker
        categories, owned = wiki.categories(asker=asker), wiki.owned(asker=asker)
        return page(request, "teach.html", categories=categories, owned=owned, max_chars=MAX_QUESTION_CHARS)

    @router.get("/changes")
    def changes(
        request: Request, days: Annotated[int, Query(ge=1, le=PERIODS[-1])] = PERIODS[0], number: PageNumber = 1
    ) -> Response:
        asker = request.state.asker
        return page(
            request,
            "changes.html",
            # The badge counts news of any age, so a person's own list is not cut to the chosen period.
            mine=wiki.changes(PERIODS[-1], asker=asker, mine=True),
            unseen=wiki.news.unseen(asker),
            is_on=wiki.news.is_on(asker),
            updates=paged(wiki.changes(days, asker=asker), number, UPDATES_PER_PAGE),
            days=days,
            periods=PERIODS,
        )

    @router.get("/counts")
    def counts(request: Request) -> dict[str, int]:
        asker = request.state.asker
        return {"inbox": len(wiki.inbox(asker=asker)), "news": wiki.news.unseen(asker)}

    return router
