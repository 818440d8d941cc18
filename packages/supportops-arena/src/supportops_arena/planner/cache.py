"""Solved tables, kept in the user's cache folder.

A file is a SHA-256 digest of its key and contents, then the tables as little-endian float32. It is
only ever a shortcut: one that is missing, damaged or impossible to write means solving again.
"""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import fields
from hashlib import sha256
from pathlib import Path

import numpy as np
from platformdirs import user_cache_path

from proving_ground_edges.env_file import variable
from proving_ground_schema import InputError
from proving_ground_schema.files import atomic_write
from supportops_arena.engine.rewards import REWARD_EVENTS
from supportops_arena.planner.solver import Problem, Table, solve

# Raise this when the solver's rules or the file's layout change.
CACHE_VERSION = 1
FILES_KEPT = 12
_DIGEST_BYTES = sha256().digest_size


def cache_folder() -> Path:
    """`SUPPORTOPS_CACHE_DIR`, or else the platform's cache folder."""
    return Path(variable("SUPPORTOPS_CACHE_DIR") or user_cache_path("supportops-arena"))


def solve_cached(problems: Sequence[Problem]) -> list[Table]:
    """Each problem's table, from the cache if it is there."""
    key = _key(problems)
    path = cache_folder() / f"plan-v{CACHE_VERSION}-{key.hex()[:32]}.f32"
    with suppress(OSError):
        stored = memoryview(path.read_bytes())
        if stored[:_DIGEST_BYTES] == _digest(key, stored[_DIGEST_BYTES:]):
            return _unpack(stored[_DIGEST_BYTES:], problems)
    tables = [solve(problem) for problem in problems]
    with suppress(OSError, InputError):
        _store(path, key, tables)
    return tables


def _key(problems: Sequence[Problem]) -> bytes:
    """Covers all that the solver reads, and so not the wording."""
    digest = sha256(repr((CACHE_VERSION, list(REWARD_EVENTS.values()))).encode())
    for problem in problems:
        for field in fields(problem):
            value = getattr(problem, field.name)
            for array in map(np.asarray, value if isinstance(value, tuple) else [value]):
                digest.update(repr(array.shape).encode() + array.tobytes())
    return digest.digest()


def _digest(key: bytes, contents: memoryview) -> bytes:
    digest = sha256(key)
    digest.update(contents)
    return digest.digest()


def _unpack(contents: memoryview, problems: Sequence[Problem]) -> list[Table]:
    ends = np.cumsum([math.prod(problem.shape) for problem in problems])
    parts = np.split(np.frombuffer(contents, "<f4"), ends[:-1])
    return [part.reshape(problem.shape) for part, problem in zip(parts, problems, strict=True)]


def _store(path: Path, key: bytes, tables: Sequence[Table]) -> None:
    contents = np.concatenate([table.ravel() for table in tables], dtype="<f4").data
    with atomic_write(path) as file:
        file.write(_digest(key, contents))
        file.write(contents)
    # Each edit of a pack's odds makes a new file, which would otherwise pile up.
    by_age = sorted(path.parent.glob("plan-v*.f32"), key=lambda file: file.stat().st_mtime)
    for stale in by_age[:-FILES_KEPT]:
        stale.unlink(missing_ok=True)
