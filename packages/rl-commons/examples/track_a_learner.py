"""A bandit serves simulated traffic, a tenth of which is held out for the baseline."""

import numpy as np

from rl_commons import ContextualBandit, RLTracker

CLICK_RATES = {"current": 0.30, "short": 0.25, "bold": 0.50}
rates = list(CLICK_RATES.values())
world = np.random.default_rng(0)
bandit = ContextualBandit(n_arms=len(rates), n_features=1, seed=0)

# With path="run.json", `rl-commons dashboard run.json` shows this as it happens.
with RLTracker(bandit, name="headlines", arms=list(CLICK_RATES), baseline="current") as tracker:
    for visit in range(1, 20_001):
        if world.random() < 0.1:
            tracker.record_baseline(world.random() < rates[0])
        else:
            action = bandit.select_action([1.0])
            clicked = world.random() < rates[action.action_id]
            bandit.update([1.0], action, clicked)
            tracker.record(action, clicked)
        if visit in (1000, 5000, 20_000):
            gain = tracker.summary()["gain"]
            print(
                f"{visit:6,} visits: {gain['mean']:+.3f} [{gain['low']:+.3f}, {gain['high']:+.3f}]"
            )
