"""A bandit learns which of three simulated caches suits a request, then meets a better fourth."""

import numpy as np

from rl_commons import ContextualBandit

# Each cache's hit rate is linear in [1, the request's size].
HIT_RATES = np.array([[0.8, -0.6], [0.2, 0.6], [0.4, 0.0], [0.9, 0.0]])
world = np.random.default_rng(0)
bandit = ContextualBandit(n_arms=3, n_features=2, seed=0)


def serve(requests: int) -> None:
    for size in world.random(requests):
        state = [1.0, size]
        action = bandit.select_action(state)
        bandit.update(state, action, float(world.random() < HIT_RATES[action.action_id] @ state))
    for size in 0.1, 0.9:
        print(f"size {size}: cache {bandit.select_action([1.0, size], explore=False).action_id}")


serve(2000)
print(f"added cache {bandit.add_arm()}")
serve(2000)
