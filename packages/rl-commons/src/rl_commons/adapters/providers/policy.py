"""From predictions and a goal to a probability for each provider."""

from typing import NamedTuple

from rl_commons.adapters.providers.floor import QualityFloor
from rl_commons.adapters.providers.settings import Weights
from rl_commons.algorithms.exploration import thompson
from rl_commons.core.values import Floats

# In standard deviations of a provider's level. Noise alone is slow to forgive an unlucky start.
_OPTIMISM = 0.7
_NOISE = 0.35
_CLEARLY_BETTER = 1.5
_BASELINE_KEEPS = 0.2


class Forecast(NamedTuple):
    """What to expect on one request, with an entry for each provider that may serve it."""

    qualities: Floats
    deviations: Floats
    costs: Floats
    baseline: int | None


def by_weights(forecast: Forecast, latencies: Floats, weights: Weights) -> list[float]:
    """Thompson sampling on the weighted sum."""
    scores = weights.quality * _hopes(forecast) - weights.cost * forecast.costs
    noise = weights.quality * _NOISE * forecast.deviations
    return thompson(scores - weights.latency * latencies, noise)


def by_price(forecast: Forecast, price: float, floor: QualityFloor) -> list[float]:
    """Thompson sampling on quality less `price` × cost, with enough left to rate the baseline."""
    scores = _hopes(forecast) - price * forecast.costs
    chances = thompson(scores, _NOISE * forecast.deviations)
    if (baseline := forecast.baseline) is not None:
        least = floor.control_share(max(scores.tolist()) - scores.item(baseline))
        if chances[baseline] < least:
            kept = (1 - least) / (1 - chances[baseline])
            chances = [kept * chance for chance in chances]
            chances[baseline] = least
    return chances


def for_quality(forecast: Forecast) -> list[float]:
    """The baseline, unless another provider is clearly better, as when the baseline has degraded.

    Even then it keeps a share. Without one, an unlucky start could shut it out for good.
    """
    qualities, deviations, _, baseline = forecast
    if baseline is None:
        return thompson(_hopes(forecast), _NOISE * deviations)
    chances = [0.0] * qualities.size
    chances[baseline] = 1.0
    leads = qualities - _CLEARLY_BETTER * (deviations + deviations[baseline])
    if leads[best := leads.argmax()] > qualities[baseline]:
        chances[baseline], chances[best] = _BASELINE_KEEPS, 1 - _BASELINE_KEEPS
    return chances


def _hopes(forecast: Forecast) -> Floats:
    return forecast.qualities + _OPTIMISM * forecast.deviations
