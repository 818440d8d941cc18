"""LinUCB (Li et al., 2010) and linear Thompson sampling (Agrawal and Goyal, 2013).

Each arm has a ridge regression of reward on features: weights ``w`` with covariance ``P``. What is
stored is a square root ``R`` with ``P = RᵀR``, updated by Potter's rank-one rule. It costs the same
as Sherman and Morrison's update of ``P``, but a variance is then a sum of squares, which rounding
cannot make negative.
"""

import math
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from proving_ground_schema.files import validate
from rl_commons.algorithms.bandit import Bandit, BanditSettings
from rl_commons.core.values import Floats

_MAX_VALUES = 2**26  # Arms × features², which is 512 MB.
_FORGOTTEN_AT_ONCE = 0.05


class _LinearSettings(BanditSettings):
    regularization: float = Field(ge=1e-6)


class ContextualBandit(Bandit):
    """A bandit whose reward is linear in the features, with separate weights for each arm.

    It adds no intercept: include a feature that is always 1. Features work best within about ±1.

    Args:
        n_arms: How many arms it starts with. Their ids count from 0.
        n_features: The length of a state.
        exploration: ``"ucb"`` takes the arm whose mean plus `alpha` standard deviations is
            highest. ``"thompson"`` takes each arm with the chance that it would come first if
            that many standard deviations of noise were added to every mean.
        alpha: How much to explore, in units of reward. The default is safe for rewards from 0
            to 1. Less learns faster when the features vary, but can settle on a wrong arm.
        epsilon: The share of decisions spread evenly over the allowed arms.
        forgetting: The share of all arms' evidence that fades with each update, so that 0.001
            remembers about the last 1,000. An arm that is left alone becomes uncertain again.
        regularization: The ridge penalty, which pulls weights towards 0. It never fades.
        seed: Makes the decisions repeatable.
    """

    kind = "contextual_bandit"
    _settings: _LinearSettings

    def __init__(
        self,
        *,
        n_arms: int,
        n_features: int,
        exploration: Literal["ucb", "thompson"] = "ucb",
        alpha: float = 1.0,
        epsilon: float = 0.0,
        forgetting: float = 0.0,
        regularization: float = 1.0,
        seed: int | None = None,
    ) -> None:
        given = {
            "n_arms": n_arms,
            "n_features": n_features,
            "exploration": exploration,
            "alpha": alpha,
            "epsilon": epsilon,
            "forgetting": forgetting,
            "regularization": regularization,
            "seed": seed,
        }
        super().__init__(validate(given, _LinearSettings))
        self._check_size(self._settings.n_arms)
        self._weights, self._roots = self._priors(self._settings.n_arms)

    def _estimate(self, features: Floats) -> tuple[Floats, Floats]:
        # One tall product, and `dot` rather than `@`: at this size, call overhead is the cost.
        whitened = self._roots.reshape(-1, features.size).dot(features).reshape(-1, features.size)
        return self._weights.dot(features), np.sqrt(np.vecdot(whitened, whitened))

    def _learn(self, features: Floats, slot: int, reward: float) -> None:
        root, weights = self._roots[slot], self._weights[slot]
        whitened = root.dot(features)
        shrink = 1.0 / (1.0 + float(whitened.dot(whitened)))
        direction = whitened.dot(root)
        weights += (shrink * (reward - float(weights.dot(features)))) * direction
        root -= (shrink / (1.0 + math.sqrt(shrink)) * whitened)[:, None].dot(direction[None])

        if rate := self._settings.forgetting:
            # Forgetting is cubic in the features, so it is done for many updates at once.
            period = max(1, int(_FORGOTTEN_AT_ONCE / max(rate, 1e-18)))
            if self._tally.updates % period == 0:
                self._forget((1.0 - rate) ** period)

    def _forget(self, kept: float) -> None:
        """Fade the evidence and not the prior: ``P⁻¹ ← kept P⁻¹ + (1 − kept) λ I``.

        Fading both would let ``P`` grow without bound along a feature that is always 0.
        """
        pull = (1.0 - kept) * self._settings.regularization
        roots = self._roots
        # Its eigenvalues lie between `kept` and 1, however ill-conditioned the data are.
        blend = kept * np.eye(roots.shape[1]) + pull * (roots @ roots.transpose(0, 2, 1))
        roots[...] = np.linalg.solve(np.linalg.cholesky(blend), roots)
        whitened = roots @ self._weights[:, :, None]
        self._weights -= pull * (whitened * roots).sum(axis=1)

    def _add_slot(self) -> None:
        self._check_size(len(self._weights) + 1)
        weights, roots = self._priors(1)
        self._weights = np.concatenate([self._weights, weights])
        self._roots = np.concatenate([self._roots, roots])

    def _drop_slot(self, slot: int) -> None:
        self._weights = np.delete(self._weights, slot, axis=0)
        self._roots = np.delete(self._roots, slot, axis=0)

    def _arrays(self) -> dict[str, NDArray[Any]]:
        return {"weights": self._weights, "roots": self._roots}

    def _priors(self, count: int) -> tuple[Floats, Floats]:
        size = self._settings.n_features
        root = np.eye(size) / math.sqrt(self._settings.regularization)
        return np.zeros((count, size)), np.tile(root, (count, 1, 1))

    def _check_size(self, n_arms: int) -> None:
        if (values := n_arms * self._settings.n_features**2) > _MAX_VALUES:
            raise ValueError(f"arms × features² is {values:,}, over the limit of {_MAX_VALUES:,}")
