"""Learn from live outcomes which provider to use, at a quality floor that you choose."""

from rl_commons.adapters.providers import Decision, Provider, ProviderSelector, Request, Weights
from rl_commons.algorithms import (
    ContextualBandit,
    DQNAgent,
    DQNSettings,
    MultiArmedBandit,
    NeuralBandit,
    QPolicy,
)
from rl_commons.core import RLAction, RLAgent, RLReward, RLState
from rl_commons.monitoring import RLTracker

__all__ = [
    "ContextualBandit",
    "DQNAgent",
    "DQNSettings",
    "Decision",
    "MultiArmedBandit",
    "NeuralBandit",
    "Provider",
    "ProviderSelector",
    "QPolicy",
    "RLAction",
    "RLAgent",
    "RLReward",
    "RLState",
    "RLTracker",
    "Request",
    "Weights",
]
