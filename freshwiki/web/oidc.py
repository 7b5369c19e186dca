"""Sign-in for people: OpenID Connect's code flow with PKCE. The session is a signed cookie that holds an address."""

import logging
import re
from typing import Any

import httpx2
from authlib.common.errors import AuthlibBaseError
from authlib.integrations.starlette_client import OAuth
from fastapi import APIRouter, HTTPException, Request
from starlette.middleware import Middleware
from starlette.middleware.sessions import SessionMiddleware
from starlette.responses import RedirectResponse, Response

from freshwiki.config.server import OidcSettings
from freshwiki.errors import ServiceError
from freshwiki.web.policy import Policy
from freshwiki.web.views import page

_OUR_PATH = re.compile(r"/(?![/\\])[!-~]{0,1000}")
_DOWN = "The sign-in provider gave no usable answer. Try again, or check the issuer in [server.oidc]."

log = logging.getLogger(__name__)


def sessions(policy: Policy, settings: OidcSettings) -> Middleware:
    is_secure = str(policy.url).startswith("https:")
    return Middleware(
        SessionMiddleware,
        secret_key=policy.session_secret,
        session_cookie="__Host-freshwiki" if is_secure else "freshwiki",
        max_age=settings.session_hours * 3600,
        https_only=is_secure,
    )


def routes(policy: Policy, settings: OidcSettings) -> APIRouter:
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
        request.session.pop("email", None)  # or signing the cookie anew would prolong the session
        request.session["next"] = next if _OUR_PATH.fullmatch(next) else "/"
        try:
            redirect: Response = await provider.authorize_redirect(request, f"{policy.url}/auth/callback")
        except (httpx2.HTTPError, ValueError, AuthlibBaseError) as error:
            raise ServiceError(_DOWN) from error
        return redirect

    @router.get("/callback")
    async def callback(request: Request) -> Response:
        try:
            token = await provider.authorize_access_token(request)
            claims = token["userinfo"] if "id_token" in token else {}
            if claims and "email" not in claims:
                claims = await provider.userinfo(token=token)
        except AuthlibBaseError as error:
            log.warning("A sign-in failed", extra={"fields": {"reason": type(error).__name__}})
            raise HTTPException(401, "The sign-in was refused, or took too long. Try again.") from error
        except (httpx2.HTTPError, ValueError) as error:
            raise ServiceError(_DOWN) from error
        email = str(claims.get("email", "")).casefold()
        if claims.get("email_verified", settings.trust_email) not in (True, "true"):
            raise HTTPException(403, "The provider has not verified your e-mail address. Verify it, and try again.")
        if not policy.admits(email):
            raise HTTPException(403, "That account is not one of the team's. Sign in with your work address.")
        destination = request.session.get("next", "/")
        request.session.clear()
        request.session["email"] = email
        return RedirectResponse(destination, 303)

    @router.post("/logout")
    async def logout(request: Request) -> Response:
        request.session.clear()
        return page(request, "signed_out.html")

    return router
