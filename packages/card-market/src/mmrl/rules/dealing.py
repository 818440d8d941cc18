"""Dealing rounds. Nothing here depends on an action, so a seed fixes the whole market."""

from typing import NamedTuple

import numpy as np

from mmrl.rules.cards import HAND, pick_cards, sum_moments
from mmrl.rules.events import (
    DECK_RANKS,
    DECK_SIZE,
    DECK_SQUARES,
    DECK_TOTAL,
    RANK_VALUES,
    event_odds,
    sample_event,
)
from mmrl.rules.liquidity import draw_true_depth
from mmrl.rules.params import Num, Params
from mmrl.rules.quotes import make_quote, quote_spread

UNIFORMS = 5
"""A round's uniform draws: its hint count, its three cards, and whether the maker peeks."""
NORMALS = 3
"""A round's normal draws: the maker's error, the bid depth and the ask depth."""


class Deal(NamedTuple):
    """One round, or a block of rounds, with its hidden parts."""

    event: Num
    cards: tuple[Num, Num, Num]
    hints: Num
    """How many of the cards, from the first, are face up."""
    total: Num
    mu: Num
    sigma: Num
    fair: Num
    """The mean of `total` given every card that the maker saw."""
    bid: Num
    ask: Num
    bid_depth: Num
    ask_depth: Num


def face_up(cards: tuple[Num, Num, Num], count: Num) -> tuple[Num, Num, Num]:
    """Return the first `count` ranks, with 0 in place of the others."""
    return cards[0] * (count > 0), cards[1] * (count > 1), cards[2] * (count > 2)


def hand_moments(event: Num, ranks: tuple[Num, Num, Num]) -> tuple[Num, Num]:
    """Return the mean and standard deviation of the sum, where rank 0 is a face-down card."""
    a, b, c = ranks
    x, y, z = RANK_VALUES[event, a], RANK_VALUES[event, b], RANK_VALUES[event, c]
    seen, total, squares = 1 * (a > 0) + (b > 0) + (c > 0), x + y + z, x * x + y * y + z * z
    mean, variance = sum_moments(
        total,
        HAND - seen,
        DECK_SIZE[event] - seen,
        DECK_TOTAL[event] - total,
        DECK_SQUARES[event] - squares,
    )
    return mean, np.sqrt(variance)


def deal(params: Params, event: Num, u: Num, z: Num) -> Deal:
    """Deal a round from `UNIFORMS` numbers `u` and `NORMALS` numbers `z`, on the first axis."""
    none, one, two, _ = params.hint_odds
    hints = 1 * (u[0] >= none) + (u[0] >= none + one) + (u[0] >= none + one + two)
    a, b, c = pick_cards(DECK_SIZE[event], u[1], u[2], u[3])
    cards = DECK_RANKS[event, a], DECK_RANKS[event, b], DECK_RANKS[event, c]
    total, _ = hand_moments(event, cards)
    mu, sigma = hand_moments(event, face_up(cards, hints))
    fair, _ = hand_moments(event, face_up(cards, hints + (u[4] < params.informed)))
    # Spread and depth follow the public sigma, or they would give away the maker's peek.
    spread = quote_spread(params, sigma)
    bid, ask = make_quote(params, fair, spread, z[0])
    bid_depth = draw_true_depth(params, sigma, spread, z[1])
    ask_depth = draw_true_depth(params, sigma, spread, z[2])
    return Deal(event, cards, hints, total, mu, sigma, fair, bid, ask, bid_depth, ask_depth)


def standard_normal(u: Num, v: Num) -> Num:
    """Turn two uniform numbers into a normal one (Box-Muller)."""
    return np.sqrt(-2 * np.log1p(-u)) * np.cos(2 * np.pi * v)


def deal_games(params: Params, rng: np.random.Generator, games: int) -> Deal:
    """Deal every round of `games` games, one after another.

    Each round takes the same count of uniform numbers from `rng`, so the market does not depend
    on how many games are dealt at a time.
    """
    draws = rng.random((games * params.rounds, 2 + UNIFORMS + 2 * NORMALS)).T
    cumulative = tuple(event_odds(params).cumsum().tolist())
    rounds, persist = params.rounds, params.event_persist
    events, event = [], -1
    for row, (u_repeat, u_draw) in enumerate(zip(*draws[:2].tolist(), strict=True)):
        event = sample_event(event if row % rounds else -1, persist, cumulative, u_repeat, u_draw)
        events.append(event)
    u, pairs = draws[2 : 2 + UNIFORMS], draws[2 + UNIFORMS :]
    return deal(params, np.array(events), u, standard_normal(pairs[:NORMALS], pairs[NORMALS:]))
