"""From estimates to a probability for each arm, and a draw from exactly those probabilities.

Probabilities are lists: for a handful of arms, a NumPy call costs more than a loop.
"""

import bisect
import itertools
import math
from collections.abc import Sequence

import numpy as np

from rl_commons.core.values import Floats

_REACH = 5.0  # Standard deviations beyond which a draw is taken never to fall.
_KNOTS = np.array([-_REACH, -3, -2, -1.25, -0.6, 0, 0.6, 1.25, 2, 3, _REACH])
_Z = np.linspace(-8.0, 8.0, 641)
_LOG_CDF = np.log([math.erfc(-z / math.sqrt(2)) / 2 for z in _Z])
_MAX_GRID = 512
_STREAM = 2**32 - 1


def highest(scores: Sequence[float]) -> list[float]:
    """All the probability on the highest score. Ties share it, so that arm 0 is no favourite."""
    ranked = sorted(scores)
    bar = ranked[-1] - 1e-12 * abs(ranked[-1])
    if len(ranked) > 1 and ranked[-2] < bar:  # The usual case, without a loop in Python.
        chances = [0.0] * len(ranked)
        chances[scores.index(ranked[-1])] = 1.0
        return chances
    tied = [score >= bar for score in scores]
    share = 1 / sum(tied)
    return [share * is_tied for is_tied in tied]


def thompson(means: Floats, deviations: Floats) -> list[float]:
    """For independent normal draws, the chance that each is the highest.

    Thompson sampling usually takes the draws and never learns these chances. Integrating for them
    gives the same policy with a propensity that can be logged.
    """
    reach = _REACH * deviations
    bar = max((means - reach).tolist())
    rivals = [arm for arm, most in enumerate((means + reach).tolist()) if most >= bar]
    chances = [0.0] * means.size
    if len(rivals) == 1:
        chances[rivals[0]] = 1.0
    elif len(rivals) == 2:
        a, b = rivals
        spread = math.sqrt(2) * math.hypot(deviations.item(a), deviations.item(b))
        chances[a] = math.erfc((means.item(b) - means.item(a)) / spread) / 2 if spread else 0.5
        chances[b] = 1.0 - chances[a]
    else:
        own = _integrate(means.take(rivals) - bar, deviations.take(rivals))
        chances = scatter(own.tolist(), rivals, means.size)
    return chances


def with_uniform(chances: list[float], share: float) -> list[float]:
    """`chances`, with `share` of the probability spread evenly."""
    kept, each = 1.0 - share, share / len(chances)
    return [kept * chance + each for chance in chances] if share else chances


def scatter(chances: list[float], arms: Sequence[int], count: int) -> list[float]:
    """The chances of some `arms`, given in rising order, as those of all `count`."""
    if len(arms) == count:
        return chances
    of_all = [0.0] * count
    for arm, chance in zip(arms, chances, strict=True):
        of_all[arm] = chance
    return of_all


def own_generator(seed: int | None) -> np.random.Generator:
    """A generator that is independent of ``default_rng(seed)`` and of its first children.

    Users often give one seed to a learner and to its world. On one stream, the draw that picks an
    arm would also decide that arm's reward.
    """
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(_STREAM,)))


def draw(chances: Sequence[float], generator: np.random.Generator) -> int:
    """An index, with these chances. One whose chance is 0 is never drawn."""
    totals = list(itertools.accumulate(chances))
    return bisect.bisect_right(totals, generator.random() * totals[-1])


def _integrate(means: Floats, deviations: Floats) -> Floats:
    """Share each step of the maximum's distribution among the arms, by their reversed hazards."""
    centres = means[:, None]
    # An arm that is known exactly becomes a very narrow one.
    widths = np.maximum(deviations, 1e-9 * max(deviations.tolist()) or 1.0)[:, None]
    # Knots from every arm, since one arm can be thousands of times narrower than another.
    grid = np.sort(centres + widths * _KNOTS, axis=None)
    grid = grid[:: -(1 + grid.size // _MAX_GRID)][::-1]
    log_cdfs = np.interp((grid - centres) / widths, _Z, _LOG_CDF)
    log_maximum = log_cdfs.sum(axis=0)
    maximum = np.exp(log_maximum)
    steps = (maximum[1:] - maximum[:-1]) / (log_maximum[1:] - log_maximum[:-1] + 1e-300)
    chances: Floats = (log_cdfs[:, 1:] - log_cdfs[:, :-1]).dot(steps)
    return chances / float(chances.sum())
