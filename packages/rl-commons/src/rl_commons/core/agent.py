"""The interface of every learner."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar, Self

from numpy.typing import ArrayLike

from rl_commons import checkpoints
from rl_commons.checkpoints import Checkpoint, FilePath
from rl_commons.core.values import RLAction, RLReward, RLState

_KINDS: dict[str, type["RLAgent"]] = {}


class RLAgent(ABC):
    """A learner: it selects actions, learns from rewards, and can be saved and loaded.

    Non-finite or wrongly sized input raises `ValueError` and changes nothing. A learner is not
    thread-safe. A subclass that sets `kind` enters the table in which `load` looks files up.
    """

    kind: ClassVar[str]

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if "kind" in vars(cls):
            _KINDS[cls.kind] = cls

    @abstractmethod
    def select_action(
        self, state: RLState | ArrayLike, *, mask: ArrayLike | None = None, explore: bool = True
    ) -> RLAction:
        """Choose an action.

        Args:
            state: What is known now.
            mask: For each action id, whether it is allowed.
            explore: If false, take the action that looks best and leave the learner unchanged.
        """

    @abstractmethod
    def update(
        self,
        state: RLState | ArrayLike,
        action: RLAction | int,
        reward: RLReward | float,
        *,
        next_state: RLState | ArrayLike | None = None,
        next_mask: ArrayLike | None = None,
        terminated: bool = False,
    ) -> None:
        """Learn that `action`, taken in `state`, earned `reward`.

        Args:
            state: The state in which the action was taken.
            action: The action, or its id.
            reward: What it earned.
            next_state: Where it led. Bandits have no use for this or for the next two.
            next_mask: What is allowed there.
            terminated: Whether the task itself ended. Reaching a time limit is not that.
        """

    @abstractmethod
    def get_metrics(self) -> dict[str, Any]:
        """Counts and averages so far, as JSON values."""

    @abstractmethod
    def to_checkpoint(self) -> Checkpoint:
        """A copy of all that the learner needs to continue, random generators included."""

    @classmethod
    @abstractmethod
    def from_checkpoint(cls, checkpoint: Checkpoint) -> Self:
        """The learner that `to_checkpoint` described."""

    def save(self, path: FilePath) -> None:
        """Write the learner to one file, atomically."""
        checkpoints.save(path, self.to_checkpoint())

    @classmethod
    def load(cls, path: FilePath) -> Self:
        """The saved learner, which continues exactly as the one that was saved would.

        ``RLAgent.load`` takes a learner of any kind, and a subclass's only its own.

        Raises:
            InputError: The file is missing, truncated, altered, newer or of another kind.
        """
        classes = {kind: known for kind, known in _KINDS.items() if issubclass(known, cls)}
        if hasattr(cls, "kind"):
            classes[cls.kind] = cls
        builders = {kind: known.from_checkpoint for kind, known in classes.items()}
        return checkpoints.load(path, builders)
