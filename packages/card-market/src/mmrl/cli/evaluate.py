"""`mmrl evaluate`."""

import contextlib
import sys
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from mmrl.cli import options
from mmrl.evaluation import MAX_EPISODES
from proving_ground_edges.cli import (
    JsonFlag,
    Seed,
    check_outputs,
    format_estimate,
    note,
    print_json,
    print_table,
    progress,
)
from proving_ground_schema import Estimate
from proving_ground_schema.files import episode_writer

if TYPE_CHECKING:
    from mmrl.evaluation.runs import Evaluation


def evaluate(
    policy: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME",
            help="random, level0, optimal, file.py:object or module:object. Repeat it to compare."
            "  [default: the first three]",
        ),
    ] = None,
    preset: options.Preset = None,
    config: options.ConfigFile = None,
    events: options.Events = None,
    impact: options.Impact = None,
    episodes: Annotated[
        int, typer.Option(min=1, max=MAX_EPISODES, help="Games for each policy.")
    ] = 2000,
    seed: Seed = 0,
    out: Annotated[
        Path, typer.Option(metavar="PATH", help="The CSV of results: its file or folder.")
    ] = Path("data/results"),
    episodes_out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also write every game, as JSON Lines.")
    ] = None,
    json: JsonFlag = False,
) -> None:
    """Score policies on the same deals, beside the optimum."""
    from mmrl.evaluation.runs import evaluate_in_turn
    from mmrl.evaluation.tables import write_evaluation

    name, game = options.choose_game(preset, config, events, impact)
    policies = policy or ["random", "level0", "optimal"]
    out = options.csv_path(out, "evaluate", game.model_dump(), policies, episodes, seed)
    check_outputs([config], out=out, episodes_out=episodes_out)
    so_far: list[Evaluation] = []
    with (
        episode_writer(episodes_out) if episodes_out else contextlib.nullcontext() as record,
        progress("Playing", 100) as advance,
        # What a user's policy prints must not land in the JSON.
        contextlib.redirect_stdout(sys.stderr),
    ):
        turns = evaluate_in_turn(policies, game, episodes, seed, record, lambda s: advance(100 * s))
        try:
            so_far.extend(turns)
        except KeyboardInterrupt:
            if so_far:
                write_evaluation(out, so_far[-1])
                note(f"Wrote the policies that had finished to {out}")
            raise
        write_evaluation(out, so_far[-1])
    if json:
        print_json(so_far[-1])
    else:
        _print_tables(name, so_far[-1])
    note(f"Wrote {out}" + (f" and {episodes_out}" if episodes_out else ""))


def _print_tables(name: str, evaluation: "Evaluation") -> None:
    results = evaluation.results
    print_table(
        ["policy", "share of optimum", "expected P&L", "realised P&L"],
        [(r.policy, _percent(r.share_of_optimum), r.expected_pnl, r.pnl) for r in results],
        title=f"Card market ({name}): the optimum is {evaluation.optimum:.2f} a game",
        digits=1,
    )
    print_table(
        ["policy", "Sharpe", "variance", "drawdown", "ruin"],
        [
            (
                r.policy,
                r.sharpe,
                _plain(r.variance, 0),
                _plain(r.max_drawdown, 0),
                _percent(r.ruin_probability),
            )
            for r in results
        ],
    )
    print_table(
        ["policy", "fill ratio", "slippage a lot", "valid orders"],
        [
            (r.policy, _percent(r.fill_ratio), r.slippage, _percent(r.valid_order_rate))
            for r in results
        ],
        caption=f"Games each: {evaluation.episodes:,}, on the deals of seed {evaluation.seed}. "
        "Brackets hold 95% intervals.",
    )


def _plain(estimate: Estimate | None, digits: int, *, percent: bool = False) -> str | None:
    return format_estimate(estimate, digits=digits, percent=percent) if estimate else None


_percent = partial(_plain, digits=1, percent=True)
