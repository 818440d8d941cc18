"""UCB1 (Auer et al., 2002) and Thompson sampling with normal posteriors, without features."""

import itertools
import math
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from proving_ground_schema.files import validate
from rl_commons.algorithms.bandit import Bandit, BanditSettings
from rl_commons.core.values import Floats

_LEAST = 1e-12  # Evidence fades no further, so that a count of 0 means no reward yet.


class MultiArmedBandit(Bandit):
    """A bandit that keeps a mean reward for each arm. It ignores the state, so ``()`` will do.

    Arms with no reward yet are tried first. While its first reward is awaited, an arm that was
    chosen k times gets a chance of 1 / (k + 1), so that late rewards do not give it all traffic.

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
        deviations = np.maximum(self._counts, _LEAST) ** -0.5
        if self._settings.exploration == "ucb":
            deviations *= math.sqrt(2 * math.log(max(self._counts.sum(), 2.0)))
        # An arm with no reward is never the one that looks best, whatever the rewards' sign.
        return np.where(self._counts > 0, self._means, -np.inf), deviations

    def _chances(self, arms: list[int], means: Floats, deviations: Floats) -> list[float]:
        if (tried := np.isfinite(means)).all():
            return super()._chances(arms, means, deviations)
        chances = ~tried / (1.0 + np.array([self._pulls[arm] for arm in arms]))
        if tried.any() and (rest := 1 - chances.sum()) > 0:
            known = list(itertools.compress(arms, tried))
            chances[tried] = rest * np.array(
                super()._chances(known, means[tried], deviations[tried])
            )
        shares: list[float] = (chances / chances.sum()).tolist()
        return shares

    def _learn(self, features: Floats, slot: int, reward: float, weight: float) -> None:
        self._counts[slot] += weight
        self._means[slot] += weight / self._counts[slot] * (reward - self._means[slot])
        self._counts[self._counts > _LEAST] *= 1.0 - self._settings.forgetting

    def _add_slot(self) -> None:
        self._means, self._counts = np.append(self._means, 0.0), np.append(self._counts, 0.0)

    def _drop_slot(self, slot: int) -> None:
        self._means, self._counts = np.delete(self._means, slot), np.delete(self._counts, slot)

    def _arrays(self) -> dict[str, NDArray[Any]]:
        return {"means": self._means, "counts": self._counts}
