"""Steps per CPU second of the one-player environment, as a ratio to CartPole's in the same run."""

import statistics
import time

import gymnasium
import numpy as np

STEPS, REPEATS = 50_000, 7


def steps_per_second(env_id: str) -> float:
    """Time random actions, drawn beforehand, with every reset counted."""
    env = gymnasium.make(env_id)
    actions = np.random.default_rng(0).integers(env.action_space.n, size=STEPS).tolist()
    start = time.process_time()
    env.reset(seed=0)
    for action in actions:
        _, _, terminated, truncated, _ = env.step(action)
        if terminated or truncated:
            env.reset()
    return STEPS / (time.process_time() - start)


def main() -> None:
    # In turns, so that a busy machine slows both alike.
    pairs = [
        (steps_per_second("mmrl:CardMarket-v0"), steps_per_second("CartPole-v1"))
        for _ in range(REPEATS)
    ]
    ours, theirs = (statistics.median(speeds) for speeds in zip(*pairs, strict=True))
    ratios = sorted(a / b for a, b in pairs)
    print(f"CardMarket-v0, log included  {ours:9,.0f} steps per CPU second")
    print(f"CartPole-v1                  {theirs:9,.0f} steps per CPU second")
    print(f"ratio {statistics.median(ratios):.2f} ({ratios[0]:.2f} to {ratios[-1]:.2f})")


if __name__ == "__main__":
    main()
