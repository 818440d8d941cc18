"""Running every trial of a suite, and picking up where an interrupted one stopped."""

import secrets
from collections.abc import Iterator, Mapping
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from pydantic import PositiveInt

from arc_eval.analysis.results import Report
from arc_eval.config.suite import MAX_RUNS, RunSettings, Suite, fingerprint
from arc_eval.models import open_model
from arc_eval.models.base import Model
from arc_eval.records.outcome import Outcome
from arc_eval.records.simulation import Simulation
from arc_eval.runner.contact import Contact
from arc_eval.runner.loop import run_episode
from arc_eval.runner.pool import run_pool
from arc_eval.scoring import score
from arc_eval.simulations import Progress, no_progress
from arc_eval.simulations.analyzing import report
from arc_eval.simulations.loading import load_suite
from arc_eval.storage import Location, open_storage
from arc_eval.storage.rows import Packed, pack
from arc_eval.storage.store import Storage
from proving_ground_schema import InputError
from proving_ground_schema.files import validate

# If this many runs in a row cannot reach the model at the start, no later one will.
OPENING_RUNS = 3


async def run_position(suite: Suite, settings: RunSettings, model: Model, position: int) -> Outcome:
    """Do and score one run. Each trial goes round all scenarios, so a part is a fair sample."""
    trial, index = divmod(position, len(suite.scenarios))
    episode = await run_episode(
        suite.agent,
        suite.scenarios[index],
        model,
        faults=suite.faults.model_copy(update={"rate": settings.fault_rate}),
        trial=trial,
        seed=settings.seed,
    )
    return Outcome(position=position, episode=episode, assessment=score(episode))


async def _open(
    config: str | Path, suite: Suite, settings: RunSettings, model: Model, waiting: Iterator[int]
) -> list[Outcome]:
    """Do runs one at a time until one reaches the model, or raise ``InputError``."""
    contact, outcomes = Contact(model), []
    for position in islice(waiting, OPENING_RUNS):
        outcomes.append(await run_position(suite, settings, contact, position))
        if contact.made:
            return outcomes
    if outcomes:
        advice = "No run was stored; check model, base_url and api_key_env"
        raise InputError(f"{outcomes[-1].episode.error}. {advice}", file=config)
    return []


def _contents(suite: Suite) -> dict[str, Any]:
    """What must be the same for a later run to belong to the same simulation."""
    return {
        "config": fingerprint(suite.agent),
        "scenarios": [fingerprint(scenario) for scenario in suite.scenarios],
        "fault_kinds": suite.faults.kinds,
    }


async def _begin(storage: Storage, suite: Suite, settings: RunSettings) -> Simulation:
    simulation = Simulation(
        id=secrets.token_hex(5),
        kind="run",
        name=suite.agent.name,
        planned=settings.trials * len(suite.scenarios),
        config_version=await storage.save_suite(suite),
        settings={
            "run": settings.model_dump(),
            "contents": _contents(suite),
            "scripted": suite.agent.is_scripted,
        },
    )
    await storage.add_simulation(simulation)
    return simulation


def _check_resumable(simulation: Simulation, suite: Suite, given: Mapping[str, Any]) -> None:
    def refuse(reason: str) -> InputError:
        return InputError(f"cannot resume {simulation.id}: {reason}", file="--resume")

    if simulation.kind != "run":
        raise refuse("it was imported")
    for part, content in _contents(suite).items():
        if simulation.settings["contents"][part] != content:
            raise refuse(f"the {part.replace('_', ' ')} changed since it began")
    for name, value in given.items():
        if (was := simulation.settings["run"][name]) != value:
            raise refuse(f"it began with --{name.replace('_', '-')} {was}, not {value}")


async def run(
    config: str | Path,
    *,
    trials: int | None = None,
    seed: int | None = None,
    fault_rate: float | None = None,
    resume: str | None = None,
    workers: int = 8,
    store: Location = None,
    progress: Progress = no_progress,
) -> Report:
    """Try an agent on each of its scenarios under faults, and store and report the outcomes.

    If this is cancelled, the runs that had finished are stored.

    Args:
        config: The agent's YAML file.
        trials: Runs of each scenario; 10 by default.
        seed: Decides the faults; 0 by default.
        fault_rate: The chance of a fault on each try at a tool; by default the scenario file's.
        resume: The id of a simulation whose missing runs, and those lost to errors, are to be done.
        workers: How many runs go at once. It never changes the results.
        store: A folder or a PostgreSQL URL; by default the one that the environment names.
        progress: Is called with the simulation's id and the number of runs to do, and gives a
            context manager whose value is called with a count as runs finish.

    Raises:
        InputError: A file, an argument, the store or the model's endpoint cannot be used.
    """
    suite = load_suite(config)
    chosen = {"trials": trials, "seed": seed, "fault_rate": fault_rate}
    given = {name: value for name, value in chosen.items() if value is not None}
    settings = validate({"fault_rate": suite.faults.rate, **given}, RunSettings)
    workers = validate(workers, PositiveInt, source="workers")
    planned = settings.trials * len(suite.scenarios)
    if planned > MAX_RUNS:
        raise InputError(f"a simulation holds at most {MAX_RUNS:,} runs", file="--trials")

    async with (
        open_model(suite.agent) as model,
        open_storage(store, create=resume is None) as storage,
    ):
        simulation, done = None, set[int]()
        if resume is not None:
            simulation = await storage.simulation(resume)
            _check_resumable(simulation, suite, given)
            settings = RunSettings.model_validate(simulation.settings["run"])
            planned, done = simulation.planned, await storage.reopen(simulation.id)

        waiting = (position for position in range(planned) if position not in done)
        opening = await _open(config, suite, settings, model, waiting)
        simulation = simulation or await _begin(storage, suite, settings)
        keep = partial(storage.add_outcomes, simulation.id)
        await keep([pack(outcome) for outcome in opening])
        with progress(simulation.id, planned - len(done)) as advance:
            advance(len(opening))

            async def work(position: int) -> Packed:
                outcome = await run_position(suite, settings, model, position)
                advance(1)
                return pack(outcome)

            await run_pool(waiting, work, keep, workers=workers)
        return await report(storage, simulation)
