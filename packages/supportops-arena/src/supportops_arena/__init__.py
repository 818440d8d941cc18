"""An IT support environment for agents, with an exact Bayes-optimal expert."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from supportops_arena.agents.baseline import BaselineAgent
    from supportops_arena.engine.rewards import REWARD_EVENTS
    from supportops_arena.envs.arena import SupportOpsArena
    from supportops_arena.evaluation.explanation import explain, explain_saved
    from supportops_arena.evaluation.pack_check import check
    from supportops_arena.evaluation.scores import evaluate
    from supportops_arena.models.actions import ACTION_METADATA, ActionType, EnvAction
    from supportops_arena.models.observations import EnvObservation
    from supportops_arena.models.state import EnvState, StepResult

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

# Imported on first use, so that `supportops --help` answers at once.
_HOMES = {
    "agents.baseline": ("BaselineAgent",),
    "engine.rewards": ("REWARD_EVENTS",),
    "envs.arena": ("SupportOpsArena",),
    "evaluation.explanation": ("explain", "explain_saved"),
    "evaluation.pack_check": ("check",),
    "evaluation.scores": ("evaluate",),
    "models.actions": ("ACTION_METADATA", "ActionType", "EnvAction"),
    "models.observations": ("EnvObservation",),
    "models.state": ("EnvState", "StepResult"),
}


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
