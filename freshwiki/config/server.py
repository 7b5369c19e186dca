"""The [server] table."""

from typing import Annotated

from msgspec import Meta, field

from .base import Count, Table


class OidcSettings(Table, frozen=True):
    issuer: str
    client_id: str
    domains: Annotated[tuple[str, ...], Meta(min_length=1)]  # a provider such as Google signs in the whole world
    client_secret_env: str = "FRESHWIKI_OIDC_SECRET"
    session_secret_env: str = "FRESHWIKI_SESSION_SECRET"
    session_hours: Count = 12
    trust_email: bool = False  # for a provider that sends no email_verified


class TokenSettings(Table, frozen=True):
    token_env: str
    person: str | None = None  # whom it acts for; with nobody, it sees the team's sources


class ServerSettings(Table, frozen=True):
    host: str = "127.0.0.1"
    port: Annotated[int, Meta(ge=0, le=65535)] = 8000
    url: str | None = None  # where people reach it
    admins: tuple[str, ...] = ()  # e-mail addresses and groups
    requests_per_minute: Count = 300  # for each person or token, in each process
    oidc: OidcSettings | None = None
    tokens: dict[str, TokenSettings] = field(default_factory=dict)
