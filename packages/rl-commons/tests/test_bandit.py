import numpy as np
import pytest
from bandit_world import ONE, pull
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, special

from rl_commons import ContextualBandit, RLReward, RLState
from rl_commons.algorithms import exploration


def learned(bandit, arm=0):
    arrays = bandit.to_checkpoint().arrays
    return arrays["weights"][arm], arrays["roots"][arm].T @ arrays["roots"][arm]


def test_rank_one_updates_equal_a_direct_solve_on_ill_conditioned_data():
    world = np.random.default_rng(0)
    states = world.normal(size=(50_000, 4)) * [1e5, 1, 1e-3, 1]
    states[:, 3] = states[:, 1] + 1e-4 * states[:, 3]
    rewards = states @ [1e-5, 2, 300, -1] + world.normal(size=len(states))
    bandit = ContextualBandit(n_arms=1, n_features=4, regularization=0.01)
    for state, reward in zip(states, rewards, strict=True):
        bandit.update(state, 0, reward)
    q, r = np.linalg.qr(np.vstack([states, 0.1 * np.eye(4)]))
    weights, covariance = learned(bandit)
    assert weights == pytest.approx(np.linalg.solve(r, q[:-4].T @ rewards), rel=1e-7)
    assert np.diag(covariance) == pytest.approx((np.linalg.inv(r) ** 2).sum(axis=1), rel=1e-7)


@pytest.mark.parametrize("rate", [0.1, 0.01])
def test_forgetting_equals_weighted_ridge_with_a_prior_that_never_fades(rate):
    world, steps, period = np.random.default_rng(0), 400, max(1, int(0.05 / rate))
    states, rewards = world.normal(size=(steps, 3)) * [1, 1, 0], world.normal(size=steps)
    arms = world.integers(2, size=steps)
    bandit = ContextualBandit(n_arms=2, n_features=3, forgetting=rate, regularization=2)
    for step in zip(states, arms, rewards, strict=True):
        bandit.update(*step)
    ages = steps - np.arange(steps) // period * period
    weighted = states.T * (1 - rate) ** ages * (arms == 0)
    expected = np.linalg.inv(weighted @ states + 2 * np.eye(3))
    weights, covariance = learned(bandit)
    assert covariance == pytest.approx(expected)
    assert weights == pytest.approx(expected @ weighted @ rewards)


def test_ucb_adds_alpha_standard_deviations():
    # Arm 0 has mean 3/4 and deviation 1/2; arm 1 has 0 and 1. They tie at alpha 1.5.
    chances = []
    for alpha in 1.49, 1.5, 1.51:
        bandit = ContextualBandit(n_arms=2, n_features=1, alpha=alpha)
        for _ in range(3):
            bandit.update(ONE, 0, 1.0)
        chances.append(bandit.select_action(ONE).probabilities)
    assert chances == [(1, 0), (0.5, 0.5), (0, 1)]


def chance_of_being_highest(arm, means, deviations):
    others = np.arange(len(means)) != arm

    def density(z):
        draws = (means[arm] + deviations[arm] * z[:, None] - means[others]) / deviations[others]
        return np.exp(-z * z / 2) / np.sqrt(2 * np.pi) * special.ndtr(draws).prod(axis=1)

    z = np.linspace(-6, 6, 6001)
    return integrate.trapezoid(density(z), z)


@given(st.lists(st.tuples(st.floats(-2, 2), st.floats(-3, 0.5)), min_size=1, max_size=8))
def test_thompson_probabilities_are_those_of_drawing_from_the_posteriors(arms):
    means, deviations = np.array(arms)[:, 0], 10 ** np.array(arms)[:, 1]
    exact = [chance_of_being_highest(arm, means, deviations) for arm in range(len(arms))]
    chances = exploration.thompson(means, deviations)
    assert chances == pytest.approx(exact, abs=0.01)
    assert sum(chances) == pytest.approx(1)
    assert min(chances) >= 0


@pytest.mark.parametrize(
    ("means", "deviations", "expected"),
    [
        ([0, 0], [0, 0], [0.5, 0.5]),
        ([1, 1, 1, 0], [0, 0, 0, 0], [1 / 3, 1 / 3, 1 / 3, 0]),
        ([0, 0, 0], [1, 0, 0], [0.5, 0.25, 0.25]),
        ([0] * 400, [1] * 400, [1 / 400] * 400),
    ],
)
def test_thompson_copes_with_certainty_ties_and_many_arms(means, deviations, expected):
    chances = exploration.thompson(np.array(means, float), np.array(deviations, float))
    assert chances == pytest.approx(expected, abs=1e-3)


def test_epsilon_is_spread_over_the_allowed_arms_only():
    bandit = ContextualBandit(n_arms=3, n_features=1, alpha=0, epsilon=0.2)
    bandit.update(ONE, 2, 1.0)
    assert bandit.select_action(ONE, mask=[1, 0, 1]).probabilities == pytest.approx((0.1, 0, 0.9))


def test_a_retired_arm_is_never_chosen_and_its_id_never_returns(tmp_path):
    bandit = ContextualBandit(n_arms=3, n_features=1, epsilon=0.3, seed=0)
    pull(bandit, [0.1, 0.5, 0.9], 100)
    kept = learned(bandit, 1)
    bandit.retire_arm(2)
    bandit.retire_arm(0)
    bandit.update(ONE, 2, 1.0)
    bandit.save(tmp_path / "bandit")
    bandit = ContextualBandit.load(tmp_path / "bandit")
    assert learned(bandit, 0) == kept
    assert bandit.add_arm() == 3
    assert bandit.arms == (1, 3)
    assert set(pull(bandit, [0, 0.5, 0, 0.5], 50)) == {1, 3}
    assert bandit.select_action(ONE, mask=[1, 0, 1, 1]).probabilities == (0, 0, 0, 1)


def test_retiring_an_unknown_a_retired_or_the_last_arm_is_refused():
    bandit = ContextualBandit(n_arms=2, n_features=1)
    bandit.retire_arm(0)
    for arm, cause in (0, "already retired"), (1, "the last one"), (2, "from 0 to 1"):
        with pytest.raises(ValueError, match=cause):
            bandit.retire_arm(arm)


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ({"n_features": -4}, "n_features: expected 1 or more"),
        ({"n_arms": 0}, "n_arms: expected 1 or more"),
        ({"exploration": "tompson"}, 'did you mean "thompson"'),
        ({"alpha": float("nan")}, "alpha"),
        ({"regularization": 0}, "regularization"),
        ({"forgetting": 0.999}, "forgetting: expected 0.5 or less"),
        ({"n_features": 100_000}, "over the limit"),
    ],
)
def test_a_bad_setting_is_refused_by_name(setting, cause):
    with pytest.raises(ValueError, match=cause):
        ContextualBandit(**{"n_arms": 2, "n_features": 2} | setting)


def test_a_state_is_a_frozen_copy_and_values_are_checked_when_made():
    source = np.ones(2)
    state = RLState(source)
    source[0] = 5
    assert state.features.tolist() == [1, 1]
    with pytest.raises(ValueError, match="read-only"):
        state.features[0] = np.nan
    with pytest.raises(ValueError, match="feature 0 is nan"):
        RLState([np.nan])
    with pytest.raises(ValueError, match="got inf"):
        RLReward(np.inf)
