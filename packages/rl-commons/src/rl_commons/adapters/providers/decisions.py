"""A decision, and what is kept of it until its feedback comes."""

import dataclasses
from collections import OrderedDict
from collections.abc import Mapping
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from rl_commons.adapters.providers.request import N_SLOTS, Features

Reason = Literal["learned", "floor", "no_feedback", "error"]


@dataclasses.dataclass(frozen=True)
class Decision:
    """Where to send one request.

    Attributes:
        id: What to pass to `ProviderSelector.feedback`. No other decision has it.
        provider: The provider's name.
        probability: The chance with which it was drawn.
        probabilities: That chance for every provider, by name.
        reason: ``"learned"``: quality was weighed against cost. ``"floor"``: no quality is spare.
            ``"no_feedback"``: no quality has been reported yet. ``"error"``: the learner failed.
    """

    id: str
    provider: str
    probability: float
    probabilities: Mapping[str, float]
    reason: Reason


@dataclasses.dataclass(slots=True)
class Pending:
    """A decision that awaits its quality. It holds hashed words, never the prompt."""

    features: Features
    provider: int
    baseline_chance: float
    baseline_expected: float
    has_output: bool = False
    has_latency: bool = False


_ROW = np.dtype(
    [
        ("size", np.int64),
        ("provider", np.int64),
        ("baseline_chance", np.float64),
        ("baseline_expected", np.float64),
        ("has_output", np.bool_),
        ("has_latency", np.bool_),
    ]
)
_COLUMNS = _ROW.names or ()


def pack(pending: Mapping[str, Pending]) -> dict[str, NDArray[Any]]:
    """The decisions as arrays for a checkpoint, in their order."""
    entries = pending.values()
    rows = [(e.features.slots.size, *(getattr(e, name) for name in _COLUMNS[1:])) for e in entries]
    table = np.array(rows, _ROW)
    return {
        "pending.ids": np.frombuffer(bytes.fromhex("".join(pending)), np.uint8).reshape(-1, 16),
        "pending.slots": np.concatenate(
            [np.zeros(0, np.uint16), *(entry.features.slots for entry in entries)]
        ),
        "pending.values": np.concatenate(
            [np.zeros(0, np.float32), *(entry.features.values for entry in entries)]
        ),
        **{f"pending.{name}": table[name] for name in _COLUMNS},
    }


def unpack(arrays: Mapping[str, NDArray[Any]], n_providers: int) -> OrderedDict[str, Pending]:
    """The decisions that `pack` stored."""
    slots, values = arrays["pending.slots"], arrays["pending.values"]
    if (slots >= N_SLOTS).any() or (arrays["pending.provider"] >= n_providers).any():
        raise ValueError("a pending decision names an unknown feature or provider")
    columns = (arrays[f"pending.{name}"].tolist() for name in _COLUMNS)
    pending, start = OrderedDict[str, Pending](), 0
    for key, size, *rest in zip(arrays["pending.ids"], *columns, strict=True):
        own = slice(start, start + size)
        pending[key.tobytes().hex()] = Pending(Features(slots[own], values[own]), *rest)
        start += size
    return pending
