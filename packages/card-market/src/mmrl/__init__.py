"""A card trading game for reinforcement learning, whose best return is known."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

import gymnasium

from mmrl.config import GameConfig, load_config
from mmrl.envs import ENV_ID
from mmrl.envs.single import SingleCardEnv
from mmrl.policies.base import Policy
from mmrl.rules.cards import full_deck, posterior_mean_var
from mmrl.rules.events import Event, apply_event
from mmrl.rules.spaces import Slot, read_market

if TYPE_CHECKING:
    from mmrl.evaluation.runs import evaluate
    from mmrl.policies.loading import make_policy
    from mmrl.solver.optimum import solve

__all__ = [
    "Event",
    "GameConfig",
    "Policy",
    "SingleCardEnv",
    "Slot",
    "apply_event",
    "evaluate",
    "full_deck",
    "load_config",
    "make_policy",
    "posterior_mean_var",
    "read_market",
    "solve",
]

# These load SciPy, which the environment and `--help` do without.
_LAZY = {
    "evaluate": "evaluation.runs",
    "make_policy": "policies.loading",
    "solve": "solver.optimum",
}

# The environment checks its own use, and a wrapper would hide `action_masks`.
gymnasium.register(
    ENV_ID, "mmrl.envs.single:SingleCardEnv", order_enforce=False, disable_env_checker=True
)


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module 'mmrl' has no attribute {name!r}")
    return getattr(import_module(f"mmrl.{_LAZY[name]}"), name)
