"""Steps per CPU second of the one-player environment, as a ratio to CartPole's in the same run."""

import statistics
import time

import gymnasium
import numpy as np

STEPS, TURNS = 4096, 101


def steps_per_second(env: gymnasium.Env, rng: np.random.Generator) -> float:
    """Time random actions, drawn beforehand, with every reset counted."""
    actions = rng.integers(env.action_space.n, size=STEPS).tolist()
    start = time.process_time()
    for action in actions:
        _, _, terminated, truncated, _ = env.step(action)
        if terminated or truncated:
            env.reset()
    return STEPS / (time.process_time() - start)


def main() -> None:
    envs = gymnasium.make("mmrl:CardMarket-v0"), gymnasium.make("CartPole-v1")
    for env in envs:
        env.reset(seed=0)
    rng = np.random.default_rng(0)
    # In short turns, so that a busy machine slows both alike.
    turns = [[steps_per_second(env, rng) for env in envs] for _ in range(TURNS)]
    ours, theirs = (statistics.median(speeds) for speeds in zip(*turns, strict=True))
    low, ratio, high = statistics.quantiles(a / b for a, b in turns)
    print(f"CardMarket-v0, log included  {ours:9,.0f} steps per CPU second")
    print(f"CartPole-v1                  {theirs:9,.0f} steps per CPU second")
    print(f"ratio {ratio:.2f} (quartiles {low:.2f} and {high:.2f})")


if __name__ == "__main__":
    main()
