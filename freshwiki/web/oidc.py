"""Sign-in for people: OpenID Connect's code flow with PKCE. A signed cookie names a session in the ledger."""

import logging
import re
from typing import Any

import httpx2
from authlib.common.errors import AuthlibBaseError
from authlib.integrations.starlette_client import OAuth
from fastapi import APIRouter, HTTPException, Request
from starlette.concurrency import run_in_threadpool
from starlette.middleware import Middleware
from starlette.middleware.sessions import SessionMiddleware
from starlette.responses import RedirectResponse, Response

from freshwiki.compiler.ledger.sessions import Sessions

from ..config.server import OidcSettings
from ..errors import ServiceError
from .policy import Policy
from .views import page

_LOCAL_PATH = re.compile(r"/(?![/\\])[!-~]{0,1000}")
_PROVIDER_FAILED = "The sign-in provider gave no usable answer. Try again, or check the issuer in [server.oidc]."

log = logging.getLogger(__name__)


def cookies(policy: Policy, settings: OidcSettings) -> Middleware:
    is_secure = str(policy.url).startswith("https:")
    return Middleware(
        SessionMiddleware,
        secret_key=policy.session_secret,
        session_cookie="__Host-freshwiki" if is_secure else "freshwiki",
        max_age=settings.session_hours * 3600,
        https_only=is_secure,
    )


async def signed_in(request: Request, sessions: Sessions) -> str | None:
    """The signed-in person's e-mail address. It is looked up each time, so a sign-out applies everywhere at once."""
    token = request.session.get("token")
    return await run_in_threadpool(sessions.email_of, token) if token else None


async def _sign_out(request: Request, sessions: Sessions) -> None:
    if token := request.session.get("token"):
        await run_in_threadpool(sessions.end, token)
    request.session.clear()


def routes(policy: Policy, settings: OidcSettings, sessions: Sessions) -> APIRouter:
    router = APIRouter(prefix="/auth", include_in_schema=False)
    provider: Any = OAuth().register(
        "oidc",
        client_id=settings.client_id,
        client_secret=policy.client_secret,
        server_metadata_url=f"{settings.issuer.rstrip('/')}/.well-known/openid-configuration",
        client_kwargs={"scope": "openid email", "code_challenge_method": "S256", "timeout": 10},
    )

    @router.get("/login")
    async def login(request: Request, next: str = "/") -> Response:
        request.session["next"] = next if _LOCAL_PATH.fullmatch(next) else "/"
        try:
            redirect: Response = await provider.authorize_redirect(request, f"{policy.url}/auth/callback")
        except (httpx2.HTTPError, ValueError, AuthlibBaseError) as error:
            raise ServiceError(_PROVIDER_FAILED) from error
        return redirect

    @router.get("/callback")
    async def callback(request: Request) -> Response:
        try:
            token = await provider.authorize_access_token(request)
            claims = id_claims = token["userinfo"] if "id_token" in token else {}
            if claims and "email" not in claims:
                claims = await provider.userinfo(token=token)
        except AuthlibBaseError as error:
            log.warning("A sign-in failed", extra={"fields": {"reason": type(error).__name__}})
            raise HTTPException(401, "The sign-in was refused, or took too long. Try again.") from error
        except (httpx2.HTTPError, ValueError) as error:
            raise ServiceError(_PROVIDER_FAILED) from error
        email = str(claims.get("email", "")).casefold()
        if claims.get("email_verified", settings.trust_email) not in (True, "true"):
            raise HTTPException(403, "The provider has not verified your e-mail address. Verify it, and try again.")
        if not policy.admits(email):
            raise HTTPException(403, "That account is not one of the team's. Sign in with your work address.")
        if policy.is_outside_google_workspace(email, str(id_claims.get("hd", ""))):
            raise HTTPException(403, "The team does not manage that Google account. Sign in with your work account.")
        destination = request.session.get("next", "/")
        await _sign_out(request, sessions)
        request.session["token"] = await run_in_threadpool(sessions.begin, email, settings.session_hours * 3600)
        return RedirectResponse(destination, 303)

    @router.post("/logout")
    async def logout(request: Request) -> Response:
        await _sign_out(request, sessions)
        return page(request, "signed_out.html")

    return router
