"""The quality to expect of each provider on a request.

A provider has a *level* and a weight for each feature. A Kalman filter with a diagonal covariance
tracks both, so that an update costs as much as the prompt has words, however many are known.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rl_commons.adapters.providers.request import N_SLOTS, Features
from rl_commons.adapters.providers.settings import Provider
from rl_commons.core.values import Floats

PRIOR_QUALITY = 0.75
# Until they are tried, dearer providers are guessed to be a little better.
_PRIOR_PER_LOG_PRICE = 0.02
_PRIOR_REACH = 0.1

_NOISE = 0.2  # The variance of one answer's quality: about that of pass or fail.
_LEVEL_VARIANCE = 0.05
_WEIGHT_VARIANCE = 0.03
_LEAST_WEIGHT_VARIANCE = 0.001  # So that a common word is never settled for good.

# The variance that a level gains with each feedback, as providers change unannounced.
_CALM_DRIFT = 1e-6
_UPSET_DRIFT = 1e-4
_CALMING = 0.98
# A provider has changed when the average of its last 20 or so errors is 4 deviations from 0.
_SURPRISE_RATE = 0.05
_SURPRISE_LIMIT = 0.3


class QualityModel:
    """Predicts quality, and follows a provider that gets worse or recovers."""

    def __init__(self, providers: Sequence[Provider], baseline: int) -> None:
        n_providers = len(providers)
        log_prices = np.log([3 * each.input_price + each.output_price + 1e-9 for each in providers])
        leads = _PRIOR_PER_LOG_PRICE * (log_prices - log_prices[baseline])
        self._levels: Floats = PRIOR_QUALITY + np.clip(leads, -_PRIOR_REACH, _PRIOR_REACH)
        self._level_variances = np.full(n_providers, _LEVEL_VARIANCE)
        self._drifts = np.full(n_providers, _CALM_DRIFT)
        self._surprises = np.zeros(n_providers)
        self._weights = np.zeros((N_SLOTS, n_providers))
        self._weight_variances = np.full((N_SLOTS, n_providers), _WEIGHT_VARIANCE)

    def predict(self, features: Features) -> tuple[Floats, Floats]:
        """Each provider's expected quality, and the standard deviation of its level."""
        offsets = features.values.dot(self._weights.take(features.slots, axis=0))
        return self._levels + offsets, np.sqrt(self._level_variances)

    def learn(self, features: Features, provider: int, quality: float) -> None:
        """Take in the quality of one answer."""
        slots, values = features.slots.astype(np.intp), features.values.astype(np.float64)
        all_weights, all_variances = self._weights[:, provider], self._weight_variances[:, provider]
        weights, variances = all_weights[slots], all_variances[slots]
        level_variance = self._level_variances.item(provider)

        error = quality - self._levels.item(provider) - float(weights.dot(values))
        gains = variances * values
        total = _NOISE + level_variance + float(gains.dot(values))
        all_weights[slots] = weights + gains * (error / total)
        all_variances[slots] = np.maximum(variances - gains * gains / total, _LEAST_WEIGHT_VARIANCE)
        self._levels[provider] += level_variance * error / total
        self._level_variances[provider] -= level_variance**2 / total

        self._watch_for_change(provider, error)
        np.minimum(self._level_variances + self._drifts, _NOISE, out=self._level_variances)

    def arrays(self) -> dict[str, NDArray[Any]]:
        """The live arrays that hold what was learned."""
        return {
            "quality.levels": self._levels,
            "quality.level_variances": self._level_variances,
            "quality.drifts": self._drifts,
            "quality.surprises": self._surprises,
            "quality.weights": self._weights,
            "quality.weight_variances": self._weight_variances,
        }

    def _watch_for_change(self, provider: int, error: float) -> None:
        """Relearn the level after a run of errors to one side, and expect it to change again.

        The faster drift is what brings a provider back after an outage: its level grows uncertain
        enough to be worth another try.
        """
        surprise = self._surprises.item(provider)
        surprise += _SURPRISE_RATE * (error - surprise)
        if abs(surprise) > _SURPRISE_LIMIT:
            surprise = 0.0
            self._level_variances[provider] = _LEVEL_VARIANCE
            self._drifts[provider] = _UPSET_DRIFT
        else:
            self._drifts[provider] = max(_CALM_DRIFT, self._drifts.item(provider) * _CALMING)
        self._surprises[provider] = surprise
