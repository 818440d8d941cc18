"""A sampled figure with its 95% interval."""

import math
from collections.abc import Hashable, Iterable
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydantic import BaseModel, ConfigDict

_Z = 1.959963984540054  # The standard normal's 97.5th percentile.
_UNSEEN_UNIT = 0.5


class Estimate(BaseModel):
    """A mean and its 95% confidence interval.

    Attributes:
        mean: The point estimate.
        low: The interval's lower end, or None where there are too few units for one.
        high: Its upper end, or None likewise.
        n: The number of independent units: the clusters, where values come in clusters.
    """

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    mean: float
    low: float | None
    high: float | None
    n: int

    @classmethod
    def of_mean(
        cls,
        values: ArrayLike,
        *,
        clusters: Iterable[Hashable] | None = None,
        bounds: tuple[float, float] | None = None,
    ) -> Self:
        """Student's interval for a mean.

        Args:
            values: The sample.
            clusters: A label for each value. Values that share one count as a single unit.
            bounds: The range that the mean must lie in; the interval is cut to it.
        """
        mean, variance, n = _ratio(*_totals(_sample(values), clusters))
        return cls._student(mean, variance, n, bounds or (-math.inf, math.inf))

    @classmethod
    def of_difference(
        cls, a: ArrayLike, b: ArrayLike, *, clusters: Iterable[Hashable] | None = None
    ) -> Self:
        """The mean of ``a - b``, where the two were measured on the same units."""
        first, second = _pair(a, b)
        return cls.of_mean(first - second, clusters=clusters)

    @classmethod
    def of_ratio(cls, numerators: ArrayLike, denominators: ArrayLike) -> Self:
        """The ratio of two means measured on the same units, by the delta method."""
        top, bottom = _pair(numerators, denominators)
        if bottom.sum() == 0:
            raise ValueError("the denominators sum to 0")
        return cls._student(*_ratio(top, bottom), (-math.inf, math.inf))

    @classmethod
    def of_proportion(cls, successes: int, n: int) -> Self:
        """Wilson's interval for `successes` out of `n` independent trials."""
        if not 0 <= successes <= n or n == 0:
            raise ValueError(f"cannot have {successes} successes in {n} trials")
        return cls._wilson(successes / n, n, n)

    @classmethod
    def of_rate(cls, values: ArrayLike, *, clusters: Iterable[Hashable] | None = None) -> Self:
        """The mean of values from 0 to 1, such as passes in repeated trials of some tasks.

        This is Wilson's interval on the effective sample size (Korn and Graubard, 1998), so it
        keeps its width when every trial passes, where Student's would shrink to a point.
        """
        sample = _sample(values)
        if sample.min() < 0 or sample.max() > 1:
            raise ValueError("a rate needs values from 0 to 1")
        rate, variance, n = _ratio(*_totals(sample, clusters))
        if n < 2:
            return cls._wilson(rate, n, n)
        # A few units that agree do not rule out a rare one at the far end, such as a task that
        # always fails. So part of one such unit is added to the spread that was seen.
        variance += _UNSEEN_UNIT * max(rate, 1 - rate) ** 2 / (n * (n - 1))
        effective = rate * (1 - rate) / variance * (_Z / _t(n)) ** 2
        if clusters is not None:
            effective = min(effective, sample.size)
        # No value from 0 to 1 varies more than a coin, so a unit is worth at least one toss.
        return cls._wilson(rate, max(effective, n), n)

    def scaled(self, factor: float, offset: float = 0.0) -> Self:
        """The estimate of ``factor * x + offset``."""
        low = high = None
        if self.low is not None and self.high is not None:
            low, high = sorted(factor * end + offset for end in (self.low, self.high))
        return type(self)(mean=factor * self.mean + offset, low=low, high=high, n=self.n)

    @classmethod
    def _student(cls, mean: float, variance: float, n: int, bounds: tuple[float, float]) -> Self:
        if n < 2:
            return cls(mean=mean, low=None, high=None, n=n)
        half = _t(n) * math.sqrt(variance)
        return cls(
            mean=mean, low=max(bounds[0], mean - half), high=min(bounds[1], mean + half), n=n
        )

    @classmethod
    def _wilson(cls, rate: float, effective: float, n: int) -> Self:
        if n < 2:
            return cls(mean=rate, low=None, high=None, n=n)
        pull = _Z**2 / effective
        centre = (rate + pull / 2) / (1 + pull)
        half = math.sqrt(pull * rate * (1 - rate) + pull**2 / 4) / (1 + pull)
        low = 0.0 if rate == 0 else centre - half
        high = 1.0 if rate == 1 else centre + half
        return cls(mean=rate, low=low, high=high, n=n)


def _t(n: int) -> float:
    from scipy.special import stdtrit

    return float(stdtrit(n - 1, 0.975))


def _sample(values: ArrayLike) -> NDArray[np.float64]:
    sample = np.asarray(values, dtype=np.float64)
    if sample.ndim != 1 or sample.size == 0:
        raise ValueError("an estimate needs a flat sequence of at least one value")
    if not np.isfinite(sample).all():
        raise ValueError("an estimate needs finite values")
    return sample


def _pair(a: ArrayLike, b: ArrayLike) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    first, second = _sample(a), _sample(b)
    if first.size != second.size:
        raise ValueError(f"paired samples differ in size: {first.size} and {second.size}")
    return first, second


def _totals(
    sample: NDArray[np.float64], clusters: Iterable[Hashable] | None
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Each independent unit's sum and count."""
    if clusters is None:
        return sample, np.ones_like(sample)
    numbers: dict[Hashable, int] = {}
    index = [numbers.setdefault(label, len(numbers)) for label in clusters]
    if len(index) != sample.size:
        raise ValueError(f"{sample.size} values need as many cluster labels, not {len(index)}")
    return np.bincount(index, sample).astype(np.float64), np.bincount(index).astype(np.float64)


def _ratio(top: NDArray[np.float64], bottom: NDArray[np.float64]) -> tuple[float, float, int]:
    """The ratio of the sums, its linearised variance, and the number of units."""
    n = top.size
    ratio = float(top.sum() / bottom.sum())
    if n < 2:
        return ratio, 0.0, n
    residuals = (top - ratio * bottom) / bottom.mean()
    return ratio, float(np.square(residuals).sum()) / (n * (n - 1)), n
