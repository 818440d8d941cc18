"""A card trading game for reinforcement learning, whose best return is known."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

import gymnasium

from mmrl.envs import ENV_ID

if TYPE_CHECKING:
    from mmrl.config import GameConfig, load_config
    from mmrl.envs.single import SingleCardEnv
    from mmrl.evaluation.runs import evaluate
    from mmrl.policies.base import Policy
    from mmrl.policies.loading import make_policy
    from mmrl.rules.cards import full_deck, posterior_mean_var
    from mmrl.rules.events import Event, apply_event
    from mmrl.rules.spaces import Slot, read_market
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

# Loaded on first use, so that `--help` is quick and the environment does without SciPy.
_HOMES = {
    "Event": "rules.events",
    "GameConfig": "config",
    "Policy": "policies.base",
    "SingleCardEnv": "envs.single",
    "Slot": "rules.spaces",
    "apply_event": "rules.events",
    "evaluate": "evaluation.runs",
    "full_deck": "rules.cards",
    "load_config": "config",
    "make_policy": "policies.loading",
    "posterior_mean_var": "rules.cards",
    "read_market": "rules.spaces",
    "solve": "solver.optimum",
}

# The environment checks its own use, and a wrapper would hide `action_masks`.
gymnasium.register(
    ENV_ID, "mmrl.envs.single:SingleCardEnv", order_enforce=False, disable_env_checker=True
)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'mmrl' has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"mmrl.{_HOMES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return __all__
