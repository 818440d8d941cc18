"""Telling from a tool's reply whether it failed, and how."""

import re

from arc_eval.records.trajectory import ErrorKind

_FAILED = re.compile(
    r"""\s*(?:
        error\b | failed\b | traceback\b | [\w.]{0,60}(?:error|exception)\s*[:(]
        | an\ error\ occurred | (?:http\ ?)[45]\d\d\b
        | [45]\d\d\ (?:too|service|internal|bad|gateway|not|unauthorized|forbidden|request)\b
        | \{\s*"error"\s*:\s*(?=[^\s])(?!null|false|""|\{\}|\[\])
        | \{\s*"(?:status|success|ok)"\s*:\s*(?:"error"|false)
    )""",
    re.I | re.X,
)
# A number is a status only where one would stand: "the total is 429" is no rate limit.
_STATUS = re.compile(r"(?:^|error|http|status|code)\W{0,4}([45]\d\d)\b", re.I)
_BY_STATUS: dict[str, ErrorKind] = {
    "400": "invalid_arguments",
    "401": "expired_token",
    "403": "permission",
    "404": "not_found",
    "408": "timeout",
    "422": "invalid_arguments",
    "429": "rate_limit",
    "500": "server_error",
    "502": "outage",
    "503": "outage",
    "504": "timeout",
}
_WORDS: dict[ErrorKind, str] = {
    "bad_result": r"unusable result",
    "unknown_tool": r"unknown (tool|function|action)|no such tool|not a valid tool",
    "invalid_arguments": r"invalid (argument|parameter|expression|sql|input)|validation ?error"
    r"|missing .{0,20}(argument|parameter)|unexpected keyword",
    "not_found": r"not found|no such|does not exist",
    "rate_limit": r"rate.?limit|too many requests",
    "timeout": r"timed out|timeout|deadline exceeded",
    "outage": r"service (is )?(unavailable|down)|temporarily unavailable|bad gateway",
    "server_error": r"internal (server )?error|server error",
    "connection": r"connection ?(refused|reset|error|failed|closed|lost)|unreachable",
    "expired_token": r"(token|session|credentials?)\b.{0,12}expired|expired token|unauthori[sz]ed",
    "permission": r"permission|forbidden|access denied",
    "overflow": r"overflow",
    "too_costly": r"resource limit|out of memory",
}
_BY_WORDS = {kind: re.compile(words, re.I) for kind, words in _WORDS.items()}


def error_kind(text: str, *, flagged: bool = False) -> ErrorKind | None:
    """Sort a tool's reply; None means it is no error. ``flagged`` says the log marked it as one."""
    head = text[:400]
    if not flagged and not _FAILED.match(head):
        return None
    if (status := _STATUS.search(head)) and status[1] in _BY_STATUS:
        return _BY_STATUS[status[1]]
    return next((kind for kind, words in _BY_WORDS.items() if words.search(head)), "rejected")
