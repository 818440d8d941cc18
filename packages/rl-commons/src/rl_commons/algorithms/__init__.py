"""The learners."""

from rl_commons.algorithms.linear import ContextualBandit

__all__ = ["ContextualBandit"]
