"""Dynamic programming over one symptom's belief states.

A belief state is the findings so far and the set of useful fixes that have failed. Every sensible
step adds one or the other, so states can be valued from the fullest back to the emptiest. Values
are carried multiplied by the chance of reaching their state: an expectation is then a plain sum,
and no belief needs to be normalised.

Shapes: C cases, F sets of fixes (bit masks), T teams, N combinations of findings.
"""

from dataclasses import dataclass, replace
from functools import cache, lru_cache

import numpy as np
from numpy.typing import NDArray

from supportops_arena.engine.rewards import REWARD_EVENTS, RewardEvent
from supportops_arena.models.actions import RISKY
from supportops_arena.scenarios.pack import Pack
from supportops_arena.scenarios.scenario import Runbook

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]
Table = NDArray[np.float32]

STEP = REWARD_EVENTS[RewardEvent.STEP]
WIN = REWARD_EVENTS[RewardEvent.SUCCESS]
LOSE = REWARD_EVENTS[RewardEvent.FAILURE]


@dataclass(frozen=True)
class Problem:
    """The numbers behind one symptom."""

    prior: Floats  #: (C,)
    odds: tuple[Floats, ...]  #: For each diagnostic not yet run, (C, findings).
    remains: Floats  #: (F, C): 1 where the problem is still there after that set of fixes.
    owners: Floats  #: (T, C): 1 where the team owns the case.
    payoff: Floats  #: (C,): the reward for resolving once the problem is gone.
    risk: Floats  #: For each fix, its penalty before any diagnostic.
    steps: int  #: Steps left if no fix had been tried.
    lock: int  #: Diagnostics still to run before escalation.

    @classmethod
    def of(cls, pack: Pack, runbook: Runbook, *, blind: bool) -> "Problem":
        """A symptom's problem. To a blind agent each diagnostic has one result, which is noise."""
        cases, fixes = runbook.cases, runbook.fixes
        odds = [np.array(rows) for rows in zip(*(case.odds for case in cases), strict=True)]
        bit = {fix: 1 << index for index, fix in enumerate(fixes)}
        masks = np.arange(2 ** len(fixes))[:, None]
        cures = [[sum(bit[fix] for fix in any_of) for any_of in case.repairs] for case in cases]
        teams = sorted({case.team for case in cases if case.team})
        refund = REWARD_EVENTS[RewardEvent.REFUND]
        return cls(
            prior=np.array([case.prior for case in cases]),
            odds=tuple(np.ones((len(cases), 1)) if blind else table for table in odds),
            remains=np.array([((masks & cure) == 0).any(axis=1) for cure in cures], float).T,
            owners=np.array(
                [[case.team == team for case in cases] for team in teams], float
            ).reshape(len(teams), len(cases)),
            payoff=np.array([STEP + WIN + refund * (len(case.causes) - 1) for case in cases]),
            risk=REWARD_EVENTS[RewardEvent.RISKY] * np.array([f.action in RISKY for f in fixes]),
            steps=pack.step_limit,
            lock=pack.escalation_after,
        )

    @property
    def shape(self) -> tuple[int, ...]:
        """An axis for each diagnostic (0 is "not run", then its findings), and one for fixes."""
        return (*(table.shape[1] + 1 for table in self.odds), len(self.remains))

    def given(self, findings: tuple[int | None, ...], steps: int) -> "Problem":
        """The smaller problem that is left after some findings."""
        prior, unseen = self.prior, []
        for table, finding in zip(self.odds, findings, strict=True):
            if finding is None:
                unseen.append(table)
            else:
                prior = prior * table[:, finding]
        seen = len(findings) - len(unseen)
        risk = self.risk * (seen == 0)
        return replace(
            self, prior=prior, odds=tuple(unseen), risk=risk, steps=steps, lock=self.lock - seen
        )


def solve(problem: Problem) -> Table:
    """The best expected reward still to come from each state, in an array of `problem.shape`."""
    *axes, sets = problem.shape
    chance = problem.prior[:, None]  # (C, N): of the case and the findings together
    for odds in problem.odds:
        unseen_or_seen = np.hstack([np.ones((len(odds), 1)), odds])
        chance = (chance[:, :, None] * unseen_or_seen[:, None, :]).reshape(len(odds), -1)
    weighted = np.zeros((chance.shape[1], sets))
    values = np.zeros(weighted.shape, np.float32)

    reachable = _finding_layers(tuple(axes))[: problem.steps + 1]
    for seen, (rows, diagnostics) in reversed(list(enumerate(reachable))):
        joint = chance[:, rows]
        mass = problem.remains @ joint  # (F, rows): of reaching each state

        # End now, or run a diagnostic. No fix changes a team's case, so owners ignore the fixes.
        best = LOSE * mass.T
        if seen >= problem.lock:
            best += (WIN - LOSE) * (problem.owners @ joint).max(axis=0, initial=0)[:, None]
        for unrun, results in diagnostics:
            best[unrun] = np.maximum(best[unrun], weighted[results].sum(axis=0))
        best = np.ascontiguousarray(best.T) + STEP * mass

        _try_fixes(problem, best, joint, mass, seen)
        weighted[rows] = best.T
        values[rows] = np.divide(best, mass, out=np.zeros_like(best), where=mass > 0).T
    return values.reshape(problem.shape)


def _try_fixes(problem: Problem, best: Floats, joint: Floats, mass: Floats, seen: int) -> None:
    """Raise `best` wherever a fix does better, and apply the step limit."""
    # The cases that a fix clears are those before it less those after, so their worth is too.
    resolvable = (problem.remains * problem.payoff) @ joint
    failed = REWARD_EVENTS[RewardEvent.FAILED_FIX]
    for tried, (masks, options) in reversed(list(enumerate(_fix_layers(len(problem.risk))))):
        steps_left = problem.steps - seen - tried
        if steps_left <= 0:
            best[masks] = LOSE * mass[masks]
            continue
        if_cleared = resolvable if steps_left > 1 else LOSE * mass
        for penalty, (before, after) in zip(problem.risk, options, strict=True):
            cost = STEP + (0 if seen else penalty)
            cleared = if_cleared[before] - if_cleared[after]
            worth = cost * mass[before] + cleared + failed * mass[after] + best[after]
            best[before] = np.maximum(best[before], worth)


Layers = list[tuple[Indices, list[tuple[Indices, Indices]]]]


@cache
def _fix_layers(fixes: int) -> Layers:
    """By the number of fixes tried: those sets, and for each fix the sets before and after it."""
    masks = np.arange(2**fixes)
    sizes = np.array([mask.bit_count() for mask in range(2**fixes)])
    layers = []
    for size in range(fixes + 1):
        layer = masks[sizes == size]
        untried = [layer[(layer >> fix) % 2 == 0] for fix in range(fixes)]
        layers.append((layer, [(sets, sets + 2**fix) for fix, sets in enumerate(untried)]))
    return layers


@lru_cache(maxsize=128)
def _finding_layers(axes: tuple[int, ...]) -> Layers:
    """By the number of diagnostics run: those rows, and where each diagnostic leads from them.

    For a diagnostic, that is which of the layer's rows have not run it, and the (findings, those
    rows) array of rows that it can lead to.
    """
    size = int(np.prod(axes))
    digits = np.indices(axes).reshape(len(axes), size)
    depth = np.count_nonzero(digits, axis=0)
    layers = []
    for seen in range(len(axes) + 1):
        rows = np.flatnonzero(depth == seen)
        diagnostics, stride = [], size
        for axis, length in enumerate(axes):
            stride //= length
            unrun = np.flatnonzero(digits[axis, rows] == 0)
            diagnostics.append((unrun, rows[unrun] + stride * np.arange(1, length)[:, None]))
        layers.append((rows, diagnostics))
    return layers
