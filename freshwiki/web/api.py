"""The HTTP API. Results are sent as `Wiki` returns them, so their JSON is the same as on the command line."""

from typing import Annotated, Any, Literal

import msgspec
from fastapi import APIRouter, Depends, Query, Request
from fastapi.security import HTTPBearer
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from pydantic import BaseModel, ConfigDict, Field
from starlette.responses import PlainTextResponse, Response

from freshwiki.compiler.engines.protocol import Turn
from freshwiki.compiler.ops.show import EntryView
from freshwiki.compiler.ops.stats import MAX_DAYS, Stats
from freshwiki.compiler.questions import MAX_QUESTION_CHARS
from freshwiki.compiler.results import Answer, Change, Hit, Rating, Retriever, Within

from ..concurrency import QuestionRunner
from ..errors import ServiceError
from ..wiki import MAX_TURNS, Wiki
from .health import stats_for
from .observe import Metrics
from .policy import Policy

DESCRIPTION = (
    "Ask questions of the team's documents, rate the answers, and read the wiki in which good answers are saved. "
    "Where sign-in is set up, send `Authorization: Bearer TOKEN`. The token decides which sources are used."
)
MAX_HITS = 100
QuestionText = Annotated[str, Field(min_length=1, max_length=MAX_QUESTION_CHARS)]


class _RequestBody(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)


class HistoryTurn(_RequestBody):
    """One earlier message of a conversation."""

    role: Literal["user", "assistant"]
    text: str


class Question(_RequestBody):
    """A question, and how to answer it."""

    question: QuestionText = Field(examples=["How much holiday do I get?"])
    category: str | None = Field(None, description="Answer only from this category. By default, freshwiki picks one.")
    use_wiki: bool = Field(True, description="If false, only the sources are used.")
    history: list[HistoryTurn] = Field([], max_length=MAX_TURNS, description="The conversation so far, oldest first.")
    private: bool = Field(False, description="Keeps the wording out of git, and lets only the asker rate the answer.")

    @property
    def turns(self) -> list[Turn]:
        return [Turn(turn.role, turn.text) for turn in self.history]


class RatingRequest(_RequestBody):
    """A person's rating of an answer."""

    rating: Rating
    correction: str | None = Field(
        None, max_length=MAX_QUESTION_CHARS, description="What is true instead. Send it with `down`."
    )


class IndexItem(BaseModel):
    """A folder or an entry, as its parent folder lists it."""

    title: str
    target: str = Field(description="The path of the folder or entry.")
    description: str
    is_folder: bool


class ErrorResponse(BaseModel):
    """The body of every error."""

    detail: str = Field(description="One line that says what went wrong, and what to do.")


class Alive(BaseModel):
    """The body of a successful health or readiness check."""

    status: Literal["ok"] = "ok"


def _problems(*statuses: int) -> dict[int | str, dict[str, Any]]:
    meanings = {
        400: "The request cannot be carried out, such as when the question is blank or the category is unknown",
        401: "The request has no valid token or session",
        403: "The request was sent by another site",
        404: "There is no such thing, or none that this caller may see",
        413: "The body is too large",
        421: "The Host header does not name this server",
        422: "The request does not have the right shape",
        429: "The caller has made too many requests. Retry-After says how long to wait",
        503: "A source, git or the database failed, or the server is busy. Retry-After says how long to wait",
    }
    return {status: {"model": ErrorResponse, "description": meanings[status]} for status in statuses}


def _json(value: object, status: int = 200) -> Response:
    return Response(msgspec.json.encode(value), status, media_type="application/json")


def routes(wiki: Wiki, policy: Policy, runner: QuestionRunner, metrics: Metrics) -> APIRouter:
    router = APIRouter(
        prefix="/api",
        responses=_problems(400, 401, 403, 404, 413, 421, 422, 429, 503),
        # This only adds sign-in to the OpenAPI description. RequestGuard has already checked the token.
        dependencies=[Depends(HTTPBearer(auto_error=False))] if policy.needs_sign_in else [],
    )

    @router.post("/ask", response_model=Answer)
    async def ask(request: Request, body: Question) -> Response:
        """Answers a question. If no answer is found, the `status` is `unknown`, and `related` has the closest pages."""
        answer = await runner.ask(
            body.question,
            category=body.category,
            use_wiki=body.use_wiki,
            asker=request.state.asker,
            history=body.turns,
            private=body.private,
        )
        return _json(metrics.count(answer))

    @router.post("/answers/{answer_id}/rating", response_model=Change, status_code=202)
    def rate(request: Request, answer_id: str, body: RatingRequest) -> Response:
        """Rates an answer. The response is sent once the rating is stored, and the wiki is changed afterwards."""
        change = wiki.rate(answer_id, body.rating, body.correction, asker=request.state.asker)
        metrics.ratings.labels(body.rating).inc()
        return _json(change, 202)

    @router.get("/answers/{answer_id}/outcome", response_model=Change)
    def outcome(request: Request, answer_id: str) -> Response:
        """Returns the result of an answer's latest rating. Ask again while the `status` is `pending`."""
        return _json(wiki.outcome(answer_id, asker=request.state.asker))

    @router.get("/search", response_model=list[Hit])
    def search(
        request: Request,
        q: Annotated[QuestionText, Query()],
        within: Within = "wiki",
        retriever: Retriever = "hybrid",
        category: str | None = None,
        type: str | None = None,
        tag: str | None = None,
        scope: str | None = None,
        limit: Annotated[int, Query(ge=1, le=MAX_HITS)] = 10,
    ) -> Response:
        """Finds entries or documents, best first. A search that fell back on keywords has `X-Degraded: true`."""
        notices: list[str] = []
        hits = wiki.search(
            q,
            within=within,
            retriever=retriever,
            category=category,
            limit=limit,
            type=type,
            tag=tag,
            scope=scope,
            asker=request.state.asker,
            warn=notices.append,
        )
        response = _json(hits)
        if notices:
            response.headers["X-Degraded"] = "true"
        return response

    @router.get("/entry", response_model=EntryView)
    def entry(request: Request, path: Annotated[str, Query(description="The entry's path or id.")]) -> Response:
        """Returns an entry and its history, with each claim checked against its source."""
        return _json(wiki.show(path, asker=request.state.asker))

    @router.get("/index", response_model=list[IndexItem])
    def index(request: Request, folder: str = "") -> Response:
        """Lists the folders and entries in one folder of the wiki. The folders at the root are the categories."""
        return _json([line._asdict() for line in wiki.browse(folder, asker=request.state.asker)])

    @router.get("/stats", response_model=Stats)
    def stats(request: Request, days: Annotated[int, Query(ge=1, le=MAX_DAYS)] = 30) -> Response:
        """Returns the hit rate, spend and savings. `commonest_unanswered` is empty unless the caller is an admin."""
        return _json(stats_for(wiki, policy, request.state.asker, days))

    return router


def probes(wiki: Wiki, metrics: Metrics) -> APIRouter:
    router = APIRouter(responses=_problems(403, 421))

    @router.get("/healthz")
    async def health() -> Alive:
        """Succeeds while the process is serving. It needs no sign-in."""
        return Alive()

    @router.get("/readyz", responses=_problems(503))
    def readiness() -> Alive:
        """Succeeds if the database, the wiki's branch and the cache can be read. It needs no sign-in."""
        try:
            wiki.check_ready()
        except ServiceError as error:  # The caller has not signed in, so the cause is not shown.
            raise ServiceError("Not ready. Run `freshwiki doctor` on the server.") from error
        return Alive()

    @router.get("/metrics", response_class=PlainTextResponse, responses=_problems(401, 429))
    def prometheus() -> Response:
        """Returns this process's metrics, for Prometheus."""
        return Response(generate_latest(metrics.registry), media_type=CONTENT_TYPE_LATEST)

    return router
