"""Keeping small matrix products on one thread."""

import contextlib
import functools
import threading
from collections.abc import Iterator

from threadpoolctl import ThreadpoolController  # type: ignore[import-untyped]

# The limit is the whole process's, so overlapping blocks would restore each other's limit of 1.
_in_turn = threading.RLock()


@contextlib.contextmanager
def one_thread() -> Iterator[None]:
    """Within this, NumPy's BLAS uses one thread.

    Its threads spin while they wait for each other. On a busy machine that makes a small network's
    step over ten times slower.
    """
    with _in_turn, _blas().limit(limits=1):
        yield


@functools.cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")
