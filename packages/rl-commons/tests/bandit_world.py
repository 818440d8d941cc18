"""Arms that pay 1 at fixed rates, whatever the state."""

import numpy as np

ONE = [1.0]


def pull(bandit, rates, steps, seed=0):
    world, arms = np.random.default_rng(seed), []
    for _ in range(steps):
        action = bandit.select_action(ONE)
        bandit.update(ONE, action, float(world.random() < rates[action.action_id]))
        arms.append(action.action_id)
    return np.array(arms)
