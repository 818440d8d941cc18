"""Training a DQN on Gymnasium environments. It needs the ``gym`` extra."""

from rl_commons.training.episodes import Evaluation, evaluate, learn
from rl_commons.training.runs import Training, train

__all__ = ["Evaluation", "Training", "evaluate", "learn", "train"]
