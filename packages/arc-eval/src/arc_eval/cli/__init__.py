"""The ``arc-eval`` command."""

import asyncio
import math
import shlex
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

import arc_eval
from proving_ground_edges.cli import GateFailed, JsonFlag, make_app, note, print_json, progress, say

app = make_app(
    "arc-eval",
    "Run an agent while its tools misbehave, and find out how reliable it is and why it fails.",
    distribution="arc-eval-kit",
)

ConfigPath = Annotated[Path, typer.Argument(help="The agent's YAML file.")]


def _rate(value: float | None) -> float | None:
    if value is not None and (math.isnan(value) or not 0 <= value <= 1):
        raise typer.BadParameter(f"expected a number from 0 to 1, got {value:g}")
    return value


@app.command()
def init(
    folder: Annotated[Path, typer.Argument(help="Where to write them.")] = Path(),
    as_json: JsonFlag = False,
) -> None:
    """Write three sample agents and their scenarios."""
    versions = asyncio.run(arc_eval.init(folder))
    if as_json:
        print_json({"configs": [{"file": str(f), "version": v} for f, v in versions.items()]})
        return
    for config, version in versions.items():
        say(f"Wrote {config} and its scenarios; stored as version {version}.")
    say(f"Next: arc-eval run {shlex.quote(str(next(iter(versions))))}")


@app.command()
def validate(config: ConfigPath, as_json: JsonFlag = False) -> None:
    """Check a config and its scenarios without running them."""
    from arc_eval.simulations.loading import load_suite

    suite = load_suite(config)
    tools = [tool.name for tool in suite.agent.tools]
    scenarios = [scenario.name for scenario in suite.scenarios]
    if as_json:
        agent = suite.agent
        print_json(
            {"name": agent.name, "model": agent.model, "tools": tools, "scenarios": scenarios}
        )
    else:
        say(f"{config} is valid. Tools: {', '.join(tools) or 'none'}. Scenarios: {len(scenarios)}.")


@app.command()
def run(
    config: ConfigPath,
    trials: Annotated[
        int | None, typer.Option(min=1, help="Runs of each scenario.  [default: 10]")
    ] = None,
    seed: Annotated[
        int | None, typer.Option(min=0, help="The same seed meets the same faults.  [default: 0]")
    ] = None,
    fault_rate: Annotated[
        float | None,
        typer.Option(
            callback=_rate,
            help="The chance of a fault on each try at a tool.  [default: the scenario file's]",
        ),
    ] = None,
    fail_under: Annotated[
        float | None,
        typer.Option(
            callback=_rate, help="Exit with 1 if the pass rate is lower, or there is no verdict."
        ),
    ] = None,
    resume: Annotated[
        str | None, typer.Option(metavar="ID", help="Finish a simulation that was interrupted.")
    ] = None,
    workers: Annotated[int, typer.Option(min=1, max=1000, help="Runs that go at once.")] = 8,
    as_json: JsonFlag = False,
) -> None:
    """Run an agent on its scenarios under faults, and score it."""
    from arc_eval.cli.output import print_report

    begun = []

    @contextmanager
    def show_progress(simulation: str, total: int) -> Iterator[Callable[[int], None]]:
        begun.append(simulation)
        # Said at the start, so that the id is known even if the process is killed.
        note(f"Simulation {simulation}: {total:,} runs to do.")
        with progress("Running", total) as advance:
            yield advance

    try:
        report = asyncio.run(
            arc_eval.run(
                config,
                trials=trials,
                seed=seed,
                fault_rate=fault_rate,
                resume=resume,
                workers=workers,
                progress=show_progress,
            )
        )
    except KeyboardInterrupt:
        for simulation in begun:
            command = f"arc-eval run {shlex.quote(str(config))} --resume {simulation}"
            note(f"Finished runs are stored. To go on: {command}", wrap=False)
        raise
    (print_json if as_json else print_report)(report)
    if fail_under is not None and (shortfall := report.shortfall(fail_under)):
        raise GateFailed(shortfall)


@app.command("import")
def import_(
    file: Annotated[Path, typer.Argument(help="tau-bench results or Episodes, gzipped or not.")],
    as_json: JsonFlag = False,
) -> None:
    """Score and store runs that another program made."""
    from arc_eval.cli.output import print_report

    report = asyncio.run(
        arc_eval.import_runs(file, progress=lambda _, total: progress("Importing", total))
    )
    (print_json if as_json else print_report)(report)


@app.command()
def analyze(
    simulation: Annotated[str | None, typer.Argument(help="Its id; the latest by default.")] = None,
    top: Annotated[int, typer.Option(min=1, help="Tools, scenarios and causes to list.")] = 5,
    as_json: JsonFlag = False,
) -> None:
    """Show a simulation's scores, its weakest scenarios, and why runs failed."""
    from arc_eval.cli.output import print_analysis

    analysis = asyncio.run(arc_eval.analyze(simulation))
    if as_json:
        print_json(analysis)
    else:
        print_analysis(analysis, top)
