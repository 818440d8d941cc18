"""`rl-commons train CartPole-v1` must average 475, on 100 new episodes, for each of 5 seeds.

It must do so when it stops at the goal, and also after a fixed budget, which no lucky spike helps.
"""

import itertools
import math
import sys
import time

from proving_ground_edges.cli import format_estimate
from rl_commons import training

SEEDS, GOAL = range(5), 475
RUNS = {"to the goal": {}, "fixed budget": {"steps": 50_000, "stop_at": math.inf}}


def main() -> None:
    misses = 0
    for name, seed in itertools.product(RUNS, SEEDS):
        started = time.process_time()
        result = training.train("CartPole-v1", seed=seed, **RUNS[name])
        seconds, steps = time.process_time() - started, result.agent.get_metrics()["updates"]
        score = result.greedy.mean_return
        shown = format_estimate(score, digits=1)
        print(f"{name:14}seed {seed}  {shown}{steps:8,} steps{seconds:6.1f} s")
        misses += score.mean < GOAL
    if misses:
        sys.exit(f"{misses} runs missed {GOAL}")


if __name__ == "__main__":
    main()
