"""Playing a vector env: to learn from it, or to score a policy on it."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray

from proving_ground_schema import Estimate
from rl_commons.algorithms import DQNAgent
from rl_commons.core.batches import Ids
from rl_commons.monitoring import RLTracker
from rl_commons.training.envs import Envs, Player

_STEPS_IF_UNLIMITED = 1000


class Policy(Protocol):
    """Anything that picks an action for each row of states."""

    def select_actions(self, states: ArrayLike, *, masks: ArrayLike) -> Ids: ...


@dataclass(frozen=True)
class Evaluation:
    """How a policy did.

    Attributes:
        returns: The undiscounted return of each episode.
        unfinished: How many episodes were cut short. They count with what they had earned.
    """

    returns: NDArray[np.float64]
    unfinished: int

    @property
    def mean_return(self) -> Estimate:
        """Their mean, with an interval over episodes."""
        return Estimate.of_mean(self.returns)


def learn(
    agent: DQNAgent, envs: Envs, *, seed: int | None = None, tracker: RLTracker | None = None
) -> Iterator[int]:
    """Reset `envs`, then act and learn for as long as the caller iterates.

    After each step of the vector env, it yields the number of transitions learned from. The step
    in which an env only resets is not one, and a truncated episode does not count as terminated.

    Args:
        agent: The learner.
        envs: Any vector env with discrete actions. Masks come from ``info["action_mask"]``.
        seed: For the reset.
        tracker: An episodic one, which is told of every decision and episode.
    """
    player = Player(envs, seed)
    while True:
        states = player.states
        actions = agent.select_actions(states, masks=player.masks)
        steps = player.step(actions)
        agent.update_batch(
            states,
            actions,
            steps.rewards,
            next_states=steps.next_states,
            next_masks=steps.next_masks,
            terminated=steps.terminated,
        )
        if tracker:
            tracker.record_batch(actions, steps.rewards)
            for total in steps.returns.tolist():
                tracker.record_episode(total)
        yield len(actions)


def evaluate(
    policy: Policy, envs: Envs, *, seed: int | None = None, max_steps: int | None = None
) -> Evaluation:
    """Play one episode in each of `envs`. The first few to end would favour short episodes.

    Args:
        policy: Such as ``agent.policy()``.
        envs: As for `learn`.
        seed: For the reset.
        max_steps: Where to cut an episode. By default the env's own limit, or else 1,000.
    """
    own_limit = envs.spec and (
        envs.spec.kwargs.get("max_episode_steps") or envs.spec.max_episode_steps
    )
    player = Player(envs, seed)
    returns = np.full(envs.num_envs, np.nan)
    playing = np.ones(envs.num_envs, np.bool_)
    for _ in range(max_steps or own_limit or _STEPS_IF_UNLIMITED):
        steps = player.step(policy.select_actions(player.states, masks=player.masks))
        first = playing[steps.ended_envs]
        returns[steps.ended_envs[first]] = steps.returns[first]
        playing[steps.ended_envs] = False
        if not playing.any():
            break
    return Evaluation(np.where(playing, player.returns, returns), int(playing.sum()))
