"""The one-player table of the manual: each policy's return beside the computed optimum."""

import sys
import time

import mmrl
from mmrl.config import PRESETS
from proving_ground_edges.cli import format_estimate

POLICIES = ["random", "level0", "optimal"]


def main(episodes: int) -> None:
    games = {name: mmrl.load_config(preset=name) for name in PRESETS}
    games["impact off"] = games["default"].replace(flags={"enable_impact": False})
    solve = mmrl.solve  # Loads SciPy, which is no part of the computing.
    for name, game in games.items():
        start = time.process_time()
        solution = solve(game)
        seconds = time.process_time() - start
        print(
            f"{name}: optimum {solution.optimum:.3f} ± {solution.error:.3f}, "
            f"greedy {solution.greedy:.3f}, solved in {seconds:.1f} CPU s"
        )
        for result in mmrl.evaluate(POLICIES, game, episodes=episodes, seed=2025).results:
            expected, realised = (
                format_estimate(figure, digits=1) for figure in (result.expected_pnl, result.pnl)
            )
            print(f"  {result.policy:8} expected {expected:22} realised {realised}", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 20_000)
