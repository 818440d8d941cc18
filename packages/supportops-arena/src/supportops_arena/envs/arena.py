"""The async environment."""

import secrets
from collections.abc import Mapping
from os import PathLike
from typing import Any

from proving_ground_schema import InputError
from proving_ground_schema.errors import unknown
from supportops_arena.engine.machine import StateMachine
from supportops_arena.engine.rewards import RewardCalculator
from supportops_arena.models.actions import EnvAction
from supportops_arena.models.observations import EnvObservation, TaskLevel
from supportops_arena.models.state import EnvState, StepResult
from supportops_arena.scenarios.generator import SEED_BITS, TicketGenerator, checked_seed
from supportops_arena.scenarios.loading import level_scenario, load_pack
from supportops_arena.scenarios.scenario import Scenario


class SupportOpsArena:
    """An IT support ticket to diagnose and then fix, escalate or close; one episode at a time.

    No call awaits anything, so each is atomic within its event loop. A call that raises
    `InputError` leaves the episode as it was.

    Args:
        pack: A pack file to play instead of the shipped levels.
    """

    def __init__(self, *, pack: str | PathLike[str] | None = None) -> None:
        self._pack = None if pack is None else load_pack(pack)
        self._own_scenarios: dict[str, Scenario] = {}
        self._episode: tuple[int, StateMachine] | None = None

    async def reset(
        self, *, seed: int | None = None, task_level: str | None = None, split: str = "train"
    ) -> EnvObservation:
        """Start an episode, dropping any that is under way.

        Args:
            seed: The same seed, level and split give the same episode. Without one, a secret
                seed comes from the operating system.
            task_level: `easy` (the default), `medium` or `hard`. With a pack, leave it out.
            split: `train` or `test`.
        """
        seed = secrets.randbits(SEED_BITS) if seed is None else checked_seed(seed)
        scenario = self._scenario(task_level, str(split))
        machine = StateMachine(scenario, TicketGenerator(scenario).draw(seed))
        self._episode = seed, machine
        return machine.observe()

    async def step(self, action: EnvAction | Mapping[str, Any]) -> StepResult:
        """Take one action. A wrong name or target costs a step and is answered in play.

        Raises:
            InputError: No episode is under way, or `action` is not shaped like an `EnvAction`.
        """
        _, machine = self._current()
        return machine.step(action)

    async def state(self) -> EnvState:
        """The episode with its hidden truth and its return. It is not for the agent's eyes."""
        seed, machine = self._current()
        final_return = RewardCalculator.final_return(machine.total_reward, done=machine.done)
        return EnvState(
            seed=seed,
            split=machine.scenario.split,
            observation=machine.observe(),
            hidden_state=machine.hidden,
            done=machine.done,
            outcome=machine.outcome,
            total_reward=machine.total_reward,
            final_return=final_return,
            score=RewardCalculator.score(final_return),
        )

    def _current(self) -> tuple[int, StateMachine]:
        if self._episode is None:
            raise InputError("no episode has started: call reset first")
        return self._episode

    def _scenario(self, level: str | None, split: str) -> Scenario:
        if self._pack is None:
            return level_scenario(TaskLevel.EASY if level is None else level, split)
        if level not in (None, self._pack.name):
            raise InputError(unknown("level", str(level), [self._pack.name]))
        if split not in self._own_scenarios:
            self._own_scenarios[split] = Scenario(self._pack, split)
        return self._own_scenarios[split]
