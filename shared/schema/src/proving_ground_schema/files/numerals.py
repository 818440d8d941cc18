"""A column of numbers, written with a decimal point or a decimal comma."""

import math
import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from proving_ground_schema.errors import quote

_FLAGS = {"true": 1.0, "false": 0.0, "yes": 1.0, "no": 0.0}
_SPACES = " \u00a0\u202f'"
_CURRENCY = "$ \u00a0"  # Only dollars, which is what the price tables are in.
_NUMERAL = {
    decimal: re.compile(
        rf"[+-]?([1-9]\d{{0,2}}([{group}{_SPACES}]\d{{3}})+|\d*)([{decimal}]\d*)?([eE][+-]?\d+)?"
    )
    for decimal, group in (".,", ",.")
}


class NumeralError(ValueError):
    """A cell that is no number, or that could be either of two."""

    def __init__(self, text: str, cause: str) -> None:
        super().__init__(cause)
        self.text = text
        self.cause = cause


def read_numerals(
    texts: Sequence[str], *, flags: bool, point_is_decimal: bool
) -> NDArray[np.float64]:
    """Read a column under the one convention that fits all of it.

    Args:
        texts: The cells.
        flags: Whether TRUE and FALSE stand for 1 and 0.
        point_is_decimal: Whether to take 1.234 as a decimal when nothing else settles it.
    """
    distinct = dict.fromkeys(texts)
    readings = {text: (_read(text, ".", flags), _read(text, ",", flags)) for text in distinct}
    for text, pair in readings.items():
        if pair == (None, None):
            raise NumeralError(text, f"expected a number, got {quote(text) if text else 'nothing'}")
    needs_comma = next((text for text, pair in readings.items() if pair[0] is None), None)
    needs_point = next((text for text, pair in readings.items() if pair[1] is None), None)
    if needs_comma and needs_point:
        cause = f"{needs_comma} has a decimal comma but {needs_point} has a point; use only one"
        raise NumeralError(needs_comma, cause)
    if not needs_comma and not needs_point:
        for text, (by_point, by_comma) in readings.items():
            if by_point != by_comma and ("," in text or not point_is_decimal):
                cause = f"{text} could be {by_point:g} or {by_comma:g}"
                raise NumeralError(text, f"{cause}; drop the thousands mark or add a decimal place")
    return np.array([readings[text][bool(needs_comma)] for text in texts], dtype=np.float64)


def _read(text: str, decimal: str, flags: bool) -> float | None:
    if flags and text.casefold() in _FLAGS:
        return _FLAGS[text.casefold()]
    text = text.replace("\u2212", "-").strip(_CURRENCY)
    if not _NUMERAL[decimal].fullmatch(text):
        return None
    try:
        value = float(re.sub(rf"[^\deE+{decimal}-]", "", text).replace(",", "."))
    except ValueError:
        return None
    return value if math.isfinite(value) else None
