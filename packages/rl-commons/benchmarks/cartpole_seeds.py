"""`rl-commons train CartPole-v1` must average 475, on 100 new episodes, for each of 5 seeds."""

import sys
import time

from proving_ground_edges.cli import format_estimate
from rl_commons import training

SEEDS, GOAL = range(5), 475


def main() -> None:
    misses = 0
    for seed in SEEDS:
        started = time.process_time()
        result = training.train("CartPole-v1", seed=seed)
        seconds, steps = time.process_time() - started, result.agent.get_metrics()["updates"]
        score = result.greedy.mean_return
        print(f"seed {seed}  {format_estimate(score, digits=1)}{steps:8,} steps{seconds:6.1f} s")
        misses += score.mean < GOAL
    if misses:
        sys.exit(f"{misses} of {len(SEEDS)} seeds missed {GOAL}")


if __name__ == "__main__":
    main()
