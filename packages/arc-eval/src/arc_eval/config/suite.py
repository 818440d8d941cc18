"""Everything that a run depends on, as plain data."""

from pydantic import Field

from arc_eval.config.agent import AgentConfig
from arc_eval.config.scenarios import Faults, Scenario
from proving_ground_schema.episodes import content_hash
from proving_ground_schema.files import Config

MAX_RUNS = 10_000_000


class RunSettings(Config):
    """How often each scenario is tried, and with which faults."""

    trials: int = Field(default=10, ge=1)
    seed: int = Field(default=0, ge=0)
    fault_rate: float = Field(ge=0, le=1)


class Suite(Config):
    """An agent with its scenarios. ``yaml`` is the config as the user wrote it."""

    agent: AgentConfig
    yaml: str
    scenarios: list[Scenario]
    faults: Faults


def fingerprint(config: Config) -> str:
    """Hash what a config says. Defaults are left out, so a later release's new keys keep it."""
    return content_hash(config.model_dump(exclude_defaults=True))
