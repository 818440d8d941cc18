"""What every learner is, and what it takes and gives."""

from rl_commons.core.agent import RLAgent
from rl_commons.core.values import RLAction, RLReward, RLState

__all__ = ["RLAction", "RLAgent", "RLReward", "RLState"]
