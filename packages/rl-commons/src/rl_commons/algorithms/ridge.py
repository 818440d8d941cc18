"""A ridge regression of reward on features for each arm: weights ``w`` with covariance ``P``.

What is stored is a square root ``R`` with ``P = RᵀR``, updated by Potter's rank-one rule. It costs
the same as Sherman and Morrison's update of ``P``, but a variance is then a sum of squares, which
rounding cannot make negative.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rl_commons.core.values import Floats

_MAX_VALUES = 2**26  # Arms × features², which is 512 MB.


class Ridges:
    """One regression for each of `count` slots, on `size` features, with the same `penalty`."""

    def __init__(self, count: int, size: int, penalty: float) -> None:
        self._size, self._penalty = size, penalty
        self._check_size(count)
        self._blocks = self._priors(count)
        self._in_root = np.append(np.ones(size), 0.0)

    def estimate(self, features: Floats) -> tuple[Floats, Floats]:
        """Each slot's expected reward, and the standard deviation of that estimate."""
        # One tall product, and `dot` rather than `@`: at this size, call overhead is the cost.
        products = self._blocks.reshape(-1, self._size).dot(features).reshape(-1, self._size + 1)
        return products[:, -1], np.sqrt((products * products).dot(self._in_root))

    def learn(self, features: Floats, slot: int, reward: float, weight: float) -> None:
        """Take in one observation, which counts as `weight` of them."""
        block = self._blocks[slot]
        whitened = block.dot(features)
        error, whitened[-1] = reward - whitened.item(-1), 0.0
        shrink = 1.0 / (1.0 + weight * float(whitened.dot(whitened)))
        direction, gain = whitened.dot(block), weight * shrink
        # The root and the weights both move along `direction`, so one outer product updates both.
        whitened *= -gain / (1.0 + math.sqrt(shrink))
        whitened[-1] = gain * error
        block += whitened[:, None].dot(direction[None])

    def refit(self, features: Floats, slot: int, rewards: Floats, weights: Floats) -> None:
        """Replace all that a slot knows by these rows."""
        size = self._size
        prior = math.sqrt(self._penalty) * np.eye(size, size + 1)
        rows = np.column_stack([features, rewards]) * np.sqrt(weights)[:, None]
        # QR, since the normal equations square the condition number and can then be singular.
        triangle = np.asarray(np.linalg.qr(np.vstack([prior, rows]), mode="r"))
        inverse = np.linalg.inv(triangle[:size, :size])
        self._blocks[slot] = np.vstack([inverse.T, inverse.dot(triangle[:size, size])])

    def forget(self, kept: float) -> None:
        """Fade the evidence and not the prior: ``P⁻¹ ← kept P⁻¹ + (1 − kept) λ I``.

        Fading both would let ``P`` grow without bound along a feature that is always 0.
        """
        pull = (1.0 - kept) * self._penalty
        roots, weights = self._blocks[:, :-1], self._blocks[:, -1]
        # Its eigenvalues lie between `kept` and 1, however ill-conditioned the data are.
        blend = kept * np.eye(self._size) + pull * (roots @ roots.transpose(0, 2, 1))
        roots[...] = np.linalg.solve(np.linalg.cholesky(blend), roots)
        whitened = roots @ weights[:, :, None]
        weights -= pull * (whitened * roots).sum(axis=1)

    def add_slot(self) -> None:
        """Append a slot that knows nothing."""
        self._check_size(len(self._blocks) + 1)
        self._blocks = np.concatenate([self._blocks, self._priors(1)])

    def drop_slot(self, slot: int) -> None:
        """Remove a slot."""
        self._blocks = np.delete(self._blocks, slot, axis=0)

    def arrays(self) -> dict[str, NDArray[Any]]:
        """The live arrays that hold what was learned."""
        return {"weights": self._blocks[:, -1], "roots": self._blocks[:, :-1]}

    def _priors(self, count: int) -> Floats:
        """A block for each slot: its root, with its weights as one more row."""
        block = np.eye(self._size + 1, self._size) / math.sqrt(self._penalty)
        return np.tile(block, (count, 1, 1))

    def _check_size(self, count: int) -> None:
        if (values := count * self._size**2) > _MAX_VALUES:
            raise ValueError(f"arms × features² is {values:,}, over the limit of {_MAX_VALUES:,}")
