"""The neural-linear bandit (Riquelme et al., 2018).

A network learns features by predicting rewards. A ridge regression on its last hidden layer then
gives each arm's mean and deviation, as in the linear bandit, so that propensities stay exact.
"""

from collections.abc import Sequence
from typing import Annotated, Any, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from proving_ground_schema.files import validate
from rl_commons.algorithms.bandit import Bandit, BanditSettings
from rl_commons.algorithms.network import Network
from rl_commons.algorithms.replay_buffer import ReplayBuffer
from rl_commons.algorithms.ridge import Ridges
from rl_commons.algorithms.tally import smoothed
from rl_commons.algorithms.threads import one_thread
from rl_commons.checkpoints import Checkpoint
from rl_commons.core.batches import Singles
from rl_commons.core.values import LARGEST, Floats

_BATCH_SIZE = 64
_RETIRED = -1


class _NeuralSettings(BanditSettings):
    n_features: int = Field(ge=1)
    regularization: float = Field(ge=1e-6)
    hidden: tuple[Annotated[int, Field(ge=1)], ...] = Field(min_length=1, max_length=16)
    learning_rate: float = Field(ge=0, le=1)
    buffer_size: int = Field(ge=1)
    refit_every: int = Field(ge=1)


class NeuralBandit(Bandit):
    """A bandit whose reward is any smooth function of the features. It adds its own intercept.

    It takes the arguments of `ContextualBandit`, and these.

    Args:
        hidden: The width of each hidden layer.
        learning_rate: Adam's. At 0 the features stay random, and only the regression learns.
        buffer_size: How many of the latest updates it learns from. Older ones are forgotten.
        refit_every: After this many updates, the network takes half as many gradient steps and
            the regression is rebuilt on its new features. Between refits the regression alone
            learns.
    """

    kind = "neural_bandit"
    _settings: _NeuralSettings

    def __init__(
        self,
        *,
        n_arms: int,
        n_features: int,
        exploration: Literal["ucb", "thompson"] = "ucb",
        alpha: float = 1.0,
        epsilon: float = 0.0,
        forgetting: float = 0.0,
        regularization: float = 1.0,
        hidden: Sequence[int] = (64, 32),
        learning_rate: float = 3e-3,
        buffer_size: int = 10_000,
        refit_every: int = 50,
        seed: int | None = None,
    ) -> None:
        given = {
            "n_arms": n_arms,
            "n_features": n_features,
            "exploration": exploration,
            "alpha": alpha,
            "epsilon": epsilon,
            "forgetting": forgetting,
            "regularization": regularization,
            "hidden": hidden,
            "learning_rate": learning_rate,
            "buffer_size": buffer_size,
            "refit_every": refit_every,
            "seed": seed,
        }
        s = validate(given, _NeuralSettings)
        super().__init__(s, s.n_features)
        self._network = Network([s.n_features, *s.hidden, s.n_arms], self._generator)
        self._ridges = Ridges(s.n_arms, s.hidden[-1] + 1, s.regularization)
        self._buffer = ReplayBuffer(
            s.buffer_size,
            {
                "states": ((s.n_features,), np.float32),
                "slots": ((), np.int64),
                "rewards": ((), np.float32),
                "weights": ((), np.float64),
            },
        )
        self._loss = np.zeros(())

    def get_metrics(self) -> dict[str, Any]:
        """As for `ContextualBandit`, with ``loss``: half the network's recent squared error."""
        refitted = self._tally.updates >= self._settings.refit_every
        return super().get_metrics() | {"loss": float(self._loss) if refitted else None}

    def _restore(self, checkpoint: Checkpoint) -> None:
        self._buffer.added = self._tally.updates
        super()._restore(checkpoint)

    def _estimate(self, features: Floats) -> tuple[Floats, Floats]:
        return self._ridges.estimate(self._embed(features[None].astype(np.float32))[0])

    def _learn(self, features: Floats, slot: int, reward: float, weight: float) -> None:
        states = features[None].astype(np.float32)
        self._buffer.add(states=states, slots=[slot], rewards=[reward], weights=[weight])
        if self._tally.updates % self._settings.refit_every:
            self._ridges.learn(self._embed(states)[0], slot, reward, weight)
        else:
            with one_thread():
                self._refit()

    def _refit(self) -> None:
        s, count = self._settings, len(self._buffer)
        ages = np.arange(count)
        rows = self._buffer.take((self._buffer.added - 1 - ages) % s.buffer_size)
        states, slots, rewards = rows["states"], rows["slots"], rows["rewards"]
        weights = rows["weights"] * (1.0 - s.forgetting) ** (ages + 1) * (slots != _RETIRED)

        loss = float(self._loss) if self._tally.updates > s.refit_every else None
        shape = ((s.refit_every + 1) // 2, _BATCH_SIZE)
        for batch in self._generator.choice(count, shape, p=weights / weights.sum()):
            _, latest = self._network.fit(
                states[batch],
                slots[batch],
                rewards[batch],
                np.ones(_BATCH_SIZE, np.float32),
                learning_rate=s.learning_rate,
                huber_delta=LARGEST,  # Squared error, whose minimum is the mean reward.
            )
            loss = smoothed(loss, latest)
        self._loss[...] = loss

        embedded = self._embed(states)
        for slot in range(len(self._arms)):
            own = slots == slot
            self._ridges.refit(embedded[own], slot, rewards[own], weights[own])

    def _embed(self, states: Singles) -> Floats:
        embedded = np.ones((len(states), self._settings.hidden[-1] + 1))
        embedded[:, 1:] = self._network.embed(states)
        return embedded

    def _add_slot(self) -> None:
        self._ridges.add_slot()
        # The new output starts as a copy of the first. Only the regression decides, and it is new.
        self._network.pick_outputs([*range(len(self._arms)), 0])

    def _drop_slot(self, slot: int) -> None:
        self._ridges.drop_slot(slot)
        self._network.pick_outputs([kept for kept in range(len(self._arms)) if kept != slot])
        slots = self._buffer.columns["slots"]
        slots[slots == slot] = _RETIRED
        slots[slots > slot] -= 1

    def _arrays(self) -> dict[str, NDArray[Any]]:
        own = self._network.arrays("network") | self._buffer.arrays() | {"loss": self._loss}
        return own | self._ridges.arrays()
