"""UCB1 (Auer et al., 2002) and Thompson sampling with normal posteriors, without features."""

import math
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from proving_ground_schema.files import validate
from rl_commons.algorithms import exploration
from rl_commons.algorithms.bandit import Bandit, BanditSettings
from rl_commons.core.values import Floats

_UNTRIED = 1e-100  # The evidence of an arm with no reward yet. Its deviation dwarfs all others.


class MultiArmedBandit(Bandit):
    """A bandit that keeps a mean reward for each arm. It ignores the state, so ``()`` will do.

    Arms with no reward yet are tried first.

    Args:
        n_arms: How many arms it starts with. Their ids count from 0.
        exploration: ``"ucb"`` takes the arm with the highest mean + `alpha` √(2 ln t / n), after
            n rewards of its own and t in all. ``"thompson"`` takes each arm with the chance that
            it would come first under normal noise of deviation `alpha` / √n.
        alpha: The standard deviation of a reward. The default is the most that rewards from 0 to
            1 can have; with 1, ``"ucb"`` is the textbook UCB1.
        epsilon: The share of decisions spread evenly over the allowed arms.
        forgetting: The share of all arms' evidence that fades with each update, so that 0.001
            remembers about the last 1,000. An arm that is left alone becomes uncertain again.
        seed: Makes the decisions repeatable.
    """

    kind = "multi_armed_bandit"

    def __init__(
        self,
        *,
        n_arms: int,
        exploration: Literal["ucb", "thompson"] = "ucb",
        alpha: float = 0.5,
        epsilon: float = 0.0,
        forgetting: float = 0.0,
        seed: int | None = None,
    ) -> None:
        given = {
            "n_arms": n_arms,
            "exploration": exploration,
            "alpha": alpha,
            "epsilon": epsilon,
            "forgetting": forgetting,
            "seed": seed,
        }
        super().__init__(validate(given, BanditSettings), None)
        self._means, self._counts = np.zeros(len(self._arms)), np.zeros(len(self._arms))

    def _estimate(self, features: Floats) -> tuple[Floats, Floats]:
        deviations = np.maximum(self._counts, _UNTRIED) ** -0.5
        if self._settings.exploration == "ucb":
            deviations *= math.sqrt(2 * math.log(max(self._counts.sum(), 2.0)))
        return self._means, deviations

    def _chances(self, means: Floats, deviations: Floats) -> list[float]:
        if (untried := deviations > 0.5 * _UNTRIED**-0.5).any():
            chances = exploration.highest(untried.tolist())
            return exploration.with_uniform(chances, self._settings.epsilon)
        return super()._chances(means, deviations)

    def _learn(self, features: Floats, slot: int, reward: float, weight: float) -> None:
        self._counts[slot] += weight
        self._means[slot] += weight / self._counts[slot] * (reward - self._means[slot])
        self._counts *= 1.0 - self._settings.forgetting

    def _add_slot(self) -> None:
        self._means, self._counts = np.append(self._means, 0.0), np.append(self._counts, 0.0)

    def _drop_slot(self, slot: int) -> None:
        self._means, self._counts = np.delete(self._means, slot), np.delete(self._counts, slot)

    def _arrays(self) -> dict[str, NDArray[Any]]:
        return {"means": self._means, "counts": self._counts}
