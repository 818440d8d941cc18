"""States, actions and rewards, and the checks that every learner makes on them."""

import numbers
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]

# Far from overflow even when squared, so one wild input cannot leave NaN in a learner.
LARGEST = 1e12


@dataclass(frozen=True, init=False, eq=False)
class RLState:
    """What a learner sees before it acts. A plain array serves as well.

    Attributes:
        features: A read-only copy of the numbers given.
        context: Anything else that the caller wants to carry along. Learners ignore it.
    """

    features: Floats
    context: Mapping[str, Any]

    def __init__(self, features: ArrayLike, context: Mapping[str, Any] | None = None) -> None:
        own = _vector(features).copy()
        own.flags.writeable = False
        object.__setattr__(self, "features", own)
        object.__setattr__(self, "context", dict(context or {}))


@dataclass(frozen=True)
class RLAction:
    """A learner's choice.

    Attributes:
        action_id: The arm or action.
        probability: The chance with which it was drawn.
        probabilities: That chance for every action, by id.
    """

    action_id: int
    probability: float = 1.0
    probabilities: tuple[float, ...] = ()


@dataclass(frozen=True)
class RLReward:
    """What an action earned. A plain float serves as well.

    Attributes:
        value: The number to maximise.
        components: Its named parts, for the caller's reports. Learners ignore them.
    """

    value: float
    components: Mapping[str, float] = field(default_factory=dict)

    def __post_init__(self) -> None:
        reward_of(self.value)


def features_of(state: RLState | ArrayLike, size: int | None) -> Floats:
    """The state's `size` features. They may be the caller's own array: copy them to keep them."""
    features = state.features if isinstance(state, RLState) else _vector(state)
    if features.size != size and size is not None:
        raise ValueError(f"expected {size} features, got {features.size}")
    return features


def reward_of(reward: RLReward | float) -> float:
    """The reward as a float."""
    value = reward.value if isinstance(reward, RLReward) else reward
    return checked_number("reward", value, -LARGEST, LARGEST)


def action_of(action: RLAction | int, count: int) -> int:
    """The action's id, which must be below `count`."""
    number = action.action_id if isinstance(action, RLAction) else action
    if not isinstance(number, (int, np.integer)) or not 0 <= number < count:
        raise ValueError(f"expected an action id from 0 to {count - 1}, got {number!r}")
    return int(number)


def mask_of(mask: ArrayLike, count: int) -> NDArray[np.bool_]:
    """The mask as `count` booleans, true where an action is allowed."""
    flags = np.asarray(mask)
    if flags.shape != (count,):
        raise ValueError(f"expected a mask of {count} entries, got shape {flags.shape}")
    if flags.dtype != np.bool_ and not ((flags == 0) | (flags == 1)).all():
        raise ValueError("a mask holds true or false for each action, not action ids")
    return flags.astype(np.bool_, copy=False)


def checked_number(name: str, value: object, low: float, high: float) -> float:
    """`value` as a float from `low` to `high`, which NaN is not."""
    # The abstract class comes last because it is ten times slower to test.
    if isinstance(value, (float, int, np.bool_, numbers.Real)) and low <= value <= high:  # type: ignore[operator]
        return float(value)
    raise ValueError(f"{name}: expected a number from {low:g} to {high:g}, got {value!r}")


def _vector(values: ArrayLike) -> Floats:
    try:
        vector = np.asarray(values, dtype=np.float64)
    except (TypeError, ValueError, OverflowError) as error:
        raise ValueError(f"features must be numbers: {error}") from None
    if vector.ndim != 1:
        raise ValueError(f"features must be a flat array, got shape {vector.shape}")
    sizes = np.abs(vector)
    # `argmax` finds the first NaN too, and is several times quicker than `max`.
    if vector.size and not sizes.item(slot := sizes.argmax()) <= LARGEST:
        raise ValueError(
            f"feature {slot} is {vector[slot]}; expected a finite number within ±{LARGEST:g}"
        )
    return vector
