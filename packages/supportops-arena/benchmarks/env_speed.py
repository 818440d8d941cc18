"""CPU time of a step, beside an env that does nothing, and of solving each level."""

import asyncio
import os
import tempfile
import time

from supportops_arena import EnvAction, StepResult, SupportOpsArena
from supportops_arena.models.actions import DIAGNOSTICS
from supportops_arena.models.observations import TaskLevel
from supportops_arena.planner.planner import Planner
from supportops_arena.scenarios.loading import level_scenario

EPISODES = 200
ROUNDS = 40
SCRIPT = [{"action_name": name} for name in (*map(str, DIAGNOSTICS), "flush_dns", "resolve_ticket")]


class IdleArena:
    """Checks the action and builds the same typed result each time, with no game behind it."""

    def __init__(self, sample: StepResult) -> None:
        self.result, self.observation = dict(sample), dict(sample.observation)
        self.observation_type = type(sample.observation)

    async def reset(self, **_: object) -> None:
        self.observation_type(**self.observation)

    async def step(self, action: dict[str, str]) -> StepResult:
        EnvAction.model_validate(action)
        return StepResult(
            **self.result | {"observation": self.observation_type(**self.observation)}
        )


async def steps_per_second(env: SupportOpsArena | IdleArena) -> float:
    """Resets are included in the time."""
    start = time.process_time()
    for seed in range(EPISODES):
        await env.reset(seed=seed, task_level="hard")
        for action in SCRIPT:
            await env.step(action)
    return EPISODES * len(SCRIPT) / (time.process_time() - start)


def planner_seconds(level: str) -> float:
    scenario = level_scenario(level, "train")
    start = time.process_time()
    Planner(scenario)
    return time.process_time() - start


async def compare_with_idle() -> None:
    arena = SupportOpsArena()
    await arena.reset(seed=0, task_level="hard")
    idle = IdleArena(await arena.step(SCRIPT[0]))
    rounds = [(await steps_per_second(arena), await steps_per_second(idle)) for _ in range(ROUNDS)]
    # The best round of each, as timeit does: other work on the machine only ever slows one.
    ours, theirs = map(max, zip(*rounds, strict=True))
    print(f"arena {ours:,.0f} steps/s, idle env {theirs:,.0f} steps/s, ratio {ours / theirs:.2f}")


if __name__ == "__main__":
    asyncio.run(compare_with_idle())
    with tempfile.TemporaryDirectory() as folder:
        os.environ["SUPPORTOPS_CACHE_DIR"] = folder
        for name in TaskLevel:
            solved, cached = planner_seconds(name), planner_seconds(name)
            print(f"{name}: solved in {solved:.2f} CPU s, read from the cache in {cached:.3f}")
