"""The learners."""

from rl_commons.algorithms.context_free import MultiArmedBandit
from rl_commons.algorithms.dqn import DQNAgent, DQNSettings
from rl_commons.algorithms.linear import ContextualBandit
from rl_commons.algorithms.neural import NeuralBandit
from rl_commons.algorithms.policy import QPolicy

__all__ = [
    "ContextualBandit",
    "DQNAgent",
    "DQNSettings",
    "MultiArmedBandit",
    "NeuralBandit",
    "QPolicy",
]
