"""Exchanges Google credentials, a service account's key or an OAuth refresh token, for access tokens."""

import threading
import time
from pathlib import Path

import msgspec
from msgspec import Struct

from freshwiki.errors import how_to_install

from ..net.http import Client, HttpError, secret

SCOPE = "https://www.googleapis.com/auth/drive.readonly"
RENEW_EARLY = 120
REMEMBER_REFUSAL = 5.0
"""The seconds for which a refusal is reused, so that the requests which waited for it do not each repeat it."""


class _ServiceAccount(Struct, frozen=True, tag="service_account"):
    client_email: str
    private_key: str
    private_key_id: str | None = None


class _AuthorizedUser(Struct, frozen=True, tag="authorized_user"):
    client_id: str
    client_secret: str
    refresh_token: str


class _Grant(Struct, frozen=True):
    access_token: str = ""
    expires_in: float = 0
    error: str = ""


class AccessTokens:
    """Gets an access token, and renews it shortly before it expires.

    The environment variable holds Google's JSON credentials, or the path of that file. A `token_uri` in them is not
    followed.
    """

    def __init__(self, variable: str, subject: str | None, token_api: str, root: Path, cache: Path) -> None:
        self._variable, self._subject, self._token_api, self._root = variable, subject, token_api, root
        self._client = Client(token_api, cache=cache)
        self._result: str | HttpError = ""
        self._valid_until = 0.0
        self._lock = threading.Lock()

    def header(self) -> str:
        """Returns the value of the Authorization header. Raises HttpError."""
        with self._lock:
            if time.time() >= self._valid_until:
                try:
                    grant = self._request_grant()
                    self._result, lifetime = f"Bearer {grant.access_token}", grant.expires_in - RENEW_EARLY
                except HttpError as error:
                    self._result, lifetime = error, REMEMBER_REFUSAL
                self._valid_until = time.time() + lifetime
            if isinstance(self._result, HttpError):
                raise HttpError(str(self._result))
            return self._result

    def discard(self, header: str) -> None:
        """Forgets a header that Drive no longer accepts."""
        with self._lock:
            if self._result == header:
                self._valid_until = 0

    def close(self) -> None:
        self._client.close()

    def _request_grant(self) -> _Grant:
        credentials = self._credentials()
        if isinstance(credentials, _ServiceAccount):
            form = {"grant_type": "urn:ietf:params:oauth:grant-type:jwt-bearer", "assertion": self._sign(credentials)}
            advice = "Make a new key, and check this machine's clock."
        else:
            form = {"grant_type": "refresh_token", **msgspec.structs.asdict(credentials)}
            advice = "Authorise again for a new refresh token."
        grant = self._client.post(self._token_api, form=form).json(_Grant)
        if grant.access_token:
            return grant
        if self._subject and grant.error == "unauthorized_client":
            advice = f"Grant the service account domain-wide delegation for {SCOPE}."
        raise HttpError(f"Google rejects the credentials in {self._variable} ({grant.error}). {advice}")

    def _credentials(self) -> _ServiceAccount | _AuthorizedUser:
        value = secret(self._variable)
        try:
            text = value if value.startswith("{") else (self._root / Path(value).expanduser()).read_text("utf-8-sig")
            credentials: _ServiceAccount | _AuthorizedUser
            credentials = msgspec.json.decode(text, type=_ServiceAccount | _AuthorizedUser)
        except (OSError, ValueError):  # The cause is dropped, because its message may quote the secret.
            raise HttpError(
                f"{self._variable} holds no Google credentials. Set it to a service account's key or an "
                "authorized_user file: the JSON itself, or its path."
            ) from None
        return credentials

    def _sign(self, account: _ServiceAccount) -> str:
        try:
            from google.auth import crypt, jwt
        except ImportError as error:
            raise HttpError(f"A service account needs the drive extra. {how_to_install('drive')}") from error
        now = int(time.time())
        claims = {"iss": account.client_email, "scope": SCOPE, "aud": "https://oauth2.googleapis.com/token"}
        if self._subject:
            claims["sub"] = self._subject
        try:
            signer = crypt.RSASigner.from_string(account.private_key, account.private_key_id)  # type: ignore[no-untyped-call]
        except ValueError:
            raise HttpError(f"The private key in {self._variable} is damaged. Download a new key.") from None
        assertion: bytes = jwt.encode(signer, {**claims, "iat": now, "exp": now + 3600})  # type: ignore[no-untyped-call]
        return assertion.decode()
