"""Real SQL on an in-memory shop that lasts one run, and cannot reach anything outside it."""

import math
import re
import sqlite3
from collections.abc import Mapping
from importlib.resources import files
from typing import Any

from arc_eval.tools.base import Schema, Tool, ToolError

MAX_ROWS = 100
MAX_INSTRUCTIONS = 100_000
MAX_VALUE_BYTES = 10_000
MAX_PAGES = 256

_SHOP = files("arc_eval.tools").joinpath("shop.sql").read_text(encoding="utf-8")
_WRITE = re.compile(r"(?!\s*select\b).*\b(insert|update|delete|replace|create|drop|alter)\b", re.S)
# VACUUM attaches its target, so refusing ATTACH also refuses VACUUM INTO.
_DENIED_ACTIONS = {
    sqlite3.SQLITE_ATTACH,
    sqlite3.SQLITE_DETACH,
    sqlite3.SQLITE_PRAGMA,
    sqlite3.SQLITE_CREATE_VTABLE,
}
_DENIED_FUNCTIONS = {"load_extension", "random", "randomblob"}


def _authorize(action: int, _first: str | None, second: str | None, *_: str | None) -> int:
    denied = action in _DENIED_ACTIONS or (
        action == sqlite3.SQLITE_FUNCTION and second in _DENIED_FUNCTIONS
    )
    return sqlite3.SQLITE_DENY if denied else sqlite3.SQLITE_OK


def _plain(value: object) -> object:
    if isinstance(value, bytes):
        return value.hex()
    return str(value) if isinstance(value, float) and not math.isfinite(value) else value


def _tool_error(error: Exception) -> ToolError:
    code = getattr(error, "sqlite_errorcode", None)
    if code == sqlite3.SQLITE_AUTH or "not authorized" in str(error):
        return ToolError("permission", "permission denied: this statement is not allowed")
    if code in (sqlite3.SQLITE_INTERRUPT, sqlite3.SQLITE_TOOBIG, sqlite3.SQLITE_FULL):
        return ToolError("too_costly", "the statement exceeds a resource limit")
    if isinstance(error, sqlite3.IntegrityError):
        return ToolError("rejected", str(error))
    return ToolError("invalid_arguments", f"invalid SQL: {error}")


class Database(Tool):
    """Mostly fails by dropped connections and lost replies."""

    description = (
        "Run one SQLite statement on the shop's database. Tables: customers(id, name, city), "
        "products(id, name, price, stock), orders(id, customer_id, product_id, quantity, status). "
        "Product names are singular and lower case. A status is open, shipped or cancelled."
    )
    parameters = Schema.of_object(
        {"sql": {"type": "string", "maxLength": MAX_VALUE_BYTES}},
        required=["sql"],
        additionalProperties=False,
    )
    returns = Schema.of_object(
        {"rows_changed": {"type": "integer"}, "rows": {"type": "array"}},
        required=["rows_changed", "columns", "rows"],
    )
    latency = 0.4
    faults = (
        *("connection",) * 4,
        *("lost_reply",) * 2,
        *("timeout", "outage", "expired_token", "empty", "partial", "stale", "injection"),
    )

    def __init__(self) -> None:
        # A cached statement would carry its count of instructions into its next use.
        self._db = sqlite3.connect(":memory:", isolation_level=None, cached_statements=0)
        self._db.executescript(f"PRAGMA max_page_count = {MAX_PAGES};{_SHOP}")
        self._db.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, MAX_VALUE_BYTES)
        self._db.setlimit(sqlite3.SQLITE_LIMIT_COLUMN, 50)
        self._db.set_authorizer(_authorize)
        self._db.set_progress_handler(lambda: 1, MAX_INSTRUCTIONS)

    def execute(self, sql: str) -> dict[str, Any]:
        """Run one statement, and give at most ``MAX_ROWS`` rows of its result."""
        before = self._db.total_changes
        try:
            cursor = self._db.execute(sql)
            rows = cursor.fetchmany(MAX_ROWS + 1)
            cursor.close()
        except (sqlite3.Error, ValueError) as error:
            raise _tool_error(error) from error
        result = {
            "rows_changed": self._db.total_changes - before,
            "columns": [column[0] for column in cursor.description or ()],
            "rows": [[_plain(value) for value in row] for row in rows[:MAX_ROWS]],
        }
        return {**result, "more_rows": True} if len(rows) > MAX_ROWS else result

    async def call(self, args: Mapping[str, Any]) -> dict[str, Any]:
        """Run the model's statement."""
        return self.execute(args["sql"])

    def writes(self, args: Mapping[str, Any]) -> bool:
        """Judge by the statement's verbs, erring towards a write."""
        return _WRITE.match(args["sql"].lower()) is not None

    def close(self) -> None:
        """Drop the database."""
        self._db.close()
