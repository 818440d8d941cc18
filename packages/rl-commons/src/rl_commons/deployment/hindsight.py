"""The least that could have been spent at a floor, by someone who knew the outcomes."""

from typing import NamedTuple

import numpy as np

from rl_commons.core.values import Floats

ROUNDING = 1e-12  # A mean quality this close below its target has reached it.


class Plan(NamedTuple):
    """A way of sharing out prompts: its mean cost and quality, and each provider's share."""

    cost: float
    quality: float
    shares: Floats


def best_fixed_mix(costs: Floats, qualities: Floats, target: float) -> Plan:
    """The cheapest random mix, blind to the prompt, whose mean quality is at least `target`."""
    return oracle(costs.mean(axis=0, keepdims=True), qualities.mean(axis=0, keepdims=True), target)


def oracle(costs: Floats, qualities: Floats, target: float) -> Plan:
    """The cheapest choice for each prompt such that mean quality is at least `target`.

    This linear programme has one constraint, so its optimum blends two plans that each maximise
    ``worth × quality − cost`` row by row, for worths on either side of a critical one.

    Args:
        costs: Of shape (prompts, providers).
        qualities: Likewise.
        target: No more than the mean of each prompt's best quality.
    """
    rows, n_providers = np.arange(len(costs)), costs.shape[1]

    def cheapest_of_best(scores: Floats) -> Plan:
        best = scores >= scores.max(axis=1, keepdims=True)
        picks = np.where(best, costs, np.inf).argmin(axis=1)
        shares = np.bincount(picks, minlength=n_providers) / rows.size
        return Plan(float(costs[rows, picks].mean()), float(qualities[rows, picks].mean()), shares)

    low, high = cheapest_of_best(-costs), cheapest_of_best(qualities)
    if low.quality >= target - ROUNDING:
        return low
    # Each round finds the corner of the frontier that lies furthest below the chord.
    while True:
        worth = (high.cost - low.cost) / (high.quality - low.quality)
        corner = cheapest_of_best(worth * qualities - costs)
        if not low.quality < corner.quality < high.quality:
            break
        low, high = (corner, high) if corner.quality < target else (low, corner)
    part = min((target - low.quality) / (high.quality - low.quality), 1.0)
    return Plan(*(below + part * (above - below) for below, above in zip(low, high, strict=True)))  # type: ignore[operator]
