"""An evenly spread sample of rounds as a player sees them, for the bankroll solver."""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from mmrl.rules.dealing import deal, face_up
from mmrl.rules.events import KIND, MAX_SUM
from mmrl.rules.execution import margins, profit
from mmrl.rules.liquidity import displayed_depth
from mmrl.rules.params import Num, Params
from mmrl.solver.beliefs import AFTER, SUMS, hands, mean_sum, next_card_odds, sum_odds
from mmrl.solver.slippage import (
    ORDERS,
    SIDE_INDEX,
    Overflow,
    by_order,
    hidden_overflow,
    order_prices,
    overflow,
    price_odds,
)

# Halton bases in order of how much the coordinate matters: the maker's error, the hint count,
# the first card, the two depths, the second card, the peek, the third card and the remap.
_NORMAL_BASES, _UNIFORM_BASES, _EVENT_BASE = (2, 7, 11), (3, 5, 13, 19, 17), 23
# Large pricing errors hold most of the gain, so they are drawn more often and weighted down.
_STRETCH = 1.7
_CHEAP_ROUNDS = 16


class Situations(NamedTuple):
    """Rounds on the first axis. Within a round nothing is sampled: all outcomes are listed."""

    weight: Num
    margin: Num
    """By order, the wealth needed for each lot."""
    gain: Num
    """By order, the expected P&L."""
    sum_odds: Num
    prices: Num
    price_odds: Num


class Sample(NamedTuple):
    """Some rounds in full, and from many more, what each single lot needs and adds."""

    situations: Situations
    lot_wealth: Num
    lot_gain: Num

    def gain_share(self, wealth: Num) -> Num:
        """Return the share of the unconstrained one-round gain that each wealth can afford."""
        first = np.searchsorted(wealth, self.lot_wealth)
        gain = np.bincount(first, self.lot_gain, len(wealth) + 1).cumsum()
        return gain[:-1] / gain[-1] if gain[-1] else np.ones(len(wealth))


def sample_rounds(params: Params, kind: int, count: int, rng: np.random.Generator) -> Sample:
    """Deal rounds of one kind of event from a Halton sequence, `count` of them in full."""
    many = _CHEAP_ROUNDS * count
    events = np.flatnonzero(kind == KIND)
    event = events[(_halton(_EVENT_BASE, many, rng) * len(events)).astype(int)]
    u = np.array([_halton(base, many, rng) for base in _UNIFORM_BASES])
    z = ndtri([_halton(base, many, rng) for base in _NORMAL_BASES])
    weight = _STRETCH * np.exp(z[0] ** 2 * (1 - _STRETCH**2) / 2)
    z[0] *= _STRETCH
    d = deal(params, event, u, z)

    a, b, c = face_up(d.cards, d.hints)
    node, mid = AFTER[AFTER[AFTER[0, a], b], c], (d.bid + d.ask) / 2
    fair, odds = np.empty(many), np.empty((count, len(SUMS)))
    for each in np.unique(event).tolist():
        rows, table = np.flatnonzero(event == each), hands(each)
        belief = next_card_odds(params, table, node[rows], mid[rows])
        fair[rows] = mean_sum(table, node[rows], belief)
        full = rows[rows < count]
        odds[full] = sum_odds(table, node[full], belief[: len(full)])
    odds /= odds.sum(axis=1, keepdims=True)

    sigmas, which = np.unique(d.sigma, return_inverse=True)
    hidden = Overflow(*(moment[which, None] for moment in hidden_overflow(params, sigmas)))
    shown = displayed_depth(params, np.stack([d.ask_depth, d.bid_depth], axis=-1))
    past = overflow(params, shown, hidden)
    quotes = np.stack([d.ask, d.bid], axis=-1)
    gain = profit(ORDERS, order_prices(params, quotes, past.mean), fair[:, None])
    margin = np.stack(margins(d.bid, d.ask, MAX_SUM[event]), axis=-1)[:, SIDE_INDEX]

    prices = price_odds(params, quotes[:count], Overflow(past.mean[:count], past.square[:count]))
    situations = Situations(weight[:count] / count, margin[:count], gain[:count], odds, *prices)
    added = by_order(np.diff(gain.reshape(past.mean.shape), prepend=0)) * weight[:, None]
    return Sample(situations, (np.abs(ORDERS) * margin)[added > 0], added[added > 0])


def _halton(base: int, count: int, rng: np.random.Generator) -> Num:
    # scipy.stats.qmc has this, but takes longer to import than a whole game takes to solve.
    index, points, scale = np.arange(count), np.zeros(count), 1
    while scale < count:
        scale *= base
        index, digit = np.divmod(index, base)
        points += rng.permutation(base)[digit] / scale
    return points + rng.random(count) / scale
