"""Backward induction over round, kind of event and wealth.

Wealth matters in two ways: it caps the size of an order, and below the stop-out it ends the game.
An order's spread of P&L depends on neither round nor wealth, so it is binned once, and each round
of the induction is then one matrix product.
"""

from typing import NamedTuple

import numpy as np

from mmrl.rules.execution import MAX_SIZE, affordable, profit
from mmrl.rules.params import Num, Params
from mmrl.rules.quotes import NOISE_CLIP
from mmrl.solver.beliefs import SUMS
from mmrl.solver.situations import Sample, Situations
from mmrl.solver.slippage import ORDERS

# Both grids are even in asinh(x / scale): fine where a point or two matters, coarse far away.
_PNL_SCALE, _WEALTH_SCALE = 4.0, 10.0
_HALVINGS = 2
_MAX_SCALE = 2.0  # Where a sample finds next to no gain, the ratio is noise.


class Grid(NamedTuple):
    """Where values are computed (`wealth`), interpolated (`curve`) and P&L is binned (`pnl`)."""

    wealth: Num
    curve: Num
    pnl: Num


class Induction(NamedTuple):
    """What one sample of situations gives."""

    best: float
    greedy: float
    """The return of maximising each round's own gain."""
    later: Num
    """By round, its kind of event and `Grid.curve`: the best return of the rounds after it."""


def make_grid(params: Params, points: int) -> Grid:
    """Return grids that cover every P&L, and all wealth at which the bankroll can matter."""
    lot = SUMS[-1] + NOISE_CLIP * params.sigma_q + params.spread_max / 2
    swing = MAX_SIZE * (lot + params.alpha * MAX_SIZE)
    safe = max(MAX_SIZE * lot - params.ruin, 0) + swing * np.sqrt(params.rounds)
    steps = np.linspace(0, np.arcsinh(safe / _WEALTH_SCALE), (points << _HALVINGS) + 1)
    curve = params.ruin + _WEALTH_SCALE * np.sinh(steps)
    half = points * 3 // 4
    pnl = _PNL_SCALE * np.sinh(np.arange(-half, half + 1) / half * np.arcsinh(swing / _PNL_SCALE))
    return Grid(curve[:: 1 << _HALVINGS], curve, pnl)


class Stage:
    """One round under one kind of event, at every wealth of the grid."""

    def __init__(self, grid: Grid, sample: Sample, exact_gain: float) -> None:
        self._grid = grid
        rounds = sample.situations
        self._weight, self._odds = rounds.weight, _bin_pnl(grid.pnl, rounds)
        covered = affordable(np.abs(ORDERS)[:, None, None], rounds.margin.T[..., None], grid.wealth)
        self._barred = np.where(covered, np.float32(0), np.float32(-np.inf))

        offered = rounds.gain.T[..., None].astype(np.float32) + self._barred
        gain = np.maximum(offered.max(axis=0), 0)
        chosen = (offered == gain) & (gain > 0)
        mix = chosen * (rounds.weight[:, None] / np.maximum(chosen.sum(axis=0), 1)).astype("f4")
        self._greedy_odds = self._odds.T @ mix.reshape(len(self._odds), -1)

        # Scaled to the better-known one-round gain, the sample has only to price the future.
        known, sampled = exact_gain * sample.gain_share(grid.wealth), rounds.weight @ gain
        self._scale = np.minimum(known / np.maximum(sampled, 1e-30), _MAX_SCALE)

        # A bin that straddles the stop-out survives in proportion.
        self._after = grid.wealth + grid.pnl[:, None]
        width = np.gradient(grid.pnl)[:, None]
        share = np.clip((self._after - grid.wealth[0]) / width + 0.5, 0, 1)
        self._survives = np.where(grid.pnl[:, None] >= 0, 1, share)

    def best(self, later: Num) -> Num:
        """Return the best return from this round on, given that of the rounds after it."""
        passing, changes = self._changes(later)
        orders = (self._odds @ changes).reshape(self._barred.shape)
        orders += self._barred
        return passing + self._scale * (self._weight @ np.maximum(orders.max(axis=0), 0))

    def greedy(self, later: Num) -> Num:
        """Return the same for a player who looks no further than this round."""
        passing, changes = self._changes(later)
        return passing + self._scale * (self._greedy_odds * changes).sum(axis=0)

    def _changes(self, later: Num) -> tuple[Num, Num]:
        """Return the value of passing, and what each P&L adds to it, by wealth."""
        grid = self._grid
        passing = later[:: 1 << _HALVINGS]
        future = np.interp(self._after, grid.curve, later) * self._survives
        return passing, (grid.pnl[:, None] + future - passing).astype(np.float32)


def induct(params: Params, grid: Grid, stages: dict[int, Stage]) -> Induction:
    """Solve the game from its last round back. `stages` holds each kind of event that occurs."""
    odds, persist = np.array(params.event_odds), params.event_persist
    later = np.zeros((params.rounds, len(odds), len(grid.curve)), np.float32)
    ahead = np.zeros((2, len(odds), len(grid.curve)))
    now = np.zeros((2, len(odds), len(grid.wealth)))
    for played in reversed(range(params.rounds)):
        later[played] = ahead[0]
        for kind, stage in stages.items():
            now[:, kind] = stage.best(ahead[0, kind]), stage.greedy(ahead[1, kind])
        curves = _smooth(now)
        fresh = odds @ curves
        ahead = persist * curves + (1 - persist) * fresh[:, None]
    best, greedy = (float(np.interp(params.bankroll, grid.curve, value)) for value in fresh)
    return Induction(best, greedy, later)


def _bin_pnl(bins: Num, sample: Situations) -> Num:
    """Return the chance of each bin by (order and round, bin), with every mean kept exact."""
    rounds, size = len(sample.weight), len(bins)
    row, total = np.nonzero(sample.sum_odds)
    step = np.arcsinh(bins[-1] / _PNL_SCALE) / (size // 2)
    odds = np.empty((len(ORDERS), rounds * size), np.float32)
    for order, lots in enumerate(ORDERS):
        pnl = profit(lots, sample.prices[row, order], SUMS[total, None])
        mass = sample.sum_odds[row, total, None] * sample.price_odds[row, order]
        low = np.clip((np.arcsinh(pnl / _PNL_SCALE) / step + size // 2).astype(int), 0, size - 2)
        upper = mass * (pnl - bins[low]) / np.diff(bins)[low]
        cell = (row[:, None] * size + low).ravel()
        odds[order] = np.bincount(cell, (mass - upper).ravel(), rounds * size)
        odds[order] += np.bincount(cell + 1, upper.ravel(), rounds * size)
    # Denormal numbers would slow the matrix product many times over.
    return np.where(odds > 1e-20, odds, np.float32(0)).reshape(-1, size)


def _smooth(values: Num) -> Num:
    """Fill in the last axis from `Grid.wealth` to `Grid.curve`, by cubic subdivision.

    Straight lines would understate a concave value a little in every round.
    """
    for _ in range(_HALVINGS):
        ends = [(0, 0)] * (values.ndim - 1) + [(1, 1)]
        v = np.pad(values, ends, mode="reflect", reflect_type="odd")
        finer = np.repeat(values, 2, axis=-1)[..., :-1]
        finer[..., 1::2] = (9 * (v[..., 1:-2] + v[..., 2:-1]) - v[..., :-3] - v[..., 3:]) / 16
        values = finer
    return values
