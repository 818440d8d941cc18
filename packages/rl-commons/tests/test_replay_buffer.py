import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from rl_commons.algorithms.replay_buffer import PrioritizedBuffer, ReplayBuffer

COLUMNS = {"number": ((), np.int64)}


def counts(buffer, draws=50_000):
    return np.bincount(buffer.sample(draws, np.random.default_rng(0)), minlength=len(buffer))


@pytest.mark.parametrize("kind", [ReplayBuffer, PrioritizedBuffer])
@given(capacity=st.integers(1, 70), batches=st.lists(st.integers(0, 90), min_size=1).filter(any))
def test_it_holds_and_samples_the_latest_rows_only(kind, capacity, batches):
    buffer, total = kind(capacity, COLUMNS), 0
    for size in batches:
        buffer.add(number=np.arange(total, total := total + size) + 1)
    drawn = buffer.take(buffer.sample(2000, np.random.default_rng(0)))["number"]
    assert set(drawn) == set(range(1, total + 1)[-capacity:])


@pytest.mark.parametrize("kind", [ReplayBuffer, PrioritizedBuffer])
def test_rows_with_no_priority_of_their_own_are_sampled_uniformly(kind):
    buffer = kind(200, COLUMNS)
    buffer.add(number=np.arange(75))
    assert stats.chisquare(counts(buffer)).pvalue > 0.01


def test_rows_are_sampled_in_proportion_to_priority_and_weights_undo_that():
    buffer, priorities = PrioritizedBuffer(200, COLUMNS), np.geomspace(0.5, 40, 75)
    places = buffer.add(number=np.arange(75))
    buffer.prioritize(places, priorities)
    seen = counts(buffer)
    assert stats.chisquare(seen, priorities / priorities.sum() * seen.sum()).pvalue > 0.01
    assert stats.chisquare(seen).pvalue < 1e-9
    assert buffer.importance(places, 1.0) * priorities == pytest.approx(0.5)
    assert buffer.importance(places, 0.0) == pytest.approx(1)


def test_a_new_row_gets_the_highest_priority_so_far():
    buffer = PrioritizedBuffer(10, COLUMNS)
    buffer.prioritize(buffer.add(number=np.arange(2)), np.array([1.0, 7.0]))
    buffer.add(number=np.arange(1))
    assert counts(buffer) / 50_000 == pytest.approx([1 / 15, 7 / 15, 7 / 15], abs=0.01)
