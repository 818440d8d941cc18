"""A replay drawn as cost against quality."""

from typing import Any

import numpy as np

from rl_commons.checkpoints import FilePath
from rl_commons.core.values import Floats
from rl_commons.deployment import Outcomes, Replay, hindsight
from rl_commons.deployment.replays import Reference
from rl_commons.reports.extra import load_page

_POINTS = 80


def save_replay_report(
    result: Replay, outcomes: Outcomes, path: FilePath, *, name: str = "Replay"
) -> None:
    """Write one HTML file that shows the selector beside the fixed mixes and the oracle.

    Args:
        result: What `rl_commons.deployment.replay` returned.
        outcomes: The table that it was given.
        path: The page to write.
        name: The page's heading.
    """
    load_page("replay").save(path, {"name": name, **report_of(result, outcomes)})


def report_of(result: Replay, outcomes: Outcomes) -> dict[str, Any]:
    """What the page draws. Costs and qualities are fractions of the baseline's."""
    names = [provider.name for provider in outcomes.providers]
    if names != list(result.shares) or len(outcomes.prompts) != result.rows.shape[1]:
        raise ValueError("these are not the outcomes that were replayed")
    costs = outcomes.costs()
    costs /= costs[:, names.index(result.baseline)].mean()
    qualities = outcomes.qualities / result.baseline_quality
    alone = costs.mean(axis=0, keepdims=True), qualities.mean(axis=0, keepdims=True)
    served = result.rows, result.choices
    return {
        "prompts": len(outcomes.prompts),
        "baseline": result.baseline,
        "baseline_quality": result.baseline_quality,
        "floor": result.floor,
        "floor_met": result.floor_met,
        "verdict": result.verdict(),
        "cost_cut": result.cost_cut,
        "quality_ratio": result.quality_ratio,
        "shares": list(result.shares.values()),
        "shuffles": {"cost": costs[served].mean(axis=1), "quality": qualities[served].mean(axis=1)},
        "models": {"name": names, "cost": alone[0][0], "quality": alone[1][0]},
        "mix": _reference(result.best_fixed_mix, *alone, corners=[result.floor, *alone[1][0]]),
        "oracle": _reference(result.oracle, costs, qualities, corners=[result.floor]),
    }


def _reference(
    best: Reference, costs: Floats, qualities: Floats, *, corners: list[float]
) -> dict[str, Any]:
    """A plan's figures, and the least cost of each quality in reach, taking in `corners`."""
    reach = hindsight.oracle(costs, qualities, 0).quality, qualities.max(axis=1).mean()
    targets = np.union1d(np.linspace(*reach, _POINTS), np.clip(corners, *reach))
    plans = [hindsight.oracle(costs, qualities, target) for target in targets]
    return {
        "cost_cut": best.cost_cut,
        "quality_ratio": best.quality_ratio,
        "shares": list(best.shares.values()),
        "frontier": {"cost": [p.cost for p in plans], "quality": [p.quality for p in plans]},
    }
