"""The HTTP API. Results go out as the facade gives them, so their JSON is that of the command line."""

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

from ..concurrency import Lanes
from ..errors import ServiceError
from ..wiki import MAX_TURNS, Wiki
from .health import stats_for
from .observe import Metrics
from .policy import Policy

DESCRIPTION = (
    "Ask questions of the team's documents, rate the answers, and read the wiki that the good ones become. "
    "Where sign-in is set up, send `Authorization: Bearer TOKEN`. The token decides which sources are used."
)
MAX_HITS = 100
Words = Annotated[str, Field(min_length=1, max_length=MAX_QUESTION_CHARS)]


class _Body(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)


class Said(_Body):
    role: Literal["user", "assistant"]
    text: str


class Question(_Body):
    question: Words = Field(examples=["How much holiday do I get?"])
    category: str | None = Field(None, description="Keeps to this category. By default the question is classified.")
    use_wiki: bool = Field(True, description="If false, only the sources are used.")
    history: list[Said] = Field([], max_length=MAX_TURNS, description="The conversation so far, oldest first.")
    private: bool = Field(False, description="Keeps the wording out of git, and lets only the asker rate the answer.")

    @property
    def turns(self) -> list[Turn]:
        return [Turn(said.role, said.text) for said in self.history]


class Verdict(_Body):
    rating: Rating
    correction: str | None = Field(None, max_length=MAX_QUESTION_CHARS, description="With `down`: what is true.")


class Line(BaseModel):
    title: str
    target: str = Field(description="The path of the folder or entry.")
    description: str
    is_folder: bool


class Problem(BaseModel):
    detail: str = Field(description="One line: the cause, then the mend.")


class Alive(BaseModel):
    status: Literal["ok"] = "ok"


def _problems(*statuses: int) -> dict[int | str, dict[str, Any]]:
    meanings = {
        400: "It cannot be done as asked, as with a blank question or an unknown category",
        401: "No valid token or session",
        403: "Sent by another site",
        404: "There is no such thing, or none that this caller may see",
        413: "The body is too large",
        421: "The Host is not ours",
        422: "The request does not have the right shape",
        429: "Over the caller's rate; see Retry-After",
        503: "A source, git or the database failed, or the server is busy; see Retry-After",
    }
    return {status: {"model": Problem, "description": meanings[status]} for status in statuses}


def _json(value: object, status: int = 200) -> Response:
    return Response(msgspec.json.encode(value), status, media_type="application/json")


def routes(wiki: Wiki, policy: Policy, lanes: Lanes, metrics: Metrics) -> APIRouter:
    router = APIRouter(
        prefix="/api",
        responses=_problems(400, 401, 403, 404, 413, 421, 422, 429, 503),
        # Only for the description: the guard has checked the token.
        dependencies=[Depends(HTTPBearer(auto_error=False))] if policy.needs_sign_in else [],
    )

    @router.post("/ask", response_model=Answer)
    async def ask(request: Request, body: Question) -> Response:
        """Answers a question, with citations. If the documents do not cover it, the `status` is `unknown`."""
        answer = await lanes.ask(
            *(body.question, body.category, body.use_wiki),
            asker=request.state.asker,
            history=body.turns,
            private=body.private,
        )
        return _json(metrics.count(answer))

    @router.post("/answers/{answer_id}/rating", response_model=Change, status_code=202)
    def rate(request: Request, answer_id: str, body: Verdict) -> Response:
        """Rates an answer. It is accepted once it is stored, and written to the wiki in the background."""
        change = wiki.rate(answer_id, body.rating, body.correction, asker=request.state.asker)
        metrics.ratings.labels(body.rating).inc()
        return _json(change, 202)

    @router.get("/answers/{answer_id}/outcome", response_model=Change)
    def outcome(request: Request, answer_id: str) -> Response:
        """What has come of an answer's latest rating. Ask again while the `status` is `pending`."""
        return _json(wiki.outcome(answer_id, asker=request.state.asker))

    @router.get("/search", response_model=list[Hit])
    def search(
        request: Request,
        q: Annotated[Words, Query()],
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
        asker = request.state.asker
        hits = wiki.search(
            q, within, retriever, category, limit, type=type, tag=tag, scope=scope, asker=asker, warn=notices.append
        )
        response = _json(hits)
        if notices:
            response.headers["X-Degraded"] = "true"
        return response

    @router.get("/entry", response_model=EntryView)
    def entry(request: Request, path: Annotated[str, Query(description="Or its id.")]) -> Response:
        """One entry, with each claim checked against its source, and its history."""
        return _json(wiki.show(path, asker=request.state.asker))

    @router.get("/index", response_model=list[Line])
    def index(request: Request, folder: str = "") -> Response:
        """The folders and entries in one folder of the wiki. The root's are the categories."""
        return _json([line._asdict() for line in wiki.browse(folder, asker=request.state.asker)])

    @router.get("/stats", response_model=Stats)
    def stats(request: Request, days: Annotated[int, Query(ge=1, le=MAX_DAYS)] = 30) -> Response:
        """Hit rate, spend and savings. `commonest_unanswered` is empty for all but admins."""
        return _json(stats_for(wiki, policy, request.state.asker, days))

    return router


def probes(wiki: Wiki, metrics: Metrics) -> APIRouter:
    router = APIRouter(responses=_problems(403, 421))

    @router.get("/healthz")
    async def health() -> Alive:
        """The process is serving. It needs no sign-in."""
        return Alive()

    @router.get("/readyz", responses=_problems(503))
    def readiness() -> Alive:
        """The ledger, the wiki's branch and the cache can be read. It needs no sign-in."""
        try:
            wiki.check_ready()
        except ServiceError as error:  # its message is not for strangers
            raise ServiceError("Not ready. Run `freshwiki doctor` on the server.") from error
        return Alive()

    @router.get("/metrics", response_class=PlainTextResponse, responses=_problems(401, 429))
    def prometheus() -> Response:
        """This process's metrics, for Prometheus."""
        return Response(generate_latest(metrics.registry), media_type=CONTENT_TYPE_LATEST)

    return router
