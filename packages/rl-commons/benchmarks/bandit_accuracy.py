"""How far rank-one updates drift from a direct solve: `python bandit_accuracy.py [STEPS]`."""

import sys

import numpy as np

from rl_commons import ContextualBandit

FEATURES, BATCH = 32, 10_000


def main(steps: str = "2000000") -> None:
    world = np.random.default_rng(0)
    rotation = np.linalg.qr(world.normal(size=(FEATURES, FEATURES)))[0]
    mixing, truth = np.logspace(-3, 3, FEATURES)[:, None] * rotation, world.normal(size=FEATURES)
    bandit = ContextualBandit(n_arms=1, n_features=FEATURES)
    # The reference is a QR factorisation of the prior's rows and all the data, beside the rewards.
    triangle = np.eye(FEATURES, FEATURES + 1)
    for _ in range(int(steps) // BATCH):
        states = world.normal(size=(BATCH, FEATURES)) @ mixing
        rewards = states @ truth + world.normal(size=BATCH)
        for state, reward in zip(states, rewards, strict=True):
            bandit.update(state, 0, reward)
        triangle = np.linalg.qr(np.vstack([triangle, np.column_stack([states, rewards])]), "r")
    exact = np.linalg.solve(triangle[:FEATURES, :FEATURES], triangle[:FEATURES, FEATURES])
    weights = bandit.to_checkpoint().arrays["weights"][0]
    error = np.linalg.norm(weights - exact) / np.linalg.norm(exact)
    print(f"relative error of the weights after {int(steps):,} updates: {error:.1e}")


if __name__ == "__main__":
    main(*sys.argv[1:])
