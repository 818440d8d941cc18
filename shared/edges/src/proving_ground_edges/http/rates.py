"""Limits on how often a caller may ask."""

import math
import time

import limits
from fastapi.requests import HTTPConnection

from proving_ground_edges.http.errors import ApiError
from proving_ground_schema import InputError
from proving_ground_schema.errors import quote


class RateLimit:
    """A dependency that counts requests by client address, in this process's memory.

    To count by something else, such as a tenant, call `spend` with it.

    Args:
        rate: Such as ``600/minute``, or ``20/second; 600/minute`` for both at once.
        setting: Where the operator gave it.
    """

    def __init__(self, rate: str, *, setting: str) -> None:
        try:
            self._rates = limits.parse_many(rate)
        except ValueError:
            message = f'expected a rate such as "600/minute", got {quote(rate)}'
            raise InputError(message, file=setting) from None
        # Fixed windows cost the same at any rate, and forget callers who have gone.
        self._windows = limits.strategies.FixedWindowRateLimiter(limits.storage.MemoryStorage())

    async def __call__(self, connection: HTTPConnection) -> None:
        self.spend(connection.client.host if connection.client else "")

    def spend(self, caller: str) -> None:
        """Count one request, or refuse it with 429. A refused request is not counted."""
        spent = [rate for rate in self._rates if not self._windows.test(rate, caller)]
        if spent:
            reset = max(self._windows.get_window_stats(rate, caller).reset_time for rate in spent)
            wait = max(1, math.ceil(reset - time.time()))
            raise ApiError(
                429,
                f"over the limit of {spent[-1]}; try again in {wait} s",
                code="rate_limit_exceeded",
                headers={"Retry-After": str(wait)},
            )
        for rate in self._rates:
            self._windows.hit(rate, caller)
