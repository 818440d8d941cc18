"""`supportops evaluate`."""

import sys
from contextlib import redirect_stdout
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from proving_ground_edges.cli import (
    JsonFlag,
    Seed,
    format_estimate,
    print_json,
    print_table,
    progress,
    say,
)
from supportops_arena.cli.options import AGENT_HELP, PackOption
from supportops_arena.models.observations import Split, TaskLevel

if TYPE_CHECKING:
    from supportops_arena.evaluation.scores import Result

_ENOUGH = 10  # Of the rarer ending, solved or not, for Student's interval to hold.


def command(
    agent: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME", help=f"{AGENT_HELP} Repeat it to compare. [default: all four]"
        ),
    ] = None,
    level: Annotated[
        TaskLevel | None, typer.Option(case_sensitive=False, help="[default: all three]")
    ] = None,
    split: Annotated[Split, typer.Option(case_sensitive=False)] = Split.TRAIN,
    pack: PackOption = None,
    episodes: Annotated[int, typer.Option(min=1, help="Tickets for each agent and level.")] = 500,
    seed: Seed = 0,
    episodes_out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Save every episode as JSON Lines.")
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Score agents on the same tickets, beside the exact optimum."""
    from supportops_arena.agents.roster import AGENT_NAMES
    from supportops_arena.evaluation.scores import evaluate

    agents = agent or list(AGENT_NAMES)
    levels = 1 if level or pack else len(TaskLevel)
    # What a user's agent prints is no part of the result.
    with (
        progress("Playing", len(agents) * levels * episodes) as advance,
        redirect_stdout(sys.stderr),
    ):
        results = evaluate(
            agents,
            level=level,
            pack=pack,
            split=split,
            episodes=episodes,
            seed=seed,
            episodes_out=episodes_out,
            on_episode=advance,
        )
    if as_json:
        print_json({"results": results})
        return
    for _, group in groupby(results, key=lambda result: result.level):
        _print_level(list(group))
    say("Brackets are 95% intervals. Regret is the expected return given up. The expert")
    say("knows the odds, not the cause; a lucky sample can beat its exact expectation.")


def _rests_on_rare_endings(result: "Result") -> bool:
    return min(result.solved.mean, 1 - result.solved.mean) * result.solved.n < _ENOUGH


def _print_level(results: list["Result"]) -> None:
    first, *others = results
    notes = [f"On the same tickets blind scores {format_estimate(first.blind_score)}."]
    if len(others) == 1 and (gain := others[0].gain):
        notes.append(
            f"Paired gain of {others[0].agent} over {first.agent}: {format_estimate(gain)}."
        )
    if rare := [result.agent for result in results if _rests_on_rare_endings(result)]:
        notes.append(
            f"The interval on return may be too narrow for {', '.join(rare)}: "
            f"under {_ENOUGH} tickets went the other way."
        )
    print_table(
        ["agent", "return", "regret", "solved", "score"],
        [
            [
                result.agent,
                result.mean_return,
                result.regret,
                format_estimate(result.solved, digits=0, percent=True),
                result.score,
            ]
            for result in results
        ],
        title=(
            f"{first.level} ({first.split}, {first.solved.n:,} tickets): "
            f"exact optimum {first.optimum:.2f}, exact blind floor {first.blind:.2f}"
        ),
        caption="\n".join(notes),
    )
