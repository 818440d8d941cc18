"""A real bandit on a made-up problem, for trying the dashboard without a run of one's own."""

import time

import numpy as np

from rl_commons.algorithms import ContextualBandit
from rl_commons.monitoring import RLTracker

DECISIONS = 6000

_ARMS = ("A", "B", "C", "D", "E")
_FEATURES = 40
_NOISE = 0.15
_BURST = 10  # Decisions between pauses.


class GeneratedRun:
    """Each arm's reward is a noisy linear function of the context, which the bandit must learn.

    The baseline always takes the first arm, which is the best on average.
    """

    def __init__(self, seed: int) -> None:
        self._generator = np.random.default_rng([seed, 1])
        self._bandit = ContextualBandit(
            n_arms=len(_ARMS),
            n_features=_FEATURES + 1,
            exploration="thompson",
            alpha=0.3,
            seed=seed,
        )
        self.tracker = RLTracker(
            self._bandit,
            name="A bandit on a generated problem",
            arms=[f"arm {letter}" for letter in _ARMS],
            baseline="best single arm",
        )

    def play(self, seconds: float = 0.0) -> None:
        """Make every decision, spread over `seconds`."""
        slopes = self._generator.normal(0, 0.2 / _FEATURES**0.5, (len(_ARMS), _FEATURES))
        weights = np.column_stack([np.linspace(0.55, 0.35, len(_ARMS)), slopes])
        with self.tracker as tracker:
            for decision in range(1, DECISIONS + 1):
                context = np.append(1.0, self._generator.normal(size=_FEATURES))
                rewards = self._generator.normal(weights @ context, _NOISE)
                action = self._bandit.select_action(context)
                self._bandit.update(context, action, rewards[action.action_id])
                tracker.record(action, rewards[action.action_id])
                tracker.record_baseline(rewards[0])
                if decision % _BURST == 0:
                    time.sleep(seconds * _BURST / DECISIONS)
