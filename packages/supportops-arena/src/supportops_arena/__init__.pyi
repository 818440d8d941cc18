from .agents.baseline import BaselineAgent
from .engine.rewards import REWARD_EVENTS
from .envs.arena import SupportOpsArena
from .evaluation.explanation import explain, explain_saved
from .evaluation.pack_check import check
from .evaluation.scores import evaluate
from .models.actions import ACTION_METADATA, ActionType, EnvAction
from .models.observations import EnvObservation
from .models.state import EnvState, StepResult

__all__ = [
    "ACTION_METADATA",
    "REWARD_EVENTS",
    "ActionType",
    "BaselineAgent",
    "EnvAction",
    "EnvObservation",
    "EnvState",
    "StepResult",
    "SupportOpsArena",
    "check",
    "evaluate",
    "explain",
    "explain_saved",
]
