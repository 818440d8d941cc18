"""Games and loops that several test modules use."""

import numpy as np
from hypothesis import strategies as st

import mmrl

NO_EVENTS = dict.fromkeys(["none", "ge10_only", "le7_only", "even_only", "odd_only"], 0)


def only(kind):
    return NO_EVENTS | {kind: 1}


def one_of(*values):
    return st.sampled_from(values)


configs = st.fixed_dictionaries(
    {
        "rounds": one_of(1, 3, 10),
        "W0": one_of(1, 40, 150, 500, 1e9),
        "stop_out": one_of(0, 0.2, 0.999),
        "sigma_q": one_of(0, 0.5, 2, 100),
        "beta": one_of(0, 0.25, 100),
        "spread_clip": one_of([1, 3], [0, 0], [0, 100]),
        "informed": one_of(0, 0.5, 1),
        "k": one_of(0.001, 60, 1e6),
        "tau": one_of(0, 0.6, 3),
        "depth_clip": one_of([2, 20], [0, 0], [0, 1000], [3.5, 6.5]),
        "display_cap": one_of(0, 2, 5, 7.3, 1000),
        "alpha": one_of(0, 0.3, 100),
        "hint_odds": one_of([0.35, 0.3, 0.2, 0.15], [1, 0, 0, 0], [0, 0, 0, 1]),
        "event_odds": one_of({}, only("le7_only"), only("remap_value")),
        "event_persist": one_of(0, 0.7, 1),
        "flags": st.fixed_dictionaries(
            {"enable_events": st.booleans(), "enable_impact": st.booleans()}
        ),
    }
).map(mmrl.load_config)


def play(env, choose, games, seed=0):
    """Yield (observation, info, next observation, next info) for each round."""
    rng = np.random.default_rng(seed + 1)
    for game in range(games):
        obs, info = env.reset(seed=None if game else seed)
        over = False
        while not over:
            after, _, over, _, told = env.step(choose(obs, info["action_mask"], rng))
            yield obs, info, after, told
            obs, info = after, told


def any_action(obs, mask, rng):
    return rng.integers(21)


def always(action):
    return lambda obs, mask, rng: action


def standard_error(estimate):
    return (estimate.high - estimate.low) / 3.92
