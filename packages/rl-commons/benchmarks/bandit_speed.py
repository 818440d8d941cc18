"""CPU time to decide and learn, beside Vowpal Wabbit's Python binding, which must be installed."""

import statistics
import sys
import time

import numpy as np
import vowpalwabbit

from rl_commons import ContextualBandit

ARMS, FEATURES, STEPS, ROUNDS = 8, 32, 3000, 7
WANTED_RATIO = 5

world = np.random.default_rng(0)
STATES = world.normal(size=(STEPS, FEATURES)) / FEATURES**0.5
REWARDS = (STATES @ world.normal(size=(FEATURES, ARMS)) > 0).astype(float).tolist()


def ours(exploration: str) -> None:
    bandit = ContextualBandit(n_arms=ARMS, n_features=FEATURES, exploration=exploration, seed=0)
    for state, rewards in zip(STATES, REWARDS, strict=True):
        action = bandit.select_action(state)
        bandit.update(state, action, rewards[action.action_id])


def theirs() -> None:
    """Its input is text, so writing that text is part of a call."""
    workspace = vowpalwabbit.Workspace("--cb_explore_adf -q sa --quiet")
    arms = [f"|a arm{arm}" for arm in range(ARMS)]
    for state, rewards in zip(STATES, REWARDS, strict=True):
        shared = " ".join(f"f{slot}:{value:.4f}" for slot, value in enumerate(state.tolist()))
        lines = [f"shared |s {shared}", *arms]
        chances = workspace.predict(lines)
        arm = min(int(np.searchsorted(np.cumsum(chances), world.random())), ARMS - 1)
        lines[arm + 1] = f"0:{-rewards[arm]}:{chances[arm]} {arms[arm]}"
        workspace.learn(lines)
    workspace.finish()


def main() -> None:
    runs = {"ucb": lambda: ours("ucb"), "thompson": lambda: ours("thompson"), "vowpal": theirs}
    seconds: dict[str, list[float]] = {name: [] for name in runs}
    for _ in range(ROUNDS):
        for name, run in runs.items():
            start = time.process_time()
            run()
            seconds[name].append((time.process_time() - start) / STEPS)
    medians = {name: statistics.median(times) for name, times in seconds.items()}
    for name, median in medians.items():
        print(f"{name:9}{median * 1e6:6.0f} µs{medians['vowpal'] / median:6.1f} × as fast")
    if medians["vowpal"] < WANTED_RATIO * medians["ucb"]:
        sys.exit(f"UCB is less than {WANTED_RATIO} times as fast")


if __name__ == "__main__":
    main()
