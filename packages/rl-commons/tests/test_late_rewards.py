"""A context-free bandit whose rewards come late, or never."""

import pytest

from rl_commons import MultiArmedBandit


@pytest.mark.parametrize("exploration", ["ucb", "thompson"])
def test_an_arm_whose_reward_never_comes_does_not_take_all_traffic(exploration):
    bandit = MultiArmedBandit(n_arms=3, exploration=exploration, seed=0)
    for _ in range(1000):
        action = bandit.select_action(())
        assert sum(action.probabilities) == pytest.approx(1)
        if action.action_id != 0:
            bandit.update((), action, float(action.action_id == 2))
    pulls = bandit.get_metrics()["pulls"]
    assert 20 < pulls["0"] < 80
    assert pulls["2"] > 850


def test_a_new_arm_is_tried_at_once_but_is_not_the_greedy_choice():
    bandit = MultiArmedBandit(n_arms=2, seed=0)
    bandit.update((), 0, -2.0)
    bandit.update((), 1, -1.0)
    new = bandit.add_arm()
    assert bandit.select_action((), explore=False).action_id == 1
    assert bandit.select_action(()).action_id == new
