"""The one-player Gymnasium environment."""

from copy import deepcopy
from operator import index
from typing import Any, SupportsIndex

import gymnasium
import numpy as np
from gymnasium.error import InvalidAction, ResetNeeded
from numpy.typing import NDArray

from mmrl.config import ConfigSource, load_config
from mmrl.envs.dealer import Dealer
from mmrl.rules.events import EVENTS
from mmrl.rules.execution import (
    exec_price_buy,
    exec_price_sell,
    feasible_sizes,
    fill_ratio,
    profit,
    signed_size,
)
from mmrl.rules.params import Params
from mmrl.rules.spaces import (
    ACTION_SPACE,
    ACTIONS,
    MASKS,
    Obs,
    observation_space,
    observe_account,
    observe_trade,
    read_market,
)

_EVENT_NAMES = [str(event) for event in EVENTS]
# A look-up is quicker than slicing the array in every step.
_MASKS = {sizes: MASKS[sizes] for sizes in np.ndindex(MASKS.shape[:2])}


class ActionError(InvalidAction, ValueError):
    """An action that is no action, or that a strict environment's mask forbids."""


class SingleCardEnv(gymnasium.Env[Obs, SupportsIndex]):
    """Trade the sum of three cards against a market maker who misprices it.

    Actions:
        0 passes, 1 to 10 buy that many lots and 11 to 20 sell `action - 10`. An order that the
        bankroll does not cover is masked, and is played as a pass.

    Observations:
        37 float32 numbers, named by `Slot`. `read_market` turns them back into prices and cards.

    Rewards:
        `lots * (S - price)` for a buy and `lots * (price - S)` for a sell, where `S` is the sum.
        The price worsens by `alpha` for each lot past the true depth.

    Ending:
        `terminated` after the last round, or when wealth falls below `stop_out * W0`.

    Info:
        `action_mask`, `mu`, `sigma` and `event` are public facts of the coming round. After a
        step, `valid`, `S`, `exec_price`, `slippage`, `expected_pnl` and `log` describe the round
        just settled.

    Args:
        config: A `GameConfig`, a mapping of settings or the path of a YAML file.
        preset: The name of a shipped game, in place of `config`.
        strict: Raise on a masked action instead of passing.
        render_mode: With `"ansi"`, `render` returns the table as one line of text.
    """

    metadata = {"render_modes": ["ansi"], "render_fps": 1}  # noqa: RUF012

    def __init__(
        self,
        config: ConfigSource | None = None,
        *,
        preset: str | None = None,
        strict: bool = False,
        render_mode: str | None = None,
    ) -> None:
        self.config = load_config(config, preset=preset)
        self.render_mode = render_mode
        # Each environment seeds its own copy.
        self.action_space = deepcopy(ACTION_SPACE)
        self.observation_space = observation_space()
        self._params = Params.of(self.config)
        self._strict = strict
        self._dealer: Dealer | None = None
        self._over = True
        self._max_buy = self._max_sell = 0

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Obs, dict[str, Any]]:
        """Start the next game of the seed's series, which no earlier action can change."""
        super().reset(seed=seed)
        if self._dealer is None or self._dealer.rng is not self.np_random:
            self._dealer = Dealer(self._params, self.np_random)
        self._rounds, self._observations = self._dealer.next_game()
        self._played, self._wealth, self._over = 0, self._params.bankroll, False
        info = self._open_round()
        return self._obs.copy(), info

    def step(self, action: SupportsIndex) -> tuple[Obs, float, bool, bool, dict[str, Any]]:
        """Settle the round, and deal the next unless the game is over."""
        if self._over:
            raise ResetNeeded("no game is in progress: call reset() first")
        action = _whole_action(action)
        lots = signed_size(action)
        valid = -self._max_sell <= lots <= self._max_buy
        if not valid:
            if self._strict:
                limits = f"buying {self._max_buy} or selling {self._max_sell}"
                raise ActionError(f"action {action} is masked: the bankroll covers {limits}")
            lots = 0

        params, seen = self._params, self._obs
        event, mu, sigma, bid, ask, _, total, fair, bid_depth, ask_depth = self._round
        price = slippage = fill = pnl = expected = 0.0
        if lots:
            if lots > 0:
                price = exec_price_buy(ask, params.alpha, lots, ask_depth)
                slippage, fill = price - ask, fill_ratio(lots, ask_depth)
            else:
                price = exec_price_sell(bid, params.alpha, -lots, bid_depth)
                slippage, fill = bid - price, fill_ratio(-lots, bid_depth)
            pnl, expected = profit(lots, price, total), profit(lots, price, fair)
        self._wealth += pnl
        self._played += 1
        ruined = self._wealth < params.ruin
        self._over = ruined or self._played == params.rounds

        info = self._open_round()
        observe_trade(self._obs, lots, slippage, fill)
        info["valid"] = valid
        info["S"] = total
        info["exec_price"] = price
        info["slippage"] = slippage
        info["expected_pnl"] = expected
        info["log"] = {
            "round": self._played,
            "observation": seen,
            "event": _EVENT_NAMES[event],
            "mu": mu,
            "sigma": sigma,
            "bid": bid,
            "ask": ask,
            "bid_depth": bid_depth,
            "ask_depth": ask_depth,
            "action": action,
            "valid": valid,
            "lots": lots,
            "exec_price": price,
            "slippage": slippage,
            "fill_ratio": fill,
            "S": total,
            "pnl": pnl,
            "expected_pnl": expected,
            "wealth": self._wealth,
            "ruined": ruined,
            "enable_events": params.enable_events,
            "enable_impact": params.enable_impact,
        }
        return self._obs.copy(), pnl, self._over, False, info

    def action_masks(self) -> NDArray[np.bool_]:
        """Return which actions are valid now, as sb3-contrib's MaskablePPO asks for it."""
        mask: NDArray[np.bool_] = MASKS[self._max_buy, self._max_sell].astype(np.bool_)
        return mask

    def render(self) -> Any:
        """Return what the player can see, or None without a `render_mode`."""
        if self.render_mode != "ansi":
            return None
        if self._dealer is None:
            raise ResetNeeded("no game is in progress: call reset() first")
        if self._over:
            return f"game over | wealth {self._wealth:.2f}"
        m = read_market(self._obs)
        cards = " ".join([*map(str, m.hints), "?", "?", "?"][:3])
        return (
            f"round {self._played + 1} | {m.event} | cards {cards} | "
            f"bid {m.bid:.2f} x {m.bid_depth:.1f} | ask {m.ask:.2f} x {m.ask_depth:.1f} | "
            f"wealth {self._wealth:.2f}"
        )

    def _open_round(self) -> dict[str, Any]:
        """Move to the coming round and return its public facts. A finished game keeps its last."""
        row = self._played - self._over
        self._round = self._rounds[row]
        event, mu, sigma, bid, ask, max_sum, _, _, _, _ = self._round
        self._obs: Obs = self._observations[row].copy()
        observe_account(self._obs, self._params, self._wealth, self._played)
        sizes = (0, 0) if self._over else feasible_sizes(bid, ask, max_sum, self._wealth)
        self._max_buy, self._max_sell = sizes
        return {
            "action_mask": _MASKS[sizes].copy(),
            "mu": mu,
            "sigma": sigma,
            "event": EVENTS[event],
        }


def _whole_action(action: SupportsIndex) -> int:
    try:
        whole = index(action)
    except TypeError:
        whole = -1
    if not 0 <= whole < ACTIONS:
        raise ActionError(f"an action is a whole number from 0 to {ACTIONS - 1}, got {action!r}")
    return whole
