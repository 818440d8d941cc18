"""What the commands do: load, run, import and analyse."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager

# Called with a simulation's id and the number of runs to do; gives a function to call after each.
Progress = Callable[[str, int], AbstractContextManager[Callable[[], None]]]


@contextmanager
def no_progress(simulation: str, total: int) -> Iterator[Callable[[], None]]:
    """Show nothing."""
    yield lambda: None
