"""CPU time to decide and learn, beside Vowpal Wabbit's Python binding, which must be installed."""

import random
import statistics
import sys
import time
from collections.abc import Iterable

import numpy as np
import vowpalwabbit

from rl_commons import ContextualBandit

ARMS, FEATURES, STEPS, ROUNDS = 8, 32, 3000, 7
WANTED_RATIO = 5
TEMPLATE = "shared |s " + " ".join(f"f{slot}:%.4f" for slot in range(FEATURES))

world = np.random.default_rng(0)
STATES = world.normal(size=(STEPS, FEATURES)) / FEATURES**0.5
REWARDS = (STATES @ world.normal(size=(FEATURES, ARMS)) > 0).astype(float).tolist()


def ours(exploration: str) -> None:
    bandit = ContextualBandit(n_arms=ARMS, n_features=FEATURES, exploration=exploration, seed=0)
    for state, rewards in zip(STATES, REWARDS, strict=True):
        action = bandit.select_action(state)
        bandit.update(state, action, rewards[action.action_id])


def as_text(state: np.ndarray) -> str:
    return TEMPLATE % tuple(state.tolist())


def theirs(contexts: Iterable[str]) -> None:
    workspace = vowpalwabbit.Workspace("--cb_explore_adf -q sa --quiet")
    arms, dice = [f"|a arm{arm}" for arm in range(ARMS)], random.Random(0)
    for context, rewards in zip(contexts, REWARDS, strict=True):
        lines = [context, *arms]
        chances = workspace.predict(lines)
        [arm] = dice.choices(range(ARMS), chances)
        lines[arm + 1] = f"0:{-rewards[arm]}:{chances[arm]} {arms[arm]}"
        workspace.learn(lines)
    workspace.finish()


def main() -> None:
    texts = [as_text(state) for state in STATES]
    runs = {
        "ucb": lambda: ours("ucb"),
        "thompson": lambda: ours("thompson"),
        # From the same arrays as ours, which it must be given as text.
        "vowpal": lambda: theirs(map(as_text, STATES)),
        "vowpal, text ready": lambda: theirs(texts),
    }
    seconds: dict[str, list[float]] = {name: [] for name in runs}
    for _ in range(ROUNDS):
        for name, run in runs.items():
            start = time.process_time()
            run()
            seconds[name].append((time.process_time() - start) / STEPS)
    medians = {name: statistics.median(times) for name, times in seconds.items()}
    for name, median in medians.items():
        print(f"{name:19}{median * 1e6:6.0f} µs{medians['vowpal'] / median:6.1f} × as fast")
    if medians["vowpal"] < WANTED_RATIO * medians["ucb"]:
        sys.exit(f"UCB is less than {WANTED_RATIO} times as fast")


if __name__ == "__main__":
    main()
