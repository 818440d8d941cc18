"""The market maker's bid and ask."""

import numpy as np

from mmrl.rules.params import Num, Params

NOISE_CLIP = 6.0


def quote_spread(params: Params, sigma: Num) -> Num:
    """Return the spread, which widens with the public uncertainty about the sum."""
    spread = params.s0 + params.beta * sigma
    return np.minimum(np.maximum(spread, params.spread_min), params.spread_max)


def make_quote(params: Params, fair: Num, spread: Num, z: Num) -> tuple[Num, Num]:
    """Return the bid and ask of a maker who misjudges `fair` by a standard normal `z`."""
    mid = fair + params.sigma_q * np.minimum(np.maximum(z, -NOISE_CLIP), NOISE_CLIP)
    return mid - spread / 2, mid + spread / 2
