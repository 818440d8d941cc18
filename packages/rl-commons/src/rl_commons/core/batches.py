"""The checks of `values`, for many rows at once. Each gives a new array."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rl_commons.core.values import LARGEST, Floats

Singles = NDArray[np.float32]
Ids = NDArray[np.int64]
Flags = NDArray[np.bool_]


def numbers_of(name: str, values: object, shape: tuple[int | None, ...]) -> Floats:
    """Finite numbers of this shape, in which None stands for any number of rows."""
    array = _shaped(name, values, shape, "biuf", "numbers").astype(np.float64)
    if not (fine := np.abs(array) <= LARGEST).all():
        place = np.argwhere(~fine)[0].tolist()
        raise ValueError(
            f"{name}{place} is {array[tuple(place)]}; expected a finite number within ±{LARGEST:g}"
        )
    return array


def ids_of(actions: ArrayLike, rows: int, count: int) -> Ids:
    """An action id for each row."""
    ids = _shaped("actions", actions, (rows,), "iu", "whole numbers").astype(np.int64)
    if (wrong := (ids < 0) | (ids >= count)).any():
        row = wrong.argmax()
        raise ValueError(f"actions[{row}] is {ids[row]}; expected an id from 0 to {count - 1}")
    return ids


def flags_of(name: str, values: ArrayLike, shape: tuple[int, ...]) -> Flags:
    """Booleans of this shape, which may be given as 0 and 1."""
    flags = _shaped(name, values, shape, "biuf", "true or false")
    if flags.dtype != np.bool_ and not ((flags == 0) | (flags == 1)).all():
        raise ValueError(f"{name} must be true or false, or 1 or 0")
    return flags.astype(np.bool_)


def masks_of(masks: ArrayLike | None, rows: int, count: int) -> Flags:
    """For each row, the actions to choose from. With no masks, that is all of them."""
    if masks is None:
        return np.ones((rows, count), np.bool_)
    allowed = flags_of("masks", masks, (rows, count))
    if not (possible := allowed.any(axis=1)).all():
        raise ValueError(f"the mask of row {possible.argmin()} allows no action")
    return allowed


def _shaped(
    name: str, values: object, shape: tuple[int | None, ...], kinds: str, wanted: str
) -> NDArray[Any]:
    try:
        array = np.asarray(values)
    except ValueError:
        raise ValueError(f"{name} has rows of different lengths") from None
    if array.size and array.dtype.kind not in kinds:
        raise ValueError(f"{name} must be {wanted}, got {array.dtype}")
    if array.ndim == 0 or array.shape[1:] != shape[1:] or shape[0] not in (None, len(array)):
        expected = str(shape).replace("None", "rows")
        raise ValueError(f"expected {name} of shape {expected}, got {array.shape}")
    return array
