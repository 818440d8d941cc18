"""What a policy is."""

from typing import Protocol, SupportsIndex

import numpy as np

from mmrl.rules.spaces import Mask, Obs


class Policy(Protocol):
    """Anything that chooses actions. If it has a `reset()`, that is called before each game."""

    def act(self, obs: Obs, mask: Mask, rng: np.random.Generator, /) -> SupportsIndex:
        """Return an action from 0 to 20, taking any randomness from `rng`."""
        ...
