import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import linprog

from rl_commons import Provider
from rl_commons.deployment import Outcomes, generated_outcomes, replay
from rl_commons.reports.replay_report import report_of


def least_cost(costs, qualities, target):
    prompts, models = costs.shape
    one_each = np.kron(np.eye(prompts), np.ones(models))
    floor = [-qualities.ravel() / prompts], [1e-9 - target]
    return linprog(costs.ravel() / prompts, *floor, one_each, np.ones(prompts)).fun


@settings(max_examples=12)
@given(st.integers(0, 10**6), st.sampled_from([0.3, 0.9, 1.0]))
def test_both_frontiers_are_what_a_linear_programme_finds(seed, floor):
    random = np.random.default_rng(seed)
    prices = {"base": 5, "other": random.integers(10), "third": random.integers(10)}
    outcomes = Outcomes(
        prompts=["x" * length for length in random.integers(1, 99, 12)],
        providers=[Provider(name=n, input_price=p, output_price=p) for n, p in prices.items()],
        qualities=np.vstack([[1, 0, 0], random.random((11, 3)) < random.random(3)]),
        output_tokens=random.integers(1, 50, (12, 3)),
    )
    report = report_of(replay(outcomes, baseline="base", floor=floor, shuffles=2), outcomes)
    costs, qualities = (
        table / table[:, 0].mean() for table in (outcomes.costs(), outcomes.qualities)
    )
    alone = costs.mean(axis=0, keepdims=True), qualities.mean(axis=0, keepdims=True)
    for key, table in ("mix", alone), ("oracle", (costs, qualities)):
        frontier = report[key]["frontier"]
        for at in 0, len(frontier["cost"]) // 2, -1:
            exact = least_cost(*table, frontier["quality"][at])
            assert frontier["cost"][at] == pytest.approx(exact, abs=1e-6)
        assert frontier["quality"][-1] == pytest.approx(table[1].max(axis=1).mean())
        on_frontier = np.interp(floor, frontier["quality"], frontier["cost"])
        assert on_frontier == pytest.approx(1 - report[key]["cost_cut"])
    assert report["shuffles"]["cost"].mean() == pytest.approx(1 - report["cost_cut"].mean)
    assert report["shuffles"]["quality"].mean() == pytest.approx(report["quality_ratio"].mean)


def test_a_report_refuses_a_table_that_was_not_the_one_replayed():
    result = replay(generated_outcomes(rows=20), baseline="large", shuffles=1)
    with pytest.raises(ValueError, match="not the outcomes that were replayed"):
        report_of(result, generated_outcomes(rows=30))
