"""Hands out games one at a time from blocks that are dealt together, for speed."""

from typing import Any, TypeAlias

import numpy as np

from mmrl.rules.dealing import deal_games
from mmrl.rules.events import MAX_SUM
from mmrl.rules.params import Params
from mmrl.rules.spaces import OBS_SIZE, Obs, build_obs

BLOCK_ROUNDS = 2048

Game: TypeAlias = tuple[list[tuple[Any, ...]], Obs]
"""A tuple of Python numbers for each round, and each round's public observation."""


class Dealer:
    """The endless series of games that one generator holds."""

    def __init__(self, params: Params, rng: np.random.Generator) -> None:
        self.rng = rng
        self._params = params
        self._games: list[Game] = []
        # A caller who seeds every game should not pay for a full block each time.
        self._block = 1

    def next_game(self) -> Game:
        """Return the next game."""
        if not self._games:
            self._games = self._deal_block()[::-1]
            self._block = max(1, min(8 * self._block, BLOCK_ROUNDS // self._params.rounds))
        return self._games.pop()

    def _deal_block(self) -> list[Game]:
        d = deal_games(self._params, self.rng, self._block)
        by_slot = np.zeros((OBS_SIZE, len(d.event)), np.float32)
        build_obs(by_slot, self._params, d)
        obs = by_slot.T.copy()
        public = d.event, d.mu, d.sigma, d.bid, d.ask, MAX_SUM[d.event]
        hidden = d.total, d.fair, d.bid_depth, d.ask_depth
        rows = list(zip(*(column.tolist() for column in public + hidden), strict=True))
        n = self._params.rounds
        return [(rows[i : i + n], obs[i : i + n]) for i in range(0, len(rows), n)]
