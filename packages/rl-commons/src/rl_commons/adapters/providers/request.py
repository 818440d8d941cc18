"""A request, and the features read from it without any model or network.

Saved weights depend on these features: a change here needs a new checkpoint format version.
"""

import functools
import math
import re
import zlib
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

N_SLOTS = 4096
CHARACTERS_PER_TOKEN = 4

_ENDS = 1500  # Words are read from this many characters at each end of a long prompt.
_TYPICAL_TOKENS = 100
_TYPICAL_SYMBOL_SHARE = 0.2
# Chinese and Japanese put no spaces between words, so there each character counts as one.
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
_PIECES = re.compile(rf"([^\W\d_{_UNSPACED}]+)|(\d+)|(\S)")
_SHORTEST_WORD = 4  # Shorter ones are mostly "the" and "of", which only add noise.


class Features(NamedTuple):
    """A sparse vector, in small types because every decision keeps one until its feedback."""

    slots: NDArray[np.uint16]
    values: NDArray[np.float32]


NO_FEATURES = Features(np.zeros(0, np.uint16), np.zeros(0, np.float32))


@dataclass(frozen=True)
class Request:
    """All that the selector may know before it chooses. A plain string serves as well.

    Attributes:
        prompt: The text that will be sent.
        time: When it was made, if the time of day may matter. Keep to one time zone.
    """

    prompt: str
    time: datetime | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.prompt, str):
            raise ValueError(f"prompt: expected text, got {type(self.prompt).__name__}")
        if not isinstance(self.time, datetime | None):
            raise ValueError(f"time: expected a datetime, got {type(self.time).__name__}")

    @property
    def input_tokens(self) -> float:
        """The prompt's length in tokens, estimated as a quarter of its characters."""
        return len(self.prompt) / CHARACTERS_PER_TOKEN

    @functools.cached_property
    def _features(self) -> Features:
        text = self.prompt
        if len(text) > 2 * _ENDS:
            text = f"{text[:_ENDS]} {text[-_ENDS:]}"
        pieces = _PIECES.findall(text.lower())
        words, numbers, symbols = ([piece[k] for piece in pieces if piece[k]] for k in range(3))

        angle = 2 * math.pi * (self.time.hour + self.time.minute / 60) / 24 if self.time else None
        # Scaled so that each varies about as much as the weight of one word.
        measures = {
            "length": 0.2 * math.log(max(self.input_tokens, 1) / _TYPICAL_TOKENS),
            "numbers": 1.5 * len(numbers) / max(len(pieces), 1),
            "symbols": 1.5 * (len(symbols) / max(len(pieces), 1) - _TYPICAL_SYMBOL_SHARE),
            "morning": 0.0 if angle is None else 0.5 * math.sin(angle),
            "night": 0.0 if angle is None else 0.5 * math.cos(angle),
        }

        terms = {word for word in words if len(word) >= _SHORTEST_WORD}.union(symbols)
        first = len(measures)
        # CRC-32, because Python's own hash differs from one process to the next.
        hashes = (zlib.crc32(term.encode(errors="surrogatepass")) for term in terms)
        slots = sorted({first + number % (N_SLOTS - first) for number in hashes})
        weight = 1 / math.sqrt(max(len(slots), 1))
        return Features(
            np.array([*range(first), *slots], np.uint16),
            np.array([*measures.values(), *[weight] * len(slots)], np.float32),
        )


def features_of(request: Request) -> Features:
    """Length, complexity, time of day and hashed words; worked out once for each request."""
    return request._features
