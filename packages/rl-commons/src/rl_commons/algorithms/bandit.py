"""What all bandits share: arms that come and go, masks, and sampling with true propensities."""

import bisect
import dataclasses
import itertools
from abc import abstractmethod
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydantic import Field

from proving_ground_schema.files import Config, validate
from rl_commons.algorithms import exploration
from rl_commons.algorithms.tally import Tally
from rl_commons.checkpoints import Checkpoint
from rl_commons.core import RLAction, RLAgent, RLReward, RLState
from rl_commons.core.batches import ids_of, numbers_of
from rl_commons.core.values import Floats, action_of, features_of, mask_of, reward_of

MAX_ARMS = 10_000


class BanditSettings(Config):
    """The settings of every bandit; `ContextualBandit` explains them."""

    n_arms: int = Field(ge=1, le=MAX_ARMS)
    exploration: Literal["ucb", "thompson"]
    alpha: float = Field(ge=0, le=1e12)
    epsilon: float = Field(ge=0, le=1)
    forgetting: float = Field(ge=0, le=0.5)
    seed: int | None = Field(ge=0)


class Bandit(RLAgent):
    """A bandit. A subclass says what it expects of each arm, and how sure it is.

    The subclass keeps one *slot* for each active arm, in order of id. Retiring an arm frees its
    slot; only its entry in masks and probabilities stays. With `n_features` None, a state may have
    any length.
    """

    def __init__(self, settings: BanditSettings, n_features: int | None) -> None:
        self._settings = settings
        self._n_features = n_features
        self._generator = exploration.own_generator(settings.seed)
        self._n_ids = settings.n_arms
        self._arms = list(range(settings.n_arms))
        self._pulls = dict.fromkeys(range(settings.n_arms), 0)
        self._tally = Tally()

    @abstractmethod
    def _estimate(self, features: Floats) -> tuple[Floats, Floats]:
        """Each slot's expected reward, and the standard deviation of that estimate."""

    @abstractmethod
    def _learn(self, features: Floats, slot: int, reward: float, weight: float) -> None:
        """Take in one checked observation, which counts as `weight` of them."""

    @abstractmethod
    def _add_slot(self) -> None:
        """Append a slot that knows nothing."""

    @abstractmethod
    def _drop_slot(self, slot: int) -> None:
        """Remove a slot."""

    @abstractmethod
    def _arrays(self) -> dict[str, NDArray[Any]]:
        """The live arrays that hold what was learned."""

    @property
    def arms(self) -> tuple[int, ...]:
        """The ids of the arms that can be chosen."""
        return tuple(self._arms)

    def add_arm(self) -> int:
        """Add an arm and return its id, which no arm had before. Masks grow by one entry."""
        if len(self._arms) == MAX_ARMS:
            raise ValueError(f"a bandit has at most {MAX_ARMS:,} active arms")
        self._add_slot()
        arm = self._n_ids
        self._n_ids += 1
        self._arms.append(arm)
        self._pulls[arm] = 0
        return arm

    def retire_arm(self, arm: int) -> None:
        """Never choose `arm` again. It keeps its entry in masks; late rewards are dropped."""
        if action_of(arm, self._n_ids) not in self._pulls:
            raise ValueError(f"arm {arm} is already retired")
        if len(self._arms) == 1:
            raise ValueError(f"arm {arm} is the last one; add another before retiring it")
        slot = bisect.bisect_left(self._arms, arm)
        self._drop_slot(slot)
        del self._arms[slot]
        del self._pulls[arm]

    def select_action(
        self, state: RLState | ArrayLike, *, mask: ArrayLike | None = None, explore: bool = True
    ) -> RLAction:
        means, deviations = self._estimate(features_of(state, self._n_features))
        arms = self._arms
        if mask is not None:
            allowed = mask_of(mask, self._n_ids).take(arms)
            arms = list(itertools.compress(arms, allowed.tolist()))
            means, deviations = means[allowed], deviations[allowed]
            if not arms:
                raise ValueError("the mask allows no active arm")

        greedy = arms[means.argmax()]
        if not explore:
            return RLAction(greedy, 1.0, tuple(exploration.scatter([1.0], [greedy], self._n_ids)))

        own = exploration.with_uniform(
            self._chances(arms, means, deviations), self._settings.epsilon
        )
        chances = tuple(exploration.scatter(own, arms, self._n_ids))
        certain = 1.0 in chances  # As is usual for UCB, which then needs no draw.
        arm = chances.index(1.0) if certain else exploration.draw(chances, self._generator)
        self._pulls[arm] += 1
        self._tally.decisions += 1
        self._tally.explored += arm != greedy
        return RLAction(arm, chances[arm], chances)

    def update(
        self,
        state: RLState | ArrayLike,
        action: RLAction | int,
        reward: RLReward | float,
        *,
        next_state: RLState | ArrayLike | None = None,
        next_mask: ArrayLike | None = None,
        terminated: bool = False,
    ) -> None:
        features = features_of(state, self._n_features)
        arm, value = action_of(action, self._n_ids), reward_of(reward)
        if next_state is not None:
            features_of(next_state, self._n_features)
        if next_mask is not None:
            mask_of(next_mask, self._n_ids)
        self._observe(features, arm, value, 1.0)

    def warm_start(
        self,
        states: ArrayLike | None,
        actions: ArrayLike,
        rewards: ArrayLike,
        *,
        probabilities: ArrayLike | None = None,
    ) -> None:
        """Learn from logged decisions, oldest first. One bad row refuses them all.

        They count as ``updates`` and not as ``decisions``.

        Args:
            states: The features of each row. A context-free bandit ignores them.
            actions: The arm that each row took.
            rewards: What it earned.
            probabilities: The chance with which that arm was taken. Give them if the logging
                policy saw more than this bandit does: rows are then weighted by their inverses,
                scaled so that an arm's rows add up to their effective sample size.
        """
        values = numbers_of("rewards", rewards, (None,))
        rows = len(values)
        arms = ids_of(actions, rows, self._n_ids)
        features = np.zeros((rows, 0))
        if rows and self._n_features is not None:
            features = numbers_of("states", states, (rows, self._n_features))
        weights = np.ones(rows)
        if probabilities is not None:
            chances = numbers_of("probabilities", probabilities, (rows,))
            if (wrong := (chances < 1e-12) | (chances > 1)).any():
                row = wrong.argmax()
                raise ValueError(f"probabilities[{row}] is {chances[row]}; expected 1e-12 to 1")
            weights /= chances
            weights *= np.bincount(arms, weights)[arms] / np.bincount(arms, weights**2)[arms]
        for logged in zip(features, arms.tolist(), values.tolist(), weights.tolist(), strict=True):
            self._observe(*logged)

    def get_metrics(self) -> dict[str, Any]:
        """Counts and averages so far; an average of nothing is None.

        ``exploration_rate`` is the share of ``decisions`` that were not for the arm with the
        highest expected reward, ``mean_reward`` is over ``updates``, and ``pulls`` counts the
        decisions for each active arm.
        """
        return self._tally.metrics() | {"pulls": {str(arm): n for arm, n in self._pulls.items()}}

    def to_checkpoint(self) -> Checkpoint:
        settings = self._settings.model_dump(mode="json") | {"n_arms": len(self._arms)}
        state = {
            "generator": self._generator.bit_generator.state,
            "n_ids": self._n_ids,
            "pulls": list(self._pulls.items()),
            "tally": dataclasses.asdict(self._tally),
        }
        arrays = {name: array.copy() for name, array in self._arrays().items()}
        return Checkpoint(self.kind, settings, state, arrays)

    @classmethod
    def from_checkpoint(cls, checkpoint: Checkpoint) -> Self:
        bandit, state = cls(**checkpoint.settings), checkpoint.state
        bandit._generator.bit_generator.state = state["generator"]
        bandit._tally = validate(state["tally"], Tally)
        bandit._restore(checkpoint)
        bandit._n_ids = int(state["n_ids"])
        bandit._pulls = {action_of(arm, bandit._n_ids): int(n) for arm, n in state["pulls"]}
        if len(bandit._pulls) != len(bandit._arms):
            raise ValueError("its arms and its arrays differ in number")
        bandit._arms = sorted(bandit._pulls)
        return bandit

    def _restore(self, checkpoint: Checkpoint) -> None:
        checkpoint.copy_into(self._arrays())

    def _observe(self, features: Floats, arm: int, reward: float, weight: float) -> None:
        if arm in self._pulls:
            self._tally.updates += 1
            self._tally.total_reward += reward
            self._learn(features, bisect.bisect_left(self._arms, arm), reward, weight)

    def _chances(self, arms: list[int], means: Floats, deviations: Floats) -> list[float]:
        """The probability of each of `arms`, before uniform exploration is mixed in."""
        settings = self._settings
        if settings.exploration == "ucb":
            return exploration.highest((means + settings.alpha * deviations).tolist())
        return exploration.thompson(means, settings.alpha * deviations)
