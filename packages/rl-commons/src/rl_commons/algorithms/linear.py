"""LinUCB (Li et al., 2010) and linear Thompson sampling (Agrawal and Goyal, 2013)."""

from typing import Any, Literal

from numpy.typing import NDArray
from pydantic import Field

from proving_ground_schema.files import validate
from rl_commons.algorithms.bandit import Bandit, BanditSettings
from rl_commons.algorithms.ridge import Ridges
from rl_commons.core.values import Floats

_FORGOTTEN_AT_ONCE = 0.05


class _LinearSettings(BanditSettings):
    n_features: int = Field(ge=1)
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
        settings = validate(given, _LinearSettings)
        super().__init__(settings, settings.n_features)
        self._ridges = Ridges(settings.n_arms, settings.n_features, settings.regularization)

    def _estimate(self, features: Floats) -> tuple[Floats, Floats]:
        return self._ridges.estimate(features)

    def _learn(self, features: Floats, slot: int, reward: float, weight: float) -> None:
        self._ridges.learn(features, slot, reward, weight)
        if rate := self._settings.forgetting:
            # Forgetting is cubic in the features, so it is done for many updates at once.
            period = max(1, int(_FORGOTTEN_AT_ONCE / max(rate, 1e-18)))
            if self._tally.updates % period == 0:
                self._ridges.forget((1.0 - rate) ** period)

    def _add_slot(self) -> None:
        self._ridges.add_slot()

    def _drop_slot(self, slot: int) -> None:
        self._ridges.drop_slot(slot)

    def _arrays(self) -> dict[str, NDArray[Any]]:
        return self._ridges.arrays()
