"""Bearer tokens. Each dependency here serves HTTP routes and WebSockets alike."""

import hashlib
import secrets
from collections.abc import Awaitable, Callable
from typing import Annotated

from fastapi import Depends
from fastapi.openapi.models import HTTPBearer
from fastapi.requests import HTTPConnection
from fastapi.security.base import SecurityBase
from fastapi.security.utils import get_authorization_scheme_param
from pydantic import SecretStr

from proving_ground_edges.http.errors import ApiError
from proving_ground_schema import InputError


class _Presented(SecurityBase):
    """FastAPI's own `HTTPBearer` takes a `Request`, which a WebSocket is not."""

    model = HTTPBearer()
    scheme_name = "bearer"

    async def __call__(self, connection: HTTPConnection) -> str:
        scheme, token = get_authorization_scheme_param(connection.headers.get("authorization"))
        return token if scheme.lower() == "bearer" else ""


_Token = Annotated[str, Depends(_Presented())]


async def bearer_token(token: _Token) -> str:
    """A dependency that gives the caller's token, for a service that looks keys up itself."""
    if not token:
        raise _unauthorised("send the header Authorization: Bearer TOKEN", "missing_token")
    return token


def require_token(expected: SecretStr | None, *, setting: str) -> Callable[[str], Awaitable[None]]:
    """A dependency that lets only `expected` through, and nothing while there is none.

    Args:
        expected: The configured token.
        setting: Where the operator configures it, such as a variable's name.
    """
    secret = expected.get_secret_value().strip() if expected else ""
    if not (secret.isascii() and secret.isprintable()):
        raise InputError("a token must be printable ASCII, to fit in a header", file=setting)
    digest = _digest(secret)

    async def check(token: _Token) -> None:
        if not secret:
            message = f"this route is closed until the server is given a token in {setting}"
            raise ApiError(403, message, code="route_closed")
        if not secrets.compare_digest(_digest(await bearer_token(token)), digest):
            raise _unauthorised("the token is wrong", "invalid_token")

    return check


def _digest(token: str) -> bytes:
    # Digests are all one length, so comparing them does not give away even the token's length.
    return hashlib.sha256(token.encode()).digest()


def _unauthorised(message: str, code: str) -> ApiError:
    return ApiError(401, message, code=code, headers={"WWW-Authenticate": "Bearer"})
