"""A sample summed up in five numbers, and an interval that may be watched as it grows."""

import math
from dataclasses import dataclass
from typing import Annotated

from pydantic import ConfigDict, Field, with_config

from proving_ground_schema import Estimate

FEWEST = 30  # With fewer values on either side, the variance is too uncertain for an interval.

_RISK = 0.025  # For each of the two means, so that their difference is covered at 95%.
_MIXTURE = 0.02  # Makes the sequence tightest at about 500 values.

Count = Annotated[int, Field(ge=0, le=2**63)]
Number = Annotated[float, Field(ge=-1e100, le=1e100)]


@with_config(ConfigDict(extra="forbid"))
@dataclass(slots=True)
class Moments:
    """Count, mean, sum of squared deviations and range, kept by Welford's and Chan's updates."""

    n: Count = 0
    mean: Number = 0.0
    squares: Annotated[float, Field(ge=0, le=1e250)] = 0.0
    least: Number = 0.0
    most: Number = 0.0

    def add(self, value: float) -> None:
        """Take in one value."""
        if not self.n:
            self.least = self.most = value
        elif value < self.least:
            self.least = value
        elif value > self.most:
            self.most = value
        self.n += 1
        step = value - self.mean
        self.mean += step / self.n
        self.squares += step * (value - self.mean)

    def __add__(self, other: "Moments") -> "Moments":
        if not (self.n and other.n):
            only = self if self.n else other
            return Moments(only.n, only.mean, only.squares, only.least, only.most)
        n, step = self.n + other.n, other.mean - self.mean
        return Moments(
            n,
            self.mean + step * other.n / n,
            self.squares + other.squares + step**2 * self.n * other.n / n,
            min(self.least, other.least),
            max(self.most, other.most),
        )

    @property
    def average(self) -> float | None:
        """The mean, or None of an empty sample."""
        return self.mean if self.n else None


def gain(learner: Moments, baseline: Moments) -> Estimate | None:
    """The learner's mean less the baseline's, with an interval that holds at every look at once.

    Each mean gets a normal-mixture confidence sequence (Robbins, 1970), which allows for a mean
    that drifts and for choices that depend on the past. Adding the two widths allows for any
    dependence between the samples.
    """
    n = min(learner.n, baseline.n)
    if not n:
        return None
    mean = learner.mean - baseline.mean
    spread = max(learner.most, baseline.most) - min(learner.least, baseline.least)
    if n < FEWEST or not spread:
        return Estimate(mean=mean, low=None, high=None, n=n)
    half = _half_width(learner, spread) + _half_width(baseline, spread)
    return Estimate(mean=mean, low=mean - half, high=mean + half, n=n)


def _half_width(sample: Moments, spread: float) -> float:
    # One imagined extreme value keeps a run of equal rewards from looking certain.
    variance = (sample.squares + (sample.most - sample.least or spread) ** 2) / sample.n
    grown = sample.n * _MIXTURE + 1
    return math.sqrt(variance * grown / _MIXTURE * math.log(grown / _RISK**2)) / sample.n
