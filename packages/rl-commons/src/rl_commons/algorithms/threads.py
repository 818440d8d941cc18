"""Keeping small matrix products on one thread."""

import functools
from contextlib import AbstractContextManager

from threadpoolctl import ThreadpoolController  # type: ignore[import-untyped]


def one_thread() -> AbstractContextManager[object]:
    """Within this, NumPy's BLAS uses one thread.

    Its threads spin while they wait for each other. On a busy machine that makes a small network's
    step over ten times slower.
    """
    limit: AbstractContextManager[object] = _blas().limit(limits=1)
    return limit


@functools.cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")
