"""The cost and latency to expect of each provider, from what it used lately."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rl_commons.adapters.providers.settings import Provider
from rl_commons.core.values import Floats

_KEPT = 0.999  # Of the earlier reports, with each new one.
_GUESS_WEIGHT = 0.25  # In reports.
_UNREPORTED_OUTPUT_TOKENS = 100.0


class _RecentMeans:
    """Each provider's recent mean. One that has not reported lately slides back to a guess."""

    def __init__(self, n_providers: int) -> None:
        self.table = np.zeros((2, n_providers))
        self._totals, self._counts = self.table

    def add(self, provider: int, value: float) -> None:
        self.table *= _KEPT
        self._totals[provider] += value
        self._counts[provider] += 1.0

    def means(self, guess: float) -> Floats:
        means: Floats = (self._totals + _GUESS_WEIGHT * guess) / (self._counts + _GUESS_WEIGHT)
        return means

    def pooled(self, default: float) -> float:
        totals, counts = self.table.tolist()
        return float(sum(totals) / sum(counts)) if any(counts) else default


class UsageModel:
    """Predicts cost from prices and lengths, and latency from reports."""

    def __init__(self, providers: Sequence[Provider], baseline: int) -> None:
        self._input_prices = np.array([provider.input_price for provider in providers])
        self._output_prices = np.array([provider.output_price for provider in providers])
        self._baseline = baseline
        self._inputs = _RecentMeans(1)
        self._outputs = _RecentMeans(len(providers))
        self._latencies = _RecentMeans(len(providers))

    def relative_costs(self, input_tokens: float) -> Floats:
        """Each provider's cost for a prompt, where 1 is the baseline's for an average prompt."""
        output_tokens = self._outputs.means(self._outputs.pooled(_UNREPORTED_OUTPUT_TOKENS))
        output_costs = output_tokens * self._output_prices
        usual_input = self._inputs.pooled(input_tokens) * self._input_prices[self._baseline]
        # A free baseline makes every other cost enormous, which is the right ranking.
        unit = max(float(usual_input + output_costs[self._baseline]), 1e-9)
        costs: Floats = (input_tokens * self._input_prices + output_costs) / unit
        return costs

    def latencies(self) -> Floats:
        """Each provider's seconds. An unknown one counts as instant, so that it gets tried."""
        return self._latencies.means(0.0)

    def learn_input(self, tokens: float) -> None:
        """Take in the length of a prompt."""
        self._inputs.add(0, tokens)

    def learn_output(self, provider: int, tokens: float) -> None:
        """Take in the length of an answer."""
        self._outputs.add(provider, tokens)

    def learn_latency(self, provider: int, seconds: float) -> None:
        """Take in how long an answer took."""
        self._latencies.add(provider, seconds)

    def arrays(self) -> dict[str, NDArray[Any]]:
        """The live arrays that hold what was learned."""
        return {
            "usage.inputs": self._inputs.table,
            "usage.outputs": self._outputs.table,
            "usage.latencies": self._latencies.table,
        }
