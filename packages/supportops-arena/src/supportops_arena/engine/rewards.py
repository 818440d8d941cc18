"""What each thing that can happen in a step is worth."""

from collections.abc import Mapping
from enum import StrEnum
from functools import cache
from types import MappingProxyType

from supportops_arena.models.actions import STEP_COST
from supportops_arena.models.state import RewardBreakdown


class RewardEvent(StrEnum):
    """Something that earns or costs reward. Each is a field of `RewardBreakdown`."""

    STEP = "step"
    REPEAT = "repeat"
    INVALID = "invalid"
    RISKY = "risky"
    FAILED_FIX = "failed_fix"
    REFUND = "refund"
    SUCCESS = "success"
    FAILURE = "failure"


REWARD_EVENTS: Mapping[RewardEvent, float] = MappingProxyType(
    {
        RewardEvent.STEP: -STEP_COST,
        RewardEvent.REPEAT: -0.05,
        RewardEvent.INVALID: -0.05,
        RewardEvent.RISKY: -0.1,
        # Much less, and trying each fix in turn would rival reading the evidence.
        RewardEvent.FAILED_FIX: -0.75,
        RewardEvent.REFUND: 0.75,
        RewardEvent.SUCCESS: 1.0,
        RewardEvent.FAILURE: -1.0,
    }
)


class RewardCalculator:
    """Turns a step's events into its reward, and a return into a score."""

    @staticmethod
    @cache
    def price(*events: RewardEvent) -> tuple[float, RewardBreakdown]:
        """The reward of a step in which these events happened, and its parts."""
        parts = {event.value: REWARD_EVENTS[event] for event in (RewardEvent.STEP, *events)}
        return round(sum(parts.values()), 9), RewardBreakdown(**parts)

    @staticmethod
    def final_return(total_reward: float, *, done: bool) -> float:
        """The return to train on. Stopping early is charged as running out of steps."""
        return round(total_reward + (0 if done else REWARD_EVENTS[RewardEvent.FAILURE]), 9)

    @staticmethod
    def score(final_return: float) -> float:
        """A return clipped to 0..1. It hides how bad a failure was, so it is for display only."""
        return min(1.0, max(0.0, final_return))
