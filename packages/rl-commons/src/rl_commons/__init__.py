"""Learn from live outcomes which provider to use, at a quality floor that you choose."""

from rl_commons.adapters.providers import Decision, Provider, ProviderSelector, Request, Weights
from rl_commons.algorithms import ContextualBandit
from rl_commons.core import RLAction, RLAgent, RLReward, RLState

__all__ = [
    "ContextualBandit",
    "Decision",
    "Provider",
    "ProviderSelector",
    "RLAction",
    "RLAgent",
    "RLReward",
    "RLState",
    "Request",
    "Weights",
]
