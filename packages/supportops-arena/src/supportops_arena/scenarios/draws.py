"""Named random draws from a seed."""

from bisect import bisect
from collections.abc import Sequence
from hashlib import blake2b
from itertools import accumulate
from typing import TypeVar

T = TypeVar("T")


class Draws:
    """Each draw is a hash of the seed and a label.

    So a draw does not depend on which others were made, is the same on every Python, and tells
    nothing about the seed or any other draw.
    """

    def __init__(self, *seed: object) -> None:
        self._prefix = "".join(f"{part}/" for part in seed)

    def integer(self, label: str) -> int:
        """A whole number below 2**53, which JSON carries exactly."""
        digest = blake2b((self._prefix + label).encode(), digest_size=8).digest()
        return int.from_bytes(digest) >> 11

    def choice(self, label: str, options: Sequence[T]) -> T:
        """One of the options, each as likely as the others."""
        return options[self.integer(label) % len(options)]

    def weighted(self, label: str, options: Sequence[T], odds: Sequence[float]) -> T:
        """One of the options, in proportion to its odds."""
        edges = list(accumulate(odds))
        return options[bisect(edges, self.integer(label) / 2**53 * edges[-1])]
