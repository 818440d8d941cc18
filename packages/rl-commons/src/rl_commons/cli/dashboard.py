"""`rl-commons dashboard`."""

import threading
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from pydantic import SecretStr
from pydantic_settings import SettingsConfigDict

from proving_ground_edges.cli import JsonFlag, Seed, Settings, load_settings, note, print_json, say
from proving_ground_schema import InputError
from rl_commons.monitoring import RLTracker
from rl_commons.reports.dashboard import dashboard_service, save_dashboard, snapshot_of
from rl_commons.reports.generated_run import GeneratedRun

if TYPE_CHECKING:
    from fastapi import FastAPI

_GENERATED = "The bandit is real, and its problem is generated. Give FILE to see a run of yours."
_SECONDS = 60  # How long the generated run is made to last, so that it can be watched.


class _Settings(Settings):
    model_config = SettingsConfigDict(env_prefix="RL_COMMONS_")

    token: SecretStr | None = None


def dashboard(
    file: Annotated[
        Path | None,
        typer.Argument(
            metavar="FILE",
            help="What `train --track` or an RLTracker writes. "
            "Without it, a bandit learns a generated problem.",
        ),
    ] = None,
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(help="The port; 0 takes any free one.")] = 8050,
    save: Annotated[
        Path | None, typer.Option(metavar="PAGE", help="Write one HTML file instead of serving.")
    ] = None,
    seed: Seed = 0,
    as_json: JsonFlag = False,
) -> None:
    """Watch a learner learn, in the browser and in Prometheus."""
    if file and save and file.exists() and save.exists() and save.samefile(file):
        raise InputError(f"would overwrite the input {file}", file="--save")
    run: Path | RLTracker
    if file is None:
        generated = GeneratedRun(seed)
        run = generated.tracker
    else:
        generated, run = None, file
    if not (save or as_json):
        _serve(dashboard_service(run, load_settings(_Settings).token), host, port, generated)
        return
    if generated:
        generated.play()
    if save:
        save_dashboard(run, save)
    if generated:
        note(_GENERATED)
    if as_json:
        print_json(snapshot_of(run).summary())
    else:
        say(f"Wrote {save}")


def _serve(app: "FastAPI", host: str, port: int, generated: GeneratedRun | None) -> None:
    from proving_ground_edges.http import serve

    def announce(url: str) -> None:
        if generated:
            note(_GENERATED)
            threading.Thread(target=generated.play, args=[_SECONDS], daemon=True).start()
        say(f"Dashboard: {url}")
        say(f"Metrics:   {url}/metrics")
        note("Ctrl-C stops it.")

    serve(app, host=host, port=port, on_ready=announce)
