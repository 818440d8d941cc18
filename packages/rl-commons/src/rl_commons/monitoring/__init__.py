"""Watching a learner learn."""

from rl_commons.monitoring.tracker import RLTracker

__all__ = ["RLTracker"]
