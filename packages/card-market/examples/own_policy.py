"""A policy of your own, scored beside the built-in ones.

The command takes it too: mmrl evaluate --policy own_policy.py:WithinDepth
"""

import numpy as np

import mmrl


class WithinDepth:
    """Trades on the side with an edge, and never more than the depth that it can see."""

    def act(self, obs: np.ndarray, mask: np.ndarray, rng: np.random.Generator) -> int:
        market = mmrl.read_market(obs)
        if market.mu > market.ask:
            orders = range(1, 1 + min(10, round(market.ask_depth)))
        elif market.mu < market.bid:
            orders = range(11, 11 + min(10, round(market.bid_depth)))
        else:
            return 0
        return max((action for action in orders if mask[action]), default=0)


if __name__ == "__main__":
    evaluation = mmrl.evaluate({"level0": "level0", "within depth": WithinDepth}, episodes=500)
    print(f"The optimum is {evaluation.optimum:.1f} a game.")
    for result in evaluation.results:
        share = result.share_of_optimum
        print(f"{result.policy} earns {share.mean:.0%} of it ({share.low:.0%} to {share.high:.0%})")
