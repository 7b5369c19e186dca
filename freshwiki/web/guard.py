"""What every request passes before it reaches a route: Host, Origin, sign-in, rate and size."""

import time
from collections import Counter
from urllib.parse import urlencode

from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from freshwiki.compiler.ledger.sessions import Sessions

from ..errors import ServiceError
from .oidc import signed_in
from .policy import Policy
from .views import is_for_a_person, problem

MAX_BODY_BYTES = 256 * 1024
_OPEN = ("/healthz", "/readyz", "/auth/login", "/auth/callback", "/auth/logout")


def _oversized(request: Request) -> Response | None:
    if int(request.headers.get("content-length", 0)) > MAX_BODY_BYTES:
        return problem(request, 413, f"The request is too large. Keep it under {MAX_BODY_BYTES // 1024} KiB.")
    return None


class Guard:
    """Leaves the caller in `request.state.asker`, which is None only where there is no sign-in or none is needed."""

    def __init__(self, app: ASGIApp, policy: Policy, sessions: Sessions) -> None:
        self._app, self._policy, self._sessions = app, policy, sessions
        self._minute = 0
        self._requests: Counter[str] = Counter()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = None
        if scope["type"] == "http":
            request = Request(scope)
            request.state.asker = None
            refusal = self._foreign(request) or await self._identify(request) or _oversized(request)
        await (refusal or self._app)(scope, receive, send)

    def _foreign(self, request: Request) -> Response | None:
        policy, headers = self._policy, request.headers
        host, origin = headers.get("host", ""), headers.get("origin")
        if not policy.is_our_host(host):
            return problem(request, 421, "This server does not go by that name. Set url in [server].")
        if not policy.needs_sign_in and ("forwarded" in headers or "x-forwarded-for" in headers):
            return problem(request, 403, "Serving through a proxy needs sign-in. Add [server.oidc] to the config.")
        is_embedded = (
            headers.get("sec-fetch-site", "").endswith("-site") and headers.get("sec-fetch-dest") != "document"
        )
        if is_embedded or (origin is not None and not policy.is_our_origin(origin, host)):
            return problem(request, 403, "Other sites may not call this one. Open it at its own address.")
        return None

    async def _identify(self, request: Request) -> Response | None:
        policy, path = self._policy, request.scope["path"]
        if not policy.needs_sign_in or path in _OPEN or path.startswith("/static/"):
            return None
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer":
            asker = policy.bearer_of(token.strip())
        else:
            try:
                asker = await signed_in(request, self._sessions) if policy.oidc else None
            except ServiceError:  # its details are not for a caller who may have signed out
                message = "Your sign-in cannot be checked, because the ledger is out of reach. Try again shortly."
                return problem(request, 503, message, {"Retry-After": "5"})
            asker = asker if asker and policy.admits(asker) else None
        if asker:
            request.state.asker = asker
            return self._limit(request, asker)
        if policy.oidc and request.method == "GET" and is_for_a_person(request):
            here = request.scope["raw_path"] + (b"?" + query if (query := request.scope["query_string"]) else b"")
            return RedirectResponse(f"{policy.url}/auth/login?{urlencode({'next': here})}", 303)
        mend = "Sign in, or send a bearer token." if policy.oidc else "Send a bearer token."
        return problem(request, 401, f"We do not know who you are. {mend}", {"WWW-Authenticate": "Bearer"})

    def _limit(self, request: Request, asker: str) -> Response | None:
        minute, second = divmod(int(time.monotonic()), 60)
        if minute != self._minute:
            self._minute, self._requests = minute, Counter()
        self._requests[asker] += 1
        if self._requests[asker] <= self._policy.requests_per_minute:
            return None
        message = f"That is over {self._policy.requests_per_minute:,} requests a minute. Wait {60 - second} seconds."
        return problem(request, 429, message, {"Retry-After": str(60 - second)})
