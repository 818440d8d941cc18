"""The loop: choose a provider, hear how it went, choose better."""

import dataclasses
import logging
import math
import secrets
import threading
from collections import OrderedDict
from collections.abc import Collection, Sequence
from typing import Any, Self

from numpy.typing import NDArray

from proving_ground_schema.errors import unknown
from proving_ground_schema.files import validate
from rl_commons import checkpoints
from rl_commons.adapters.providers import decisions, policy
from rl_commons.adapters.providers.decisions import Decision, Pending, Reason
from rl_commons.adapters.providers.floor import Account, QualityFloor
from rl_commons.adapters.providers.quality import PRIOR_QUALITY, QualityModel
from rl_commons.adapters.providers.request import NO_FEATURES, Features, Request, features_of
from rl_commons.adapters.providers.settings import Provider, SelectorSettings, Weights
from rl_commons.adapters.providers.usage import UsageModel
from rl_commons.algorithms.exploration import draw, own_generator, scatter, with_uniform
from rl_commons.checkpoints import Checkpoint, FilePath
from rl_commons.core.values import LARGEST, checked_number

_KIND = "provider_selector"
_log = logging.getLogger("rl_commons")


@dataclasses.dataclass
class _Tally:
    served: dict[str, int]
    rated: int = 0
    total_quality: float = 0.0
    expired: int = 0
    errors: int = 0


class ProviderSelector:
    """Learns which provider should serve each request. It is safe to share between threads.

    Args:
        providers: The models to choose from, with their prices.
        baseline: The name of the one that you would use for everything.
        floor: Spend as little as possible while mean quality stays at or above this share of
            the baseline's. It holds on average over many requests, not for each.
        weights: A goal to pursue instead of a floor.
        baseline_quality: The baseline's mean quality on your traffic, if you know it. Otherwise
            the selector sends the baseline some traffic to measure it, and saves less.
        epsilon: The share of requests spread evenly over the allowed providers.
        max_pending: How many decisions may await feedback. Beyond that the oldest expire.
        seed: Makes the choices repeatable.
    """

    def __init__(
        self,
        providers: Sequence[Provider],
        *,
        baseline: str,
        floor: float | None = None,
        weights: Weights | None = None,
        baseline_quality: float | None = None,
        epsilon: float = 0.002,
        max_pending: int = 20_000,
        seed: int | None = None,
    ) -> None:
        given = {
            "providers": providers,
            "baseline": baseline,
            "floor": floor,
            "weights": weights,
            "baseline_quality": baseline_quality,
            "epsilon": epsilon,
            "max_pending": max_pending,
            "seed": seed,
        }
        self._settings = settings = validate(given, SelectorSettings)
        self._names = [provider.name for provider in settings.providers]
        self._baseline = self._names.index(baseline)
        self._quality = QualityModel(settings.providers, self._baseline)
        self._usage = UsageModel(settings.providers, self._baseline)
        self._floor = None
        if settings.floor is not None:
            self._floor = QualityFloor(settings.floor, settings.baseline_quality)
        self._generator = own_generator(settings.seed)
        self._pending = OrderedDict[str, Pending]()
        self._tally = _Tally(dict.fromkeys(self._names, 0))
        self._lock = threading.Lock()

    def choose(self, request: Request | str, *, allowed: Collection[str] | None = None) -> Decision:
        """Pick a provider. If the learner fails, the error is logged and the baseline serves.

        Args:
            request: The prompt.
            allowed: The names of the providers that can take this request, if not all can.
        """
        request = request if isinstance(request, Request) else Request(request)
        candidates = self._candidates(allowed)
        with self._lock:
            try:
                features = features_of(request)
                chances, reason, expected = self._weigh(request, features, candidates)
            except Exception:  # noqa: BLE001 (no fault of the learner's may fail a request)
                self._report_error()
                chances, reason = self._default(candidates), "error"
                features, expected = NO_FEATURES, PRIOR_QUALITY
            chosen = draw(chances, self._generator)
            # Not from the seed: after a restart, old feedback must not meet a new decision.
            decision_id = secrets.token_hex(16)
            self._remember(
                decision_id, Pending(features, chosen, chances[self._baseline], expected)
            )
        by_name = dict(zip(self._names, chances, strict=True))
        return Decision(decision_id, self._names[chosen], chances[chosen], by_name, reason)

    def feedback(
        self,
        id: str,  # noqa: A002 (it is `Decision.id`)
        quality: float | None = None,
        *,
        output_tokens: float | None = None,
        latency: float | None = None,
    ) -> bool:
        """Report how a decision went, at any time and in any order.

        Each of the three counts once. Quality closes the decision, so give the other two with it
        or before it. For a call that failed or timed out, report a quality of 0.

        Args:
            id: The decision's id.
            quality: From 0 to 1.
            output_tokens: The length of the answer, from which costs are predicted.
            latency: The seconds that the answer took.

        Returns:
            Whether anything was learned: false for a repeat, and for an unknown or expired id.
        """
        if quality is None and output_tokens is None and latency is None:
            raise ValueError("give a quality, output_tokens or a latency")
        if quality is not None:
            quality = checked_number("quality", quality, 0, 1)
        if output_tokens is not None:
            output_tokens = checked_number("output_tokens", output_tokens, 0, LARGEST)
        if latency is not None:
            latency = checked_number("latency", latency, 0, LARGEST)
        with self._lock:
            entry = self._pending.get(id) if quality is None else self._pending.pop(id, None)
            try:
                return entry is not None and self._learn(entry, quality, output_tokens, latency)
            except Exception:  # noqa: BLE001 (as in `choose`)
                self._report_error()
                return False

    def get_metrics(self) -> dict[str, Any]:
        """Counts and averages so far, as JSON values. The manual lists them."""
        with self._lock:
            tally, floor = self._tally, self._floor
            return {
                "decisions": sum(tally.served.values()),
                "served": dict(tally.served),
                "rated": tally.rated,
                "pending": len(self._pending),
                "expired": tally.expired,
                "errors": tally.errors,
                "mean_quality": tally.total_quality / tally.rated if tally.rated else None,
                "baseline_quality": floor.baseline_quality() if floor else None,
                "surplus": floor.account.surplus if floor else None,
                "reserve": floor.reserve() if floor else None,
            }

    def save(self, path: FilePath) -> None:
        """Write the selector to one file, atomically, with the decisions that await feedback."""
        with self._lock:
            state = {
                "generator": self._generator.bit_generator.state,
                "tally": dataclasses.asdict(self._tally),
                "account": dataclasses.asdict(self._floor.account) if self._floor else None,
            }
            arrays = {name: array.copy() for name, array in self._arrays().items()}
            arrays |= decisions.pack(self._pending)
        checkpoints.save(path, Checkpoint(_KIND, self._settings.model_dump(), state, arrays))

    @classmethod
    def load(cls, path: FilePath) -> Self:
        """The saved selector, which continues exactly as the one that was saved would.

        Raises:
            InputError: The file is missing, truncated, altered, newer or of another kind.
        """
        return checkpoints.load(path, {_KIND: cls._from_checkpoint})

    @classmethod
    def _from_checkpoint(cls, checkpoint: Checkpoint) -> Self:
        selector, state = cls(**checkpoint.settings), checkpoint.state
        checkpoint.copy_into(selector._arrays())
        selector._generator.bit_generator.state = state["generator"]
        selector._pending = decisions.unpack(checkpoint.arrays, len(selector._names))
        selector._tally = validate(state["tally"], _Tally)
        if selector._floor:
            selector._floor.account = validate(state["account"], Account)
        return selector

    def _arrays(self) -> dict[str, NDArray[Any]]:
        return self._quality.arrays() | self._usage.arrays()

    def _candidates(self, allowed: Collection[str] | None) -> list[int]:
        if allowed is None:
            return list(range(len(self._names)))
        if isinstance(allowed, str) or not allowed:
            raise ValueError("allowed: expected a list of one or more providers' names")
        for name in allowed:
            if name not in self._names:
                raise ValueError(unknown("provider", str(name), self._names))
        return [index for index, name in enumerate(self._names) if name in allowed]

    def _default(self, candidates: list[int]) -> list[float]:
        """All on the baseline or, where that is not allowed, on the first provider that is."""
        chosen = self._baseline if self._baseline in candidates else candidates[0]
        return scatter([1.0], [chosen], len(self._names))

    def _weigh(
        self, request: Request, features: Features, candidates: list[int]
    ) -> tuple[list[float], Reason, float]:
        """Every provider's chance, the reason, and the quality expected of the baseline."""
        qualities, deviations = self._quality.predict(features)
        if not math.isfinite(sum(qualities.tolist())):
            raise ArithmeticError(f"the predicted qualities are {qualities}")
        expected = min(max(qualities.item(self._baseline), 0.0), 1.0)
        self._usage.learn_input(request.input_tokens)
        if not self._tally.rated:
            return self._default(candidates), "no_feedback", expected

        some = slice(None) if len(candidates) == len(self._names) else candidates
        costs = self._usage.relative_costs(request.input_tokens)
        baseline = candidates.index(self._baseline) if self._baseline in candidates else None
        forecast = policy.Forecast(qualities[some], deviations[some], costs[some], baseline)
        reason: Reason = "learned"
        if weights := self._settings.weights:
            own = policy.by_weights(forecast, self._usage.latencies()[some], weights)
        elif self._floor and (price := self._floor.price()) is not None:
            own = policy.by_price(forecast, price, self._floor)
        else:
            own, reason = policy.for_quality(forecast), "floor"

        chances = scatter(with_uniform(own, self._settings.epsilon), candidates, len(self._names))
        if not math.isclose(sum(chances), 1.0):
            raise ArithmeticError(f"the probabilities are {chances}")
        return chances, reason, expected

    def _remember(self, decision_id: str, entry: Pending) -> None:
        self._tally.served[self._names[entry.provider]] += 1
        if self._floor:
            self._floor.count_decision()
        self._pending[decision_id] = entry
        if len(self._pending) > self._settings.max_pending:
            self._pending.popitem(last=False)
            self._tally.expired += 1

    def _learn(
        self, entry: Pending, quality: float | None, tokens: float | None, latency: float | None
    ) -> bool:
        learned = quality is not None
        if tokens is not None and not entry.has_output:
            self._usage.learn_output(entry.provider, tokens)
            learned = entry.has_output = True
        if latency is not None and not entry.has_latency:
            self._usage.learn_latency(entry.provider, latency)
            learned = entry.has_latency = True
        if quality is not None:
            self._tally.rated += 1
            self._tally.total_quality += quality
            if self._floor:
                self._floor.record(
                    quality,
                    by_baseline=entry.provider == self._baseline,
                    chance=entry.baseline_chance,
                    expected=entry.baseline_expected,
                )
            self._quality.learn(entry.features, entry.provider, quality)
        return learned

    def _report_error(self) -> None:
        self._tally.errors += 1
        # The 1st, 2nd, 4th, 8th...: a fault on every request must not flood the log.
        if self._tally.errors.bit_count() == 1:
            _log.exception("The provider selector's learner failed (error %d)", self._tally.errors)
