"""The ways in which an endpoint fails, none of which is the model's fault."""

import re
from typing import Literal

ErrorKind = Literal[
    "timeout",
    "connection",
    "rate_limit",
    "server",
    "quota",
    "auth",
    "not_found",
    "context_length",
    "bad_request",
    "bad_reply",
]

_BY_STATUS: dict[int, ErrorKind] = {
    401: "auth",
    402: "quota",
    403: "auth",
    404: "not_found",
    408: "timeout",
    413: "context_length",
    429: "rate_limit",
}
# Only OpenAI has a code for this; vLLM, llama.cpp and others say it in words.
_TOO_LONG = re.compile(r"context[ _](length|size|window)|prompt is too long", re.IGNORECASE)


class EndpointError(Exception):
    """A call that gave no usable reply, after its retries. The message never holds the key."""

    def __init__(self, kind: ErrorKind, message: str, status: int | None = None) -> None:
        super().__init__(kind, message, status)
        self.kind = kind
        self.message = message
        self.status = status

    def __str__(self) -> str:
        return self.message


def kind_of(status: int, body: str) -> ErrorKind:
    """Sort an HTTP error by its status and text."""
    if status == 429 and "insufficient_quota" in body:
        return "quota"
    if status in _BY_STATUS:
        return _BY_STATUS[status]
    if status >= 500:
        return "server"
    return "context_length" if _TOO_LONG.search(body) else "bad_request"
