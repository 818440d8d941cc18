"""Holding a quality floor: an account of surplus quality, and the price that it sets on cost.

The *surplus* is the quality delivered, less floor × what the baseline would have delivered. Part of
it is held in *reserve* against bad luck. The further the surplus stands above the reserve, the more
quality the selector will give up to save money. At or below it, the selector stops saving.
"""

import math
from dataclasses import dataclass

from rl_commons.adapters.providers.quality import PRIOR_QUALITY

# A walk of variance v and drift d ever falls by x with probability exp(-2dx/v). The reserve makes
# that exp(-_SAFETY) while the baseline serves, and is built up at _RESERVE_RATE a decision.
_SAFETY = 4.0
_RESERVE_RATE = 0.01
_Z = 1.65  # Standard errors held back for what was estimated rather than seen.

_LOWEST_PRICE = 0.08
_MAX_STEPS = 5.0  # Of a factor e in price. Surplus beyond that would only hide a later drop.
_STEP = 0.25  # The surplus for one such step, over the square root of the decisions.
_HORIZON = 20_000  # Decisions after which the account grows no slower to react.
_WARM_UP = 100
_PRIOR_WEIGHT = 5


@dataclass
class Account:
    """The running totals.

    Attributes:
        decisions: All decisions made.
        rated: Those whose quality came back.
        surplus: Over the rated decisions.
        baseline_total: The quality that the baseline would have delivered on them.
        unseen: The variance of that total, in units of one answer's variance.
    """

    decisions: int = 0
    rated: int = 0
    surplus: float = 0.0
    baseline_total: float = 0.0
    unseen: float = 0.0


class QualityFloor:
    """Keeps mean quality at `floor` × the baseline's, whose own is given or else estimated."""

    def __init__(self, floor: float, baseline_quality: float | None) -> None:
        self._floor = floor
        self._given = baseline_quality
        self.account = Account()

    def baseline_quality(self) -> float:
        """The baseline's mean quality, as given or as estimated so far."""
        if self._given is not None:
            return self._given
        total = self.account.baseline_total + _PRIOR_WEIGHT * PRIOR_QUALITY
        return min(max(total / (self.account.rated + _PRIOR_WEIGHT), 0.0), 1.0)

    def reserve(self) -> float:
        """The surplus that must be in hand before any is spent."""
        account = self.account
        quality = min(max(self.baseline_quality(), 0.05), 0.95)
        variance = quality * (1 - quality)
        drift = max((1 - self._floor) * quality, 1e-9)
        for_luck = min(1 + _SAFETY * variance / (2 * drift), _RESERVE_RATE * account.rated)
        # The floor is for all decisions, of which the rated ones are only a sample.
        unrated = account.rated * (1 - account.rated / max(account.decisions, 1))
        for_doubt = _Z * math.sqrt(variance * (self._floor**2 * account.unseen + unrated))
        return math.hypot(for_luck, for_doubt)  # The two risks are independent.

    def price(self) -> float | None:
        """The quality to give up for saving one average baseline request; None if none is spare."""
        spare = self.account.surplus - self.reserve()
        if spare <= 0:
            return None
        return _LOWEST_PRICE * math.exp(min(spare / self._step(), _MAX_STEPS))

    def control_share(self, loss: float) -> float:
        """The least chance to give the baseline, on a request where choosing it loses `loss`.

        Measuring the baseline costs that loss, and not measuring it costs reserve. Their sum is
        least at a chance that goes as decisions^(-1/3) × loss^(-1/2).
        """
        if self._given is not None:
            return 0.0
        rate = min(self.account.rated + 1, _HORIZON) ** (-1 / 3)
        return float(min(1.0, rate / math.sqrt(max(loss, 1e-9))))

    def count_decision(self) -> None:
        """Note a decision, whose quality may never come."""
        self.account.decisions += 1

    def record(self, quality: float, *, by_baseline: bool, chance: float, expected: float) -> None:
        """Enter a decision's quality.

        Args:
            quality: What was delivered.
            by_baseline: Whether the baseline delivered it.
            chance: The probability that the baseline had of being chosen.
            expected: The quality that was predicted for the baseline.
        """
        account = self.account
        reference = self._given
        if reference is None:
            # Doubly robust, so unbiased even though the baseline serves no fair sample of prompts.
            reference = expected + (quality - expected) / chance if by_baseline else expected
            account.unseen += (1 - chance) / chance if chance else 0.0
        account.rated += 1
        account.baseline_total += reference
        account.surplus += quality - self._floor * reference
        account.surplus = min(account.surplus, self.reserve() + _MAX_STEPS * self._step())

    def _step(self) -> float:
        """Wider where the surplus is noisier, since a price that swings wastes money."""
        rated = self.account.rated
        noise = 1 + 0.25 * self.account.unseen / max(rated, 1)
        return _STEP * math.sqrt((min(rated, _HORIZON) + _WARM_UP) * noise)
