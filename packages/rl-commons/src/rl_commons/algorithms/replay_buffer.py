"""A ring of the latest rows, sampled uniformly or in proportion to priority."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from proving_ground_schema import InputError
from rl_commons.core.batches import Ids, Singles

_MAX_BYTES = 2**30
_BLOCK = 32


class ReplayBuffer:
    """Named columns of a fixed capacity, in which a new row replaces the oldest.

    Args:
        capacity: The number of rows kept.
        columns: For each name, the shape and type of one row's entry.
    """

    def __init__(
        self, capacity: int, columns: Mapping[str, tuple[tuple[int, ...], DTypeLike]]
    ) -> None:
        row_bytes = sum(math.prod(shape) * np.dtype(t).itemsize for shape, t in columns.values())
        if capacity * row_bytes > _MAX_BYTES:
            raise InputError(
                f"{capacity:,} rows of {row_bytes:,} bytes are over the limit of "
                f"1 GB; at most {_MAX_BYTES // row_bytes:,} fit",
                key="buffer_size",
            )
        self.capacity = capacity
        self.added = 0
        self.columns = {
            name: np.zeros((capacity, *shape), dtype) for name, (shape, dtype) in columns.items()
        }

    def __len__(self) -> int:
        return min(self.added, self.capacity)

    def add(self, **rows: NDArray[Any] | list[float]) -> Ids:
        """Copy in some rows of every column, and give their places."""
        count = len(next(iter(rows.values())))
        kept = min(count, self.capacity)
        self.added += count
        places = np.arange(self.added - kept, self.added) % self.capacity
        for name, column in self.columns.items():
            column[places] = rows[name][count - kept :]
        return places

    def sample(self, count: int, generator: np.random.Generator) -> Ids:
        """The places of `count` rows, drawn with replacement."""
        return generator.integers(len(self), size=count)

    def take(self, places: Ids) -> dict[str, NDArray[Any]]:
        """Copies of the rows at `places`."""
        return {name: column.take(places, axis=0) for name, column in self.columns.items()}

    def arrays(self) -> dict[str, NDArray[Any]]:
        """Live views of the rows in use."""
        return {f"buffer.{name}": column[: len(self)] for name, column in self.columns.items()}


class PrioritizedBuffer(ReplayBuffer):
    """Prioritised replay (Schaul et al., 2016). A new row gets the highest priority so far.

    A draw picks a block of 32 rows by its total, then a row in it. That is two passes over a batch
    where a binary sum tree takes about 17. Totals are summed afresh, so they never drift.
    """

    def __init__(
        self, capacity: int, columns: Mapping[str, tuple[tuple[int, ...], DTypeLike]]
    ) -> None:
        super().__init__(capacity, columns)
        self._blocks = np.zeros((math.ceil(capacity / _BLOCK), _BLOCK))
        self._priorities = self._blocks.reshape(-1)
        self._totals = np.zeros(len(self._blocks))
        self._highest = np.ones(())

    def add(self, **rows: NDArray[Any] | list[float]) -> Ids:
        places = super().add(**rows)
        self.prioritize(places, self._highest)
        return places

    def sample(self, count: int, generator: np.random.Generator) -> Ids:
        outer, inner = generator.random((2, count))
        totals = self._totals.cumsum()
        blocks = totals.searchsorted(outer * totals[-1], side="right")
        within = self._blocks.take(blocks, axis=0).cumsum(axis=1)
        places: Ids = blocks * _BLOCK + (within > (inner * within[:, -1])[:, None]).argmax(axis=1)
        return places

    def prioritize(self, places: Ids, priorities: NDArray[np.floating]) -> None:
        """Give rows new priorities, which must be above 0."""
        self._priorities[places] = priorities
        self._highest[...] = priorities.max(initial=float(self._highest))
        blocks = places // _BLOCK
        self._totals[blocks] = self._blocks.take(blocks, axis=0).sum(axis=1)

    def importance(self, places: Ids, beta: float) -> Singles:
        """Weights, of at most 1, that undo the bias of these draws: fully when `beta` is 1."""
        priorities = self._priorities[places]
        weights: Singles = ((priorities.min() / priorities) ** beta).astype(np.float32)
        return weights

    def arrays(self) -> dict[str, NDArray[Any]]:
        return super().arrays() | {
            "priority.rows": self._priorities[: len(self)],
            "priority.totals": self._totals,
            "priority.highest": self._highest,
        }
