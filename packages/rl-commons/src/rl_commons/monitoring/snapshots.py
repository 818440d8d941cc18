"""A run so far, and the file that holds it."""

import functools
import operator
from collections import Counter
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal

from pydantic import ConfigDict, Field, with_config

from proving_ground_schema import InputError
from proving_ground_schema.files import Config, read_json, to_json, write_text
from rl_commons.checkpoints import FilePath
from rl_commons.monitoring.moments import Count, Moments, Number, gain

KIND = "rl-commons-run"
FORMAT_VERSION = 1

MAX_STRETCHES = 200
MAX_ARMS = 100
OTHER_ARMS = -1  # The id under which arms past that limit are counted.

Gauge = Literal["exploration_rate", "loss", "mean_q"]
GAUGES: tuple[Gauge, ...] = ("exploration_rate", "loss", "mean_q")

Name = Annotated[str, Field(min_length=1, max_length=200)]


@with_config(ConfigDict(extra="forbid"))
@dataclass(slots=True)
class Stretch:
    """Some decisions in a row, summed up.

    Attributes:
        pulls: How many of them went to each arm.
        rewards: Their rewards, or in an episodic run the returns of the episodes that ended.
        baseline: The same for the baseline.
        gauges: Readings of the learner's own metrics.
    """

    pulls: Annotated[dict[int, Count], Field(max_length=MAX_ARMS + 1)] = field(default_factory=dict)
    rewards: Moments = field(default_factory=Moments)
    baseline: Moments = field(default_factory=Moments)
    gauges: dict[Gauge, Moments] = field(default_factory=dict)

    @property
    def decisions(self) -> int:
        """How many decisions it spans."""
        return sum(self.pulls.values())

    def __add__(self, other: "Stretch") -> "Stretch":
        return Stretch(
            dict(Counter(self.pulls) + Counter(other.pulls)),
            self.rewards + other.rewards,
            self.baseline + other.baseline,
            {
                gauge: self.gauges.get(gauge, Moments()) + other.gauges.get(gauge, Moments())
                for gauge in GAUGES
                if gauge in self.gauges or gauge in other.gauges
            },
        )


def merged(stretches: list[Stretch]) -> Stretch:
    """The stretches as one."""
    return functools.reduce(operator.add, stretches, Stretch())


class Labels(Config):
    """What a run is called and what it counts; `RLTracker` explains each."""

    name: Name
    arms: list[Name]
    baseline: Name
    episodic: bool


class Snapshot(Labels):
    """A whole run so far. Every stretch but the last spans `width` decisions."""

    kind: str = KIND
    format_version: int = FORMAT_VERSION
    updated: float = Field(ge=0, le=1e11, description="Seconds since 1970.")
    finished: bool
    latest: dict[Gauge, Number]
    width: int = Field(ge=1)
    stretches: list[Stretch] = Field(min_length=1, max_length=MAX_STRETCHES)

    def arm_name(self, arm: int) -> str:
        """What to call `arm`."""
        if arm == OTHER_ARMS:
            return "other"
        return self.arms[arm] if 0 <= arm < len(self.arms) else str(arm)

    def summary(self) -> dict[str, Any]:
        """The figures that `RLTracker.summary` describes."""
        whole = merged(self.stretches)
        scored = [stretch for stretch in self.stretches if stretch.rewards.n]
        recent = merged(scored[-(len(scored) // 10 + 2) :])
        lead = gain(whole.rewards, whole.baseline)
        return {
            "decisions": whole.decisions,
            "episodes": whole.rewards.n if self.episodic else None,
            "mean_reward": whole.rewards.average,
            "recent_reward": recent.rewards.average,
            "baseline_reward": whole.baseline.average,
            "gain": lead.model_dump() if lead else None,
            **{gauge: self.latest.get(gauge) for gauge in GAUGES},
            "pulls": {str(arm): whole.pulls[arm] for arm in sorted(whole.pulls)},
        }

    def save(self, path: FilePath) -> None:
        """Write the file, atomically."""
        write_text(path, to_json(self) + "\n")


def read_snapshot(path: FilePath) -> Snapshot:
    """The run in a file that an `RLTracker` wrote."""
    document = read_json(path)
    head = document.data if isinstance(document.data, dict) else {}
    if head.get("kind") != KIND:
        raise InputError("is not a run that RLTracker or `train --track` wrote", file=path)
    if (version := head.get("format_version")) != FORMAT_VERSION:
        raise document.error(
            ["format_version"],
            f"this rl-commons reads version {FORMAT_VERSION}, not {version!r:.20}; upgrade it",
        )
    return document.validate(Snapshot)
