"""The counts behind every learner's metrics."""

from dataclasses import dataclass
from typing import Any


@dataclass
class Tally:
    """`explored` counts the decisions that were not for the action that looked best."""

    decisions: int = 0
    explored: int = 0
    updates: int = 0
    total_reward: float = 0.0

    def metrics(self) -> dict[str, Any]:
        """The four that every learner reports. An average of nothing is None."""
        return {
            "decisions": self.decisions,
            "updates": self.updates,
            "exploration_rate": self.explored / self.decisions if self.decisions else None,
            "mean_reward": self.total_reward / self.updates if self.updates else None,
        }


def smoothed(average: float | None, value: float) -> float:
    """A moving average of about the last 20 values."""
    return value if average is None else average + 0.05 * (value - average)
