"""CPU time to solve CartPole-v1, beside Stable-Baselines3's DQN, which must be installed.

Both learners meet one referee. Every 1,024 steps it stops the clock and plays the greedy policy on
100 episodes; a mean of 475 ends the run. Imports and a warm-up are outside the clock for both.
A run that ends without 475 counts as endless if ours, and as the time that it took if theirs.
"""

import statistics
import sys
import time
from collections.abc import Callable

import gymnasium
import numpy as np
import torch
from stable_baselines3 import DQN

from rl_commons import DQNAgent, training

SEEDS, GOAL, EPISODES, CHECK_EVERY = range(5), 475, 100, 1024
BUDGET = 50_000  # RL Zoo's, and so ours.
WANTED_RATIO = 0.5

# CartPole-v1 in hyperparams/dqn.yml of https://github.com/DLR-RM/rl-baselines3-zoo
ZOO = {
    "learning_rate": 2.3e-3,
    "batch_size": 64,
    "buffer_size": 100_000,
    "learning_starts": 1000,
    "gamma": 0.99,
    "target_update_interval": 10,
    "train_freq": 256,
    "gradient_steps": 128,
    "exploration_fraction": 0.16,
    "exploration_final_eps": 0.04,
    "policy_kwargs": {"net_arch": [256, 256]},
}


class Referee:
    """Times one run, less its own work."""

    def __init__(self, seed: int, budget: int) -> None:
        self.seed, self.budget = seed, budget
        self.seconds, self.steps, self.solved = 0.0, 0, False
        self._envs = gymnasium.make_vec("CartPole-v1", EPISODES)
        self._started = time.process_time()

    def go_on(self, steps: int, act: Callable[[np.ndarray], np.ndarray]) -> bool:
        if steps // CHECK_EVERY > self.steps // CHECK_EVERY or steps >= self.budget:
            self.seconds += time.process_time() - self._started
            self.steps, self.solved = steps, self._mean_return(act) >= GOAL
            self._started = time.process_time()
        return not self.solved and steps < self.budget

    def _mean_return(self, act: Callable[[np.ndarray], np.ndarray]) -> float:
        states, _ = self._envs.reset(seed=10**6 + self.seed)
        playing, total = np.ones(EPISODES, bool), 0.0
        while playing.any():
            states, rewards, terminated, truncated, _ = self._envs.step(act(states))
            total += float(rewards[playing].sum())
            playing &= ~(terminated | truncated)
        return total / EPISODES


def theirs(referee: Referee) -> None:
    model = DQN("MlpPolicy", "CartPole-v1", seed=referee.seed, device="cpu", **ZOO)

    def act(states: np.ndarray) -> np.ndarray:
        return model.predict(states, deterministic=True)[0]

    model.learn(referee.budget, callback=lambda *_: referee.go_on(model.num_timesteps, act))


def ours(referee: Referee) -> None:
    """The defaults of `rl-commons train`, on the same Python CartPole that the peer steps."""
    envs = gymnasium.make_vec("CartPole-v1", 16, vectorization_mode="sync")
    agent, steps = DQNAgent(n_features=4, n_actions=2, seed=referee.seed), 0
    for count in training.learn(agent, envs, seed=16 * referee.seed):
        steps += count
        if not referee.go_on(steps, lambda states: agent.select_actions(states, explore=False)):
            return


def main() -> None:
    torch.set_num_threads(1)
    runs = {"rl-commons": ours, "Stable-Baselines3": theirs}
    seconds: dict[str, list[float]] = {name: [] for name in runs}
    for run in runs.values():
        run(Referee(0, 1300))
    for seed in SEEDS:
        for name, run in runs.items():
            run(referee := Referee(seed, BUDGET))
            seconds[name].append(referee.seconds if referee.solved or run is theirs else np.inf)
            verdict = "" if referee.solved else f", without reaching {GOAL}"
            print(
                f"seed {seed}  {name:18}{referee.seconds:6.1f} s{referee.steps:8,} steps{verdict}"
            )
    medians = {name: statistics.median(times) for name, times in seconds.items()}
    for name, median in medians.items():
        print(f"median  {name:18}{median:6.1f} s")
    ratio = medians["rl-commons"] / medians["Stable-Baselines3"]
    print(f"rl-commons takes {ratio:.2f} of the time")
    if ratio > WANTED_RATIO:
        sys.exit(f"that is more than {WANTED_RATIO}")


if __name__ == "__main__":
    main()
