"""What every learner must do. A new one joins with a line in LEARNERS."""

import functools
import gc
import json
import math
import tracemalloc
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rl_commons import ContextualBandit, RLAction, RLAgent, RLReward, RLState

ACTIONS, FEATURES = 3, 4

bandit = functools.partial(ContextualBandit, n_arms=ACTIONS, n_features=FEATURES)
LEARNERS = {
    "ucb": bandit,
    "thompson": functools.partial(bandit, exploration="thompson"),
    "ucb-forgetting-epsilon": functools.partial(bandit, forgetting=0.002, epsilon=0.1),
}


@pytest.fixture(params=LEARNERS, scope="module")
def make(request):
    return lambda seed=0: LEARNERS[request.param](seed=seed)


def play(agent, steps, *, seed=0, informative=True):
    """Each step shows one action's cue. That action pays 0.9, and the others 0.2."""
    world = np.random.default_rng(seed)
    history = []
    for _ in range(steps):
        cue, other = world.integers(ACTIONS, size=2)
        state = np.append(np.eye(ACTIONS)[cue], 1.0)
        action = agent.select_action(state)
        right = action.action_id == (cue if informative else other)
        reward = float(world.random() < (0.9 if right else 0.2))
        agent.update(state, action, reward, next_state=state, terminated=True)
        history.append((action, right))
    return history


def snapshot(agent):
    checkpoint = agent.to_checkpoint()
    return json.dumps(checkpoint.state), {k: v.tobytes() for k, v in checkpoint.arrays.items()}


def late_accuracy(history):
    return np.mean([right for _, right in history[-300:]])


def test_it_learns_the_best_action_for_each_state(make):
    assert late_accuracy(play(make(), 700)) > 0.8


def test_it_learns_nothing_when_the_state_says_nothing(make):
    assert late_accuracy(play(make(), 700, informative=False)) == pytest.approx(1 / 3, abs=0.09)


def test_a_seed_repeats_a_run_and_other_seeds_do_not(make):
    runs = [play(make(seed), 60) for seed in (1, 1, 2, 3)]
    assert runs[0] == runs[1]
    assert runs[0] != runs[2] or runs[0] != runs[3]


def test_greedy_selection_changes_nothing(make):
    agent = make()
    play(agent, 100)
    before = snapshot(agent)
    action = agent.select_action([0, 1, 0, 1], explore=False)
    assert (action.action_id, action.probability) == (1, 1.0)
    assert snapshot(agent) == before


def test_actions_are_drawn_with_the_probability_that_is_logged(make):
    agent, state, draws = make(), np.array([0.3, 0.3, 0.2, 1.0]), 2000
    play(agent, 4)
    actions = [agent.select_action(state) for _ in range(draws)]
    counts = Counter(action.action_id for action in actions)
    logged = np.mean([action.probabilities for action in actions], axis=0)
    assert all(a.probability == a.probabilities[a.action_id] > 0 for a in actions)
    for action, chance in enumerate(logged):
        assert abs(counts[action] / draws - chance) <= 4 * math.sqrt(chance * (1 - chance) / draws)


@given(
    mask=st.lists(st.booleans(), min_size=ACTIONS, max_size=ACTIONS).filter(any),
    state=st.lists(st.floats(-1e6, 1e6), min_size=FEATURES, max_size=FEATURES),
    explore=st.booleans(),
)
def test_a_masked_action_has_no_probability_and_the_rest_sum_to_one(make, mask, state, explore):
    agent = make()
    play(agent, 5)
    action = agent.select_action(state, mask=mask, explore=explore)
    assert mask[action.action_id]
    assert sum(np.array(action.probabilities)[mask]) == pytest.approx(1)
    assert not np.array(action.probabilities)[np.logical_not(mask)].any()


def test_plain_and_wrapped_inputs_are_the_same(make):
    plain, wrapped, state = make(), make(), [0.5, 0, 1, 1]
    assert plain.select_action(state) == wrapped.select_action(RLState(state, {"user": 7}))
    plain.update(np.float32(state), np.int64(2), np.float32(0.5))
    wrapped.update(RLState(state), RLAction(2), RLReward(0.5, {"quality": 1.0}))
    assert snapshot(plain) == snapshot(wrapped)


def test_inputs_are_neither_changed_nor_kept(make):
    agent, state, mask = make(), np.ones(FEATURES), np.ones(ACTIONS, bool)
    action = agent.select_action(state, mask=mask)
    agent.update(state, action, 1.0, next_state=state, next_mask=mask)
    assert state.all()
    assert mask.all()
    before = snapshot(agent)
    state[:], mask[:] = 0, False
    assert snapshot(agent) == before


def test_a_checkpoint_does_not_follow_later_learning(make):
    agent = make()
    checkpoint, before = agent.to_checkpoint(), snapshot(agent)
    play(agent, 20)
    assert snapshot(type(agent).from_checkpoint(checkpoint)) == before != snapshot(agent)


GOOD = [0.0, 0.0, 1.0, 1.0]
BAD_CALLS = {
    "feature 1 is nan": lambda a: a.select_action([0, math.nan, 0, 1]),
    "feature 3 is inf": lambda a: a.update([0, 0, 0, math.inf], 0, 1.0),
    r"feature 0 is 1e\+200": lambda a: a.update([1e200, 0, 0, 1], 0, 1.0),
    "feature 0 is nan": lambda a: a.update(GOOD, 0, 1.0, next_state=[math.nan, 0, 0, 1]),
    "expected 4 features, got 3": lambda a: a.select_action([0, 0, 1]),
    "expected 4 features, got 0": lambda a: a.update([], 0, 1.0),
    "flat array": lambda a: a.select_action([GOOD]),
    "must be numbers": lambda a: a.select_action(["a", "b", "c", "d"]),
    "reward.*got nan": lambda a: a.update(GOOD, 0, math.nan),
    "reward.*got '1'": lambda a: a.update(GOOD, 0, "1"),
    "action id.*got 3": lambda a: a.update(GOOD, 3, 1.0),
    "action id.*got -1": lambda a: a.update(GOOD, -1, 1.0),
    "action id.*got 0.5": lambda a: a.update(GOOD, 0.5, 1.0),
    "mask of 3": lambda a: a.select_action(GOOD, mask=[True]),
    r"mask of 3.*\(4,\)": lambda a: a.update(GOOD, 0, 1.0, next_mask=[True] * 4),
    "not action ids": lambda a: a.select_action(GOOD, mask=[0, 1, 2]),
    "allows no": lambda a: a.select_action(GOOD, mask=[False] * 3),
}


@pytest.mark.parametrize("cause", BAD_CALLS)
def test_bad_input_is_refused_and_changes_nothing(make, cause):
    agent = make()
    play(agent, 5)
    before = snapshot(agent)
    with pytest.raises(ValueError, match=cause):
        BAD_CALLS[cause](agent)
    assert snapshot(agent) == before


def test_a_loaded_learner_continues_exactly(make, tmp_path):
    agent = make()
    play(agent, 63)
    agent.save(tmp_path / "agent")
    own, by_kind = type(agent).load(tmp_path / "agent"), RLAgent.load(tmp_path / "agent")
    assert play(agent, 80, seed=1) == play(own, 80, seed=1) == play(by_kind, 80, seed=1)
    assert snapshot(agent) == snapshot(own) == snapshot(by_kind)


def test_metrics_are_strict_json_from_the_start(make):
    agent = make()
    assert json.loads(json.dumps(agent.get_metrics(), allow_nan=False))["updates"] == 0
    play(agent, 10)
    assert json.loads(json.dumps(agent.get_metrics(), allow_nan=False))["updates"] == 10


def test_memory_stops_growing(make):
    agent = make()
    play(agent, 300)
    tracemalloc.start()
    try:
        play(agent, 300)
        gc.collect()
        before = tracemalloc.get_traced_memory()[0]
        play(agent, 600)
        gc.collect()
        grown = tracemalloc.get_traced_memory()[0] - before
    finally:
        tracemalloc.stop()
    assert grown < 600 * 4
