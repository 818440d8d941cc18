"""`mmrl solve`."""

from pathlib import Path
from typing import Annotated

import typer

from mmrl.cli import options
from mmrl.evaluation import REPORT_VERSION
from proving_ground_edges.cli import JsonFlag, check_outputs, note, print_json, print_table


def solve(
    preset: options.Preset = None,
    config: options.ConfigFile = None,
    events: options.Events = None,
    impact: options.Impact = None,
    out: Annotated[
        Path | None, typer.Option(metavar="PATH", help="Also write a CSV: its file or folder.")
    ] = None,
    json: JsonFlag = False,
) -> None:
    """Compute the best expected return of a game."""
    from mmrl.evaluation.tables import write_solution
    from mmrl.solver import optimum

    name, game = options.choose_game(preset, config, events, impact)
    out = options.csv_path(out, "solve", game.model_dump()) if out else None
    check_outputs([config], out=out)
    solution = optimum.solve(game)
    if out:
        write_solution(out, solution, game)
    if json:
        print_json({"version": REPORT_VERSION, **solution.model_dump(), "config": game})
    else:
        print_table(
            ["play", "return"],
            [
                (f"optimum (error about {solution.error:.3f})", solution.optimum),
                ("greedy: each round's best order", solution.greedy),
                ("with no mask and no ruin", solution.unconstrained),
            ],
            title=f"Card market ({name}), a game of {game.rounds} round{'s' * (game.rounds > 1)}",
            digits=3,
        )
        print_table(
            ["event", "gain"],
            solution.gain_per_round.items(),
            title="The best expected gain in one round",
            digits=3,
        )
    if out:
        note(f"Wrote {out}")
