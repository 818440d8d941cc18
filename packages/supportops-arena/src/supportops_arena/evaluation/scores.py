"""Agents' scores on the same tickets, beside the exact optimum and the blind floor."""

from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from os import PathLike
from pathlib import Path
from typing import NamedTuple

from pydantic import ConfigDict, Field

from proving_ground_schema import Estimate, InputError
from proving_ground_schema.files import episode_writer
from supportops_arena.agents.roster import AgentSpec, Entrant, enter
from supportops_arena.engine.rewards import RewardCalculator
from supportops_arena.evaluation.playthrough import Playthrough, play
from supportops_arena.evaluation.records import to_episode
from supportops_arena.models.base import Record
from supportops_arena.models.observations import Split
from supportops_arena.models.state import Outcome
from supportops_arena.planner.planner import Planner
from supportops_arena.scenarios.draws import Draws
from supportops_arena.scenarios.generator import checked_seed
from supportops_arena.scenarios.loading import choose_scenarios

MAX_EPISODES = 1_000_000


class Result(Record):
    """One agent on one level. Each `Estimate` is a mean over episodes with its 95% interval."""

    model_config = ConfigDict(serialize_by_alias=True)

    agent: str
    level: str
    split: Split
    optimum: float = Field(description="The exact expected return of `expert`.")
    blind: float = Field(description="The exact expected return of `blind`.")
    mean_return: Estimate = Field(serialization_alias="return")
    regret: Estimate = Field(description="Expected return given up, summed over the steps.")
    solved: Estimate
    score: Estimate
    blind_score: Estimate = Field(description="The score of `blind` on the same tickets.")
    steps: Estimate
    gain: Estimate | None = Field(description="The first agent's regret less this one's, paired.")
    outcomes: dict[Outcome, int]
    worst_seed: int = Field(description="The episode of greatest regret.")


class _Row(NamedTuple):
    seed: int
    total: float
    regret: float
    steps: int
    outcome: Outcome | None


def evaluate(
    agents: Sequence[AgentSpec],
    *,
    level: str | None = None,
    pack: str | PathLike[str] | None = None,
    split: str = "train",
    episodes: int = 500,
    seed: int = 0,
    episodes_out: str | PathLike[str] | None = None,
    on_episode: Callable[[], object] = lambda: None,
) -> list[Result]:
    """Play each agent on the same tickets of each level.

    Args:
        agents: Each is `random`, `blind`, `baseline`, `expert`, `module:object`, a function from
            observation to action, an object with such an `act` method, or a class of those, which
            is instantiated for each episode.
        level: `easy`, `medium` or `hard`. Without this or `pack`, all three are played.
        pack: A pack file to play instead.
        split: `train` or `test`.
        episodes: How many tickets each agent gets on each level.
        seed: Chooses the tickets.
        episodes_out: A JSON Lines file to write every `Episode` to.
        on_episode: Called after each episode, for a progress bar.

    Raises:
        InputError: An argument or file cannot be used, or a user's agent failed.
    """
    if not 1 <= episodes <= MAX_EPISODES:
        raise InputError(f"expected 1 to {MAX_EPISODES:,}, got {episodes}", key="episodes")
    entrants = [enter(spec) for spec in ([agents] if isinstance(agents, str) else agents)]
    if not entrants:
        raise InputError("expected at least one", key="agents")
    scenarios = choose_scenarios(level=level, pack=pack, split=split)
    if pack and episodes_out and Path(pack).resolve() == Path(episodes_out).resolve():
        raise InputError("is the pack; write the episodes to another file", file=episodes_out)
    # Hashed, so that two runs' tickets overlap neither each other nor a trainer's seeds 0, 1, 2...
    draws = Draws("evaluate", checked_seed(seed))
    seeds = [draws.integer(str(index)) for index in range(episodes)]
    results = []
    with nullcontext() if episodes_out is None else episode_writer(episodes_out) as write:

        def record(game: Playthrough, entrant: Entrant) -> _Row:
            if write:
                write(to_episode(game, entrant.name))
            on_episode()
            return _row(game)

        for planner in map(Planner, scenarios):
            runs = [[record(play(planner, each, s), each) for s in seeds] for each in entrants]
            results += _summarise(planner, entrants, runs, seeds)
    return results


def _row(game: Playthrough) -> _Row:
    machine = game.machine
    return _Row(game.seed, machine.total_reward, game.regret, len(game.turns), machine.outcome)


def _score(rows: list[_Row]) -> Estimate:
    return Estimate.of_mean([RewardCalculator.score(row.total) for row in rows], bounds=(0, 1))


def _summarise(
    planner: Planner, entrants: list[Entrant], runs: list[list[_Row]], seeds: list[int]
) -> list[Result]:
    blind = enter("blind")
    if blind in entrants:
        blind_rows = runs[entrants.index(blind)]
    else:
        blind_rows = [_row(play(planner, blind, seed)) for seed in seeds]
    results = []
    for entrant, rows in zip(entrants, runs, strict=True):
        regrets = [row.regret for row in rows]
        outcomes = Counter(row.outcome for row in rows)
        solved = sum(outcomes[outcome] for outcome in Outcome if outcome.solved)
        first = [row.regret for row in runs[0]]
        result = Result(
            agent=entrant.name,
            level=planner.scenario.pack.name,
            split=planner.scenario.split,
            optimum=planner.optimum,
            blind=planner.blind.optimum,
            mean_return=Estimate.of_mean([row.total for row in rows]),
            regret=Estimate.of_mean(regrets, bounds=(0, float("inf"))),
            solved=Estimate.of_proportion(solved, len(rows)),
            score=_score(rows),
            blind_score=_score(blind_rows),
            steps=Estimate.of_mean([row.steps for row in rows], bounds=(1, float("inf"))),
            gain=None if rows is runs[0] else Estimate.of_difference(first, regrets),
            outcomes={outcome: outcomes[outcome] for outcome in Outcome},
            worst_seed=max(rows, key=lambda row: row.regret).seed,
        )
        results.append(result)
    return results
