"""The API's routes for what has changed, and for a person's news."""

from typing import Annotated

from fastapi import APIRouter, Query, Request
from pydantic import BaseModel, Field
from starlette.responses import Response

from freshwiki.compiler.results import Update

from ..wiki import Wiki
from .policy import Policy
from .schema import RequestBody, api_router, as_json


class NewsSetting(RequestBody):
    """Whether a person wants news."""

    on: bool


class NewsState(BaseModel):
    """The state of the caller's news."""

    on: bool = Field(description="Whether the caller is told when an answer that they were given changes.")
    unseen: int = Field(description="The number of updates that the caller has not seen.")


def routes(wiki: Wiki, policy: Policy) -> APIRouter:
    router = api_router(policy)

    @router.get("/changes", response_model=list[Update])
    def changes(request: Request, days: Annotated[int, Query(ge=1)] = 7, mine: bool = False) -> Response:
        """Lists what changed in the wiki. With `mine`, it lists what changed in the answers given to the caller."""
        return as_json(wiki.changes(days, asker=request.state.asker, mine=mine))

    @router.get("/news")
    def news(request: Request) -> NewsState:
        """Says whether the caller gets news, and how much of it is unseen."""
        asker = request.state.asker
        return NewsState(on=wiki.news.is_on(asker), unseen=wiki.news.unseen(asker))

    @router.post("/news/turn")
    def turn_news(request: Request, body: NewsSetting) -> NewsState:
        """Turns the caller's news on or off, in the web app and in Slack."""
        wiki.news.turn(request.state.asker, body.on)
        return news(request)

    @router.post("/news/seen")
    def mark_news_seen(request: Request) -> NewsState:
        """Marks all of the caller's news as seen."""
        wiki.news.mark_seen(request.state.asker)
        return news(request)

    return router
