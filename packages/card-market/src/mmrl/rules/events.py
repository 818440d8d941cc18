"""Events: public changes to the deck, and the decks that a game can deal from."""

from collections.abc import Callable, Iterable
from dataclasses import KW_ONLY, dataclass
from numbers import Integral

import numpy as np
from numpy.typing import NDArray

from mmrl.config import EventOdds
from mmrl.rules.cards import HAND, RANKS, Card, full_deck
from mmrl.rules.params import Params

KINDS = tuple(EventOdds.model_fields)
REMAP = "remap_value"

_KEEPS: dict[str, Callable[[int], bool]] = {
    "none": lambda rank: True,
    "ge10_only": lambda rank: rank >= 10,
    "le7_only": lambda rank: rank <= 7,
    "even_only": lambda rank: rank % 2 == 0,
    "odd_only": lambda rank: rank % 2 == 1,
}


@dataclass(frozen=True, slots=True)
class Event:
    """A public change to one round's deck.

    `kind` is `none`, a filter (`ge10_only`, `le7_only`, `even_only`, `odd_only`), or
    `remap_value`, which makes every card of `rank` worth `value`.
    """

    kind: str
    _: KW_ONLY
    rank: int | None = None
    value: int | None = None

    def __post_init__(self) -> None:
        if self.kind not in KINDS:
            raise ValueError(f"unknown event {self.kind!r}; choose from {', '.join(KINDS)}")
        if self.kind != REMAP:
            if self.rank is not None or self.value is not None:
                raise ValueError(f"{self.kind} takes no rank or value")
        elif self.rank not in RANKS:
            raise ValueError(f"{REMAP} needs a rank from 2 to 14, got {self.rank!r}")
        elif not isinstance(self.value, Integral) or int(self.value) < 0:
            raise ValueError(f"{REMAP} needs a whole value from 0 up, got {self.value!r}")

    def __str__(self) -> str:
        return f"{REMAP} {self.rank}->{self.value}" if self.kind == REMAP else self.kind


def apply_event(deck: Iterable[Card], event: Event) -> tuple[Card, ...]:
    """Return the deck as the event leaves it."""
    if event.value is None:
        return tuple(card for card in deck if _KEEPS[event.kind](card.rank))
    return tuple(Card(c.rank, int(event.value)) if c.rank == event.rank else c for c in deck)


EVENTS = (
    *(Event(kind) for kind in KINDS if kind != REMAP),
    *(Event(REMAP, rank=x, value=y) for x in RANKS for y in RANKS if x != y),
)
"""Every event that a game can draw. The rules know an event by its position here."""

EVENT_INDEX = {event: index for index, event in enumerate(EVENTS)}
KIND = np.array([KINDS.index(event.kind) for event in EVENTS])
REMAP_RANK = np.array([event.rank or 0 for event in EVENTS])
REMAP_VALUE = np.array([event.value or 0 for event in EVENTS])

DECK_RANKS = np.zeros((len(EVENTS), len(full_deck())), np.int64)
"""By event and position in its deck; 0 past the last card."""
RANK_VALUES = np.zeros((len(EVENTS), RANKS.stop), np.int64)
"""By event and rank. Rank 0 stands for a face-down card, and is worth 0."""


def _fill_decks() -> None:
    fresh = full_deck()
    for index, event in enumerate(EVENTS):
        ranks, values = zip(*apply_event(fresh, event), strict=True)
        DECK_RANKS[index, : len(ranks)] = ranks
        RANK_VALUES[index, list(ranks)] = values


_fill_decks()
_DECK_VALUES = np.take_along_axis(RANK_VALUES, DECK_RANKS, axis=1)
DECK_SIZE = np.count_nonzero(DECK_RANKS, axis=1)
DECK_TOTAL = _DECK_VALUES.sum(axis=1)
DECK_SQUARES = (_DECK_VALUES**2).sum(axis=1)
MAX_SUM = np.sort(_DECK_VALUES, axis=1)[:, -HAND:].sum(axis=1)


def event_odds(params: Params) -> NDArray[np.float64]:
    """Return the chance of each of `EVENTS`. It is the same in every round."""
    odds: NDArray[np.float64] = (np.array(params.event_odds) / np.bincount(KIND))[KIND]
    return odds


def sample_event(
    last: int, persist: float, cumulative: tuple[float, ...], u_repeat: float, u_draw: float
) -> int:
    """Repeat the `last` event (-1 in round 1) or draw one by the running sums of `event_odds`."""
    if last >= 0 and u_repeat < persist:
        return last
    event, target = 0, u_draw * cumulative[-1]
    while target >= cumulative[event]:
        event += 1
    return event
