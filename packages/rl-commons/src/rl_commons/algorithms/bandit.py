"""What all bandits share: arms that come and go, masks, and sampling with true propensities."""

import bisect
import dataclasses
import itertools
from abc import abstractmethod
from typing import Any, Literal, Self

from numpy.typing import ArrayLike, NDArray
from pydantic import Field

from proving_ground_schema.files import Config, validate
from rl_commons.algorithms import exploration
from rl_commons.checkpoints import Checkpoint
from rl_commons.core import RLAction, RLAgent, RLReward, RLState
from rl_commons.core.values import Floats, action_of, features_of, mask_of, reward_of

MAX_ARMS = 10_000


class BanditSettings(Config):
    """The settings of every bandit; `ContextualBandit` explains them."""

    n_arms: int = Field(ge=1, le=MAX_ARMS)
    n_features: int = Field(ge=1)
    exploration: Literal["ucb", "thompson"]
    alpha: float = Field(ge=0, le=1e12)
    epsilon: float = Field(ge=0, le=1)
    forgetting: float = Field(ge=0, le=0.5)
    seed: int | None = Field(ge=0)


@dataclasses.dataclass
class _Tally:
    decisions: int = 0
    explored: int = 0
    updates: int = 0
    total_reward: float = 0.0


class Bandit(RLAgent):
    """A bandit. A subclass says what it expects of each arm, and how sure it is.

    The subclass keeps one *slot* for each active arm, in order of id. Retiring an arm frees its
    slot, so that a long-lived bandit pays nothing for the arms that it once had.
    """

    def __init__(self, settings: BanditSettings) -> None:
        self._settings = settings
        self._generator = exploration.own_generator(settings.seed)
        self._n_ids = settings.n_arms
        self._arms = list(range(settings.n_arms))
        self._pulls = dict.fromkeys(range(settings.n_arms), 0)
        self._tally = _Tally()

    @abstractmethod
    def _estimate(self, features: Floats) -> tuple[Floats, Floats]:
        """Each slot's expected reward, and the standard deviation of that estimate."""

    @abstractmethod
    def _learn(self, features: Floats, slot: int, reward: float) -> None:
        """Take in one checked observation."""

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
        means, deviations = self._estimate(features_of(state, self._settings.n_features))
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

        chances = tuple(exploration.scatter(self._chances(means, deviations), arms, self._n_ids))
        arm = exploration.draw(chances, self._generator)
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
        features = features_of(state, self._settings.n_features)
        arm, value = action_of(action, self._n_ids), reward_of(reward)
        if next_state is not None:
            features_of(next_state, self._settings.n_features)
        if next_mask is not None:
            mask_of(next_mask, self._n_ids)
        if arm in self._pulls:
            self._tally.updates += 1
            self._tally.total_reward += value
            self._learn(features, bisect.bisect_left(self._arms, arm), value)

    def get_metrics(self) -> dict[str, Any]:
        """Counts and averages so far; an average of nothing is None.

        ``exploration_rate`` is the share of ``decisions`` that were not for the arm with the
        highest expected reward, ``mean_reward`` is over ``updates``, and ``pulls`` counts the
        decisions for each active arm.
        """
        tally = self._tally
        return {
            "decisions": tally.decisions,
            "updates": tally.updates,
            "exploration_rate": tally.explored / tally.decisions if tally.decisions else None,
            "mean_reward": tally.total_reward / tally.updates if tally.updates else None,
            "pulls": {str(arm): pulls for arm, pulls in self._pulls.items()},
        }

    def to_checkpoint(self) -> Checkpoint:
        settings = self._settings.model_dump() | {"n_arms": len(self._arms)}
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
        checkpoint.copy_into(bandit._arrays())
        bandit._generator.bit_generator.state = state["generator"]
        bandit._tally = validate(state["tally"], _Tally)
        bandit._n_ids = int(state["n_ids"])
        bandit._pulls = {action_of(arm, bandit._n_ids): int(n) for arm, n in state["pulls"]}
        if len(bandit._pulls) != len(bandit._arms):
            raise ValueError("its arms and its arrays differ in number")
        bandit._arms = sorted(bandit._pulls)
        return bandit

    def _chances(self, means: Floats, deviations: Floats) -> list[float]:
        settings = self._settings
        if settings.exploration == "ucb":
            chances = exploration.highest((means + settings.alpha * deviations).tolist())
        else:
            chances = exploration.thompson(means, settings.alpha * deviations)
        return exploration.with_uniform(chances, settings.epsilon)
